"""Runs that differ only in their seeds, and the labels that tell such groups apart."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...agents.formats.policy_file import read_policy
from ...agents.formats.run_folder import RunFolder, runs_in
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env

USES_RESETS = "with resets"
"""What is added to the label of a learner that resets the simulator to states of its own choice."""


@dataclass(frozen=True)
class Group:
    """The runs of one learner with the same game, rules and settings."""

    label: str
    game: str
    runs: list[RunFolder]

    def env(self) -> CardEnv:
        return make_env(self.game, **self.runs[0].rules)


def is_path(thing: object) -> bool:
    return isinstance(thing, str | os.PathLike) and bool(os.fspath(thing))


def as_path(thing: Any) -> Path:
    return Path(os.path.expanduser(thing))


def runs_of(thing: object) -> list[RunFolder]:
    """Return the run that a path names, or all the runs in a sweep's folder. Anything else has none."""
    if not is_path(thing):
        return []
    run = RunFolder(as_path(thing))
    return [run] if run.is_run else runs_in(run.path)


def by_content(rules: Any) -> str:
    """Return rules as JSON text, to compare. A policy file is replaced by its hash, as each run has its own copy."""

    def content(path: Path) -> str:
        return hashlib.sha256(read_policy(path).table.played.tobytes()).hexdigest()

    return json.dumps(rules, sort_keys=True, default=content)


def grouped(runs: Iterable[RunFolder]) -> list[Group]:
    """Group runs that differ only in seed. A label names the learner, and any settings that tell its groups apart."""
    members: dict[tuple[tuple[str, str], str], list[RunFolder]] = defaultdict(list)
    saved = {}
    for run in dict.fromkeys(runs):
        one = run.read_settings()
        learner = f"textbook {one['algo']}" if one["textbook"] else one["algo"]
        if one["self_play"]:
            learner += " in self-play"
        setup = by_content([one["game"], run.rules]), learner
        key = setup, json.dumps([one["settings"], one["code_digest"]], sort_keys=True)
        members[key].append(run)
        saved[key] = one
    groups = []
    for key, one in saved.items():
        (_, learner), settings = key[0], one["settings"]
        peers = [other["settings"] for (setup, _), other in saved.items() if setup == key[0]]
        telling = [f"{name}={value}" for name, value in settings.items() if any(p.get(name) != value for p in peers)]
        uses_resets = settings.get("restarts") or settings.get("chosen_starts")  # which dealt hands would not allow
        label = " ".join([learner, *telling]) + (f", {USES_RESETS}" if uses_resets else "")
        groups.append(Group(label, one["game"], members[key]))
    return groups
