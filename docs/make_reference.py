"""Write the reference pages from the docstrings and the commands' help: python docs/make_reference.py"""

import inspect
import re
from contextlib import redirect_stdout
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any

import gymnasium as gym

import twentyone
from twentyone.cli.main import app, run
from twentyone.envs import functional, multiagent
from twentyone.evaluations.figures import plots
from twentyone.evaluations.playground.page import write_playground
from twentyone.evaluations.reports.report import write_report
from twentyone.games.catalogue import GAMES
from twentyone.training.callbacks import RegretCallback

FOLDER = Path(__file__).with_name("reference")
MADE = "<!-- Made by docs/make_reference.py: change the docstrings, and not this page. -->"
ELSEWHERE = (
    *(plots.plot_chart, plots.plot_curves, plots.plot_values, plots.plot_edge, write_report, write_playground),
    *(RegretCallback, functional.make, multiagent.blackjack, multiagent.twenty_one, multiagent.twenty_one_match),
)


def call(name: str, function: Any) -> str:
    """Its signature, without the annotations."""
    parameters = [one.replace(annotation=one.empty) for one in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature([one for one in parameters if one.name != 'self'])}"


def members(kind: type) -> list[str]:
    """Those with a docstring, which for an attribute is the text below it."""
    source = inspect.getsource(kind)
    attributes = re.findall(r'^ +(?:self\.)?([a-z]\w*)(?::| =)[^\n]*\n +"""(.*?)"""$', source, re.MULTILINE | re.DOTALL)
    found = dict(attributes)
    for name, member in vars(kind).items():
        is_function, is_property = inspect.isfunction(member), isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_function or is_property) and member.__doc__:
            found[call(name, member) if is_function else name] = member.__doc__
    return [f"- `{name}`: {' '.join(text.split())}" for name, text in found.items()]


def entry(thing: Any, path: str) -> list[str]:
    lines = [f"## {thing.__name__}", ""]
    if inspect.isfunction(thing) or issubclass(thing, twentyone.Policy | twentyone.CardVecEnv | RegretCallback):
        lines += ["```text", call(path, thing), "```", ""]
    lines += [inspect.getdoc(thing) or "", ""]
    return lines + ([*members(thing), ""] if inspect.isclass(thing) and members(thing) else [])


def python_page() -> list[str]:
    public = [getattr(twentyone, name) for name in twentyone.__all__ if name != "envs"]
    lines = ["# Python", ""]
    for thing in sorted(public, key=inspect.isclass):
        lines += entry(thing, f"twentyone.{thing.__name__}")
    for thing in ELSEWHERE:
        lines += entry(thing, f"{thing.__module__}.{thing.__name__}")
    return lines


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
    facts = {"Action space": env.action_space, "Observation space": space, "Make": f'gym.make("{env_id}")'}
    summary, _, sections = inspect.getdoc(type(env)).partition("\n\n")
    table = ["| | |", "|---|---|", *(f"| {name} | `{fact}` |" for name, fact in facts.items())]
    sections = re.sub(r"docs/([\w-]+\.md)", r"[\1](../\1)", re.sub(r"(?m)^(## .*)$", r"\1\n", sections))
    return [f"# {env_id.partition('/')[2]}", "", summary, "", *table, "", sections, ""]


def pages() -> dict[Path, str]:
    found = {"python": python_page(), "commands": commands_page()}
    found |= {name: environment_page(listing.env_id) for name, listing in GAMES.items()}
    return {FOLDER / f"{name}.md": "\n".join([MADE, "", *lines]) for name, lines in found.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
