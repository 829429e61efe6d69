"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT

from twentyone.evaluations.rubric import read_rubric

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path):
    scope = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            exec(block, scope)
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
