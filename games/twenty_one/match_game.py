"""The options of a match of Twenty-One, and what follows from them."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

from ...core.compiled import Array, blank, filled
from ...core.errors import check_choice, check_whole
from ..states import States
from . import match_episode
from .game import TwentyOne, hands_revealer

MAX_ROUNDS = 1000


@dataclass(frozen=True)
class Match(TwentyOne):
    """Several rounds with a tally of wins. `seat` is the agent's seat in the first."""

    name = "match"
    env_id = "twentyone/TwentyOneMatch-v0"
    episode: ClassVar[ModuleType] = match_episode

    rounds: int = 10
    pay: str = "round"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("rounds", self.rounds, 1, MAX_ROUNDS)
        check_choice("pay", self.pay, ("round", "match"))

    @property
    def sheet(self) -> tuple[str, ...]:
        """The fields that a match adds: rounds played, then tallies from the player's own leftwards."""
        return ("round", "tally", *(f"tally_left_{places}" for places in range(1, self.players)))

    @property
    def longest_episode(self) -> int:
        return self.rounds * self.round.longest_episode

    @property
    def sizes(self) -> dict[str, int]:
        return super().sizes | dict.fromkeys(self.sheet, self.rounds + 1)

    @property
    def measures(self) -> tuple[str, ...]:
        return ("win", "push", "loss", "tally")

    def rules(self) -> Array:
        return filled(match_episode.RULES, **self.rule_values(), rounds=self.rounds, paid_for_match=self.pay == "match")

    def tables(self, count: int) -> Array:
        return self._dealing(blank(match_episode.TABLE, count))

    def list_states(self, ignores: frozenset[str]) -> States | None:
        return super().list_states(ignores) if set(self.sheet) <= ignores else None

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        """Hands, winners and tallies go by player, not by seat."""
        last = hands_revealer(self.players, tables["last_hands"], tables["last_won"], tables["player"])
        return lambda: {**last(), "tally": tables["tally"][0, : self.players].tolist()}
