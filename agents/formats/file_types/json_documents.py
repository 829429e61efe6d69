"""Reading JSON, and finding the subtrees that may be charts or Q-tables among its titles and hyperparameters."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import InputError, one_line
from ....games.cards import ACE, TEN
from ..parsing.cells import Cells
from ..parsing.headers import action_column, is_action, name_of, role_of, value_kind_of
from ..parsing.labels import heading_kind, is_label, title_kind, upcard_of
from ..parsing.literals import number_of, state_and_action_of, state_of
from ..parsing.sheets import MAX_QUOTED, Sheet, quoted, sheet_of, tidy

KeyPath = tuple[str, ...]
_LEGEND = re.compile(r"legend|codes|key|actions?( (names|order|labels|map|mapping|meanings|space))?|moves")
_STATE = re.compile(r"(state|key|observation)s? ?(format|fields|order|names|keys)?|fields|axes|dims|dimensions")
_STATES = re.compile(r"states?|keys?|obs|observations?")
_ASIDE = re.compile(
    r"rules|meta ?(data)?|config\w*|(hyper ?)?param\w*|settings|info|stat(istic)?s|history|returns( \w+)?|rewards"
    r"|n|c|v|(\w+ )*(counts?|visits?)( \w+)?|state values|value function"
)
"""Names under which people keep things that are no policy, though they may be keyed like one."""
_NOT_SPACE = re.compile(r"\S")
_DEEPEST, _SAMPLED_KEYS = 12, 50
_MOST_COLUMNS, _MOST_CODES, _MOST_UPCARDS = 50, 20, 14
"""Anything longer is not taken for a dict of columns, a legend, or a list of upcards."""
_USUAL_CELLS = Cells(None, double_after_split=True, twists=False)


@dataclass(frozen=True)
class Leaf:
    """A move, a number, a list of numbers, an array or a `Sheet`, with the JSON keys that lead to it."""

    keys: KeyPath
    value: Any
    place: str


@dataclass(frozen=True)
class Subtree:
    """A part of a JSON document, or a `.npy` array, that may be one whole chart or Q-table."""

    source: str
    names: KeyPath = ()
    """The keys that lead to the subtree, such as `q_table`."""
    leaves: list[Leaf] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    """What the file says that its codes or action numbers mean."""
    fields: KeyPath = ()
    """The file's names for the parts of a state."""
    upcards: KeyPath = ()
    """The file's list of upcards, which labels the columns when a hand's moves are given as a list."""

    def place(self, keys: KeyPath) -> str:
        """Return where the value under `keys` is, for a message: `chart.json, at hard > 16`."""
        path = " > ".join(one_line(key[:MAX_QUOTED]) for key in (*self.names, *keys))
        return f"{self.source}, at {path}" if path else self.source

    def leaf(self, keys: KeyPath, value: Any) -> Leaf:
        return Leaf(keys, value, self.place(keys))


def parse(text: str, path: Path) -> Any:
    """Parse JSON, or JSON Lines as a list. A key that is repeated with another value is refused."""

    def as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content: dict[str, Any] = {}
        for key, value in pairs:
            if key in content and content[key] != value:
                raise InputError(f"{path} has the key {quoted(key)} twice, with different values")
            content[key] = value
        return content

    decoder, text = json.JSONDecoder(object_pairs_hook=as_dict), text.replace("\xa0", " ").rstrip()
    documents, end = [], 0
    try:
        while start := _NOT_SPACE.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut off, or is not valid JSON: {error}") from error
    return documents[0] if len(documents) == 1 else documents


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_flat(node: Any) -> bool:
    """Return whether a node is a non-empty list with no list or dict in it."""
    return _is_list_of(node, lambda one: not isinstance(one, list | dict))


def _is_list_of(node: Any, test: Callable[[Any], bool]) -> bool:
    return isinstance(node, list) and bool(node) and all(map(test, node))


def _is_grid_of_words(node: Any) -> bool:
    return _is_list_of(node, _is_flat) and isinstance(node[0][0], str)


@lru_cache(maxsize=1024)
def _is_data_key(key: str) -> bool:
    """Return whether a key names a state, a hand, an upcard or a kind of hand."""
    text = tidy(key)
    if state_of(text) or upcard_of(text) or heading_kind(text) is not None or is_label(text, None):
        return True
    with_action = state_and_action_of(text)
    if with_action and len(with_action[0]) > 1:
        return True
    words = key_words(text)
    return len(words) > 1 and all(map(_is_data_key, words))


def key_words(text: str) -> list[str]:
    """Split a key that runs several levels together, such as `soft_18_vs_9` or `A,7|9`."""
    if heading_kind(text) is not None:
        return [text]
    return [word for word in re.split(r" ?[_|] ?| (?=vs?\.? )|(?<= v) |(?<= vs) ", text) if word not in ("v", "vs", "")]


