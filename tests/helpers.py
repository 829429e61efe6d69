import io
import json
import os
import random
import runpy
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest

import twentyone
from twentyone.agents.adapters.policies import seed_global_generators

ROOT = Path(__file__).parents[1]
LAYERS = ["course", "cli", "training", "evaluations", "agents", "envs", "solvers", "games", "core"]
DATA = ROOT / "tests" / "data"
CHARTS = DATA / "charts"
BLACKJACK, TWENTY_ONE, CLASSIC = (
    "twentyone/Blackjack-v0",
    "twentyone/TwentyOne-v0",
    "twentyone/BlackjackClassic-v0",
)
SHOE, MATCH = "twentyone/BlackjackShoe-v0", "twentyone/TwentyOneMatch-v0"
IDS = (BLACKJACK, TWENTY_ONE, CLASSIC, SHOE, MATCH)
STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE = range(6)
OPTIMUM = -0.004164803
Z = 4
"""Statistical tests allow this many standard errors."""
STATES = [(t, u, soft) for t in range(4, 22) for u in range(1, 11) for soft in (0, 1) if t >= 12 or not soft]


def slow(*values):
    """A case of a parametrized test that only `make test-slow` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def seed_the_unseeded(name):
    """Seeds the global generators, and the source from which NumPy, and so Gymnasium, seeds a new one."""
    source = random.Random(name)
    np.random.bit_generator.randbits = source.getrandbits
    seed_global_generators(source.getrandbits(32))


def hits(total, upcard, soft):
    """A hit-or-stick policy that reads all three fields, so that any misreading changes its value."""
    return int(total < (18 if soft else 13 if 2 <= upcard <= 6 else 17))


PLAIN = {state: hits(*state) for state in STATES}


def plain_value(env):
    """The value of `hits`, by a path that reads nothing."""
    game = twentyone.as_policy("dealer", env).game
    policy = twentyone.Policy(game, lambda batch: [hits(*seen[:3]) for seen in batch.tolist()])
    return twentyone.compare([policy], game.name).evaluations[0].value


def reference(name):
    return [json.loads(line) for line in (DATA / "reference" / f"blackjack-{name}.jsonl").read_text().splitlines()]


class Dealt:
    """An environment with stacked cards, and what its last step returned."""

    def __init__(self, env_id, cards, *actions, **options):
        self.env = gym.make(env_id, illegal="raise", **options)
        self.observation, self.info = self.env.reset(seed=0, options={"cards": cards})
        self.reward, self.done = 0.0, False
        self.play(*actions)

    def play(self, *actions):
        for action in actions:
            self.observation, self.reward, self.done, _, self.info = self.env.step(action)
        return self

    @property
    def seen(self):
        return self.env.unwrapped.decode(self.observation)

    @property
    def legal(self):
        return set(np.flatnonzero(self.info["action_mask"]).tolist())

    @property
    def paid(self):
        assert self.done
        return self.reward


def stop_at(share):
    def watcher(steps, budget, point):
        if steps >= share * budget:
            raise KeyboardInterrupt

    return watcher


def error_of(result):
    return (result.interval[1] - result.value) / 1.96


def returns_through(env_id, policy, episodes=16, tables=8192, **options):
    """Returns of the first episodes at each table of the vector environment, with no part of the simulator."""
    envs = gym.make_vec(env_id, tables, autoreset_mode="SameStep", **options)
    policy, rng = twentyone.as_policy(policy, envs), np.random.default_rng(1)
    observations, _ = envs.reset(seed=11)
    finished, running, returns = np.zeros(tables, int), np.zeros(tables), []
    while finished.min() < episodes:
        batch = np.stack(observations, axis=1) if isinstance(observations, tuple) else observations
        actions = (policy(batch).cumsum(axis=1)[:, :-1] <= rng.random((tables, 1))).sum(axis=1)
        observations, rewards, done, _, _ = envs.step(actions)
        running += rewards
        returns.append(running[done & (finished < episodes)])
        running[done] = 0
        finished += done
    return np.concatenate(returns)


def agrees(samples, expected):
    return abs(np.mean(samples) - expected) < Z * np.std(samples) / np.sqrt(len(samples))


def arbitrary_policy(env, seed=0, ignores=frozenset()):
    """Different random probabilities in every state, with weight on illegal moves too."""
    game = env.unwrapped.game
    states = game.states(ignores)
    table = np.random.default_rng(seed).dirichlet(np.ones(len(game.actions)), len(states))
    return twentyone.Policy(game, lambda seen: table[states.numbers(seen)], "arbitrary", states.ignores)


def installed_copy(folder, layers=LAYERS):
    """The folders as the one package that they make once they are installed."""
    shutil.copytree(ROOT / "app", folder / "twentyone")
    for layer in layers:
        shutil.copytree(ROOT / layer, folder / "twentyone" / layer)
    return folder / "twentyone"


def run_script(path, *arguments):
    """What a script of the project prints. It runs in this process, which has done its imports already."""
    with mock.patch("sys.argv", [path, *arguments]), redirect_stdout(io.StringIO()) as printed:
        try:
            runpy.run_path(str(ROOT / path), run_name="__main__")
        except SystemExit as ending:
            assert not ending.code
    return printed.getvalue()


def python(*arguments, cwd=None, status=0, **variables):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
    )
    assert done.returncode == status, done.stderr
    return done
