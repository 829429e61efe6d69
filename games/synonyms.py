"""Recognising users' own names for observation fields and actions, in parameters, keys and column headers."""

import re
from collections.abc import Sequence

_FIELDS = {
    "total": r"(players?|my|your|current)? ?(hand)? ?(total|sum|score|points|count|value|val)|players?( hand)?",
    "dealer_upcard": r"(dealers?)? ?(up ?card|up|showing|shows?|shown|face ?up|visible)( card)?( value)?"
    r"|dealers?( (card|hand))?( (value|val|sum|total|score))?",
    "usable_ace": r"(players? )?(has |is )?(use?able( ace)?|soft( hand| ace)?|ace( use?able)?)",
}
_TOO_VAGUE = ("count", "value", "val")
"""Words that are not taken for the total when alone, since they could as well mean a card count or a Q-value."""
_ACTIONS = {"stand": 0, "stick": 0, "stay": 0, "s": 0, "hit": 1, "twist": 1, "h": 1}
_SHORT_FOR = {"d": "double", "double down": "double", "p": "split", "r": "surrender", "insurance": "insure"}
OTHER_ACTION_NAMES = (*_ACTIONS, *_SHORT_FOR)


def words_of(name: str) -> str:
    """Return a name such as `DealerUpCard`, `dealer_up_card` or `Dealer's up-card` as spaced, lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("'", "")
    return " ".join(re.split(r"[\s_-]+", spaced.lower())).strip()


def field_named(name: str, fields: Sequence[str]) -> str | None:
    """Return the observation field that a name such as `player_sum` or `dealer_card` stands for, or None."""
    words = words_of(name)
    for field in fields:
        if words == words_of(field):
            return field
    if words in _TOO_VAGUE:
        return None
    for field, pattern in _FIELDS.items():
        if re.fullmatch(pattern, words):
            return field
    return None


def action_named(name: str, actions: Sequence[str]) -> int | None:
    """Return the number of the action that a word such as `HIT` or `stick` stands for, or None."""
    words = words_of(name)
    words = _SHORT_FOR.get(words, words)
    if words in actions:
        return actions.index(words)
    return _ACTIONS.get(words)


_INITIALS = {"p": "total", "t": "total", "d": "dealer_upcard"}


def fields_of_parameters(names: Sequence[str], fields: Sequence[str]) -> tuple[tuple[str, ...] | None, bool]:
    """Work out which observation field each of a function's parameters stands for.

    Returns the fields, or None if they cannot be told, and whether the names alone settled it. One unknown name among
    three is the field that is left. With more unknown names the game's order is assumed, unless a name contradicts it.
    """
    named = [field_named(name, fields) for name in names]
    known = tuple(field for field in named if field is not None)
    if len(set(known)) < len(known):
        return None, False
    if len(known) == len(names):
        return known, True
    left = [field for field in _FIELDS if field not in known]
    if len(names) == len(_FIELDS) and len(left) == 1:
        return tuple(field or left[0] for field in named), True
    guesses = [field or _guess(name) for name, field in zip(names, named, strict=True)]
    in_order = all(guess in (None, field) for guess, field in zip(guesses, fields, strict=False))
    if in_order and len(names) in (len(_FIELDS), len(fields)):
        return tuple(fields[: len(names)]), False
    return None, False


def _guess(name: str) -> str | None:
    """Return the field that a short parameter name such as `d` suggests, or None.

    This weak guess is used only to refuse parameters that seem not to be in the game's own order.
    """
    words = words_of(name)
    return "dealer_upcard" if "deal" in words or "house" in words else _INITIALS.get(words)
