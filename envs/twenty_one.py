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
    The best hand wins. A natural (21 in the first two cards) ranks highest, then a five-card trick (five cards that are
    not bust), and then the highest total. The last seat is the dealer, who wins if all the others go bust.
    docs/rules.md has the full rules.

    ## Actions
    The actions are 0 (stick) and 1 (twist, which takes a card).

    ## Observations
    An observation is an array of integers. It starts with `total`, `dealer_upcard` (0 if it is face down),
    `usable_ace`, `cards` (how many the agent holds), `seat`, and `forced` (1 if there is no choice on this step).

    Each seat but the last then has a field `seat_N_shows`. It is 0 if seat N does not play before the agent, and 1 if
    that seat is bust. Otherwise it is the number of cards that the seat holds, from 2 to 5.

    ## Rewards
    The reward comes on the last step, and depends on the option `reward`:

    - `"tally"` (the default) gives 1 to each winner, and 0 to the others.
    - `"share"` divides 1 among the winners.
    - `"signed"` gives 1 for a sole win, 0 for a shared win and -1 for a loss.

    ## Start and end
    An episode is one round. The seats before the agent play during `reset`, and those after it play during the last
    step. A round with no decision has a single step, in which only action 0 is legal.

    ## Info
    `action_mask` marks the legal actions. `illegal_action` says whether the last action was illegal, in which case it
    was played as action 0. `hands`, `winners` and `outcome` are empty until the last step, when they hold every seat's
    cards, the winning seats and the agent's result.

    ## Arguments
    The game's options are `players`, `seat`, `decks`, `card_weights`, `dealer_upcard`, `reward` and `opponents`.
    docs/rules.md explains each one. An opponent can be the name of a built-in policy, a file, a stateless function or
    a Q-table. Give one opponent for all the other seats, or a list with one for each.

    Pass the options as keywords to `gym.make`, or in `rules={...}`. Every environment also takes `render_mode`,
    `illegal`, `reveal` and `legacy_info`, which docs/environments.md explains.

    ## References
    docs/twenty-one-solved.md gives the solution of the game.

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
