"""Blackjack's options. docs/rules.md says what each means."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, check_choice, check_whole
from ..cards import ACE, PACK_COUNTS, TEN, value_name
from ..game import Game
from ..options import checked_by_the_game, choice, flag, number, whole
from ..shoe import MAX_DECKS, cards_in_words
from .table import MAX_HANDS

INSURED_UPCARDS = {"seven_up": (7, 8, 9, TEN, ACE), "ace": (ACE,), "none": ()}
SURRENDERED_UPCARDS = {"not_vs_ace": range(ACE + 1, TEN + 1), "any": range(ACE, TEN + 1), "none": range(0)}
PRESETS: dict[str, dict[str, Any]] = {
    "documented": {},
    "vegas": {"decks": 6, "peek": True, "max_hands": 4, "surrender": "any", "insurance": "ace"},
    "european": {"decks": 6, "surrender": "none", "insurance": "ace"},
}
MAX_WAGER_STEPS = 8
_MOST_POINTS_IN_A_HAND = 31


@dataclass(frozen=True)
class BlackjackOptions(Game):
    """The defaults are the documented rules. A flag or a number is `rules.NAME` in the compiled rules."""

    decks: int | None = checked_by_the_game(None, priced=(None, 1, 2, 4, 6, 8))
    hit_soft_17: bool = flag(False)
    max_hands: int = whole(2, 1, MAX_HANDS, priced=range(1, MAX_HANDS + 1))
    double_after_split: bool = flag(True)
    peek: bool = flag(False)
    surrender: str = choice("not_vs_ace", SURRENDERED_UPCARDS)
    insurance: str = choice("seven_up", INSURED_UPCARDS)
    natural_pays: float = number(1.5, 0, 100, priced=(1.0, 1.2, 1.5, 2.0))
    wager_steps: int = whole(1, 1, MAX_WAGER_STEPS)
    composition: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decks is not None:
            check_whole("decks", self.decks, 1, MAX_DECKS)
        if self.composition is not None:
            object.__setattr__(self, "composition", self._checked(self.composition))

    def _checked(self, composition: Any) -> tuple[int, ...]:
        if self.decks is not None:
            raise InputError("give decks or composition, not both")
        counts = list(composition) if isinstance(composition, Iterable) else []
        if len(counts) != TEN:
            raise InputError(f"composition is ten counts, from Aces to tens, not {composition!r}")
        for value, count in enumerate(counts, start=ACE):
            most = int(PACK_COUNTS[value - ACE]) * MAX_DECKS
            check_whole(f"the count of {value_name(value)}s in composition", count, 0, most)
        if not self.lasts_a_round(counts):
            raise InputError(f"composition {composition!r} has so few cards that a round could run out")
        return tuple(map(int, counts))

    def lasts_a_round(self, counts: Iterable[int]) -> bool:
        points = sum(value * count for value, count in enumerate(counts, start=ACE))
        return points >= (self.max_hands + 1) * _MOST_POINTS_IN_A_HAND

    @classmethod
    def from_options(cls, /, **options: Any) -> Self:
        """Start from the `preset` option, and apply the other options over it."""
        preset = options.pop("preset", "documented")
        check_choice("preset", preset, PRESETS)
        given_cards = {"decks": None} if options.get("composition") is not None else {}
        return super().from_options(**{**PRESETS[preset], **given_cards, **options})

    @classmethod
    def option_names(cls) -> list[str]:
        return ["preset", *super().option_names()]

    @property
    def counts(self) -> Array | None:
        """The cards of a fresh shoe by value, or None for the infinite deck."""
        if self.composition is not None:
            return np.array(self.composition)
        return None if self.decks is None else PACK_COUNTS * self.decks

    @property
    def split_rules(self) -> tuple[int, ...]:
        """All that decides which hands can come up after a split."""
        return self.max_hands, self.double_after_split

    @property
    def table_in_words(self) -> str:
        return f"one player, {cards_in_words(self.decks, self.composition)}"

    def insures(self, upcard: int) -> bool:
        return upcard in INSURED_UPCARDS[self.insurance]

    def surrenders(self, upcard: int) -> bool:
        return upcard in SURRENDERED_UPCARDS[self.surrender]

    def with_option(self, name: str, value: Any) -> Self:
        """Whole packs take the place of a composition."""
        return replace(self, decks=value, composition=None) if name == "decks" else super().with_option(name, value)

    def rule_values(self) -> dict[str, Any]:
        upcards = range(TEN + 1)
        return super().rule_values() | {
            "players": 1,
            "insures": np.array([self.insures(upcard) for upcard in upcards], np.int8),
            "surrenders": np.array([self.surrenders(upcard) for upcard in upcards], np.int8),
        }
