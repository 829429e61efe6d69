"""What each lab of the course hands in, and how that is marked."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from .variants import variant_rules


@dataclass(frozen=True)
class Lab:
    number: int
    game: str
    rules: dict[str, Any] = field(default_factory=dict)

    @property
    def rubric(self) -> Path:
        return Path(__file__).with_name("rubrics") / f"lab{self.number}.toml"

    def variant(self, key: str, student_id: object) -> dict[str, Any]:
        return self.rules | variant_rules(self.game, key, str(student_id))


LABS = {
    lab.number: lab
    for lab in (
        Lab(1, "blackjack"),
        Lab(2, "classic"),
        Lab(3, "classic"),
        Lab(4, "blackjack"),
        Lab(5, "blackjack"),
        Lab(6, "twenty-one", {"players": 2, "decks": None}),
        Lab(7, "blackjack", {"max_hands": 1, "insurance": "none"}),
    )
}


def lab_named(name: object) -> Lab:
    """From 4, "4" or "lab4"."""
    number = str(name).lower().removeprefix("lab").strip()
    if number not in map(str, LABS):
        raise InputError(f"the labs are 1 to {len(LABS)}, so there is no lab {name!r}")
    return LABS[int(number)]
