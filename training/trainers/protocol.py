"""What the runner needs of a learner."""

from collections.abc import Callable, Mapping
from typing import Protocol

from ...core.compiled import Array
from ...games.policies.policy import Policy


class Learner(Protocol):
    """An algorithm with its environment and budget, which the runner trains, scores and checkpoints."""

    @property
    def steps(self) -> int:
        """The number of steps taken so far."""

    @property
    def rounds(self) -> int | None:
        """The number of rounds dealt, without those started from a chosen state, or None if it is unknown."""

    def train(self, pause: Callable[[], None]) -> None:
        """Learn until the budget is spent. Call `pause` often, wherever a checkpoint could be made."""

    def policy(self) -> Policy: ...

    def state(self) -> dict[str, Array]:
        """Return the arrays for a checkpoint, or an empty dict if the learner cannot resume from one."""

    def restore(self, state: Mapping[str, Array]) -> None: ...


class SelfPlayLearner(Learner, Protocol):
    """A learner whose opponents can be replaced while it trains."""

    def set_opponents(self, opponents: Array) -> None: ...
