"""One policy set against another: the gap in value, and the differences that make it up."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..games.game import Game
from .differences import Difference, differences_table
from .story import tell
from .tables import TextTable, interval_text, signed


@dataclass(frozen=True)
class Contrast:
    game: Game
    name: str
    """The other policy's."""
    called: str
    """What a sentence calls the other policy."""
    value: float
    """The other policy's."""
    gap: float
    """How much more the policy makes than the other."""
    gap_interval: tuple[float, float] | None
    differences: list[Difference] = field(repr=False)

    @cached_property
    def sentences(self) -> list[str]:
        """The differences in words, grouped so that there are at most ten."""
        return tell(self.game, self.differences, self.called)

    @property
    def gap_text(self) -> str:
        return signed(self.gap) + (
            f" (simulated: {interval_text(self.gap_interval)})" if self.gap_interval else " (exact)"
        )

    def to_dict(self, most: int | None = None) -> dict[str, Any]:
        return {
            "against": self.name,
            "against_value": self.value,
            "gap": self.gap,
            "gap_interval": self.gap_interval,
            "sentences": self.sentences,
            "differences": [vars(one) for one in self.differences[:most]],
        }

    def tables(self, most: int) -> list[TextTable]:
        if not self.differences or not most:
            return []
        title = f"Where it departs from {self.called}, priced as if that played the rest of the round"
        story = TextTable(title, (), [(sentence,) for sentence in self.sentences])
        return [story, differences_table(self.differences[:most], self.called)]
