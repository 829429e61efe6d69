"""`Series`, the base class for a game of many rounds: a shoe of Blackjack, or a match of Twenty-One."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..core.compiled import Array, blank
from .game import Game
from .options import Option


@dataclass(frozen=True)
class Series(Game):
    """A game whose episode is several rounds of another game, `each_round`.

    The series takes the round's options as well as its own. An observation is the round's fields, followed by the
    series' own.
    """

    round_type: ClassVar[type[Game]]
    """The `Game` subclass of a single round."""
    round_defaults: ClassVar[dict[str, Any]] = {}
    """Defaults for the round's options, where the series changes them."""
    not_options: ClassVar[tuple[str, ...]] = ("each_round",)
    """The dataclass fields, of the series or of the round, that a user cannot set as options."""

    each_round: Game
    """The game of one round, under the options that were given."""

    @classmethod
    def _own_options(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name not in cls.not_options]

    @classmethod
    def option_names(cls) -> list[str]:
        return [name for name in cls.round_type.option_names() if name not in cls.not_options] + cls._own_options()

    @classmethod
    def declared_options(cls) -> dict[str, Option]:
        return cls.round_type.declared_options() | super().declared_options()

    @classmethod
    def from_options(cls, /, **options: Any) -> Self:
        options = cls.checked_names(options)
        own = {name: options.pop(name) for name in cls._own_options() if name in options}
        return cls(cls.round_type.from_options(**cls.round_defaults | options), **own)

    def options(self) -> dict[str, Any]:
        of_a_round = {name: value for name, value in self.each_round.options().items() if name not in self.not_options}
        return of_a_round | {name: getattr(self, name) for name in self._own_options()}

    def rule_values(self) -> dict[str, Any]:
        return self.each_round.rule_values() | super().rule_values()

    @property
    def round(self) -> Game:
        return self.each_round

    @property
    def ledger_fields(self) -> frozenset[str]:
        return self.each_round.ledger_fields

    @property
    def hidden_fields(self) -> frozenset[str]:
        return self.each_round.hidden_fields

    def tables(self, count: int) -> Array:
        """Return `count` blank game states, one record each, with the shoe that the round's options describe."""
        tables = blank(self.episode.TABLE, count)
        tables["shoe"] = self.each_round.tables(1)["shoe"]
        return tables

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        return self.each_round.opening(hand, upcard)

    def in_round(self, observations: Any) -> Array:
        """Return only the round's fields of one observation, or of each in a batch."""
        return np.asarray(observations)[..., : len(self.each_round.fields)]

    def from_round(self, observations: Array) -> Array:
        """Extend a batch of the round's observations to the series', with 0 in the added fields."""
        return np.pad(observations, ((0, 0), (0, len(self.fields) - len(self.each_round.fields))))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Let the round's options be read as attributes of the series, as in `shoe.peek`."""
            if name in self.round_type.__dataclass_fields__:
                return getattr(self.each_round, name)
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