def _holds_data(node: Any, depth: int = 0) -> bool:
    """Return whether a node is a dict with a key, at any depth, that names a state, a hand or an upcard."""
    if not isinstance(node, dict) or depth > _DEEPEST:
        return False
    return any(_is_data_key(key) or _holds_data(value, depth + 1) for key, value in node.items())


@lru_cache(maxsize=1024)
def section_of(key: str) -> int | None:
    """Return the chart section, such as HARD, that a key names, or None: `hard_lookup` names one, `soft_18` none."""
    text = tidy(key)
    if (kind := heading_kind(text)) is not None:
        return kind
    names_a_hand = any(upcard_of(word) or is_label(word, None) for word in (text, *key_words(text)))
    return None if names_a_hand or re.search(r"\d", text) else title_kind(text)


def _sections(node: dict[str, Any]) -> list[str]:
    """Return the keys that hold a strategy chart's sections: hard, soft, pairs or surrender.

    A looser name, such as `hard_lookup`, counts only if no other key names that section, and some key names a different
    one.
    """
    holders = [key for key, value in node.items() if isinstance(value, dict | list)]
    kinds = {key: kind for key in holders if (kind := section_of(key)) is not None}
    found = []
    for key, kind in kinds.items():
        is_one_of_a_set = list(kinds.values()).count(kind) == 1 and len(kinds) > 1
        if heading_kind(tidy(key)) is not None or (is_one_of_a_set and not _has_sections(node[key])):
            found.append(key)
    return found


def _is_data(node: dict[str, Any]) -> bool:
    """Return whether a JSON object's keys are hands, states or actions, and not names such as "q_table"."""
    if _sections(node):
        return True
    keys = list(node)[:_SAMPLED_KEYS]
    if keys and all(is_label(tidy(key), None) and _has_sections(node[key]) for key in keys):
        return all(upcard_of(tidy(key)) or tidy(key).isdigit() for key in keys)  # h17 and s17 are rules
    data = [key for key in keys if _is_data_key(key) or is_action(name_of(key))]
    return sum(not value_kind_of(name_of(key)) for key in data) > len(keys) / 2  # Q may be no Queen


def _has_sections(node: Any) -> bool:
    return isinstance(node, dict) and any(heading_kind(tidy(key)) is not None for key in node)


def _legend_in(node: Any) -> dict[str, str] | None:
    """Return the legend, from code to meaning, in `["hit", "stand"]`, `{"0": "hit"}` or `{"hit": 0}`, or None."""
    if isinstance(node, list) and len(set(map(str, node))) == len(node):
        node = dict(enumerate(node))
    if not isinstance(node, dict) or not 2 <= len(node) <= _MOST_CODES:
        return None
    if all(isinstance(value, int) for value in node.values()):
        node = {value: key for key, value in node.items()}
    codes = {str(code): meaning for code, meaning in node.items() if isinstance(meaning, str)}
    is_named = sum(is_action(name_of(meaning)) and not meaning.isdigit() for meaning in codes.values()) >= 2
    is_row = len(set(codes.values())) < len(codes)
    return codes if is_named and not is_row else None


def _is_note(key: str, node: Any) -> bool:
    """Return whether a key of no known meaning holds remarks by upcard or by hand, with no move among them."""
    if not isinstance(node, dict) or not key[:1].isalpha() or re.search(r"\d", key):
        return False
    if _is_data_key(key) or is_action(name_of(key)) or section_of(key) is not None:
        return False
    return all((upcard_of(tidy(inner)) or is_label(tidy(inner), None)) and _is_remark(node[inner]) for inner in node)


def _names_values(name: str) -> bool:
    return bool(action_column(name) or value_kind_of(name))


def _is_remark(node: Any) -> bool:
    if isinstance(node, dict):
        names_data = any(_is_data_key(key) or _names_values(name_of(key)) for key in node)
        return not names_data and not any(isinstance(one, dict) or not _is_remark(one) for one in node.values())
    return not isinstance(node, list) and _USUAL_CELLS.moves(tidy(node)) is None


def _without_remarks(node: dict[str, Any], tree: Subtree) -> tuple[dict[str, Any], Subtree]:
    """Remove the metadata from a JSON object, such as hyperparameters, and return the rest with an updated `tree`.

    Metadata that helps to read the policy is recorded in `tree`: a legend, the state's fields and the upcards.
    """
    rest = {}
    for key, value in node.items():
        name = name_of(key) if key[:1].isalpha() or key[:1] == "_" else ""
        if _LEGEND.fullmatch(name) and (legend := _legend_in(value)):
            tree = replace(tree, legend=legend)
        elif _STATE.fullmatch(name) and _is_flat(value) and all(role_of(name_of(str(one))) for one in value[:2]):
            tree = replace(tree, fields=tuple(map(str, value)))
        elif role_of(name.removesuffix("s")) == "dealer_upcard" and _is_flat(value) and len(value) <= _MOST_UPCARDS:
            tree = replace(tree, upcards=tuple(map(str, value)))
        elif _ASIDE.fullmatch(name):
            if isinstance(value, dict) and not _holds_data(value):
                tree = _without_remarks(value, tree)[1]
        elif not _is_note(key, value):
            rest[key] = value
    return rest, tree


