"""`twentyone/Blackjack-v0`: one round of casino Blackjack."""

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
    `wager_steps=k` adds actions that double for 1/k to (k-1)/k of the wager, and then actions that insure for
    those fractions of the limit.

    ## Observations
    MultiDiscrete: `total, dealer_upcard, usable_ace, two_cards, pair, was_split, insurance_offered,
    forced, insured, waiting_card, finished_1, doubled_1`, for the default `max_hands=2`. With `ledger=False`,
    `waiting_card` alone follows `forced`, and with resplits so do `hands_waiting` and `splits_left`.
    docs/environments.md defines each field, and `decode` names the fields of an observation.

    ## Rewards
    The money won for each unit of wager, on the last step. With `ledger=False`, insurance and each split hand
    are paid as soon as they are finished, against a dealer's hand of their own.

    ## Start and end
    Each round is dealt from a fresh shoe. A round with no decision, such as a natural, has a single step,
    in which only action 0 is legal.

    ## Info
    `action_mask` and `illegal_action`. `hands`, `dealer` and `outcome` are empty until the last step.

    ## Arguments
    The game's options are `preset`, `decks`, `composition`, `card_weights`, `hit_soft_17`, `max_hands`,
    `resplit_aces`, `hit_split_aces`, `double_on`, `double_after_split`, `peek`, `surrender`, `insurance`,
    `natural_pays`, `wager_steps` and `ledger`.

    Give the options in `rules={...}` or as keywords. Every environment also takes the keywords `render_mode`,
    `illegal`, `reveal` and `legacy_info`.

    ## References
    Sutton and Barto, Reinforcement Learning: An Introduction (2018), Example 5.1, for the simpler game.

    ## Version history
    v0: the first version.
    """

    game_type = Blackjack


make_vector = partial(vectorise, BlackjackEnv)
