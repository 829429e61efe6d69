"""The options of a table that plays through a shoe, and what follows from them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ...core.compiled import Array, blank, filled
from ...core.errors import InputError, check_choice, check_number, check_whole
from ..cards import PACK, PACK_COUNTS, RANKS, TEN
from ..shoe import fill
from ..states import MAX_STATES, States, product
from . import listing, shoe_episode
from .game import Blackjack, seat_revealer
from .shoe_episode import COUNTS, MAX_BETS, MAX_COUNT, OBSERVE, RULES, TABLE, betting_actions
from .table import MAX_SEATS

MAX_BET = 1_000_000
TRUE_COUNTS = np.arange(-MAX_COUNT, MAX_COUNT + 1)


@dataclass(frozen=True)
class BlackjackShoe(Blackjack):
    """Round after round from one shoe, with a choice of bet before each."""

    name = "shoe"
    env_id = "twentyone/BlackjackShoe-v0"
    episode: ClassVar[ModuleType] = shoe_episode

    decks: int | None = 6
    penetration: float = 0.75
    bets: tuple[float, ...] = (1, 2, 4, 8)
    players: int = 1
    seat: int = 0
    observe: str = "hi-lo"
    bets_only: bool = False

    def __post_init__(self) -> None:
        if self.decks is None or self.composition is not None:
            raise InputError("a shoe is made of whole packs: decks must be from 1 to 8, with no composition")
        super().__post_init__()
        check_number("penetration", self.penetration, 0, 1)
        check_whole("players", self.players, 1, MAX_SEATS)
        check_whole(f"seat, with players={self.players},", self.seat, 0, self.players - 1)
        check_choice("observe", self.observe, OBSERVE)
        bets = list(self.bets) if isinstance(self.bets, Iterable) else [self.bets]
        if not 1 <= len(bets) <= MAX_BETS or not all(isinstance(bet, Real) for bet in bets):
            raise InputError(f"bets must be 1 to {MAX_BETS} numbers, not {self.bets!r}")
        for bet in bets:
            check_number("each of bets", bet, 1 / MAX_BET, MAX_BET)
        if bets != sorted(set(bets)):
            raise InputError(f"bets must rise, with none repeated, and {self.bets!r} do not")
        object.__setattr__(self, "bets", tuple(map(float, bets)))

    @classmethod
    def option_names(cls) -> list[str]:
        return [name for name in super().option_names() if name not in ("composition", "bets_only")]

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in super().options().items() if name in self.option_names()}

    @property
    def round(self) -> Blackjack:
        """The game of one round off the top of this shoe. Its fields come first in an observation."""
        return Blackjack(**{field.name: getattr(self, field.name) for field in fields(Blackjack)})

    @property
    def longest_episode(self) -> int:
        """A round takes fewer steps than cards."""
        return PACK * (self.decks or 0) + self.round.longest_episode

    @property
    def card_fields(self) -> dict[str, int]:
        """The fields that count cards of each value: those unseen, or those newly shown."""
        prefix = {"composition": "unseen", "none": "new"}.get(self.observe)
        held = PACK_COUNTS * (self.decks or 0)
        return {f"{prefix}_{RANKS[i]}": int(held[i]) + 1 for i in range(TEN)} if prefix else {}

    @property
    def sizes(self) -> dict[str, int]:
        count = {} if self.observe == "none" else {"true_count": COUNTS}
        return {**self.round_sizes, "betting": 2, "bet": len(self.bets), **count, **self.card_fields}

    @property
    def actions(self) -> tuple[str, ...]:
        return (*super().actions, *(f"bet {bet:g}" for bet in self.bets[1:]))

    @property
    def bet_actions(self) -> Array:
        """The action that makes each of `bets`."""
        return np.array([0, *range(len(self.meanings), len(self.actions))])

    @property
    def measures(self) -> tuple[str, ...]:
        by_count = [f"{what} at {count}" for what in ("rounds", "won") for count in TRUE_COUNTS]
        return ("rounds", "wagered", "squares", *by_count)

    def rules(self) -> Array:
        cards = PACK * (self.decks or 0)
        return filled(
            RULES,
            **{**self.rule_values(), "players": self.players},
            seat=self.seat,
            observe=OBSERVE.index(self.observe),
            bets_only=self.bets_only,
            bet_count=len(self.bets),
            decks=self.decks,
            cut=cards - round(self.penetration * cards),
            bets=np.resize(self.bets, MAX_BETS),
        )

    def tables(self, count: int) -> Array:
        tables = blank(TABLE, count)
        fill(tables["shoe"], self.decks)
        return tables

    def legal_bits(self, seen: dict[str, Array]) -> Array:
        return np.where(seen["betting"], betting_actions(self.rules()[0]), super().legal_bits(seen))

    def list_states(self, ignores: frozenset[str]) -> States | None:
        if not set(self.card_fields) <= ignores:
            return None
        unread = frozenset(self.card_fields) | (ignores & {"bet", "true_count"})
        unread |= self.ledger if self.ledger <= ignores else frozenset()
        read = [field for field in ("true_count", "bet") if field in self.sizes and field not in unread]
        values = {field: self.rows(**{field: np.arange(self.sizes[field])}) for field in read}
        parts = [product(self.rows(betting=[1]), values.get("true_count", self.rows(total=[0])))]
        if not self.bets_only:
            with_ledger = not self.ledger <= unread
            copies = np.prod([self.sizes[field] for field in read])
            if with_ledger and listing.rough_size(self) * copies > MAX_STATES:
                return None
            in_round = listing.observations(self, with_ledger)
            parts.append(product(in_round[self.columns(in_round)["forced"] == 0], *reversed(values.values())))
        return States(np.concatenate(parts), self.fields, unread)

    def start(self, options: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        if "hand" in options or "upcard" in options:
            raise InputError("a shoe starts with a bet, not a hand: stack it with the 'cards' option")
        return super().start(options)

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        seats = [seat_revealer(tables, seat) for seat in range(self.players)]
        return lambda: {**seats[self.seat](), "seats": [seat()["hands"] for seat in seats]}

    def describe(self, observation: Any) -> str:
        seen = self.decode(observation)
        where = "betting" if seen["betting"] else super().describe(observation)
        return where + (f", true count {seen['true_count'] - MAX_COUNT:+d}" if "true_count" in seen else "")
