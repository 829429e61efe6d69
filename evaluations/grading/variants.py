"""A variant of the rules for each student, so that a copied or looked-up chart scores badly.

Decks differ tenfold in how hard they are to learn, so a variant is not drawn freely. It starts from one in
`variants.json`, which `benchmarks/variants.py` chose for being about equally hard, and has its weights nudged.
"""

import hmac
import json
from functools import cache
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...games.catalogue import GAMES

CHOSEN = Path(__file__).with_name("variants.json")
_NUDGE = 0.05


@cache
def chosen_variants() -> list[dict[str, Any]]:
    return list(json.loads(CHOSEN.read_text(encoding="utf-8")))


def variant_rules(game: str, key: str, student_id: str) -> dict[str, Any]:
    """Return the rules of a student's variant of `game`. The same course key and id always give the same rules."""
    options = GAMES[game].game_type.option_names()
    if "card_weights" not in options:
        raise InputError(f"{game} has no variants, because it takes no card_weights")
    if not key.strip() or not str(student_id).strip():
        raise InputError("a variant needs the course key and the student's id, and neither may be blank")
    digest = hmac.digest(key.strip().encode(), str(student_id).strip().encode(), "sha256")
    rules = dict(chosen_variants()[int.from_bytes(digest[-8:]) % len(chosen_variants())])
    nudges = (1 + _NUDGE * (2 * byte / 255 - 1) for byte in digest)
    rules["card_weights"] = [round(weight * next(nudges), 2) for weight in rules["card_weights"]]
    return {"decks": None} | {name: value for name, value in rules.items() if name in options}
