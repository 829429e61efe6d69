"""`twentyone/TwentyOne-v0`."""

from typing import Any, ClassVar

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_keys
from ..games.game import Game
from ..games.twenty_one.game import TwentyOne
from . import hooks
from .single import CardEnv

DOCUMENTED_OPPONENT = "stick-17"


def opponent_policies(game: TwentyOne, opponents: Any) -> list[Any]:
    """One policy for all, one for each seat, or one for each seat but the agent's."""
    several = isinstance(opponents, list | tuple)
    if several and len(opponents) not in (1, game.players - 1, game.players):
        raise InputError(
            f"with players={game.players}, give one opponent for all, {game.players - 1} for the other "
            f"seats or {game.players} for every seat, not {len(opponents)}"
        )
    given = opponents if several else [opponents]
    return [hooks.as_policy(DOCUMENTED_OPPONENT if one is None else one, game.any_seat) for one in given]


def opponent_tables(game: TwentyOne, policies: list[Any]) -> Array:
    """Policies in the form that the kernel and the solvers read."""
    tables = [policy.table for policy in policies]
    return np.stack([game.by_situation(table.states.observations, table.played) for table in tables])


class TwentyOneEnv(CardEnv):
    """One round of Twenty-One from one seat, against fixed opponents.

    ## Rules
    The best hand wins: a natural, then a five-card trick, then the highest total. The last seat deals,
    and wins if all the others go bust. See docs/rules.md.

    ## Actions
    0 stick, 1 twist.

    ## Observations
    MultiDiscrete: `total, dealer_upcard, usable_ace, cards, seat, forced`, then for each seat but the
    last `seat_N_shows`: 0 if it does not play before the agent, 1 if it is bust, or else its 2 to 5 cards.

    ## Rewards
    On the last step, by `reward`: "tally" pays 1 to each winner, "share" divides 1 among them, and
    "signed" pays 1 for a win alone, 0 for a draw and -1 for a loss.

    ## Start and end
    The earlier seats have played when `reset` returns, and the later ones play in the last step. A round
    with no decision has a single step, of action 0.

    ## Info
    `action_mask` and `illegal_action`, and on the last step `hands`, `winners` and `outcome`.

    ## Arguments
    `players`, `seat` (None draws one at each reset), `decks`, `dealer_upcard`, `reward`, `illegal`,
    `render_mode`, and `opponents`: a name, file, stateless function or table, or a list of them.

    ## References
    None: see docs/twenty-one-solved.md for the game's solution.

    ## Version history
    v0: the first.
    """

    game_type: ClassVar[type[TwentyOne]] = TwentyOne

    def set_up(self, options: dict[str, Any]) -> tuple[Game, Any]:
        check_keys(f"{self.game_type.name} option", options, [*self.game_type.option_names(), "opponents"])
        opponents = options.pop("opponents", DOCUMENTED_OPPONENT)
        game = self.game_type.from_options(**options)
        policies = opponent_policies(game, opponents)
        names = [policy.name for policy in policies]
        self.other_players["opponents"] = names[0] if len(names) == 1 else names
        return game, self.seat_opponents(game, policies)

    def seat_opponents(self, game: TwentyOne, policies: list[Any]) -> Array:
        return opponent_tables(game, policies)
