import errno
import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import CHARTS, CLASSIC, DATA, TWENTY_ONE, slow, stop_at
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import twentyone
from twentyone import InputError
from twentyone.training.run import Run


def outcome(folder):
    curve = [{**point, "seconds": 0} for point in Run(folder).curve]
    return curve, np.load(folder / "policy.npz")["probabilities"].tobytes()


def test_a_run_folder_describes_itself(tmp_path):
    run = twentyone.train(CLASSIC, steps=200_000, seed=4, recency=2, out=tmp_path, tensorboard=True)
    saved = json.loads((tmp_path / "run.json").read_text())
    assert (saved["format_version"], saved["seed"], saved["rules"]["sab"], saved["settings"]["recency"]) == (
        1,
        4,
        True,
        2,
    )
    assert {"numba", "python", "twentyone-rl"} <= set(saved["versions"])
    assert len(run.curve) == 20 and len(run.checkpoints()) == 2
    assert run.curve[-1]["regret"] == twentyone.evaluate(tmp_path / "chart.csv", CLASSIC).regret
    assert run.result["value"] == twentyone.evaluate(run.policy, CLASSIC).value
    events = EventAccumulator(str(tmp_path / "tensorboard"), size_guidance={"tensors": 0}).Reload()
    assert [event.step for event in events.Tensors("regret")] == [point["steps"] for point in run.curve]


