"""Reading the arguments that give the other players' policies, such as `opponents`."""

from typing import Any

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, check_keys
from ...games.game import Game
from ...games.policies.policy import Policy
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.match_game import Match

DOCUMENTED_OPPONENT = "stick-17"
"""The default policy of an opponent at Twenty-One."""


def read_opponent(opponent: Any, game: Game) -> Policy:
    """Return a frozen policy for an opponent that is given as a name, a file, a function or a Q-table."""
    # The one upward import: an opponent is any agent, and reading an agent takes an environment.
    from ...agents.adapters.policy_reader import read_frozen

    return read_frozen(opponent, game)


def read_game_and_opponents(game_type: type[TwentyOne | Match], options: dict[str, Any]) -> tuple[Game, list[Policy]]:
    """Return the game for an environment's options, and the policies that the option `opponents` gives.

    There is one policy that all opponents share, one for each seat, or one for each seat but the agent's.
    """
    check_keys(f"{game_type.name} option", options, [*game_type.option_names(), "opponents"])
    opponents = options.pop("opponents", None)
    game = game_type.from_options(**options)
    given = opponents if isinstance(opponents, list | tuple) else [opponents]
    if len(given) not in (1, game.players - 1, game.players):
        raise InputError(
            f"with players={game.players}, give one opponent for all, {game.players - 1} for the other "
            f"seats or {game.players} for every seat, not {len(given)}"
        )
    return game, [read_opponent(DOCUMENTED_OPPONENT if one is None else one, game.any_seat) for one in given]


def opponent_tables(policies: list[Policy]) -> Array:
    """Stack tabular policies into the array of opponents that the compiled rules and the solvers read."""
    return np.stack([policy.as_opponent() for policy in policies])
