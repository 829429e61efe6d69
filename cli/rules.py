"""Working out a command's rules, from its `--rule` flags and from the saved policies that it is given."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from ..agents.formats.run_folder import POLICY_OPTIONS, policy_files
from ..envs.common.card_env import CardEnv
from ..envs.common.factory import make_env
from ..evaluations.comparing.groups import by_content
from ..evaluations.reports.findings import made_for
from ..games.catalogue import make_game
from ..training.settings import with_nones
from .options import assignments, parse_value
from .output import note


def parse_rules(items: Sequence[str] | None) -> dict[str, Any]:
    """Parse the NAME=VALUE items of `--rule` into an environment's options."""
    rules = {}
    for name, text in assignments("--rule", items).items():
        if name in POLICY_OPTIONS:  # a path is text, whatever it looks like
            parts = [text] if os.path.exists(text) else [part.strip() for part in text.split(",")]
            rules[name] = parts if len(parts) > 1 else parts[0]
        else:
            rules[name] = parse_value(text)
    return with_nones(rules)


def parse_rule_set(text: str) -> dict[str, Any]:
    """Parse rules such as `decks=6,peek=true` into options. A bare word is a preset; "documented" means defaults."""
    items = re.split(r"[,;\s]+(?=[\w-]+=)", text.strip())
    items = [item if "=" in item else f"preset={item}" for item in items if item != "documented"]
    return parse_rules(items)


def rules_for(
    game: str, items: Sequence[str] | None, policies: Sequence[str] = (), not_inherited: Sequence[str] = ()
) -> dict[str, Any]:
    """Return the rules on which the saved `policies` all agree, overridden by the `--rule` flags in `items`.

    If the flags name a preset, nothing is inherited from the policies.
    """
    given = parse_rules(items)
    saved = [rules for policy in policies for name, rules, _ in made_for(None, policy) if name == game]
    if not saved or "preset" in given:
        return given
    usual = json.loads(json.dumps(make_game(game).options()))
    replaced = {"play", *not_inherited, *given}
    if {"decks", "composition"} & set(given):
        replaced |= {"decks", "composition", "card_weights", "ledger"}
    inherited = {}
    for key in sorted({key for rules in saved for key in rules} - replaced):
        values = [by_content(rules.get(key, usual.get(key))) for rules in saved]
        if len(set(values)) > 1:
            note(f"the policies were made under different values of {key}: using the default; choose with --rule")
        elif json.loads(values[0]) != usual.get(key):
            inherited[key] = saved[0][key]
    if inherited:
        note("using the rules it was made for: " + ", ".join(f"{key}={value}" for key, value in inherited.items()))
    return inherited | given


def env_for(game: str, items: Sequence[str] | None, policies: Sequence[str] = ()) -> CardEnv:
    """Make `game`'s environment, under the rules that the saved `policies` share and the `--rule` flags in `items`."""
    return make_env(game, rules_for(game, items, policies))


def inputs(items: Sequence[str] | None, policies: Sequence[str] = ()) -> list[object]:
    """Return the files that a command may read, and so must not write over: `policies`, and any in its rules."""
    return [*policies, *policy_files(parse_rules(items))]
