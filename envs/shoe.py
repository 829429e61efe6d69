"""`twentyone/BlackjackShoe-v0`: a shoe of Blackjack, with bets."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import check_keys
from ..games.blackjack.shoe_episode import Opponents
from ..games.blackjack.shoe_game import BlackjackShoe
from ..games.game import Game
from ..games.states import States, lookup
from .blackjack import BlackjackEnv
from .common.card_env import CardEnv
from .common.opponents import read_opponent
from .vectorized.vector_env import vectorise


class ShoeEnv(CardEnv):
    """A shoe of Blackjack, dealt to a cut card, with a choice of bet before each round.

    ## Rules
    Each round is played as in `twentyone/Blackjack-v0`. Up to six others may share the table, with their cards face
    up. A shoe that runs out in mid-round has its discards reshuffled, and that round is its last.

    ## Actions
    The actions of `twentyone/Blackjack-v0`, then one for each of `bets` but the smallest. Action 0 bets the smallest.
    A bet of 0 sits out: `others` plays the seat for that round, which takes one step and pays 0.

    ## Observations
    The fields of `twentyone/Blackjack-v0` (all 0 while betting), then `betting` and `bet` (an index into `bets`).
    The rest depends on `observe`:

    - "hi-lo": `true_count`, which is the true count rounded down, clipped to -10 to 10, and with 10 added.
    - "composition": `true_count`, and the number of unseen cards of each value.
    - "none": the number of cards of each value that were shown since the last observation.

    ## Rewards
    The money won, on the last step of each round.

    ## Start and end
    An episode starts with a fresh shoe, and ends with the round in which the fraction `penetration` has been dealt.

    ## Info
    `action_mask` and `illegal_action`. A step that ends a round fills in `hands`, `dealer`, `outcome`,
    and `seats`, which has everyone's hands.

    ## Arguments
    The game's options are those of `twentyone/Blackjack-v0`, with `decks=6` and without `composition` or
    `card_weights`. It adds `penetration`, `bets`, `players`, `seat`, `observe`, `others` (the policy of the other
    seats, by default "optimal") and `play` (a policy that plays the agent's hands, leaving the agent only the bets).

    Give the options in `rules={...}` or as keywords. Every environment also takes the keywords `render_mode`,
    `illegal`, `reveal` and `legacy_info`.

    ## References
    The Hi-Lo count is in common use: 2 to 6 count +1, and tens and Aces count -1.

    ## Version history
    v0: the first version.
    """

    game_type = BlackjackShoe
    game: BlackjackShoe

    def set_up(self, options: dict[str, Any]) -> tuple[Game, Any]:
        check_keys("shoe option", options, [*BlackjackShoe.option_names(), "others", "play"])
        given = {option: options.pop(option, None) for option in ("others", "play")}
        game = BlackjackShoe.from_options(**options)
        if given["others"] is None and (game.players > 1 or game.may_sit_out):
            given["others"] = "optimal"
        policies = {option: read_opponent(one, game) for option, one in given.items() if one is not None}
        for option, policy in policies.items():
            self.record_others(option, [policy])
        self.play = policies.get("play")
        nobody = lookup(States(game.rows(total=[0]), game.fields), np.ones((1, 1)))
        others, own = (policies[option].table.lookup if option in policies else nobody for option in given)
        return replace(game, bets_only="play" in policies), Opponents(others=others, own=own)

    def round_env(self) -> CardEnv:
        """Return the environment of one round, dealt from a freshly shuffled shoe."""
        return BlackjackEnv(**self.game.each_round.options())


make_vector = partial(vectorise, ShoeEnv)
