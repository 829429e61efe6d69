"""One policy set against another: the gap in value, and the changes that make it up."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...games.game import Game
from ...games.policies.policy import Policy
from ..text_table import TextTable, interval_text, signed
from .by_cell import MoveCounts
from .differences import Difference, differences_table
from .summaries import tell


@dataclass(frozen=True)
class Contrast:
    policy: Policy
    """The other policy."""
    value: float
    """The other policy's value."""
    gap: float
    """How much more the policy makes than the other."""
    gap_interval: tuple[float, float] | None
    differences: list[Difference] = field(repr=False)
    """Each as often as the policy comes to it, and priced with the other policy playing on."""
    changes: list[Difference] = field(repr=False)
    """The differences priced with the better of the two playing on, each as often as the worse comes to it."""
    is_better: bool
    """Whether it is the policy, and not the other, that plays on in `changes`."""
    counts: MoveCounts = field(repr=False)
    why_unpriced: str = ""
    """A clause, if the gap cannot be put down to single moves."""

    @property
    def game(self) -> Game:
        return self.policy.game

    @property
    def name(self) -> str:
        """The other policy's name."""
        return self.policy.name

    @property
    def called(self) -> str:
        """What a sentence calls the other policy."""
        return "the documented rule" if self.policy.is_documented else self.name

    @cached_property
    def read_as(self) -> str:
        """What the other policy was taken to be."""
        return self.policy.read_as

    @cached_property
    def _story(self) -> tuple[list[str], list[str]]:
        if self.why_unpriced:
            return [], [f"The gap cannot be put down to single moves, because {self.why_unpriced}."]
        return tell(self.changes, self.counts, self.called)

    @property
    def largest_change(self) -> str | None:
        """The first of the sentences, unless there is only the closing one."""
        return next(iter(self._story[0]), None)

    @property
    def sentences(self) -> list[str]:
        """The changes in words, grouped so that there are at most ten."""
        return [*self._story[0], *self._story[1]]

    @property
    def gap_text(self) -> str:
        return signed(self.gap) + (
            f" (simulated: {interval_text(self.gap_interval)})" if self.gap_interval else " (exact)"
        )

    def to_dict(self, most: int | None = None) -> dict[str, Any]:
        return {
            "against": self.name,
            "against_value": self.value,
            "against_read_as": self.read_as,
            "gap": self.gap,
            "gap_interval": self.gap_interval,
            "sentences": self.sentences,
            "differences": [vars(one) for one in self.differences[:most]],
            "changes": [vars(one) for one in self.changes[:most]],
        }

    def story(self, name: str = "this policy") -> TextTable:
        title = f"Where {name} departs from {self.called}"
        if not self.why_unpriced:
            title += f", priced with {name if self.is_better else self.called} playing on"
        return TextTable(title, (), [(sentence,) for sentence in self.sentences])

    def largest_changes(self, most: int) -> list[TextTable]:
        if self.why_unpriced or not self.sentences:
            return []
        title = f"Largest changes from {self.called}"
        if self.is_better:
            title += f", as often as {self.called} comes to them"
        return [differences_table(self.changes[:most], title)]

    def tables(self, most: int) -> list[TextTable]:
        return [self.story(), *self.largest_changes(most)] if self.sentences and most else []
