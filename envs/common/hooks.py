"""The two things that an environment needs from the layers above it. Each loads when it is first asked for."""

from collections.abc import Hashable
from functools import cached_property, lru_cache
from typing import Any, Protocol

from ...core.compiled import Array
from ...games.catalogue import load
from ...games.game import Game
from ...games.policies.policy import Policy
from .alias_method import AliasTables, Transitions, alias_tables

TransitionLists = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class TransitionModel(Hashable, Protocol):
    """What is behind `env.P`. Its last state is the one in which episodes end."""

    start: Array
    observations: Array
    legal: Array

    @property
    def transitions(self) -> Transitions: ...

    @property
    def played_pairs(self) -> Array: ...

    def as_lists(self) -> TransitionLists: ...

    def state_of(self, observation: Any, unlisted: bool = False) -> int: ...


class OwnModel:
    """One environment's copy of a model that is shared, so that its user may write in it."""

    def __init__(self, shared: TransitionModel) -> None:
        self.shared, self.start, self.observations = shared, shared.start.copy(), shared.observations.copy()

    @cached_property
    def lists(self) -> TransitionLists:
        return self.shared.as_lists()


def transition_model(game: Game, opponents: Any) -> TransitionModel:
    model: TransitionModel = load(".solvers.dynamics:dynamics_of")(game, opponents)
    return model


@lru_cache(maxsize=4)
def alias_tables_of(model: TransitionModel) -> AliasTables:
    return alias_tables(model.transitions, model.played_pairs, model.start)


def read_opponent(opponent: object, game: Game) -> Policy:
    """A name, file, function or table as a policy that never changes."""
    policy: Policy = load(".agents.adapters.loading:as_snapshot")(opponent, game)
    return policy
