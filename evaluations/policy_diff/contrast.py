"""The result of evaluating one policy against another: the gap in value, and the differences that make it up."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...games.game import Game
from ...games.policies.policy import Policy
from ..text_table import TextTable, interval_text, signed
from .by_cell import MoveCounts
from .differences import Difference, differences_table
from .summaries import summarise


@dataclass(frozen=True)
class Contrast:
    """How a policy compares with another, as held by `Evaluation.against` after `evaluate(policy, against=other)`.

    The gap in value is split into a gain for each hand on which the two policies act differently. By the
    performance-difference lemma, these gains sum to the gap.

    Examples
    --------
    >>> against = twentyone.evaluate("optimal", "classic", against="dealer").against
    >>> round(against.gap, 4)
    0.0327
    >>> round(sum(one.gain for one in against.differences), 4)
    0.0327
    """

    policy: Policy
    """The other policy."""
    value: float
    """The other policy's value."""
    gap: float
    """The evaluated policy's value minus the other policy's."""
    gap_interval: tuple[float, float] | None
    """The 95% confidence interval of `gap`, or None if the gap is exact."""
    differences: list[Difference] = field(repr=False)
    """The hands on which the two policies act differently, with the largest gain or loss first.

    A gain is how often the evaluated policy makes its move, times that move's advantage under the other policy. If the
    gap is simulated, a last item with no `move` may hold the part that the others leave unexplained.
    """
    changes: list[Difference] = field(repr=False)
    """The differences as `sentences` reports them, always valued as if the better policy plays on after the move.

    Otherwise a good split could seem to lose, merely because the worse policy would play the two hands badly. The
    frequencies are the worse policy's, so these gains also sum to `gap`. They equal `differences` unless the evaluated
    policy is the better one.
    """
    is_better: bool
    """Whether the evaluated policy is the better of the two, judged by the sum of the listed gains."""
    counts: MoveCounts = field(repr=False)
    why_unpriced: str = ""
    """Why the gap cannot be split among single moves, as a clause to follow "because". Empty if it can."""

    @property
    def game(self) -> Game:
        return self.policy.game

    @property
    def name(self) -> str:
        """The other policy's name."""
        return self.policy.name

    @property
    def called(self) -> str:
        """The other policy's name for use in a sentence. The baseline that hits below 17 is "the documented rule"."""
        return "the documented rule" if self.policy.is_documented else self.name

    @cached_property
    def read_as(self) -> str:
        """How the other policy's input and output were interpreted, in words. See `Evaluation.read_as`."""
        return self.policy.read_as

    @cached_property
    def _summary(self) -> tuple[list[str], list[str]]:
        """The sentences about the largest changes, and a list of at most one closing sentence."""
        if self.why_unpriced:
            return [], [f"The gap cannot be put down to single moves, because {self.why_unpriced}."]
        return summarise(self.changes, self.counts, self.called)

    @property
    def largest_change(self) -> str | None:
        """The sentence on the change of moves that gains or loses most, or None if no change has its own sentence."""
        return next(iter(self._summary[0]), None)

    @property
    def sentences(self) -> list[str]:
        """At most ten sentences on where the two policies differ, whose amounts sum to `gap` before rounding."""
        return [*self._summary[0], *self._summary[1]]

    @property
    def gap_text(self) -> str:
        """The gap as it is printed, with "exact" or its confidence interval."""
        method = f"simulated: {interval_text(self.gap_interval)}" if self.gap_interval else "exact"
        return f"{signed(self.gap)} ({method})"

    def to_dict(self, most: int | None = None) -> dict[str, Any]:
        """Return a dict that can be written as JSON, with the first `most` differences and changes, or all of them."""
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

    def summary_table(self) -> TextTable:
        """Return `sentences` as a text table."""
        title = f"Where this policy departs from {self.called}"
        if not self.why_unpriced:
            title += f", priced with {'this policy' if self.is_better else self.called} playing on"
        return TextTable(title, (), [(sentence,) for sentence in self.sentences])

    def tables(self, most: int) -> list[TextTable]:
        """Return the text tables to print: the summary, and the `most` largest changes if the gap can be split up."""
        if not most or not self.sentences:
            return []
        if self.why_unpriced:
            return [self.summary_table()]
        how_often = f", as often as {self.called} comes to them" if self.is_better else ""
        title = f"Largest changes from {self.called}{how_often}"
        return [self.summary_table(), differences_table(self.game, self.changes[:most], title)]
