"""A game that is made of rounds of another, as a shoe is of Blackjack and a match is of Twenty-One."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..core.compiled import Array
from .game import Game
from .options import Option


@dataclass(frozen=True)
class Series(Game):
    """Its options are those of `each_round` and then its own, and so are its fields."""

    round_type: ClassVar[type[Game]]
    round_defaults: ClassVar[dict[str, Any]] = {}
    not_options: ClassVar[tuple[str, ...]] = ("each_round",)

    each_round: Game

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

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        return self.each_round.opening(hand, upcard)

    def in_round(self, observations: Any) -> Array:
        """The part of each observation that is the round's."""
        return np.asarray(observations)[..., : len(self.each_round.fields)]

    def from_round(self, observations: Array) -> Array:
        """A round's observations, with 0 in the fields that follow."""
        return np.pad(observations, ((0, 0), (0, len(self.fields) - len(self.each_round.fields))))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """A round's options read as the series' own, as they are given."""
            if name in self.round_type.__dataclass_fields__:
                return getattr(self.each_round, name)
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
