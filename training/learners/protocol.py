"""What the runner needs of a learner."""

from collections.abc import Callable, Mapping
from typing import Protocol

from ...core.compiled import Array
from ...games.policies.policy import Policy


class Learner(Protocol):
    @property
    def steps(self) -> int:
        """How many it has taken."""

    @property
    def rounds(self) -> int | None:
        """How many it has been dealt, without any that it started from a state of its own choice."""

    def train(self, pause: Callable[[], None]) -> None:
        """Learn until the budget is spent. `pause` is called often, wherever a checkpoint could be made."""

    def policy(self) -> Policy: ...

    def face(self, opponents: Array) -> None:
        """Play against these opponents from now on."""

    def state(self) -> dict[str, Array]:
        """For a checkpoint. It is empty if the learner can only start again."""

    def restore(self, state: Mapping[str, Array]) -> None: ...
