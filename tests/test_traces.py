"""Seeded play, training and solving give what release 1.0.0 gave.

Only the public surface is used, so these tests hold wherever the code lives. A failure means that behaviour has
changed, which needs a new `-vN` id. `python tests/test_traces.py` records the cases that have no record yet.
"""

import contextlib
import hashlib
import io
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, DATA, DOUBLE, HIT, MATCH, SHOE, SPLIT, TWENTY_ONE

import twentyone
from twentyone.cli.main import run as command_line
from twentyone.envs import multiagent

RESPLITS = {"max_hands": 4, "wager_steps": 3, "hit_soft_17": True}
RUNS_OUT = {"decks": 1, "penetration": 1, "players": 7, "seat": 3, "max_hands": 4, "others": "random"}
RULE_SETS = {
    "blackjack": (BLACKJACK, {}),
    "blackjack vegas": (BLACKJACK, {"preset": "vegas"}),
    "blackjack european": (BLACKJACK, {"preset": "european", "double_after_split": False, "natural_pays": 1.2}),
    "blackjack resplits": (BLACKJACK, RESPLITS),
    "blackjack peek, one hand": (BLACKJACK, {"peek": True, "insurance": "none", "max_hands": 1}),
    "blackjack many pairs": (BLACKJACK, {"composition": (12, 12, 0, 0, 0, 0, 0, 24, 0, 6), "peek": True, **RESPLITS}),
    "classic": (CLASSIC, {}),
    "classic natural": (CLASSIC, {"natural": True, "sab": False}),
    "classic plain": (CLASSIC, {"sab": False}),
    "shoe": (SHOE, {}),
    "shoe runs out": (SHOE, RUNS_OUT),
    "shoe runs out, peek": (SHOE, {**RUNS_OUT, "peek": True, "observe": "composition", "wager_steps": 2}),
    "shoe new cards": (SHOE, {"observe": "none", "players": 3, "seat": 2, "others": "dealer", "bets": (1, 2.5)}),
    "shoe bets only": (SHOE, {"play": "dealer", "players": 2, "others": "stick-15", "decks": 2}),
    "twenty-one": (TWENTY_ONE, {}),
    "twenty-one five": (TWENTY_ONE, {"players": 5, "dealer_upcard": True, "reward": "share", "opponents": "random"}),
    "twenty-one signed": (
        TWENTY_ONE,
        {"players": 3, "seat": 1, "decks": None, "reward": "signed", "opponents": ["stick-15", "stick-19"]},
    ),
    "match": (MATCH, {}),
    "match pay": (MATCH, {"players": 3, "rounds": 4, "pay": "match", "opponents": ["random", "stick-14", "stick-18"]}),
}
TABLES = {
    "blackjack": (multiagent.blackjack, {"players": 3}),
    "blackjack crowded": (multiagent.blackjack, {"players": 7, "decks": 1, "peek": True, **RESPLITS}),
    "twenty-one": (multiagent.twenty_one, {"players": 4, "dealer_upcard": True, "reward": "signed"}),
    "match": (multiagent.twenty_one_match, {"players": 3, "rounds": 3, "reward": "share"}),
}
LEARNERS = ("mc", "mc-es", "mc-off-policy", "sarsa", "expected-sarsa", "q-learning", "double-q")
RUNS = {
    f"{algo} {game}": (game, algo, {"rules": rules})
    for algo in LEARNERS
    for game, rules in {"classic": {}, "blackjack": {}, "twenty-one": {"players": 3, "decks": None}, "shoe": {}}.items()
}
for game, _, arguments in RUNS.values():
    if game == "shoe":
        arguments["indices"] = False  # as in the release that was recorded
RUNS["q-learning self-play"] = ("twenty-one", "q-learning", {"self_play": True, "rules": {"decks": None}})
SOLVED = [
    "solve classic",
    "solve classic --rule sab=false --rule natural=true",
    "solve blackjack",
    "solve blackjack --rule peek=true --rule hit_soft_17=true --rule wager_steps=2",
    "solve blackjack --rule max_hands=4",
    "solve blackjack --rule preset=vegas",
    "solve blackjack --rule decks=1",
    "solve blackjack --rule decks=2 --hand 8,8 --upcard 10",
    "solve twenty-one",
    "solve twenty-one --rule players=4 --rule decks=none --rule dealer_upcard=true --rule reward=share",
    "evaluate classic random",
    "evaluate blackjack never-bust",
    "evaluate blackjack random",
    "evaluate blackjack dealer --rule preset=european",
    "evaluate blackjack optimal --rule preset=vegas --simulate 20000",
    "evaluate shoe hi-lo --simulate 20000",
    "evaluate twenty-one stick-16",
    "evaluate twenty-one random --rule players=3 --rule decks=none",
    "evaluate match stick-15 --simulate 20000",
    "equilibrium twenty-one --iterations 50",
    "equilibrium twenty-one --rule players=3 --rule decks=none --iterations 50",
]
FIGURES = ("value", "regret", "nash_conv", "composition_value", "by_seat", "values", "rates")


