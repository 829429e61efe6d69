"""The `Game` for the Blackjack of Sutton and Barto's textbook. Its rules are in `classic_episode.py`."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ..core.compiled import Array, Record, blank
from . import classic_episode
from .blackjack.game import outcome_of
from .cards import ACE, LIMIT, TEN, cards_of, name_reader
from .chart import ChartAxes
from .classic_episode import TABLE
from .fields import FIRST_FIELDS
from .game import Game
from .options import flag
from .scene import Hand, Place, Scene, count_caption, dealers_place
from .shoe import ANY_CARD
from .states import States, product
from .wording import CARD_VALUES, dealer_shows, own_total, source_of_cards


@dataclass(frozen=True)
class Classic(Game):
    """Hit or stick on the infinite deck. The defaults are those that `Blackjack-v1` registers."""

    name = "classic"
    episode: ClassVar[ModuleType] = classic_episode
    actions = ("stick", "hit")
    chart_axes = ChartAxes()

    natural: bool = flag(False)
    sab: bool = flag(True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.natural and self.sab:
            warnings.warn(
                "sab=True overrides natural=True, as in Blackjack-v1: pass sab=False to pay naturals 1.5",
                stacklevel=2,
            )

    @property
    def sizes(self) -> dict[str, int]:
        return dict(FIRST_FIELDS)

    @property
    def largest_return(self) -> float:
        return 1.5 if self.natural and not self.sab else 1.0

    @property
    def rules_in_words(self) -> str:
        rules = (
            f"You are playing Blackjack against a dealer. {CARD_VALUES} Hit takes a card, and stick ends your turn. "
            "The dealer then draws to 17, and sticks on soft 17. You lose 1 if you go bust or have the lower total, "
            f"and win 1 if the dealer does. {source_of_cards(None)}"
        )
        if self.sab:
            return f"{rules} Your natural beats any hand but a natural."
        if self.natural:
            return f"{rules} If you win with a natural, you win {classic_episode.NATURAL_PAYS:g}."
        return rules

    def hand_in_words(self, observation: Any) -> str:
        seen = self.decode(observation)
        return f"You have {own_total(seen)}. {dealer_shows(seen)}"

    def scene(self, table: Record) -> Scene:
        hand = Hand(cards_of(table.player), count_caption(table.player), not table.done)
        headline = f"Won {table.winnings:+g}." if table.done else ""
        return Scene([dealers_place(table.dealer, table.done), Place("You", [hand])], headline)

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
