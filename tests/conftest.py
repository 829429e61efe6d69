import io
import json
import os
import shlex
import shutil
import sys
from dataclasses import dataclass

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run side by side
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")

import pytest
from hypothesis import HealthCheck, settings

from twentyone.cli.main import run
from twentyone.core import waiting

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def compile_in_this_process():
    """Every core is busy, and a second process would compile again the rules that this one's kernels share."""

    def cannot_start(signatures):
        raise OSError

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(waiting, "BackgroundCompiler", cannot_start)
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
