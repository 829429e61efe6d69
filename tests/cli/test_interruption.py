"""Commands that are stopped, killed, or run side by side."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import CLASSIC, slow

import twentyone
from twentyone.training.trainers import tabular

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals, and /proc")
PATIENCE = 120
"""Seconds, after which a process is taken to hang."""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts commands in an empty folder, with their scratch in `tmp`, and ends any that outlive the test."""
    monkeypatch.chdir(tmp_path)
    Path("tmp").mkdir()
    started = []

    def heed_ctrl_c():  # a shell's background job inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def start_one(line, program=("-m", "twentyone")):
        command, variables = (
            [sys.executable, *program, *shlex.split(line)],
            os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        )
        started.append(
            subprocess.Popen(command, env=variables, preexec_fn=heed_ctrl_c, stdout=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start_one
    for process in started:
        with process:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def working_in(folder):
    """The live processes that have this as their working folder, besides the test's own."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if process.name != str(os.getpid()) and (process / "cwd").readlink() == folder:
                found.append(process.name)
    return found


@pytest.mark.integration
def test_ctrl_c_stops_a_run_of_any_length(start):
    training = start("train classic --steps 1e13 --out run")
    wait_until(Path("run/run.json").exists)
    time.sleep(1)
    training.send_signal(signal.SIGINT)
    assert training.wait(PATIENCE) == 130

    def stop(steps, budget, point):
        raise KeyboardInterrupt(budget)

    with pytest.raises(KeyboardInterrupt, match=str(10**13)):
        twentyone.resume("run", watcher=stop)


@pytest.mark.integration
def test_ctrl_c_ends_a_command_that_swallows_it(start):
    deaf = """
import contextlib, time, twentyone.cli.main as command
def run(arguments):
    print(flush=True)
    while True:
        with contextlib.suppress(KeyboardInterrupt):
            time.sleep(1)
command.run = run
command.main()"""
    process = start("", ("-c", deaf))
    process.stdout.readline()
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130


def test_short_calls_of_compiled_code_learn_what_long_ones_do(tmp_path, monkeypatch):
    long = twentyone.train(CLASSIC, steps=200_000, out=tmp_path / "long")
    monkeypatch.setattr(tabular, "_STEPS_A_CALL", 37)
    assert (twentyone.train(CLASSIC, steps=200_000, out=tmp_path / "short").q_values == long.q_values).all()


@pytest.mark.slow
def test_two_sweeps_share_a_folder_and_the_work(start):
    line = "sweep classic --algo q-learning --steps 2e6 --seeds 4 --jobs 1 --out sweep --json"
    sweeps = [start(line), start(line)]
    summaries = [json.loads(sweep.communicate(timeout=PATIENCE)[0]) for sweep in sweeps]
    assert sorted(name[-1] for summary in summaries for name in summary["trained"]) == list("0123")
    assert summaries[0]["groups"] == summaries[1]["groups"]
    twentyone.sweep(CLASSIC, ["q-learning"], "sweep", {"steps": [1000]}, [0], jobs=1)
    assert [row.split(",")[1] for row in Path("sweep/summary.csv").read_text().splitlines()[1:]] == ["1", "4"]


@pytest.mark.parametrize("backend", ["joblib", slow("ray")])
@pytest.mark.integration
def test_a_killed_sweep_leaves_no_workers_and_the_next_clears_its_scratch(backend, start, tmp_path, monkeypatch):
    sweep = start(f"sweep classic --algo q-learning --steps 1e12 --seeds 2 --jobs 2 --backend {backend} --out sweep")
    wait_until(lambda: len(list(Path("tmp").glob(".twentyone*/run.json"))) == 2)
    assert len(working_in(tmp_path)) >= 3
    sweep.kill()
    wait_until(lambda: not working_in(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    twentyone.sweep(CLASSIC, ["q-learning"], "sweep", {"steps": [1000]}, [0], jobs=1)
    assert not list(Path().rglob(".twentyone*"))
