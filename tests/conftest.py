import gc
import io
import json
import os
import shlex
import shutil
import sys
from dataclasses import dataclass

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run side by side
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")

import pytest
import torch  # noqa: F401 (so that it is seeded even for a test that imports it later)
from helpers import seed_the_unseeded
from hypothesis import HealthCheck, settings

from twentyone.cli.main import run
from twentyone.core import python_fallback

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=15,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=100)
settings.load_profile("quick")

SMALL_BUDGETS = {
    "evaluations.scoring.policy_value.ROUNDS": 20_000,
    "evaluations.scoring.policy_value.SPLITS": 20_000,
    "evaluations.scoring.policy_value.ROUNDS_BY_BATCH": 5_000,
    "evaluations.scoring.policy_value.ROUNDS_ONE_BY_ONE": 200,
    "evaluations.scoring.policy_value.ROUNDS_FOR_REAL": 2_000,
    "evaluations.scoring.policy_value.ROUNDS_FOR_A_REAL_NETWORK": 200,
    "evaluations.scoring.diagnostics.ROUNDS_FOR_RATES": 20_000,
    "evaluations.scoring.diagnostics.ROUNDS_FOR_SPLIT_HANDS": 5_000,
    "evaluations.policy_diff.rollouts.ROUNDS": 5_000,
    "agents.adapters.verification.REAL_STEPS": 100,
    "agents.adapters.verification.ASKED_AGAIN": 100,
}


def pytest_addoption(parser):
    parser.addoption("--in-full", action="store_true", help="run the quick tests without their small budgets")
    parser.addoption("--seed", type=int, default=0, help="the seed of whatever a test leaves unseeded")


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("integration")


def pytest_collection_finish():
    """PyTorch, JAX and Numba leave many objects, which the garbage collector would go through again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def same_luck_in_every_run(request):
    """A `reset()` or a new network needs no seed to be the same each time, in any order of the tests."""
    seed_the_unseeded(f"{request.config.option.seed} {request.node.nodeid}")


@pytest.fixture(autouse=True)
def budget(request):
    """Cuts the work that the product does unasked, and gives a function that cuts a test's own sizes to a tenth.

    Nothing is cut with `--in-full`, or in a test that is marked `slow` or `usual_budgets`.
    """
    markers = {marker.name for marker in request.node.iter_markers()}
    if request.config.option.in_full or markers & {"slow", "usual_budgets"}:
        yield int
        return
    with pytest.MonkeyPatch.context() as patch:
        for name, small in SMALL_BUDGETS.items():
            patch.setattr(f"twentyone.{name}", small)
        yield lambda whole: int(whole) // 10


@pytest.fixture(autouse=True, scope="session")
def compile_in_this_process():
    """Every core is busy, and a second process would compile again the rules that this one's kernels share."""

    def cannot_start(signatures):
        raise OSError

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(python_fallback, "BackgroundCompiler", cannot_start)
        yield


@pytest.fixture(autouse=True, scope="session")
def never_wait_for_the_disk():
    """`fsync` guards against a power cut, which no test makes, and the tests write thousands of files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def is_error(self, *words):
        """A user's mistake: status 2, nothing printed, and one line that has all the words."""
        lines = [line for line in self.err.splitlines() if not line.startswith("note:")]
        assert (self.status, self.out, len(lines)) == (2, "", 1), self
        return all(word in lines[0] for word in words)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(line, keys=""):
        capsys.readouterr()
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        status = run(shlex.split(line))
        return Outcome(status, *capsys.readouterr())

    return call
