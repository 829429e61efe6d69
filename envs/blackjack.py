"""`twentyone/Blackjack-v0`."""

from functools import partial

from ..games.blackjack.game import Blackjack
from .common.card_env import CardEnv
from .vectorized.vector_env import vectorise


class BlackjackEnv(CardEnv):
    """One round of casino Blackjack.

    ## Rules
    Beat the dealer's total without passing 21. By default the deck is infinite, there is no hole card,
    insurance is offered against a 7 or higher, and a pair splits once. See docs/rules.md.

    ## Actions
    0 stand (which also declines insurance), 1 hit, 2 double, 3 split, 4 surrender, 5 insure.
    `wager_steps=k` appends doubles for 1/k to (k-1)/k of the wager, then insurance likewise.

    ## Observations
    MultiDiscrete: `total, dealer_upcard, usable_ace, two_cards, pair, was_split, insurance_offered,
    forced, insured, waiting_card, finished_1, doubled_1`, with more after them when `max_hands` > 2.
    docs/environments.md defines each, and `decode` names them.

    ## Rewards
    The money won for each unit of wager, on the last step.

    ## Start and end
    Each round is dealt from a fresh shoe. One with no decision has a single step, of action 0.

    ## Info
    `action_mask` and `illegal_action`. `hands`, `dealer` and `outcome` are empty until the last step.

    ## Arguments
    `preset`, `decks`, `composition`, `card_weights`, `hit_soft_17`, `max_hands`, `resplit_aces`,
    `hit_split_aces`, `double_on`, `double_after_split`, `peek`, `surrender`, `insurance`,
    `natural_pays`, `wager_steps`, `illegal`, `render_mode`.

    ## References
    Sutton and Barto, Reinforcement Learning: An Introduction (2018), Example 5.1, for the simpler game.

    ## Version history
    v0: the first.
    """

    game_type = Blackjack


make_vector = partial(vectorise, BlackjackEnv)
