"""What the name of a column, or of a key in JSON, says that it holds."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ....games.fields import FIRST_FIELDS
from ....games.moves import MOVES
from ....games.names import action_named, field_named, words_of
from .spreadsheets import tidy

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
    """Such as `a, b and c`, on one line."""
    text = "".join(names) if len(names) < 2 else f"{', '.join(names[:-1])} and {names[-1]}"
    return " ".join(text.split())


@lru_cache(maxsize=1024)
def name_of(text: str) -> str:
    """A header's words, in lower case and without its punctuation."""
    return tidy(words_of(re.sub(r"[^\w']+|(?<=[A-Za-z])(?=\d)", " ", text[:100].replace("\u2019", "'"))))


@lru_cache(maxsize=1024)
def role_of(name: str) -> str | None:
    """What a column holds: `total`, `dealer_upcard`, `usable_ace`, `cards`, `kind`, `hard`, `pair` or `action`."""
    for role, pattern in _ROLES.items():
        if re.fullmatch(pattern, name):
            return role
    return field_named(name, tuple(FIRST_FIELDS))


def fields_in(names: Sequence[str], fields: Sequence[str]) -> tuple[str, ...] | None:
    """The game's fields that the names stand for, if each stands for another one."""
    found = tuple(field for name in names if (field := field_named(name, fields)))
    return found if len(set(found)) == len(names) > 1 else None


@lru_cache(maxsize=1024)
def value_kind_of(name: str) -> str | None:
    """Whether a name such as `q_table` or `probs` says Q-values or probabilities."""
    return next((kind for kind, pattern in _VALUE_KINDS.items() if re.fullmatch(pattern, name)), None)


@lru_cache(maxsize=1024)
def is_action(name: str) -> bool:
    return action_named(name, MOVES) is not None or re.fullmatch("[0-9]", name) is not None


@lru_cache(maxsize=1024)
def action_column(name: str) -> tuple[str, str] | None:
    """The action whose values a column holds, and the other words in its name: `q hit` is `("hit", "q")`."""
    if is_action(name):
        return name, ""
    for cut in range(1, len(name)):
        front, back = name[:cut].strip(), name[cut:].strip()
        for action, rest in ((back, front), (front, back)):
            is_whole_word = len(action) > 1 or " " in name[cut - 1 : cut + 1]
            if is_whole_word and is_action(action) and (value_kind_of(rest) or rest in ("action", "a")):
                return action, rest
    return None
