"""What the environments in which the caller plays every seat have in common. None of it imports PettingZoo."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from ...core.errors import InputError
from ...games.game import Game
from .card_env import observation_space

_PASSIVE_WRAPPERS = ("AssertOutOfBoundsWrapper", "CaptureStdoutWrapper", "OrderEnforcingWrapper", "RecordVideo")
"""The class names of PettingZoo's wrappers that change nothing that an agent sees, does or is paid."""


class EverySeat:
    """The base class of the environments that have no fixed opponents: PettingZoo's, and the self-play vector."""

    game: Game
    """The single-agent game whose observations and actions each seat has."""
    observes_dicts: ClassVar[bool]
    """Whether an observation is a dict of the game's own `observation` and an `action_mask`."""
    state_attributes: ClassVar[tuple[str, ...]]
    """The attributes from which an agent could learn whose turn it is, or what cards are held."""


def masked_observation_space(game: Game) -> gym.Space[Any]:
    mask_space = gym.spaces.Box(0, 1, (len(game.actions),), np.int8)
    return gym.spaces.Dict(observation=observation_space(game), action_mask=mask_space)


def every_seat_in(env: Any) -> EverySeat | None:
    """Return the `EverySeat` that `env` is or wraps, or None if it is any other environment."""
    unwrapped = getattr(env, "unwrapped", env)
    return unwrapped if isinstance(unwrapped, EverySeat) else None


def check_wrappers(env: Any) -> None:
    """Refuse an `EverySeat` in any wrapper that may change the game, since a score cannot follow what that does."""
    while not isinstance(env, EverySeat):
        kind = type(env)
        if kind.__name__ not in _PASSIVE_WRAPPERS or not kind.__module__.startswith("pettingzoo."):
            raise InputError(
                f"{kind.__name__} may change what agents see, do or are paid, so self-play is not scored through it: "
                "give env.unwrapped, and a function that does the wrapper's work on the observation"
            )
        env = env.env
