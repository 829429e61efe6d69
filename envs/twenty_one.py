"""`twentyone/TwentyOne-v0`: one round of Twenty-One."""

from functools import partial
from typing import Any

from ..games.game import Game
from ..games.twenty_one.game import TwentyOne
from .common.card_env import CardEnv
from .common.opponents import opponent_tables, read_game_and_opponents
from .vectorized.vector_env import vectorise


class TwentyOneEnv(CardEnv):
    """One round of Twenty-One from one seat, against fixed opponents.

    ## Rules
    The best hand wins: a natural, then a five-card trick, then the highest total. The last seat deals,
    and wins if all the others go bust. See docs/rules.md.

    ## Actions
    0 stick, 1 twist.

    ## Observations
    MultiDiscrete: `total, dealer_upcard, usable_ace, cards, seat, forced`, then for each seat but the
    last `seat_N_shows`: 0 if it does not play before the agent, 1 if it is bust, or else how many
    cards it holds, from 2 to 5.

    ## Rewards
    On the last step, by `reward`: "tally" pays 1 to each winner, "share" divides 1 among them, and
    "signed" pays 1 for a win alone, 0 for a draw and -1 for a loss.

    ## Start and end
    The earlier seats have played when `reset` returns, and the later ones play in the last step. A round
    with no decision has a single step, in which only action 0 is legal.

    ## Info
    `action_mask` and `illegal_action`. `hands`, `winners` and `outcome` are empty until the last step.

    ## Arguments
    The game's options are `players`, `seat` (None draws a seat at each reset), `decks`, `card_weights`,
    `dealer_upcard`, `reward` and `opponents`. An opponent is a policy's name, a file, a stateless function or a
    Q-table. Give one for all the other seats, or a list.

    Give the options in `rules={...}` or as keywords. Every environment also takes the keywords `render_mode`,
    `illegal`, `reveal` and `legacy_info`.

    ## References
    None: see docs/twenty-one-solved.md for the game's solution.

    ## Version history
    v0: the first version.
    """

    game_type = TwentyOne
    game: TwentyOne

    def set_up(self, options: dict[str, Any]) -> tuple[Game, Any]:
        game, policies = read_game_and_opponents(TwentyOne, options)
        self.record_others("opponents", policies)
        return game, opponent_tables(policies)

    def with_option(self, name: str, value: Any) -> CardEnv:
        """Return a new environment with one option changed, and the same opponents.

        If the dealer's card is turned face up, the opponents ignore it. If it is turned face down, they may depend
        on it, so the default opponents replace them.
        """
        changed = super().with_option(name, value)
        if name != "dealer_upcard":
            changed.opponents = self.opponents
        elif value:
            changed.opponents = self.game.ignoring_the_upcard(self.opponents)
        return changed


make_vector = partial(vectorise, TwentyOneEnv)
