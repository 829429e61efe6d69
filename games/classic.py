"""The textbook game's options, and what follows from them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ..core.compiled import Array, blank, filled
from ..core.errors import check_flag
from . import classic_episode
from .blackjack.game import outcome_of
from .cards import ACE, LIMIT, TEN, name_reader
from .classic_episode import RULES, TABLE
from .game import FIRST_FIELDS, Game
from .shoe import ANY_CARD
from .states import States, product


@dataclass(frozen=True)
class Classic(Game):
    """Hit or stick on the infinite deck. The defaults are those that `Blackjack-v1` registers."""

    name = "classic"
    env_id = "twentyone/BlackjackClassic-v0"
    episode: ClassVar[ModuleType] = classic_episode

    natural: bool = False
    sab: bool = True

    def __post_init__(self) -> None:
        check_flag("natural", self.natural)
        check_flag("sab", self.sab)
        if self.natural and self.sab:
            warnings.warn(
                "sab=True overrides natural=True, as in Blackjack-v1: pass sab=False to pay naturals 1.5",
                stacklevel=2,
            )

    @property
    def sizes(self) -> dict[str, int]:
        return dict(FIRST_FIELDS)

    @property
    def actions(self) -> tuple[str, ...]:
        return ("stick", "hit")

    def rules(self) -> Array:
        return filled(RULES, natural=self.natural, sab=self.sab)

    def tables(self, count: int) -> Array:
        return blank(TABLE, count)

    def masks(self, observations: Array) -> Array:
        return np.ones((*observations.shape[:-1], len(self.actions)), bool)

    def list_states(self, ignores: frozenset[str]) -> States:
        hard = self.rows(total=np.arange(4, LIMIT + 1))
        soft = self.rows(total=np.arange(12, LIMIT + 1), usable_ace=1)
        upcards = self.rows(dealer_upcard=np.arange(ACE, TEN + 1))
        return States(product(np.concatenate([hard, soft]), upcards), self.fields)

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        return [hand[0], ANY_CARD if upcard is None else upcard, hand[1], ANY_CARD]

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        player, dealer = name_reader(tables["player"]), name_reader(tables["dealer"])
        winnings = tables["winnings"].data
        return lambda: {"hands": [player()], "dealer": dealer(), "outcome": outcome_of(winnings[0])}
