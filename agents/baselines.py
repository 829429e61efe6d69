"""The policies that have names."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.cache import cache_folder
from ..core.compiled import Array
from ..core.errors import InputError
from ..games.blackjack.game import Blackjack
from ..games.blackjack.shoe_game import BlackjackShoe
from ..games.cards import LIMIT, TEN
from ..games.game import FIRST_FIELDS, TOTAL, USABLE_ACE, Game
from ..games.twenty_one.game import TwentyOne
from ..solvers import equilibrium as equilibria
from ..solvers.blackjack_model import model_of
from ..solvers.charts import solve_blackjack
from ..solvers.response import best_response
from ..solvers.showdown import is_exact
from . import counting
from .charts.policies import chart_policy
from .files import read_policy, write_policy
from .fitting import fit
from .policy import Policy, documented_actions, hit_where, table_policy
from .reading.result import Reading

NAMES = ("optimal", "dealer", "stick-N", "never-bust", "random", "equilibrium", "hi-lo", "perfect")
_STICK = re.compile(r"stick-(\d{1,9})")


def is_built_in(name: str) -> bool:
    return (name in NAMES and name != "stick-N") or bool(_STICK.fullmatch(name))


def built_in(name: str, game: Game, opponents: Any = None) -> Policy:
    """`opponents` matter only to `optimal` in Twenty-One, and by default they stick at 17."""
    return _by_name(name, game, opponents).labelled(reading=Reading("a built-in policy"))


def _by_name(name: str, game: Game, opponents: Any) -> Policy:
    def rule(actions: Callable[[Array], Array]) -> Policy:
        policy = Policy(game, actions, name, set(game.fields) - set(FIRST_FIELDS))
        policy.remake = partial(built_in, name)
        return policy

    if name == "dealer":
        return rule(lambda seen: documented_actions(game, seen))
    if name == "never-bust":
        return rule(lambda seen: hit_where(game, seen, _is_safe(seen)))
    if name == "random":
        return rule(lambda seen: (masks := game.masks(seen)) / masks.sum(axis=1, keepdims=True))
    if match := _STICK.fullmatch(name):
        if not 2 <= (threshold := int(match[1])) <= LIMIT + 1:
            raise InputError(f"in stick-N, N is a total from 2 to {LIMIT + 1}, not {threshold}")
        return rule(lambda seen: hit_where(game, seen, seen[:, TOTAL] < threshold))
    if name == "optimal":
        return optimal(game, opponents)
    if name == "equilibrium" and isinstance(game, TwentyOne):
        return equilibrium(game)
    if name != "equilibrium" and isinstance(game, BlackjackShoe):
        return counting.hi_lo(game, optimal(game)) if name == "hi-lo" else counting.perfect(game)
    raise InputError(f"{name} is a policy for {'twenty-one' if name == 'equilibrium' else 'shoe'}, not for {game.name}")


def _is_safe(seen: Array) -> Array:
    """No card can bust the hand, and it is not a soft 18 or better, which is worth keeping."""
    return np.where(seen[:, USABLE_ACE] > 0, seen[:, TOTAL] < 18, seen[:, TOTAL] + TEN <= LIMIT)


def solvable(game: TwentyOne) -> tuple[TwentyOne, list[str]]:
    """A round of the game, or of the nearest that can be solved, with a note if that is another."""
    if is_exact(game):
        return game.round, []
    return replace(game.round, decks=None), ["from a pack this game has no exact solution: this is the infinite deck's"]


def situation_policy(game: TwentyOne, table: Array, name: str, notes: list[str]) -> Policy:
    """A policy from the solvers' chances of twisting."""
    states = game.round.all_states()
    free = states.column("forced") == 0
    twist = np.zeros(len(states))
    twist[free] = table[game.round.situations(states.observations[free])]
    return fit(table_policy(game.round, states, np.column_stack([1 - twist, twist]), name, notes), game)


def optimal(game: Game, opponents: Any = None) -> Policy:
    if isinstance(game, Blackjack):
        rules = game.round if isinstance(game, BlackjackShoe) else game
        return fit(chart_policy(rules, solve_blackjack(rules).chart, "optimal"), game)
    if isinstance(game, TwentyOne):
        solved, notes = solvable(game)
        if opponents is None or not len(opponents):
            table = built_in("dealer", solved).table
            opponents = solved.by_situation(table.states.observations, table.played)[None]
        return situation_policy(game, best_response(solved, opponents), "optimal", notes)
    return table_policy(game, game.all_states(), model_of(game).best, "optimal")


def _cached_equilibrium(game: TwentyOne) -> Path | None:
    folder = cache_folder("solvers")
    sources = b"".join(path.read_bytes() for path in sorted(Path(equilibria.__file__).parent.glob("*.py")))
    return folder and folder / f"equilibrium-{hashlib.sha256(sources + repr(game).encode()).hexdigest()[:16]}.npz"


def equilibrium(game: TwentyOne) -> Policy:
    solved, notes = solvable(game)
    path, policy = _cached_equilibrium(solved), None
    with suppress(InputError):  # a cache that is absent or damaged is made again
        policy = read_policy(path) if path else None
    if policy is None:
        policy = situation_policy(solved, equilibria.find_equilibrium(solved).table, "equilibrium", [])
        with suppress(OSError):
            if path:
                write_policy(policy, path)
    policy.name, policy.notes = "equilibrium", notes
    return fit(policy, game)
