"""The game, rules and rubric on which each lab of the course is marked."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from .variants import variant_rules


@dataclass(frozen=True)
class Lab:
    """One lab of the course: its number, its game's name, and the rules that differ from that game's defaults."""

    number: int
    game: str
    rules: dict[str, Any] = field(default_factory=dict)

    @property
    def rubric(self) -> Path:
        """The path of the lab's rubric."""
        return Path(__file__).with_name("rubrics") / f"lab{self.number}.toml"

    def variant(self, key: str, student_id: object) -> dict[str, Any]:
        """Return one student's own game options for the lab, derived from their id and the instructor's `key`."""
        return self.rules | variant_rules(self.game, key, str(student_id))


LABS = {
    1: Lab(1, "blackjack"),
    2: Lab(2, "classic"),
    3: Lab(3, "classic"),
    4: Lab(4, "blackjack"),
    5: Lab(5, "blackjack"),
    6: Lab(6, "twenty-one", {"players": 2, "decks": None}),
    7: Lab(7, "blackjack", {"max_hands": 1, "insurance": "none"}),
}


def lab_named(name: object) -> Lab:
    """Return the lab that is given as 4, "4" or "lab4"."""
    number = str(name).lower().removeprefix("lab").strip()
    if number not in map(str, LABS):
        raise InputError(f"the labs are 1 to {len(LABS)}, so there is no lab {name!r}")
    return LABS[int(number)]
