"""Learners that users write, in each of the forms that the protocol allows."""

import json
import sys
from pathlib import Path

import pytest
from helpers import CLASSIC, stop_at

import twentyone
from twentyone import InputError

SOURCE = """
import pathlib
import numpy as np

pathlib.Path(__file__).with_name("imported").touch()


def play_a_round(env, q, rng, alpha):
    state, done, steps = env.reset()[0], False, 0
    while not done:
        action = int(rng.integers(2))
        after, reward, done, _, _ = env.step(action)
        q[state][action] += alpha * (reward + (0 if done else q[after].max()) - q[state][action])
        state, steps = after, steps + 1
    return steps


class Learner:
    def __init__(self, env, seed, alpha=0.05):
        self.env, self.alpha, self.rng, self.q = env, alpha, np.random.default_rng(seed), np.zeros((32, 11, 2, 2))

    def learn(self, steps):
        while steps > 0:
            steps -= play_a_round(self.env, self.q, self.rng, self.alpha)

    def policy(self):
        return self.q

    def state(self):
        return {"q": self.q}

    def restore(self, state):
        self.q = state["q"]


def generator(env, seed, alpha=0.05):
    q, rng = np.zeros((32, 11, 2, 2)), np.random.default_rng(seed)
    while True:
        play_a_round(env, q, rng, alpha)
        yield q


def function(env, steps, total=17):
    return lambda seen: int(seen[0] < total)


def many_tables(env, make_vec):
    envs = make_vec(100, engine="model")
    while True:
        envs.step(np.zeros(100, int))
        yield "dealer"


def broken(env):
    return {}["key"]


def idle(env):
    while True:
        yield "dealer"


def forgetful(env):
    pass
"""


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(SOURCE)
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("name", ["Learner", "generator"])
def test_it_gets_a_run_folder_and_an_exact_curve(name, cli):
    trained = cli(f"train classic --algo mine:{name} --steps 3e4 --set alpha=0.04 --json").json
    run = twentyone.Run(Path(trained["run"]))
    assert (run.config.algo, run.config.settings) == (f"mine:{name}", {"steps": 30_000, "alpha": 0.04})
    assert (len(run.curve), trained["method"]) == (20, "exact")
    assert 30_000 <= trained["steps"] < 30_020 and 20_000 < trained["rounds"] < 23_000
    assert trained["regret"] < run.curve[0]["regret"] / 2 and trained["error"] < run.curve[0]["error"]
    assert cli(f"evaluate classic {run.path} --json").json["regret"] == trained["regret"]
    again = twentyone.train(CLASSIC, getattr(sys.modules["mine"], name), steps=3e4, alpha=0.04)
    assert (again.q_values == run.q_values).all()


def test_a_plain_function_and_one_with_many_tables():
    run = twentyone.train(CLASSIC, "mine:function", total=15, steps=10)
    assert (len(run.curve), run.result["value"]) == (1, twentyone.evaluate("stick-15", CLASSIC).value)
    result = twentyone.train(CLASSIC, "mine:many_tables", steps=5000).result
    assert result["steps"] == result["rounds"] == 5000  # the steps that only deal again are not counted


def test_a_setting_may_be_named_like_an_option_of_a_game():
    for learner in (lambda env, decks=1: "dealer", lambda env, **settings: "dealer"):
        assert twentyone.train(CLASSIC, learner, steps=10, decks=6).config.settings["decks"] == 6


def test_a_run_folder_never_has_its_learner_imported_unasked(cli):
    with pytest.raises(KeyboardInterrupt):
        twentyone.train(CLASSIC, "mine:Learner", steps=1e4, out="run", watcher=stop_at(0.5))
    del sys.modules["mine"]
    Path("imported").unlink()
    Path("run.toml").write_text('game = "classic"\nalgo = "mine:Learner"')
    assert cli("train --resume --out run").is_error("give it again as --algo")
    assert cli("train --config run.toml").is_error("give that with --algo")
    assert cli("evaluate classic run").is_error("no policy yet")
    with pytest.raises(InputError, match="give it again"):
        twentyone.resume("run")
    assert not Path("imported").exists()

    before = twentyone.Run(Path("run")).curve
    assert cli("train --resume --out run --algo mine:generator").is_error("was started with")
    assert cli("train --resume --out run --algo mine:Learner").status == 0
    after = twentyone.Run(Path("run")).curve
    assert after[: len(before)] == before and after[len(before)]["error"] < before[0]["error"]
    del sys.modules["mine"]
    Path("imported").unlink()
    assert cli("compare classic run dealer").status == cli("train --resume --out run").status == 0
    assert not Path("imported").exists()


def test_it_sweeps_beside_ours_and_a_change_to_its_code_is_noticed(cli):
    line = "sweep classic --algo mine:generator,q-learning --set alpha=0.01,0.1 --steps 2000 --seeds 2 --jobs 2 --json"
    groups = {group["group"]: group["runs"] for group in cli(line).json["groups"]}
    assert groups == {
        f"{name} steps=2000": 2 for name in ("mine:generator alpha=0.01", "mine:generator alpha=0.1", "q-learning")
    }
    assert len(cli(line).json["skipped"]) == 6
    Path("mine.py").write_text(SOURCE.replace("integers(2)", "random() < 0.3"))
    del sys.modules["mine"]
    assert cli(line).is_error("other code for its learner")
    assert json.loads(next(Path("runs/sweep").glob("mine*/run.json")).read_text())["algo"] == "mine:generator"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--algo yours:Learner", "no module yours"),
        ("--algo mine:Lerner", "has no Lerner"),
        ("--algo mine:np", "neither a function nor a class"),
        ("--algo ../mine:Learner", "my_module:MyLearner"),
        ("--algo mine:Learner --set alfa=1", "did you mean 'alpha'"),
        ("--algo mine:play_a_round", "no default for q"),
        ("--algo mine:broken", "KeyError('key') at mine.py:"),
        ("--algo mine:idle", "never steps"),
        ("--algo mine:forgetful", "gave no policy"),
        ("--algo mine:Learner --textbook", "no textbook form"),
    ],
)
def test_a_mistake_is_one_line(arguments, words, cli):
    assert cli(f"train classic {arguments}").is_error(words)
