"""`twentyone/BlackjackClassic-v0`."""

from functools import partial
from typing import Any

import gymnasium as gym

from ..games.cards import is_two_card_21
from ..games.classic import Classic
from .single import CardEnv, Step
from .vector import vectorise


class ClassicEnv(CardEnv):
    """The textbook game, which takes the place of Gymnasium's `Blackjack-v1` by a change of id.

    ## Rules
    Hit or stick on the infinite deck, against a dealer who sticks on 17.

    ## Actions
    0 stick, 1 hit. Both are always legal.

    ## Observations
    The tuple `(total, dealer_upcard, usable_ace)`.

    ## Rewards
    1, 0 or -1 on the last step. With `sab`, a natural beats all but a natural. With `natural` and not
    `sab`, a winning natural pays 1.5.

    ## Start and end
    Two cards each. The episode ends when the player sticks or goes bust.

    ## Info
    `action_mask` and `illegal_action`, and on the last step `hands`, `dealer` and `outcome`.

    ## Arguments
    `natural=False`, `sab=True`, `render_mode`. As in `Blackjack-v1`, `sab` overrides `natural`.

    ## References
    Sutton and Barto, Reinforcement Learning: An Introduction (2018), Example 5.1.

    ## Version history
    v0: the first.
    """

    game_type = Classic

    def __init__(self, /, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(render_mode, **options)
        self.observation_space = gym.spaces.Tuple([gym.spaces.Discrete(n) for n in self.game.sizes.values()])

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = super().reset(seed=seed, options=options)
        return tuple(observation.tolist()), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = super().step(action)
        return tuple(observation.tolist()), reward, terminated, truncated, info

    @property
    def state(self) -> int:
        """The present state of `P`. A natural has its own, which its observation does not show."""
        if self.tables[0].done:
            return self.states[-1]
        return self._dynamics.state_of(self._observation, unlisted=is_two_card_21(self.tables[0].player))


make_vector = partial(vectorise, ClassicEnv)
