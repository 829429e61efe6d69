"""The two things that an environment needs from the layers above it. Each loads when it is first asked for."""

from typing import Any, Protocol

from ..core.compiled import Array
from ..games.catalogue import load
from ..games.game import Game
from ..games.policies.policy import Policy

Transitions = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class TransitionModel(Protocol):
    """What is behind `env.P`."""

    start: Array
    observations: Array
    transitions: Transitions

    def state_of(self, observation: Any, unlisted: bool = False) -> int: ...


def transition_model(game: Game, opponents: Any) -> TransitionModel:
    model: TransitionModel = load(".solvers.dynamics:Dynamics")(game, opponents)
    return model


def read_opponent(opponent: object, game: Game) -> Policy:
    """A name, file, function or table as a policy that never changes."""
    policy: Policy = load(".agents.loading:as_snapshot")(opponent, game)
    return policy