class Trace:
    """A digest of each kind of thing that happens, so that a failure says which kind has changed."""

    def __init__(self):
        self.kinds = defaultdict(hashlib.sha256)

    def add(self, **things):
        for kind, thing in things.items():
            self.kinds[kind].update(json.dumps(thing, sort_keys=True, default=lambda array: array.tolist()).encode())

    def digests(self):
        return {kind: digest.hexdigest()[:12] for kind, digest in self.kinds.items()}


def choose(mask, rng):
    """Mostly a legal action, and mostly one that makes the round longer. Now and then, any action."""
    if rng.random() < 0.03:
        return int(rng.random() * len(mask))
    liking = {SPLIT: 30, HIT: 3, DOUBLE: 1, 0: 4}
    return rng.choices(range(len(mask)), [legal * liking.get(action, 0.5) for action, legal in enumerate(mask)])[0]


def play_single(case):
    env_id, rules = RULE_SETS[case]
    env, trace, rng = gym.make(env_id, render_mode="ansi", legacy_info=True, **rules), Trace(), random.Random(1)
    observation, info = env.reset(seed=21)
    for _ in range(2000):
        trace.add(observations=observation, masks=info["action_mask"], text=env.render())
        observation, reward, done, _, info = env.step(choose(info["action_mask"], rng))
        trace.add(rewards=reward, ends=done, infos=info)
        if done:
            trace.add(observations=observation, text=env.render())
            observation, info = env.reset()
    return trace.digests()


def play_vector(case):
    env_id, rules = RULE_SETS[case]
    trace, rng = Trace(), random.Random(2)
    for mode, reveal, tables in (("NextStep", True, 4), ("SameStep", False, 64)):
        envs = gym.make_vec(env_id, tables, autoreset_mode=mode, reveal=reveal, legacy_info=True, **rules)
        observations, info = envs.reset(seed=5)
        for _ in range(200):
            trace.add(observations=observations, masks=info["action_mask"])
            actions = [choose(mask, rng) for mask in info["action_mask"].tolist()]
            observations, rewards, done, _, info = envs.step(actions)
            trace.add(rewards=rewards, ends=done, infos=info)
    return trace.digests()


def play_every_seat(case):
    make, rules = TABLES[case]
    env, trace, rng = make(render_mode="ansi", **rules), Trace(), random.Random(3)
    for seed in range(60):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            seen, reward, done, _, info = env.last()
            trace.add(turns=agent, observations=seen["observation"], masks=seen["action_mask"])
            trace.add(rewards=reward, ends=done, infos=info, text=env.render())
            env.step(None if done else choose(seen["action_mask"], rng))
    return trace.digests()


def learn(case):
    game, algo, arguments = RUNS[case]
    with tempfile.TemporaryDirectory() as folder:
        run = twentyone.train(game, algo, steps=300_000, seed=7, out=folder, **arguments)
        trace = Trace()
        with np.load(Path(folder, "policy.npz")) as policy:
            trace.add(policy=policy["probabilities"].argmax(axis=1))
        return trace.digests() | {"steps": run.result["steps"], "value": run.result["value"]}


def solve(case):
    printed = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(printed):
        assert command_line([*case.split(), "--json"]) == 0
    answer, figures = json.loads(printed.getvalue()), {}
    for name in FIGURES:
        figure = answer.get(name)
        if isinstance(figure, list):
            figure = dict(enumerate(figure))
        if isinstance(figure, dict):
            figures |= {f"{name} {key}": value for key, value in figure.items()}
        elif figure is not None:
            figures[name] = figure
    return figures


RECORDS = {
    "single": (play_single, RULE_SETS),
    "vector": (play_vector, RULE_SETS),
    "pettingzoo": (play_every_seat, TABLES),
    "learners": (learn, RUNS),
    "solvers": (solve, SOLVED),
}


def recorded(kind):
    path = DATA / "traces" / f"{kind}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def slow_unless_compiled_anyway(case):
    is_quick = "classic" in case or (case.startswith("q-learning") and "shoe" not in case)
    return pytest.param(case, marks=() if is_quick else pytest.mark.slow)


@pytest.mark.parametrize("case", RULE_SETS)
def test_single_environments(case):
    assert play_single(case) == recorded("single")[case]


@pytest.mark.parametrize("case", RULE_SETS)
def test_vector_environments(case):
    assert play_vector(case) == recorded("vector")[case]


@pytest.mark.parametrize("case", TABLES)
def test_pettingzoo_environments(case):
    assert play_every_seat(case) == recorded("pettingzoo")[case]


@pytest.mark.usual_budgets
@pytest.mark.parametrize("case", [slow_unless_compiled_anyway(case) for case in RUNS])
def test_learners(case):
    assert learn(case) == pytest.approx(recorded("learners")[case], abs=1e-10)


@pytest.mark.usual_budgets
@pytest.mark.parametrize("case", SOLVED)
def test_solvers(case):
    # The search for an equilibrium magnifies rounding, which differs with the processor and the number of threads.
    tolerance = 2e-4 if case.startswith("equilibrium") else 1e-9
    assert solve(case) == pytest.approx(recorded("solvers")[case], abs=tolerance)


if __name__ == "__main__":
    for kind, (record, cases) in RECORDS.items():
        records = recorded(kind)
        records |= {case: record(case) for case in cases if case not in records}
        lines = [f"  {json.dumps(case)}: {json.dumps(figures)}" for case, figures in records.items()]
        (DATA / "traces" / f"{kind}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
