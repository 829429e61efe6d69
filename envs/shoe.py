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
    """Many rounds of Blackjack from one shoe, with a choice of bet before each, for learning to count cards.

    ## Rules
    Each round is played as in `twentyone/Blackjack-v0`, but the cards are not shuffled between rounds. Up to six other
    players may share the table, with their cards face up. If the shoe runs out during a round, the discards are
    reshuffled and that round is the last. docs/counting.md is the guide to this environment.

    ## Actions
    A hand is played with the actions of `twentyone/Blackjack-v0`. When it is time to bet, action 0 places the smallest
    of `bets`. The larger bets are numbered after Blackjack's actions: by default, actions 6, 7 and 8 bet 2, 4 and 8.

    A bet of 0 sits the round out. The `others` policy plays the seat, and the round takes one step and pays 0.

    ## Observations
    An observation starts with the fields of `twentyone/Blackjack-v0`, which are all 0 while the agent is betting. Next
    come the flag `betting`, and `bet`, which is an index into `bets`. The remaining fields depend on `observe`:

    - `"hi-lo"` (the default) adds `true_count`: the Hi-Lo true count, rounded down and clipped to the range -10 to 10.
      It is stored with 10 added.
    - `"composition"` adds `true_count`, and the number of unseen cards of each value.
    - `"none"` adds the number of cards of each value that were shown since the last observation.

    ## Rewards
    The last step of each round is rewarded with the money won in that round.

    ## Start and end
    An episode starts with a freshly shuffled shoe. It ends after the round in which the fraction of cards dealt reaches
    `penetration`.

    ## Info
    `action_mask` marks the legal actions. `illegal_action` says whether the last action was illegal, in which case it
    was played as action 0. A step that ends a round fills in `hands` (the agent's), `dealer`, `outcome`, and `seats`
    (every player's hands).

    ## Arguments
    The game's options are those of `twentyone/Blackjack-v0`, except `composition`, `card_weights` and `ledger`, and
    `decks` is 6 by default. It adds `penetration`, `bets`, `players`, `seat`, `observe`, `others` and `play`, which
    docs/counting.md explains.

    Pass the options as keywords to `gym.make`, or in `rules={...}`. Every environment also takes `render_mode`,
    `illegal`, `reveal` and `legacy_info`, which docs/environments.md explains.

    ## References
    Hi-Lo is a widely used counting system. Each 2 to 6 seen adds 1 to the running count, and each ten or Ace
    subtracts 1. The true count is the running count divided by the number of packs still unseen.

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
