"""The rules that a command works under."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..agents import baselines
from ..agents.files import read_policy
from ..agents.run_folder import POLICY_OPTIONS, RunFolder, policy_files
from ..core.errors import InputError
from ..envs.making import make_env
from ..envs.single import CardEnv
from ..games.catalogue import make_game
from ..training.settings import with_nones
from .options import assignments, parse_value
from .output import note


def parse_rules(items: Sequence[str] | None) -> dict[str, Any]:
    rules = {}
    for name, text in assignments("--rule", items).items():
        if name in POLICY_OPTIONS:  # a path is text, whatever it looks like
            parts = [text] if os.path.exists(text) else [part.strip() for part in text.split(",")]
            rules[name] = parts if len(parts) > 1 else parts[0]
        else:
            rules[name] = parse_value(text)
    return with_nones(rules)


def made_for(policy: str) -> tuple[str, dict[str, Any]] | None:
    """The game and rules of a run folder or a policy file."""
    path = Path(os.path.expanduser(policy))
    if not policy or baselines.is_built_in(policy):
        return None
    if (run := RunFolder(path)).is_run:
        return run.read_settings()["game"], {key: value for key, value in run.rules.items() if key != "play"}
    with suppress(InputError, OSError):  # loading the policy will say what is wrong with it
        if path.suffix == ".npz":
            game = read_policy(path).game
            return game.name, game.options()
    return None


def rules_for(game: str, items: Sequence[str] | None, policies: Sequence[str] = ()) -> dict[str, Any]:
    """`--rule`, over the rules that the saved policies were all made for. A preset starts afresh."""
    given = parse_rules(items)
    saved = [found[1] for found in map(made_for, policies) if found and found[0] == game]
    if not saved or "preset" in given:
        return given
    usual = json.loads(json.dumps(make_game(game).options()))
    replaced = {*given, *(("decks", "composition") if {"decks", "composition"} & set(given) else ())}
    inherited = {}
    for key in sorted({key for rules in saved for key in rules} - replaced):
        values = [json.dumps(rules.get(key, usual.get(key)), default=str) for rules in saved]
        if len(set(values)) > 1:
            note(f"the policies were made under different values of {key}: using the default; choose with --rule")
        elif json.loads(values[0]) != usual.get(key):
            inherited[key] = saved[0][key]
    if inherited:
        note("using the rules it was made for: " + ", ".join(f"{key}={value}" for key, value in inherited.items()))
    return inherited | given


def env_for(game: str, items: Sequence[str] | None, policies: Sequence[str] = ()) -> CardEnv:
    return make_env(game, **rules_for(game, items, policies))


def inputs(items: Sequence[str] | None, policies: Sequence[str] = ()) -> list[object]:
    """The files that a command may read, which it must not write over."""
    return [*policies, *policy_files(parse_rules(items))]
