"""`twentyone/Blackjack-v0`: one round of casino Blackjack."""

from functools import partial

from ..games.blackjack.game import Blackjack
from .common.card_env import CardEnv
from .vectorized.vector_env import vectorise


class BlackjackEnv(CardEnv):
    """One round of casino Blackjack.

    ## Rules
    Beat the dealer's total without going over 21. By default the deck is infinite, the dealer has no hole card,
    insurance is offered against a 7 or higher, and a pair can be split once. docs/rules.md has the full rules.

    ## Actions
    The actions are 0 (stand, or decline insurance), 1 (hit), 2 (double), 3 (split), 4 (surrender) and 5 (insure).

    `wager_steps=k` allows smaller doubles and insurance bets. It adds k - 1 actions that double for 1/k to (k-1)/k of
    the wager, followed by k - 1 that insure for those fractions of the maximum.

    ## Observations
    By default, an observation is an array of twelve integers: `total`, `dealer_upcard`, `usable_ace`, `two_cards`,
    `pair`, `was_split`, `insurance_offered`, `forced`, `insured`, `waiting_card`, `finished_1` and `doubled_1`. The
    fields after `forced` depend on the options `max_hands` and `ledger`. docs/environments.md defines every field, and
    `env.unwrapped.decode(observation)` returns them by name.

    ## Rewards
    The reward is the money won for a wager of 1, and it all comes on the last step. With `ledger=False`, insurance and
    each split hand are instead paid as soon as they are finished, each against a separately dealt dealer's hand.

    ## Start and end
    An episode is one round, dealt from freshly shuffled cards. A round with no decision, such as a natural, has a
    single step, in which only action 0 is legal.

    ## Info
    `action_mask` marks the legal actions. `illegal_action` says whether the last action was illegal, in which case it
    was played as action 0. `hands`, `dealer` and `outcome` are empty until the last step, when they hold the player's
    hands, the dealer's cards and the result.

    ## Arguments
    The game's options are `preset`, `decks`, `composition`, `card_weights`, `hit_soft_17`, `max_hands`,
    `resplit_aces`, `hit_split_aces`, `double_on`, `double_after_split`, `peek`, `surrender`, `insurance`,
    `natural_pays`, `wager_steps` and `ledger`. docs/rules.md explains each one.

    Pass the options as keywords to `gym.make`, or in `rules={...}`. Every environment also takes `render_mode`,
    `illegal`, `reveal` and `legacy_info`, which docs/environments.md explains.

    ## References
    Sutton and Barto, Reinforcement Learning: An Introduction (2018), Example 5.1, for the simpler game.

    ## Version history
    v0: the first version.
    """

    game_type = Blackjack


make_vector = partial(vectorise, BlackjackEnv)