@pytest.mark.parametrize(("algo", "settings"), [("q-learning", {}), ("ppo", {"num_envs": 256, "learning_rate": 1e-5})])
def test_the_same_seed_gives_the_same_policy(algo, settings, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        twentyone.train(CLASSIC, algo, steps=20_000, seed=seed, out=tmp_path / name, **settings)
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b") != outcome(tmp_path / "c")


@pytest.mark.parametrize(
    ("game", "extra"),
    [
        ("blackjack", {}),
        (TWENTY_ONE, {"self_play": True, "rules": {"decks": None}}),
        slow("shoe", {"rules": {"max_hands": 1}}),
    ],
)
def test_a_resumed_tabular_run_equals_an_unbroken_one(game, extra, tmp_path, cli):
    twentyone.train(game, steps=400_000, out=tmp_path / "whole", **extra)
    with pytest.raises(KeyboardInterrupt):
        twentyone.train(game, steps=400_000, out=tmp_path / "broken", watcher=stop_at(0.33), **extra)
    with pytest.raises(InputError, match=r"twentyone\.resume"):
        twentyone.evaluate(tmp_path / "broken", game)
    assert cli(f"evaluate {game} broken").is_error("twentyone train --resume --out broken")
    with pytest.raises(KeyboardInterrupt):
        twentyone.resume(tmp_path / "broken", watcher=stop_at(0.8))
    Run(tmp_path / "broken").checkpoints()[-1].write_bytes(b"PK damaged")
    twentyone.resume(tmp_path / "broken")
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


@pytest.mark.parametrize("game", ["blackjack", "classic", "shoe", "twenty-one"])
def test_an_unfinished_run_of_format_1_resumes_to_the_result_of_an_unbroken_one(game, tmp_path):
    old = shutil.copytree(DATA / "formats" / "unfinished-1" / game, tmp_path / "old")
    saved, steps = json.loads((old / "run.json").read_text()), []
    resumed = twentyone.resume(old, watcher=lambda taken, budget, point: steps.append(taken))
    assert steps[0] >= 50_000, "it began again"
    same = {key: saved[key] for key in ("seed", "rules", "settings")}
    whole = twentyone.train(game, saved["algo"], out=tmp_path / "whole", **same)
    assert outcome(old)[1] == outcome(whole.path)[1]
    assert resumed.result["value"] == whole.result["value"]


def test_progress_runs_up_to_the_budget_and_a_watcher_is_called_too(tmp_path):
    calls, points = [], []
    callbacks = {"progress": lambda *call: calls.append(call), "watcher": lambda _, __, point: points.append(point)}
    whole = twentyone.train(CLASSIC, steps=10_000, out=tmp_path / "whole", **callbacks)
    assert (calls[0], calls[-1], sorted(calls)) == ((0, 10_000), (10_000, 10_000), calls)
    assert (len(points), points[0], points[-1]) == (len(calls), None, whole.curve[-1])

    with pytest.raises(KeyboardInterrupt):
        twentyone.train(CLASSIC, steps=10_000, out=tmp_path / "broken", watcher=stop_at(0.5))
    del calls[:], points[:]
    twentyone.resume(tmp_path / "broken", **callbacks)
    assert calls[0][0] >= 5000 and calls[-1] == (10_000, 10_000) and len(points) == len(calls)


@pytest.mark.parametrize("writes", [2, 9, 41, 42])
def test_a_full_disk_loses_nothing(writes, tmp_path, monkeypatch):
    twentyone.train(CLASSIC, steps=100_000, out=tmp_path / "whole")
    left = iter(range(writes))

    def fsync(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        twentyone.train(CLASSIC, steps=100_000, out=tmp_path / "full")
    assert not list((tmp_path / "full").rglob("*.part"))
    twentyone.resume(tmp_path / "full")
    assert outcome(tmp_path / "full") == outcome(tmp_path / "whole")


@pytest.mark.integration
def test_a_killed_run_resumes_and_a_live_one_is_locked(tmp_path, budget):
    command = [
        sys.executable,
        "-m",
        "twentyone",
        "train",
        "classic",
        "--steps",
        str(budget(2e8)),
        "--out",
        tmp_path / "killed",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not Run(tmp_path / "killed").checkpoints() and process.poll() is None:
            time.sleep(0.01)
        with pytest.raises(InputError, match="another process"), Run(tmp_path / "killed").held():
            pass
        process.kill()
    assert not Run(tmp_path / "killed").is_finished
    twentyone.resume(tmp_path / "killed")
    twentyone.train(CLASSIC, steps=budget(2e8), out=tmp_path / "whole")
    assert outcome(tmp_path / "killed") == outcome(tmp_path / "whole")


@pytest.mark.parametrize("algo", ["maskable-ppo", "dqn"])
def test_an_sb3_run_resumes(algo, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        twentyone.train(CLASSIC, algo, steps=60_000, num_envs=256, out=tmp_path, watcher=stop_at(0.5))
    before = Run(tmp_path).curve
    curve = twentyone.resume(tmp_path).curve
    assert curve[: len(before)] == before
    assert 60_000 <= curve[-1]["steps"] < 66_000


def test_a_run_keeps_its_own_copy_of_its_opponents(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        rules = {"opponents": lambda seen: int(seen[0] < 14), "decks": None}
        twentyone.train(TWENTY_ONE, steps=100_000, rules=rules, out=tmp_path / "run", watcher=stop_at(0.5))
    run = twentyone.resume((tmp_path / "run").rename(tmp_path / "moved"))
    assert run.result["value"] == twentyone.evaluate(run, TWENTY_ONE, decks=None, opponents="stick-14").value
    assert run.policy.game.decks is None


def test_nothing_is_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (twentyone.train(CLASSIC, steps=1000) for _ in range(2))
    assert (first.path.name, second.path.name) == ("classic-q-learning-seed0", "classic-q-learning-seed0-2")
    for out, message in ((first.path, "already holds a run"), (CHARTS, "not an empty folder")):
        with pytest.raises(InputError, match=message):
            twentyone.train(CLASSIC, steps=1000, out=out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algo": "q-lerning"}, "did you mean 'q-learning'"),
        ({"epsilon_strat": 1}, "did you mean 'epsilon_start'"),
        ({"epsilon_end": 2}, "from 0 to 1"),
        ({"steps": 0}, "steps"),
        ({"sab": False}, r"rules=\{'sab'"),
        ({"algo": lambda env: "dealer", "sab": False}, r"rules=\{'sab'"),
        ({"rules": "sab"}, "must be a dict"),
        ({"seed": -1}, "seed"),
        ({"self_play": True}, "for twenty-one"),
        ({"device": "cuda"}, "runs on the CPU"),
        ({"algo": "ppo", "device": "abacus"}, "cannot be used"),
    ],
)
def test_bad_settings(arguments, message, tmp_path):
    with pytest.raises(InputError, match=message):
        twentyone.train(CLASSIC, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()
