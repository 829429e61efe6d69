"""Blackjack's options. docs/rules.md says what each means."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, check_choice, check_whole
from ..card_weights import chances_of, check_deck_is_infinite, read_weights
from ..cards import ACE, LIMIT, PACK_COUNTS, TEN, value_name
from ..game import Game
from ..options import checked_by_the_game, choice, flag, odds, read_by, whole
from ..shoe import MAX_DECKS, cards_in_words
from .table import MAX_HANDS

INSURED_UPCARDS = {"seven_up": (7, 8, 9, TEN, ACE), "ace": (ACE,), "none": ()}
SURRENDERED_UPCARDS = {"not_vs_ace": range(ACE + 1, TEN + 1), "any": range(ACE, TEN + 1), "none": range(0)}
PEEK_OF_SURRENDER = {"late": True, "early": False}
"""The value of the option `peek` that "late" and "early" surrender each need. Both allow it against any upcard."""
DOUBLED_TOTALS = {"any": range(LIMIT + 1), "9-11": range(9, 12), "10-11": range(10, 12), "none": range(0)}
"""The totals that may double, by `double_on`. No soft total is under 12, so the narrow ranges are all hard."""
PRESETS: dict[str, dict[str, Any]] = {
    "documented": {},
    "vegas": {"decks": 6, "peek": True, "max_hands": 4, "surrender": "any", "insurance": "ace"},
    "european": {"decks": 6, "surrender": "none", "insurance": "ace"},
}
MAX_WAGER_STEPS = 8
_MOST_POINTS_IN_A_HAND = 31


@dataclass(frozen=True)
class BlackjackOptions(Game):
    """Blackjack's options, whose defaults are the documented rules.

    The compiled rules read a flag or a number as `rules.NAME`. `rule_values` converts other options for them.
    """

    decks: int | None = checked_by_the_game(None, priced=(None, 1, 2, 4, 6, 8))
    hit_soft_17: bool = flag(False)
    max_hands: int = whole(2, 1, MAX_HANDS, priced=range(1, MAX_HANDS + 1))
    double_after_split: bool = flag(True)
    peek: bool = flag(False)
    surrender: str = choice("not_vs_ace", SURRENDERED_UPCARDS)
    insurance: str = choice("seven_up", INSURED_UPCARDS)
    natural_pays: float = odds(1.5, 100, priced=(1.0, 1.2, 1.5, 2.0))
    wager_steps: int = whole(1, 1, MAX_WAGER_STEPS)
    composition: tuple[int, ...] | None = None
    resplit_aces: bool = flag(False)
    double_on: str = choice("any", DOUBLED_TOTALS)
    hit_split_aces: bool = flag(False)
    card_weights: tuple[float, ...] | None = read_by(read_weights)
    ledger: bool = flag(True, priced=())

    def __post_init__(self) -> None:
        if isinstance(self.surrender, str) and self.surrender in PEEK_OF_SURRENDER:
            self._read_late_or_early()
        super().__post_init__()
        check_deck_is_infinite(self.card_weights, decks=self.decks, composition=self.composition)
        if not self.ledger and (self.decks is not None or self.composition is not None):
            finite = "composition" if self.decks is None else f"decks={self.decks}"
            raise InputError(f"ledger=False is for the infinite deck, so it goes with decks=None, not with {finite}")
        if self.resplit_aces and self.max_hands <= 2:
            warnings.warn(f"resplit_aces changes nothing with max_hands={self.max_hands}: try 3 or 4", stacklevel=2)
        if self.decks is not None:
            check_whole("decks", self.decks, 1, MAX_DECKS)
        if self.composition is not None:
            object.__setattr__(self, "composition", self._checked_composition(self.composition))

    def _read_late_or_early(self) -> None:
        """Replace a `surrender` of "late" or "early" with "any", after checking that `peek` agrees."""
        peek = PEEK_OF_SURRENDER[self.surrender]
        if self.peek != peek:
            when = "after the dealer peeks" if peek else "before the dealer has a second card"
            raise InputError(f"{self.surrender} surrender comes {when}, so it needs peek={peek}, not peek={self.peek}")
        object.__setattr__(self, "surrender", "any")

    def _checked_composition(self, composition: Any) -> tuple[int, ...]:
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
        """Return whether a shoe with these counts, from Aces to tens, is sure to last one player's round."""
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
        """The number of cards of each value in a full shoe, Aces first, or None for the infinite deck."""
        if self.composition is not None:
            return np.array(self.composition)
        return None if self.decks is None else PACK_COUNTS * self.decks

    @property
    def split_rules(self) -> tuple[int, ...]:
        """The values of the options that decide which hands can come up after a split."""
        return self.max_hands, self.double_after_split, self.resplit_aces, self.hit_split_aces

    @property
    def table_in_words(self) -> str:
        return f"one player, {cards_in_words(self.decks, self.composition, self.card_weights)}"

    def insures(self, upcard: int) -> bool:
        """Return whether insurance is offered against `upcard`."""
        return upcard in INSURED_UPCARDS[self.insurance]

    def surrenders(self, upcard: int) -> bool:
        """Return whether surrender is allowed against `upcard`."""
        return upcard in SURRENDERED_UPCARDS[self.surrender]

    def with_option(self, name: str, value: Any) -> Self:
        """Return a copy with one option changed. Setting `decks` also resets the options that it rules out."""
        if name == "decks":
            ledger = self.ledger or value is not None
            return replace(self, decks=value, composition=None, card_weights=None, ledger=ledger)
        return super().with_option(name, value)

    def rule_values(self) -> dict[str, Any]:
        upcards = range(TEN + 1)
        return super().rule_values() | {
            "players": 1,
            # From a deck of one value, a stacked upcard could make a natural every time.
            "redeals_naturals": self.peek and np.count_nonzero(chances_of(self.card_weights)) > 1,
            "doubles_from": DOUBLED_TOTALS[self.double_on].start,
            "doubles_below": DOUBLED_TOTALS[self.double_on].stop,
            "insures": np.array([self.insures(upcard) for upcard in upcards], np.int8),
            "surrenders": np.array([self.surrenders(upcard) for upcard in upcards], np.int8),
        }
