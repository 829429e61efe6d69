"""`twentyone/BlackjackClassic-v0`: the textbook game of Blackjack."""

from collections.abc import Callable, Iterable
from functools import partial
from numbers import Integral
from typing import Any

import gymnasium as gym

from ..core.compiled import Record
from ..core.errors import InputError
from ..games.cards import ACE, LIMIT, TEN, VALUES, add_card, clear, is_two_card_21, parse_ranks, value_of
from ..games.classic import Classic
from ..games.classic_episode import observe
from .common.card_env import CardEnv, Step
from .vectorized.vector_env import vectorise


def _as_cards(value: Any) -> list[Any]:
    """Return the cards that one number in a hand stands for.

    `Blackjack-v1` only adds a hand's numbers up, so a number from 11 to 21 is that many hard points.
    """
    if not isinstance(value, Integral) or not TEN < int(value) <= LIMIT:
        return [value]
    first = TEN if int(value) > TEN + ACE else TEN - ACE  # so that the rest is no Ace
    return [first, *_as_cards(int(value) - first)]


def _set_cards(hand: Record, values: Iterable[int]) -> None:
    """Replace a hand's cards with those of a list in `Blackjack-v1`'s form."""
    is_a_list = isinstance(values, Iterable) and not isinstance(values, str)
    ranks = parse_ranks([card for value in values for card in _as_cards(value)] if is_a_list else values)
    if not ranks or VALUES[ranks].sum() > LIMIT:
        raise InputError(f"a hand needs at least one card, and may not be bust, so it cannot be {values!r}")
    clear(hand)
    for rank in ranks:
        add_card(hand, rank)


def _set_dealers_cards(hand: Record, values: Iterable[int]) -> None:
    if isinstance(values, list | tuple) and values and len(_as_cards(values[0])) > 1:
        raise InputError(f"the dealer's upcard is from 1, an Ace, to 10, so it cannot be {values[0]}")
    _set_cards(hand, values)


class _Values(list[int]):
    """A hand as `Blackjack-v1`'s list of values, with 1 for an Ace. Setting or appending an item changes the hand."""

    def __init__(self, hand: Record, set_cards: Callable[[Record, Iterable[int]], None] = _set_cards) -> None:
        super().__init__(value_of(card) for card in hand.cards[: hand.held])
        self._hand, self._set_cards = hand, set_cards

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value)
        self._set_cards(self._hand, self)

    def append(self, value: int) -> None:
        self[len(self) :] = [value]


class ClassicEnv(CardEnv):
    """Sutton and Barto's Blackjack, as a drop-in replacement for Gymnasium's `Blackjack-v1`.

    ## Rules
    Beat the dealer's total without going over 21. Cards are drawn with replacement, and the dealer sticks on 17
    or more.

    ## Actions
    The actions are 0 (stick) and 1 (hit). Both are always legal.

    ## Observations
    An observation is the tuple `(total, dealer_upcard, usable_ace)`: the player's total, the dealer's face-up card
    (1 for an Ace), and whether the player holds an Ace that counts 11.

    ## Rewards
    The last step's reward is 1 for a win, 0 for a draw and -1 for a loss. A natural is 21 in the first two cards. With
    `sab=True`, as in Sutton and Barto, the player's natural wins unless the dealer has one too. With `natural=True` and
    `sab=False`, a winning natural pays 1.5.

    ## Start and end
    The player and the dealer start with two cards each. The episode ends when the player sticks or goes bust.

    ## Info
    `action_mask` and `illegal_action` are there for consistency with the other environments. `hands`, `dealer` and
    `outcome` are empty until the last step, when they hold the player's cards, the dealer's cards and the result.

    ## Arguments
    The game's options are `natural=False` and `sab=True`. As in `Blackjack-v1`, `sab` overrides `natural`.

    Pass the options as keywords to `gym.make`, or in `rules={...}`. Every environment also takes `render_mode`,
    `illegal`, `reveal` and `legacy_info`, which docs/environments.md explains.

    ## References
    Sutton and Barto, Reinforcement Learning: An Introduction (2018), Example 5.1.

    ## Version history
    v0: the first version.
    """

    game_type = Classic
    game: Classic

    def __init__(self, /, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(render_mode, **options)
        self.observation_space = gym.spaces.Tuple([gym.spaces.Discrete(n) for n in self.game.sizes.values()])

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = super().reset(seed=seed, options=options)
        return tuple(observation.tolist()), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = super().step(action)
        return tuple(observation.tolist()), reward, terminated, truncated, info

    # The attributes of Blackjack-v1

    natural = property(lambda env: env.game.natural, lambda env, value: env._change_rule("natural", value))
    sab = property(lambda env: env.game.sab, lambda env, value: env._change_rule("sab", value))

    def _change_rule(self, name: str, value: bool) -> None:
        self.game = self.game.with_option(name, value)
        self.rules = self.game.rules()
        vars(self).pop("_dynamics", None)
        self._model_copies = {}

    @property
    def player(self) -> list[int]:
        return _Values(self.tables[0].player)

    @player.setter
    def player(self, values: Iterable[int]) -> None:
        _set_cards(self.tables[0].player, values)

    @property
    def dealer(self) -> list[int]:
        """The values of the dealer's cards, the upcard first. The player sees only the upcard."""
        return _Values(self.tables[0].dealer, _set_dealers_cards)

    @dealer.setter
    def dealer(self, values: Iterable[int]) -> None:
        _set_dealers_cards(self.tables[0].dealer, values)

    def _get_obs(self) -> tuple[int, ...]:
        observe(self.tables[0], self.rules[0], self._observation)
        return tuple(self._observation.tolist())

    @property
    def state(self) -> int:
        """The current state of `P`. A natural has a state of its own, although it is observed as a soft 21."""
        if self.tables[0].done:
            return self.states[-1]
        return self._dynamics.state_of(self._get_obs(), unlisted=is_two_card_21(self.tables[0].player))


make_vector = partial(vectorise, ClassicEnv)
