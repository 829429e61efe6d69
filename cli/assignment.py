"""The assignment that the flags of `grade` and `autograder` describe."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..envs.common.factory import make_env
from ..evaluations.grading.labs import lab_named
from ..evaluations.grading.rubric import DEFAULT
from .rules import parse_rules


@dataclass(frozen=True)
class Assignment:
    """The game, the rules and the rubric by which students' policies are graded, and the lab's number if any."""

    game: str
    rules: dict[str, Any]
    rubric: Path
    lab: int | None

    @staticmethod
    def of(game: str | None, lab: str | None, rule: list[str] | None, rubric: Path | None) -> "Assignment":
        """Build the assignment from the flags. `--rule` and `--rubric` override a lab's own rules and rubric."""
        if lab is None:
            if game is None:
                raise InputError("name a GAME, or a lab with --lab")
            return Assignment(game, parse_rules(rule), rubric or DEFAULT, None)
        own = lab_named(lab)
        if game is not None and make_env(game).game.name != own.game:
            raise InputError(f"lab {own.number} is played at {own.game}, not at {game}")
        return Assignment(own.game, own.rules | parse_rules(rule), rubric or own.rubric, own.number)
