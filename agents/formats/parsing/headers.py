"""Reading the name of a column, or a key in JSON, to tell what it holds."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ....core.errors import join_words, one_line
from ....games.fields import FIRST_FIELDS
from ....games.moves import MOVES
from ....games.synonyms import action_named, field_named, words_of
from .sheets import tidy

ACTION, Q_VALUES, PROBABILITIES = "action", "q_values", "probabilities"
_BEST = "(best|optimal|greedy|recommended|correct|chosen|learned|final)"
_ROLES = {
    "action": rf"({_BEST} ?)?(action|move|play|decision|strategy|policy)( ?(name|code|id))?|{_BEST}|argmax|pi",
    "kind": r"(hand ?)?(type|kind|category|section|class)|table|hard ?(or )?soft|soft ?(or )?hard",
    "hard": r"(is ?)?hard( ?hand)?",
    "pair": r"(is ?)?pair( ?(card|rank|value|of))?|can ?split",
    "cards": r"(n ?|num ?|number of )?cards( held)?|held",
    "total": r"(players?|your|my)? ?(hand|total|sum|value|hand ?total|hand ?value|label)",
}
_VALUE_KINDS = {
    Q_VALUES: r"q( ?(table|values?|vals?|function|s|s a))?|evs?|(action |expected |mean |avg )?(values?|return|reward)",
    PROBABILITIES: r"p|pr|probs?|(action )?probabilit(y|ies)|action probs|pi|policy",
}


def join_names(names: Sequence[str]) -> str:
    """Join names as `a, b and c`, on one line."""
    return one_line(join_words(names))


@lru_cache(maxsize=1024)
def name_of(text: str) -> str:
    """Return a header's words, in lower case and without punctuation: `Q(s,hit)` gives `q s hit`."""
    return tidy(words_of(re.sub(r"[^\w']+|(?<=[A-Za-z])(?=\d)", " ", text[:100].replace("\u2019", "'"))))


@lru_cache(maxsize=1024)
def role_of(name: str) -> str | None:
    """Return what a column holds: total, dealer_upcard, usable_ace, cards, kind, hard, pair, action, or None."""
    for role, pattern in _ROLES.items():
        if re.fullmatch(pattern, name):
            return role
    return field_named(name, tuple(FIRST_FIELDS))


def fields_in(names: Sequence[str], fields: Sequence[str]) -> tuple[str, ...] | None:
    """Return the fields that two or more names stand for, or None unless each name is of a different field."""
    found = tuple(field for name in names if (field := field_named(name, fields)))
    return found if len(set(found)) == len(names) > 1 else None


@lru_cache(maxsize=1024)
def value_kind_of(name: str) -> str | None:
    """Return Q_VALUES for a name such as `q table`, PROBABILITIES for one such as `probs`, or else None."""
    return next((kind for kind, pattern in _VALUE_KINDS.items() if re.fullmatch(pattern, name)), None)


@lru_cache(maxsize=1024)
def is_action(name: str) -> bool:
    """Return whether a name is that of an action, or is one digit."""
    return action_named(name, MOVES) is not None or re.fullmatch("[0-9]", name) is not None


@lru_cache(maxsize=1024)
def action_column(name: str) -> tuple[str, str] | None:
    """Split a column's name into an action and the other words, so that `q hit` is `("hit", "q")`, or return None."""
    if is_action(name):
        return name, ""
    for cut in range(1, len(name)):
        front, back = name[:cut].strip(), name[cut:].strip()
        for action, rest in ((back, front), (front, back)):
            is_whole_word = len(action) > 1 or " " in name[cut - 1 : cut + 1]
            if is_whole_word and is_action(action) and (value_kind_of(rest) or rest in ("action", "a")):
                return action, rest
    return None