def _cells_of(record: dict[str, Any]) -> dict[str, Any]:
    """Flatten the dicts in a record, so that `{"q": {"hit": 0.1}}` becomes `{"q hit": 0.1}`."""
    cells = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            cells[key] = value
            continue
        keeps_name = value_kind_of(name_of(key)) or _ASIDE.fullmatch(name_of(key))
        cells |= {f"{key} {inner}" if keeps_name else inner: cell for inner, cell in value.items()}
    return cells


def _grid(header: list[Any], rows: Iterable[Sequence[Any]], place: str) -> Sheet:
    """Return rows as a sheet. Messages count the first of `rows` as row 1, whether or not `header` is empty."""
    return sheet_of(place, "", [header, *rows], first_row=0)


def _of_records(records: list[dict[str, Any]], place: str) -> Sheet:
    records = [_cells_of(record) for record in records]
    names = list(dict.fromkeys(name for record in records for name in record))[:1000]
    return _grid(names, ([record.get(name) for name in names] for record in records), place)


def _names_columns(node: Any) -> bool:
    """Return whether a node is a dict whose keys name columns: some for the state, and some for moves or values."""
    if not isinstance(node, dict) or not 2 <= len(node) <= _MOST_COLUMNS or any(map(_is_grid_of_words, node.values())):
        return False
    names = [name_of(key) for key in node]
    roles = {role_of(name) for name in names}
    has_state = {"total", "dealer_upcard"} <= roles or {"total", "cards"} <= roles or any(map(_STATES.fullmatch, names))
    return has_state and any(role_of(name) == "action" or _names_values(name) for name in names)


def _as_sheet(node: Any, place: str) -> Sheet | None:
    """Return records, rows or columns as a sheet, in any of the orientations that pandas writes, or else None."""
    if isinstance(node, list):
        if _is_list_of(node, lambda one: isinstance(one, dict)):
            return _of_records(node, place)
        return _grid([], node, place) if _is_list_of(node, lambda one: isinstance(one, list)) else None
    if _names_columns(node):  # hyperparameters may stand beside the columns
        node = {name: column for name, column in node.items() if isinstance(column, list | dict)}
    values = list(node.values())
    if _is_flat(node.get("columns")) and isinstance(rows := node.get("data", node.get("rows")), list):
        if not all(isinstance(row, list) for row in rows):
            return None
        header, index = node["columns"], node.get("index")
        if isinstance(index, list) and len(index) == len(rows):
            header, rows = [None, *header], [[label, *row] for label, row in zip(index, rows, strict=True)]
        return _grid(header, rows, place)
    if values and all(map(_names_columns, values[:_SAMPLED_KEYS])) and all(isinstance(one, dict) for one in values):
        return _of_records(values, place)
    if _names_columns(node) and all(isinstance(one, dict) and one.keys() == values[0].keys() for one in values):
        values = [[column[row] for row in values[0]] for column in values]
    if _names_columns(node) and all(isinstance(one, list) and len(one) == len(values[0]) for one in values):
        return _grid(list(node), zip(*values, strict=True), place)
    return None


def _as_matrix(node: dict[str, Any], keys: KeyPath, tree: Subtree) -> dict[str, Any] | None:
    """Join a JSON chart's list of hands with its grid of moves, as a dict from hand to row, or return None."""
    lists = [key for key in node if _is_flat(node[key])]
    hands = [key for key in lists if _names_hands(name_of(key))]
    hands = hands or [key for key in lists if keys and all(is_label(tidy(one), None) for one in node[key])]
    grids = [key for key in node if _is_list_of(node[key], _is_flat)]
    if len(hands) != 1 or len(grids) != 1:
        return None
    labels, rows = [str(label) for label in node[hands[0]]], node[grids[0]]
    if len(labels) != len(rows) or len(set(labels)) < len(labels):
        problem = f"{len(set(labels))} different hands for {len(rows)} rows of moves"
        raise InputError(f"{tree.place((*keys, hands[0]))}: there are {problem}")
    return dict(zip(labels, rows, strict=True))


