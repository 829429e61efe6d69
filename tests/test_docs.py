"""The examples in the README and the docs run and print what is shown, and the links lead somewhere.

`python tests/test_docs.py PAGE...` puts today's output into those pages, and today's pictures beside them.
"""

import contextlib
import doctest
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from pathlib import Path
from unittest import mock

import pytest
from helpers import DATA, ROOT, slow

import twentyone
from twentyone.cli.main import run
from twentyone.evaluations.grading.rubric import read_rubric

DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if re.search("```(python|console)", page.read_text("utf-8"))]
LONG = {
    "README",
    "comparing",
    "counting",
    "debugging",
    "evaluation",
    "ground-truth",
    "playground",
    "training",
    "tutorial",
    "watching",
}
"""The pages whose examples train or simulate for long. `make test-docs` runs them."""
BLOCK = re.compile(r"```(\w+)\n(.*?)```(?:\n```text\n(.*?)```)?", re.DOTALL)
"""A block of code, with the output that it shows if a block of text follows at once."""

WIDEST_CODE, WIDEST_OUTPUT = 88, 100


def run_block(language, block, scope):
    """What it prints, if nothing is typed."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, mock.patch("sys.stdin", io.StringIO()):
        if language == "python":
            exec(block, scope)
        elif language == "toml":
            Path("example.toml").write_text(block)
            if "band" in tomllib.loads(block):
                assert read_rubric(Path("example.toml")).points(0) > 0
            else:
                assert run(["train", "--config", "example.toml", "--steps", "1000"]) == 0
        for program, arguments in re.findall(r"^\$ (\w+) (.*)", block, re.MULTILINE):
            if program == "python":
                subprocess.run([sys.executable, *arguments.split()], check=True)
            else:
                assert run(shlex.split(arguments)) == 0, arguments
    return printed.getvalue()


def sections(page):
    """The parts of a page that must each run alone. The tutorial is run as one."""
    text = page.read_text(encoding="utf-8")
    return [text] if page.stem == "tutorial" else re.split(r"^(?=##+ )", text, flags=re.MULTILINE)


@contextlib.contextmanager
def fresh_start():
    """Gives an empty scope, in a new folder that has only the samples for grading."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copy(DATA / "lms" / "canvas.zip", "submissions.zip")
        shutil.copy(DATA / "lms" / "canvas-roster.csv", "roster.csv")
        yield {"__name__": "__main__"}


def comparable(output, section):
    """A network's figures differ from one processor to another, so they are left out."""
    has_network = re.search(r"^(import torch|from \w+ import \w*PPO)", section, re.MULTILINE)
    return (re.sub(r"\d", "", output) if has_network else output) + "\n"


@pytest.mark.usual_budgets
@pytest.mark.parametrize(
    "page",
    [slow(page) if page.stem in LONG else page for page in WITH_EXAMPLES],
    ids=lambda page: page.name,
)
def test_examples(page, cli):
    checker, flags = doctest.OutputChecker(), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for section in sections(page):
        with fresh_start() as scope:
            for language, block, shown in BLOCK.findall(section):
                printed = run_block(language, block, scope)
                if shown:
                    wanted, found = comparable(shown, section), comparable(printed, section)
                    assert checker.check_output(wanted, found, flags), printed


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_register_the_ids_that_they_use_and_fit_the_page(page):
    for section in sections(page):
        code = "".join(block for language, block, _ in BLOCK.findall(section) if language in ("python", "py"))
        assert '"twentyone/' not in code or re.search(r"^(import .*|from )twentyone", code, re.MULTILINE), code
        assert [line for line in code.splitlines() if len(line) > WIDEST_CODE] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_up_to_date():
    for page, text in runpy.run_path(str(DOCS / "make_reference.py"))["pages"]().items():
        assert page.read_text(encoding="utf-8").split() == text.split(), f"{page.name} is stale: run make docs"


def test_the_version_is_the_same_everywhere():
    version = twentyone.__version__
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == version
    assert f"version: {version}" in (ROOT / "CITATION.cff").read_text()
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()


def refreshed(section):
    """An output that ends in ... keeps its number of lines."""

    def with_its_output(found):
        language, block, shown = found.groups()
        lines = [line.rstrip() for line in run_block(language, block, scope).rstrip().splitlines()]
        if shown is None:
            return found[0]
        if shown.endswith("...\n"):
            lines = [*lines[: shown.count("\n") - 1], "..."]
        wrapper = textwrap.TextWrapper(
            WIDEST_OUTPUT, subsequent_indent="    ", break_on_hyphens=False, break_long_words=False
        )
        return "```{}\n{}```\n```text\n{}\n```".format(language, block, "\n".join(map(wrapper.fill, lines)))

    with fresh_start() as scope:
        text = BLOCK.sub(with_its_output, section)
        for picture in Path().glob("*.png"):
            if f"images/{picture}" in text:
                shutil.copy(picture, DOCS / "images")
    return text


if __name__ == "__main__":
    for name in sys.argv[1:]:
        page = Path(name).resolve()
        page.write_text("".join(map(refreshed, sections(page))), encoding="utf-8")
