"""Finding a chart's entries in nested JSON, whose keys are the section, the hand and the upcard in any order."""

from collections.abc import Iterator

from ....core.errors import InputError
from ..file_types.json_documents import Leaf, key_words, section_of
from ..parsing.labels import heading_kind
from ..parsing.sheets import quoted, tidy
from .entries import Axis, ChartEntry


def section_and_rest(keys: tuple[str, ...]) -> tuple[int | None, list[str]]:
    """Return the section (hard, soft, pairs or surrender) that JSON keys name, and the keys' other words."""
    kinds = [kind for key in keys if (kind := section_of(key)) is not None]
    words = [word for key in keys if section_of(key) is None for word in key_words(tidy(key))]
    kinds += [kind for word in words if (kind := heading_kind(word)) is not None]
    rest = [word for word in words if heading_kind(word) is None]
    return (max(kinds) if kinds else None), rest  # surrender > hard is about surrender


def _upcard_level(levels: list[list[str]], axis: Axis, place: str) -> int:
    """Return which of two levels of keys, 0 or 1, has the upcards. Hands have totals past 11, and upcards do not."""
    names = [{words[level] for words in levels if len(words) == 2} for level in (0, 1)]
    first, second = (sum(axis.read(name) is not None for name in some) / max(len(some), 1) for some in names)
    if first == second or max(first, second) < 0.5:
        raise InputError(f"{place}: no one level of the keys names {axis.name}")
    return 0 if first > second else 1


def nested_entries(leaves: list[Leaf], axis: Axis) -> Iterator[ChartEntry]:
    """Yield a chart entry for each move in nested JSON. A move directly under a hand counts for every upcard."""
    split = [section_and_rest(leaf.keys) for leaf in leaves]
    level = _upcard_level([words for _, words in split], axis, leaves[0].place)
    for leaf, (section, words) in zip(leaves, split, strict=True):
        if len(words) == 1 and level == 1:  # one move, whatever the upcard
            label, columns = words[0], sorted(axis.values)
        elif len(words) != 2:
            raise InputError(f"{leaf.place}: the keys should be hard, soft or pairs, a hand, and {axis.name}")
        elif (column := axis.read(words[level])) is None:
            raise InputError(f"{leaf.place}: {quoted(words[level])} is not {axis.name}")
        else:
            label, columns = words[1 - level], [column]
        yield from (ChartEntry(section, label, column, tidy(leaf.value), leaf.place, leaf.place) for column in columns)
