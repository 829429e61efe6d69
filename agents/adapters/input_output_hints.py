"""The arguments `takes` and `gives`, with which a user states an agent's input and output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ...core.errors import InputError, check_choice, suggestion
from ...games.game import Game
from ...games.synonyms import field_named
from ..formats.parsing.cells import Cells
from .outputs import GIVES

Takes: TypeAlias = str | Sequence[str] | None
"""An agent's input: field names in order, or some of `WORDS`. A string uses commas."""
OBSERVATION, BATCHED, ONE_HOT, STATE, TEXT = WORDS = ("observation", "batch", "one_hot", "state", "text")
_OTHER_SPELLINGS = {"actions": "action", "probs": "probabilities", "q": "q_values", "values": "q_values"}


@dataclass(frozen=True)
class Hints:
    """What the user said of an agent's input (`fields`, `words`) and output (`gives`). The rest is inferred."""

    fields: tuple[str, ...] | None = None
    words: frozenset[str] = frozenset()
    gives: str | None = None
    legend: Cells | None = None
    """The meaning of the user's own codes for the actions, if given."""

    @staticmethod
    def parse(takes: Takes, gives: str | None, game: Game) -> "Hints":
        if gives is not None:
            gives = str(gives).lower().replace("-", "_")
            gives = _OTHER_SPELLINGS.get(gives, gives)
            check_choice("gives", gives, GIVES)
        if takes is None:
            return Hints(gives=gives)
        parts = takes.replace(",", " ").split() if isinstance(takes, str) else takes
        if not isinstance(parts, Sequence) or not parts:
            raise InputError(f"takes names fields, such as total,dealer_upcard,usable_ace, and cannot be {takes!r}")
        names = [str(part).strip().replace("-", "_") for part in parts]
        words = frozenset(name for name in names if name in WORDS)
        fields = tuple(_field(name, game) for name in names if name not in WORDS)
        if len(set(fields)) < len(fields):
            raise InputError(f"takes names a field twice: {', '.join(fields)}")
        is_more_than_text = TEXT in words and (fields or ONE_HOT in words)
        if {OBSERVATION, BATCHED} <= words or (STATE in words and len(names) > 1) or is_more_than_text:
            raise InputError(f"takes cannot be all of {', '.join(names)} at once")
        return Hints(fields or None, words, gives)

    def over(self, fields: tuple[str, ...] | None, gives: str | None) -> "Hints":
        """Return these hints, filled in with a file's own `fields` and `gives` wherever the user has said nothing."""
        return replace(self, fields=self.fields or (None if self.words else fields), gives=self.gives or gives)


def _field(name: str, game: Game) -> str:
    field = field_named(name, game.fields)
    if field is None:
        raise InputError(f"{game.name} has no field {name!r} for takes: {suggestion(name, [*game.fields, *WORDS])}")
    return field
