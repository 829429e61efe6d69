"""The built-in policies, by name: each game's simple strategies, and the policies that its solver computes."""

import re
from typing import Any

from ..core.errors import InputError
from ..games.baselines import STICKING_TOTALS
from ..games.catalogue import GAMES
from ..games.game import Game
from ..games.policies.built_in import BUILT_IN, baseline, rule_of_thumb
from ..games.policies.policy import Policy
from ..solvers.solver import solver_for, solver_type

_STICK = re.compile(r"stick-(\d{1,9})")


def _names_in(game_name: str) -> list[str]:
    game_type = GAMES[game_name].game_type
    return [*solver_type(game_name).policy_names, *game_type.baselines, *game_type.rules_of_thumb]


def names() -> list[str]:
    """Return the names of every game's built-in policies, with `stick-N` standing for `stick-17` and its like."""
    every = (_STICK.sub("stick-N", name) for game_name in GAMES for name in _names_in(game_name))
    return list(dict.fromkeys(every))


def is_built_in(name: str) -> bool:
    return bool(_STICK.fullmatch(name)) or any(name in _names_in(game_name) for game_name in GAMES)


def built_in(name: str, game: Game, opponents: Any = None) -> Policy:
    """Return a built-in policy. `opponents` matter only to a best response, and by default stick on 17 or more."""
    if match := _STICK.fullmatch(name):
        if int(match[1]) not in STICKING_TOTALS:
            bounds = f"{STICKING_TOTALS[0]} to {STICKING_TOTALS[-1]}"
            raise InputError(f"in stick-N, N is a total from {bounds}, not {match[1]}")
        name = f"stick-{int(match[1])}"
    if name in game.baselines:
        return baseline(name, game)
    if name in game.rules_of_thumb:
        return rule_of_thumb(name, game)
    if name in solver_type(game.name).policy_names:
        return solver_for(game, opponents).policy_named(name).labelled(reading=BUILT_IN)
    owner = next(game_name for game_name in GAMES if name in _names_in(game_name))
    raise InputError(f"{name} is a policy for {owner}, not for {game.name}")
