"""Blackjack's options, and what follows from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from ...core.compiled import Array, blank, filled
from ...core.errors import InputError, check_choice, check_flag, check_number, check_whole
from ..cards import ACE, PACK_COUNTS, TEN, name_reader, value_name
from ..game import FIRST_FIELDS, Game
from ..shoe import ANY_CARD, MAX_DECKS, fill
from ..states import MAX_STATES, States
from . import episode, listing
from .table import MAX_HANDS, MOVES, RULES, SOLO_TABLE
from .view import FINISHED_BUST, FINISHED_LOW, INSURED, RESULTS, legal_actions_seen, meaning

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
class Blackjack(Game):
    """One round of casino Blackjack. The defaults are the documented rules."""

    name = "blackjack"
    env_id = "twentyone/Blackjack-v0"
    episode: ClassVar[ModuleType] = episode

    decks: int | None = None
    hit_soft_17: bool = False
    max_hands: int = 2
    double_after_split: bool = True
    peek: bool = False
    surrender: str = "not_vs_ace"
    insurance: str = "seven_up"
    natural_pays: float = 1.5
    wager_steps: int = 1
    composition: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.decks is not None:
            check_whole("decks", self.decks, 1, MAX_DECKS)
        for flag in ("hit_soft_17", "double_after_split", "peek"):
            check_flag(flag, getattr(self, flag))
        check_whole("max_hands", self.max_hands, 1, MAX_HANDS)
        check_choice("surrender", self.surrender, SURRENDERED_UPCARDS)
        check_choice("insurance", self.insurance, INSURED_UPCARDS)
        check_number("natural_pays", self.natural_pays, 0, 100)
        check_whole("wager_steps", self.wager_steps, 1, MAX_WAGER_STEPS)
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
    def from_options(cls, **options: Any) -> Self:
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

    def insures(self, upcard: int) -> bool:
        return upcard in INSURED_UPCARDS[self.insurance]

    def surrenders(self, upcard: int) -> bool:
        return upcard in SURRENDERED_UPCARDS[self.surrender]

    @property
    def round_sizes(self) -> dict[str, int]:
        amounts = self.wager_steps + 1
        sizes = {**FIRST_FIELDS, "two_cards": 2, "pair": TEN + 1, "was_split": 2}
        sizes |= {"insurance_offered": 2, "forced": 2, "insured": amounts, "waiting_card": TEN + 1}
        for hand in range(1, max(self.max_hands, 2)):
            sizes |= {f"finished_{hand}": RESULTS, f"doubled_{hand}": amounts}
        return sizes | ({"hands_waiting": self.max_hands} if self.max_hands > 2 else {})

    @property
    def sizes(self) -> dict[str, int]:
        return self.round_sizes

    @property
    def ledger(self) -> frozenset[str]:
        """The fields for what else is staked on the round. They never change the best move."""
        return frozenset(list(self.round_sizes)[INSURED:])

    @property
    def longest_episode(self) -> int:
        return super().longest_episode + 5 * max(self.max_hands - 2, 0)

    @property
    def unseen(self) -> frozenset[str]:
        return frozenset({"pair"}) if self.max_hands == 1 else frozenset()

    @property
    def meanings(self) -> list[tuple[int, float]]:
        """For each action of a round, its move and the share of the limit that it stakes."""
        return [meaning(self.wager_steps, action) for action in range(len(MOVES) + 2 * self.wager_steps - 2)]

    @property
    def actions(self) -> tuple[str, ...]:
        steps = self.wager_steps
        return tuple(
            MOVES[move] + (f" {round(share * steps)}/{steps}" if share < 1 else "") for move, share in self.meanings
        )

    def rule_values(self) -> dict[str, Any]:
        same = ("natural_pays", "hit_soft_17", "double_after_split", "peek", "max_hands", "wager_steps")
        return {
            **{name: getattr(self, name) for name in same},
            "players": 1,
            "insures": [self.insures(upcard) for upcard in range(TEN + 1)],
            "surrenders": [self.surrenders(upcard) for upcard in range(TEN + 1)],
        }

    def rules(self) -> Array:
        return filled(RULES, **self.rule_values())

    def tables(self, count: int) -> Array:
        tables = blank(SOLO_TABLE, count)
        fill(tables["shoe"], self.decks, self.composition)
        return tables

    def legal_bits(self, seen: dict[str, Array]) -> Array:
        upcards = seen["dealer_upcard"]
        if np.any((upcards < 0) | (upcards > TEN)):  # compiled code would look one up unchecked
            raise InputError(f"an observation's dealer_upcard must be from 0 to {TEN}, with the Ace as {ACE}")
        rows = np.stack(list(seen.values())[:INSURED], axis=-1).reshape(-1, INSURED)
        return legal_actions_seen(self.rules(), np.ascontiguousarray(rows, np.int64)).reshape(np.shape(upcards))

    def masks(self, observations: Array) -> Array:
        bits = self.legal_bits(self.columns(observations))
        return (bits[..., None] >> np.arange(len(self.actions)) & 1).astype(bool)

    def list_states(self, ignores: frozenset[str]) -> States | None:
        if self.ledger <= ignores:
            return States(listing.observations(self, with_ledger=False), self.fields, self.ledger)
        if listing.rough_size(self) > MAX_STATES:
            return None
        return States(listing.observations(self, with_ledger=True), self.fields)

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        return [hand[0], ANY_CARD if upcard is None else upcard, hand[1], *[ANY_CARD] * self.peek]

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        return seat_revealer(tables, 0)

    def describe(self, observation: Any) -> str:
        seen = self.decode(observation)
        words = [super().describe(observation)]
        if seen["pair"]:
            card = value_name(seen["pair"])
            words = [f"{card},{card} v {value_name(seen['dealer_upcard'])}"]
        flags = {"insurance_offered": "insurance offered", "insured": "insured", "was_split": "after a split"}
        words += [text for field, text in flags.items() if seen[field]]
        if not seen["two_cards"]:
            words.append("3+ cards")
        if seen["waiting_card"]:
            words.append(f"{value_name(seen['waiting_card'])} waiting")
        for hand in range(1, self.max_hands):
            if result := seen[f"finished_{hand}"]:
                name = {FINISHED_BUST: "bust", FINISHED_LOW: "16 or less"}.get(result, str(result - FINISHED_LOW + 16))
                words.append(f"other hand {name}" + " doubled" * bool(seen[f"doubled_{hand}"]))
        return ", ".join(words)


def outcome_of(won: float) -> str:
    return "win" if won > 0 else "loss" if won < 0 else "push"


def seat_revealer(tables: Array, index: int) -> Callable[[], dict[str, Any]]:
    seat = tables["seats"][:, index]
    hands = [name_reader(seat["hands"][:, place]) for place in range(MAX_HANDS)]
    dealer = name_reader(tables["dealer"])
    count, surrendered, winnings = (seat[field].data for field in ("hand_count", "surrendered", "winnings"))
    return lambda: {
        "hands": [hands[0]()] if count[0] == 1 else [hand() for hand in hands[: count[0]]],
        "dealer": dealer(),
        "outcome": "surrender" if surrendered[0] else outcome_of(winnings[0]),
    }
