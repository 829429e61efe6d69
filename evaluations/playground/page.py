"""Writing the playground as one file that needs nothing else."""

import base64
import gzip
import hashlib
import json
import os
import re
from collections.abc import Callable
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from ...agents.adapters.hints import Takes
from ...agents.adapters.loading import as_snapshot
from ...agents.formats.parsing.cells import Legend
from ...agents.formats.run_folder import policy_files
from ...core.errors import InputError, check_keys
from ...core.files import MEGABYTE, write_file
from ...core.folders import check_suffix, try_file
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env
from ...games.catalogue import GAMES
from ...games.game import Game
from ...games.policies.policy import Policy, warn_of_other_rules
from ...games.protocols import Multiplayer
from ..comparing.compare import Policies, with_names
from ..reports.templating import render_page
from .game_data import game_tables

MOST_BYTES = 3 * MEGABYTE
OFFERED: dict[str, tuple[str, dict[str, Any]]] = {
    "classic": ("Textbook Blackjack", {}),
    "blackjack": ("Casino Blackjack", {}),
    "twenty-one": ("Twenty-One", {"decks": None}),
}
"""Each game's title, and the rules under which it has a model."""
_IMPORT = re.compile(r'^import \{([^}]*)\} from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def _script() -> str:
    """The modules as one script, since a browser loads no module from a file. Each keeps a scope of its own."""
    sources = {
        path.stem: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).with_name("js").glob("*.js"))
    }
    needs = {name: [needed for _, needed in _IMPORT.findall(source)] for name, source in sources.items()}
    parts = ['"use strict";', "const modules = {};"]
    for name in TopologicalSorter(needs).static_order():
        body = _EXPORT.sub("", _IMPORT.sub(r"const {\1} = modules.\2;", sources[name]))
        parts.append(
            f"modules.{name} = (() => {{\n{body}\nreturn {{ {', '.join(_EXPORT.findall(sources[name]))} }};\n}})();"
        )
    return "\n".join(parts)


def _option_names(game_type: type[Game]) -> list[str]:
    if issubclass(game_type, Multiplayer):
        return [*game_type.option_names(), "opponents"]
    return game_type.option_names()


def _envs(options: dict[str, Any]) -> list[CardEnv]:
    """Each game takes those of the options that it has. The first that takes any is the one that the page opens on."""
    known = {name: _option_names(GAMES[name].game_type) for name in OFFERED}
    check_keys("rule", options, sorted({option for names in known.values() for option in names}))
    own = {name: {option: options[option] for option in options if option in known[name]} for name in OFFERED}
    if own["blackjack"].get("decks") is not None:
        raise InputError("the playground needs each game's model P, so it is on the infinite deck: leave out decks")
    return [make_env(name, **OFFERED[name][1] | own[name]) for name in sorted(OFFERED, key=lambda name: not own[name])]


def _policies_by_game(
    policies: Policies, envs: list[CardEnv], read: Callable[[Any, CardEnv], Policy]
) -> list[dict[str, Policy]]:
    """A policy is built into every game that it can play."""
    found: list[dict[str, Policy]] = [{} for _ in envs]
    for name, thing in with_names(policies) if len(policies) else ():
        errors = {}
        for own, env in zip(found, envs, strict=True):
            try:
                policy = read(thing, env)
            except InputError as error:
                errors[env.game.name] = error
                continue
            label = name or policy.name
            if label in own or label.startswith("the "):
                label = f"{label} ({len(own) + 1})"
            own[label] = warn_of_other_rules(policy.labelled(label))
        if len(errors) == len(envs):
            raise errors["blackjack"]
    return found


def write_playground(
    path: str | os.PathLike[str],
    policies: Policies = (),
    *,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    **options: Any,
) -> Path:
    """Write the page. `options` are rules for whichever games have them, and `policies` can be edited on it."""
    path = Path(path)
    try_file(path, [*(thing for _, thing in (with_names(policies) if len(policies) else ())), *policy_files(options)])
    check_suffix(path, "a web page", (".html", ".htm"))
    envs = _envs(options)
    found = _policies_by_game(
        policies, envs, lambda thing, env: as_snapshot(thing, env, legend=legend, takes=takes, gives=gives)
    )
    games = [game_tables(env, OFFERED[env.game.name][0], own) for env, own in zip(envs, found, strict=True)]
    data = base64.b64encode(gzip.compress(json.dumps(games, separators=(",", ":")).encode(), 6, mtime=0)).decode()
    script = _script()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    text = render_page("playground/page.html", data=data, script=script, digest=digest)
    if len(text.encode()) > MOST_BYTES:
        raise InputError(f"the page would be over {MOST_BYTES // MEGABYTE} MB: give fewer policies, or plainer rules")
    write_file(path, text)
    return path