def _upcards_under_another_name(node: dict[str, Any]) -> KeyPath:
    """Return the column labels of a JSON chart, from its one list that names all ten upcards, or else ()."""
    lists = [value for key, value in node.items() if _is_flat(value) and not _names_hands(name_of(key))]
    found = [one for one in lists if sorted(upcard_of(tidy(card)) or 0 for card in one) == [*range(ACE, TEN + 1)]]
    return tuple(map(str, found[0])) if len(found) == 1 else ()


def _names_hands(name: str) -> bool:
    return role_of(name.removesuffix("s")) == "total" or name in ("rows", "index", "pairs", "cards")


def _leaves(node: Any, keys: KeyPath, tree: Subtree) -> Iterator[Leaf]:
    """Yield every innermost value, such as a move, a number or a grid, under `node` in a JSON chart or Q-table."""
    if len(keys) > _DEEPEST:
        raise InputError(f"{tree.place(keys)}: this is nested too deeply for a chart or a Q-table")
    if isinstance(node, dict | list) and (sheet := _as_sheet(node, tree.place(keys))):
        yield tree.leaf(keys, sheet)
    elif isinstance(node, dict):
        yield from _dict_leaves(node, keys, tree)
    elif _is_flat(node) and len(node) == len(tree.upcards):
        yield from (tree.leaf((*keys, upcard), move) for upcard, move in zip(tree.upcards, node, strict=True))
    elif _is_list_of(node, lambda one: isinstance(one, str) and number_of(tidy(one)) is None):
        upcards = f"{len(tree.upcards)} upcards" if tree.upcards else 'no list of "upcards" to say their order'
        raise InputError(f"{tree.place(keys)}: there are {len(node)} moves, and {upcards}")
    else:
        yield tree.leaf(keys, node)


def _dict_leaves(node: dict[str, Any], keys: KeyPath, tree: Subtree) -> Iterator[Leaf]:
    """Yield the moves and values in a JSON object, skipping its metadata.

    A key that looks like a mistyped state is not skipped, so that a later error can name it.
    """
    node, described = _without_remarks(node, tree)
    tree = replace(tree, upcards=described.upcards or _upcards_under_another_name(node))
    node = _as_matrix(node, keys, tree) or node
    kept = {key for key in node if _is_data_key(key) or is_action(name_of(key))} | set(_sections(node))
    types = {type(node[key]) for key in kept}
    for key, value in node.items():
        is_mistyped = type(value) in types and (re.search(r"\d", key) or (keys and is_number(value)))
        if key in kept or is_mistyped or _holds_data(value):
            yield from _leaves(value, (*keys, key), tree)
        elif keys and _is_grid_of_words(value):
            raise InputError(f'{tree.place((*keys, key))}: put lists named "hands" and "upcards" beside these rows')


def _as_array(node: Any) -> Any:
    try:
        array = np.array(node)
    except (ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "iuf" and array.size else None


def _is_named_as_policy(names: KeyPath) -> bool:
    return not names or re.search(r"\b(q|qtable|policy|pi|table|probs|probabilities)\b", name_of(names[-1])) is not None


def subtrees_of(node: Any, tree: Subtree) -> Iterator[Subtree]:
    """Yield each subtree of a parsed document that may be a chart or Q-table. `tree` says where `node` is."""
    if not isinstance(node, dict | list) or len(tree.names) > _DEEPEST:
        return
    if isinstance(node, list) and (array := _as_array(node)) is not None:
        if _is_named_as_policy(tree.names):
            yield replace(tree, leaves=[tree.leaf((), array)])
    elif _is_list_of(node, _is_pair):
        yield replace(tree, leaves=[leaf for key, value in node for leaf in _leaves(value, (str(key),), tree)])
    elif sheet := _as_sheet(node, tree.place(())):
        yield replace(tree, leaves=[tree.leaf((), sheet)])
    elif isinstance(node, dict):
        rest, tree = _without_remarks(node, tree)
        if _is_data(rest) or _as_matrix(rest, (), tree):
            yield replace(tree, leaves=list(_leaves(rest, (), tree)))
        else:
            _check_no_states_apart(rest, tree)
            for key, value in rest.items():
                yield from subtrees_of(value, replace(tree, names=(*tree.names, key)))


def _check_no_states_apart(node: dict[str, Any], tree: Subtree) -> None:
    """Refuse JSON whose list of states could not be paired with a list of values beside it.

    The values would otherwise be misread as an array that is indexed by state number.
    """
    lists = [key for key, value in node.items() if isinstance(value, list)]
    for key in lists:
        if _STATES.fullmatch(name_of(key)) and any(_is_named_as_policy((other,)) for other in lists):
            raise InputError(f"{tree.place((key,))}: keep the states and one list as long as they are, and no more")


def _is_pair(node: Any) -> bool:
    """Return whether a node is a `[key, value]` pair from `dict.items()`."""
    return isinstance(node, list) and len(node) == 2 and _is_data_key(str(node[0]))
