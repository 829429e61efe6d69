"""Writing the playground as one self-contained HTML file."""

import base64
import gzip
import hashlib
import json
import os
import re
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.policy_reader import read_frozen
from ...agents.formats.parsing.cells import Legend
from ...agents.formats.run_folder import policy_files
from ...core.errors import InputError, check_keys
from ...core.files import MEGABYTE, write_file
from ...core.folders import check_suffix, check_writable_file
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env
from ...games.blackjack.options import PRESETS
from ...games.catalogue import GAMES
from ...games.game import Game
from ...games.options import Rules, merge_rules
from ...games.policies.policy import Policy, warn_of_other_rules
from ...games.policies.transfer import adapt
from ...games.protocols import Multiplayer
from ..comparing.compare import Policies, with_names
from ..reports.templating import render_page
from .game_data import game_data

MOST_BYTES = 3 * MEGABYTE
OFFERED: dict[str, tuple[str, dict[str, Any]]] = {
    "classic": ("Textbook Blackjack", {}),
    "blackjack": ("Casino Blackjack", {}),
    "twenty-one": ("Twenty-One", {"decks": None}),
}
"""The playground's games by name: each one's title, and the rules under which it has a transition model."""
_IMPORT = re.compile(r'^import \{([^}]*)\} from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def _script() -> str:
    """Bundle `js/` into one script, since a browser loads no module from a file. Each module keeps its own scope."""
    paths = sorted(Path(__file__).with_name("js").glob("*.js"))
    sources = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    needs = {name: [needed for _, needed in _IMPORT.findall(source)] for name, source in sources.items()}
    parts = ['"use strict";', "const modules = {};"]
    for name in TopologicalSorter(needs).static_order():
        body = _EXPORT.sub("", _IMPORT.sub(r"const {\1} = modules.\2;", sources[name]))
        exports = ", ".join(_EXPORT.findall(sources[name]))
        parts.append(f"modules.{name} = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();")
    return "\n".join(parts)


def _option_names(game_type: type[Game]) -> list[str]:
    return game_type.option_names() + (["opponents"] if issubclass(game_type, Multiplayer) else [])


def _check_deck(options: dict[str, Any]) -> None:
    """Refuse Blackjack's options if they give a finite shoe, and name the rule to change."""
    reason = "the playground needs each game's model P, so it is on the infinite deck"
    for name in ("decks", "composition"):
        if options.get(name) is not None:
            raise InputError(f"{reason}: leave out {name}")
    decks = PRESETS.get(str(options.get("preset")), {}).get("decks")
    if decks and "decks" not in options:
        raise InputError(f"{reason}, and preset={options['preset']} has {decks} packs: add the rule decks=none")


def _envs(options: dict[str, Any]) -> list[CardEnv]:
    """Make an environment for each of the playground's games, with whichever `options` apply to that game.

    The games to which some option applies come first, so that the page opens on one of them.
    """
    known = {name: _option_names(GAMES[name].game_type) for name in OFFERED}
    check_keys("rule", options, sorted({option for names in known.values() for option in names}))
    own = {name: {option: options[option] for option in options if option in known[name]} for name in OFFERED}
    _check_deck(own["blackjack"])
    return [make_env(name, **OFFERED[name][1] | own[name]) for name in sorted(OFFERED, key=lambda name: not own[name])]


def _by_game(named: list[tuple[str | None, Any]], envs: list[CardEnv], **hints: Any) -> list[dict[str, Policy]]:
    """Return, for each environment, the policies that can play it, by label. A policy that fits none is an error."""
    found: list[dict[str, Policy]] = [{} for _ in envs]
    for name, thing in named:
        errors = {}
        for own, env in zip(found, envs, strict=True):
            try:
                policy = read_frozen(thing, env, **hints)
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


def _as_shown(env: CardEnv, policies: dict[str, Policy], may_change: bool) -> tuple[CardEnv, dict[str, Policy]]:
    """Return a game and its policies in the form that has fewer states, unless a policy would then play differently."""
    other = env.game.other_form
    if not may_change or other is None:
        return env, policies
    converted = {name: adapt(policy, other) for name, policy in policies.items()}
    if any(converted[name].reading.doubts != policy.reading.doubts for name, policy in policies.items()):
        return env, policies
    return make_env(other.name, other.options()), converted


def write_playground(
    path: str | os.PathLike[str],
    policies: Policies = (),
    *,
    rules: Rules = None,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    **options: Any,
) -> Path:
    """Write the playground: a web page, which works offline, on which to watch an agent learn and to edit policies.

    The page has three games, each on the infinite deck: "classic", "blackjack" and "twenty-one". Blackjack is shown
    with `ledger=False`, unless the rules say otherwise or one of the policies plays by the ledger.

    Parameters
    ----------
    path
        The file to write, which must end in `.html` or `.htm`.
    policies
        Policies to offer beside the documented rule and the optimum, as a list or as a dict by name. Each is built into
        every game that it can play.
    rules
        Options by name, such as `{"peek": True}`. Each applies to whichever of the games have that option.
    legend
        What a chart's own codes mean, as in `evaluate`.
    takes
        What the policies take as input, as in `evaluate`.
    gives
        What the policies give as output, as in `evaluate`.
    **options
        Rules given as keywords.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> twentyone.write_playground("playground.html", ["stick-15"], rules={"max_hands": 1}).name
    'playground.html'
    """
    path, options = Path(path), merge_rules(rules, options)
    named = with_names(policies) if len(policies) else []
    check_writable_file(path, [*(thing for _, thing in named), *policy_files(options)])
    check_suffix(path, "a web page", (".html", ".htm"))
    envs = _envs(options)
    found = _by_game(named, envs, legend=legend, takes=takes, gives=gives)
    shown = [_as_shown(env, own, "ledger" not in options) for env, own in zip(envs, found, strict=True)]
    games = [game_data(env, OFFERED[env.game.name][0], own) for env, own in shown]
    data = base64.b64encode(gzip.compress(json.dumps(games, separators=(",", ":")).encode(), 6, mtime=0)).decode()
    script = _script()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    text = render_page("playground/page.html", data=data, script=script, digest=digest)
    if len(text.encode()) > MOST_BYTES:
        raise InputError(f"the page would be over {MOST_BYTES // MEGABYTE} MB: give fewer policies, or plainer rules")
    write_file(path, text)
    return path
