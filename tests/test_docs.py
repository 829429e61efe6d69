"""The examples in the README and the docs run, and their links lead somewhere."""

import io
import re
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout

import pytest
from helpers import ROOT

from twentyone.evaluations.rubric import read_rubric

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(\w+)\n(.*?)```(?:\n```text\n(.*?)```)?", re.DOTALL)
"""A block of code, with the output that it shows if a block of text follows at once."""


def words(output, code):
    """A network's figures differ from one processor to another, so they are left out."""
    return (re.sub(r"\d", "", output) if "torch" in code or "PPO" in code else output).split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path):
    scope = {"__name__": "__main__"}
    for language, block, shown in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(block, scope)
            assert not shown or words(printed.getvalue(), block) == words(shown, block)
        elif language == "toml":
            (tmp_path / "example.toml").write_text(block)
            if "band" in tomllib.loads(block):
                assert read_rubric(tmp_path / "example.toml").points(0) > 0
            else:
                assert cli("train --config example.toml --steps 1000").status == 0
        for program, arguments in re.findall(r"^\$ (\w+) (.*)", block, re.MULTILINE):
            if program == "python":
                subprocess.run([sys.executable, *arguments.split()], check=True)
            else:
                outcome = cli(arguments)
                assert outcome.status == 0, outcome.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
