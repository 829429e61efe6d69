"""The assignment that the flags of `grade` and `autograder` describe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..envs.common.factory import make_env
from ..evaluations.grading.labs import lab_named
from ..evaluations.grading.rubric import DEFAULT
from .rules import parse_rules


def assignment(
    game: str | None, lab: str | None, items: Sequence[str] | None, rubric: Path | None
) -> tuple[str, dict[str, Any], Path, int | None]:
    """Return the game, rules, rubric path and any lab number. `items` (`--rule` flags) and `rubric` override a lab."""
    if lab is None:
        if game is None:
            raise InputError("name a GAME, or a lab with --lab")
        return game, parse_rules(items), rubric or DEFAULT, None
    own = lab_named(lab)
    if game is not None and make_env(game).game.name != own.game:
        raise InputError(f"lab {own.number} is played at {own.game}, not at {game}")
    return own.game, own.rules | parse_rules(items), rubric or own.rubric, own.number
