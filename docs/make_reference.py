"""Write the reference pages of the environments and the commands: python docs/make_reference.py"""

import inspect
import re
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import gymnasium as gym

from twentyone.cli.main import app, run
from twentyone.games.catalogue import GAMES

FOLDER = Path(__file__).with_name("reference")
MADE = (
    "<!-- Made by docs/make_reference.py: change the docstrings, and not this page. -->"
)


def commands_page() -> list[str]:
    lines = ["# Commands", ""]
    for name in (command.callback.__name__ for command in app.registered_commands):
        with redirect_stdout(StringIO()) as printed:
            run([name, "--help"])
        lines += [f"## {name}", "", "```text", printed.getvalue().rstrip(), "```", ""]
    return lines


def environment_page(env_id: str) -> list[str]:
    env = gym.make(env_id).unwrapped
    space = " ".join(re.sub(r"\[ ", "[", str(env.observation_space)).split())
    facts = {
        "Action space": env.action_space,
        "Observation space": space,
        "Make": f'gym.make("{env_id}")',
    }
    summary, _, sections = inspect.getdoc(type(env)).partition("\n\n")
    table = [
        "| | |",
        "|---|---|",
        *(f"| {name} | `{fact}` |" for name, fact in facts.items()),
    ]
    sections = re.sub(
        r"docs/([\w-]+\.md)",
        r"[\1](../\1)",
        re.sub(r"(?m)^(## .*)$", r"\1\n", sections),
    )
    return [f"# {env_id.partition('/')[2]}", "", summary, "", *table, "", sections, ""]


def pages() -> dict[Path, str]:
    found = {"commands": commands_page()}
    found |= {name: environment_page(listing.env_id) for name, listing in GAMES.items()}
    return {
        FOLDER / f"{name}.md": "\n".join([MADE, "", *lines])
        for name, lines in found.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
