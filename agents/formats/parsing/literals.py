"""Reading states, numbers and lists as Python, NumPy and spreadsheets print them, from trimmed, lower-case text."""

import re
from typing import TypeAlias

from ....games.cards import ACE
from .labels import CARDS, heading_kind

State: TypeAlias = tuple[int, ...]

FLAGS = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(("0", "false", "no", "n", "f"), False)
_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0, "soft": 1, "hard": 0, "a": ACE}
_PACKAGING = re.compile(r"""\b(np|numpy)\.(?=true|false)|\b[a-z_][\w.]*(?=\()|,? ?dtype=[\w.]+|["']""")
"""What a `repr` puts around numbers: `np.int64(14)`, `np.True_`, `array([0.5], dtype=float32)`."""
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan)")
_LONGEST = 2000
A_STATE = "a state, such as (14, 10, False), or a part of one"
"""How an error message describes what was expected, when text cannot be read as a state."""


def number_of(text: str) -> float | None:
    """Return the number in text such as `-0.5`, `-0,5`, `50%` or `np.float64(-0.5)`, or None."""
    if text.endswith(")") and text[0].isalpha():
        text = _PACKAGING.sub("", text[:_LONGEST]).strip("()")
    digits = text.removesuffix("%").strip()
    if len(digits) > _LONGEST or not _NUMBER.fullmatch(digits):
        return None
    number = float(digits.replace(",", "."))
    return number / 100 if text.endswith("%") else number


def whole_number_of(text: str) -> int | None:
    number = None if text.endswith("%") else number_of(text)
    return int(number) if number is not None and number.is_integer() else None


def part_of(text: str) -> int | None:
    """Return one part of a state, written as a whole number or as a word such as `true` or `soft`, or None."""
    return _WORDS[text] if text in _WORDS else whole_number_of(text)


def field_value_of(text: str, field: str) -> int | None:
    """Return one part of a state, or None. Knowing its `field` allows more words, such as `k` for an upcard."""
    if field == "dealer_upcard" and text.isalpha():
        return CARDS.get(text)
    if field in ("total", "dealer_upcard"):
        return whole_number_of(text)
    if field == "usable_ace" and text in ("h", "s"):
        return int(text == "s")
    return int(FLAGS[text]) if text in FLAGS else part_of(text)


def words_in(text: str) -> list[str]:
    """Return the parts of a printed tuple, still as text."""
    text = re.sub(r"\b[a-z][a-z_]* ?[=:] ?(?=\w)", "", _PACKAGING.sub("", text))  # the names in a namedtuple
    return re.findall(r"[^\s,;:|/_()\[\]{}]+", re.sub(r"(?<=\w)(?<!\de)-(?=\w)", " ", text))


def state_of(text: str) -> State | None:
    """Return the parts of a state such as `(14, 10, False)` or `14_10_true`, or None. A state's number is one part."""
    if len(text) > _LONGEST or re.match(r"\d{4}[-/]", text):  # a date is what a spreadsheet makes of 14-10-1
        return None
    if sum(map(text.count, "([{")) != sum(map(text.count, ")]}")):
        return None
    if (kind := heading_kind(text)) is not None and "usable" in text:
        return (kind,)
    words = words_in(text)
    parts = tuple(part for part in map(part_of, words) if part is not None)
    return parts if parts and len(parts) == len(words) else None


def state_and_action_of(text: str) -> tuple[State, str] | None:
    """Return the state and the action's text in `((14, 10, False), 1)` or `14_10_false_hit`, or None."""
    words = words_in(text[:_LONGEST])
    state = state_of(",".join(words[:-1]))
    return (state, words[-1]) if state else None


def values_of(text: str) -> list[float] | dict[str, float] | None:
    """Return the numbers in `[0.1 0.2]`, `array([0.1, 0.2])` or `{'hit': 0.1, 'stand': 0.2}`, or None."""
    text = _PACKAGING.sub("", text[:_LONGEST])
    if not re.fullmatch(r"[(\[{].*[)\]}]", text):
        return None
    inside = re.sub(r"[()\[\]{}]", " ", text)
    if ":" not in inside:
        numbers = [number_of(word) for word in re.findall(r"[^\s,;]+", inside)]
        found = [number for number in numbers if number is not None]
        is_mixed = re.search(r"\d,\d", inside) and re.search(r"\d;? +-?\d|;", inside)  # [0,1 0,2]
        return found if found and len(found) == len(numbers) and not is_mixed else None
    named = {}
    for item in inside.split(","):
        name, _, value = (side.strip() for side in item.partition(":"))
        number = number_of(value)
        if number is None or name in named:
            return None
        named[name] = number
    return named
