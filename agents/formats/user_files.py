"""Reading a user's file or folder as the one strategy chart or Q-table that it holds."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...games.chart import KINDS, ChartAxes
from ...games.game import Game
from ...games.policies.policy import Policy
from .charts.entries import CARDS_HELD, UPCARDS, Axis, ChartEntry
from .charts.hands import choices_of
from .charts.long import can_only_be_long, completed_header, long_entries, long_header
from .charts.nested import nested_entries, section_and_rest
from .charts.policy import SavedChart, axis_of, policy_of
from .charts.wide import WideReader
from .file_types.json_documents import Subtree
from .file_types.opening import check_format, open_path
from .parsing.cells import Cells, Legend
from .parsing.headers import ACTION, fields_in, join_names, name_of, value_kind_of
from .parsing.sheets import CHART_ROWS, DOCUMENT_SUFFIXES, SHEET_SUFFIXES, Sheet, too_large
from .q_tables.json_keys import is_q_table, state_entries
from .q_tables.rows import sheet_table
from .q_tables.saved_table import SavedTable, check_array_is_not_renumbered, content_of

Content = SavedChart | SavedTable


def _only(found: dict[str, Content]) -> Content | None:
    """Return the policy in `found`, which is keyed by place, and refuse two that differ. Moves outrank Q-values."""
    if not found:
        return None
    moves = {place: one for place, one in found.items() if isinstance(one, SavedChart) or one.gives == ACTION}
    (first_place, first), *others = (moves or found).items()
    for place, other in others:
        if other != first:
            raise InputError(f"two policies differ, so keep one: that in {first_place}, and that in {place}")
    return first


class FileReader:
    """Finds the strategy chart or Q-table in a file, by trying each known arrangement on its grids and JSON parts."""

    def __init__(self, game: Game, axis: Axis, cells: Cells) -> None:
        self.game, self.axis, self.cells = game, axis, cells
        self.wide = WideReader(axis, cells)

    def content(self, path: Path) -> Content:
        """Return the one chart or Q-table. A folder's JSON and `.npy` files count only if its sheets hold none."""
        sheets, trees = open_path(path, SHEET_SUFFIXES)
        if content := self._of_sheets(sheets):
            return content
        if path.is_dir():
            trees += open_path(path, DOCUMENT_SUFFIXES)[1]
        if content := self._of_subtrees(trees):
            return content
        grids = [leaf.value for tree in trees for leaf in tree.leaves if isinstance(leaf.value, Sheet)]
        grids = [sheet for sheet in sheets + grids if sheet.written]
        if grids:
            raise self._refusal(max(grids, key=lambda sheet: len(sheet.written)))
        if path.is_dir():
            raise InputError(f"{path} is neither a run folder nor a folder with a chart's hard, soft and pair files")
        raise InputError(f"{path} has no chart or Q-table: nothing in it names a state, such as (14, 10, False)")

    def _refusal(self, sheet: Sheet) -> InputError:
        if len(sheet.written) == 1:
            return InputError(f"{sheet.source} has only one row; is it cut off?")
        if can_only_be_long(sheet, self.axis) and not self.wide.is_numeric(sheet):
            advice = f"head the columns like kind,total,{self.axis.field},move"
            return InputError(f"{sheet.source} begins {sheet.opening!r}, and its columns are not known: {advice}")
        return self.wide.refusal(sheet)

    def _of_sheets(self, sheets: list[Sheet]) -> Content | None:
        """Return the chart or Q-table in some sheets. A Q-table is one sheet, and a chart may span several."""
        found: dict[str, Content] = {}
        others, faults = [], []
        for sheet in sheets:
            try:
                table = sheet_table(sheet, self.game, self.axis, self.cells)
            except InputError as fault:
                faults.append((sheet, fault))
                continue
            if table is None:
                others.append(sheet)
            else:
                found[sheet.source] = table
        chart = self._chart(others)
        for sheet, error in faults:
            if chart is None or not self.wide.is_numeric(sheet):  # a chart may have calculations beside it
                raise error
        return _only({others[0].source: chart, **found} if chart else found)

    def _chart(self, sheets: list[Sheet], nested: Iterable[ChartEntry] = ()) -> SavedChart | None:
        """Return the chart made of the `nested` entries and those in the sheets, or None if there are none."""
        entries, grids = list(nested), []
        for sheet in sheets:
            if len(sheet.written) > CHART_ROWS and not self.wide.is_numeric(sheet):
                raise too_large(sheet.source)
            header = long_header(sheet, self.axis)
            if header is None and self.wide.is_numeric(sheet):
                continue
            if header := header or completed_header(sheet, self.axis, self.cells):
                entries += long_entries(sheet, header, self.axis, self.cells)
            elif not can_only_be_long(sheet, self.axis):
                grids.append(sheet)
        entries += self.wide.entries(grids)
        return SavedChart(*choices_of(entries, self.axis, self.cells), entries, sheets) if entries else None

    def _of_subtrees(self, trees: list[Subtree]) -> Content | None:
        found = {}
        for tree in trees:
            reader = FileReader(self.game, self.axis, self.cells.with_defaults(tree.legend))
            if tree.leaves and (content := reader._of_subtree(tree)):
                found[tree.place(())] = content
        return _only(found)

    def _of_subtree(self, tree: Subtree) -> Content | None:
        grids = [leaf for leaf in tree.leaves if isinstance(leaf.value, Sheet)]
        leaves = [leaf for leaf in tree.leaves if not isinstance(leaf.value, Sheet)]
        if leaves and isinstance(leaves[0].value, np.ndarray):
            check_array_is_not_renumbered(tree.place(()), self.cells)
            return self._described(leaves[0].value, tree)
        if leaves and is_q_table(leaves):
            if grids:
                raise InputError(f"{grids[0].place}: this is not a move or a list of values, as the others are")
            return self._described(content_of(state_entries(leaves), self.cells), tree)
        sheets = []
        for leaf in grids:
            section, rest = section_and_rest(leaf.keys)
            if rest:
                raise InputError(f"{leaf.place}: rows or records may be kept only under hard, soft or pairs")
            if leaf.value.written:
                sheets.append(replace(leaf.value, title="" if section is None else (*KINDS, "surrender")[section]))
        return self._chart(sheets, nested_entries(leaves, self.axis)) if leaves else self._of_sheets(sheets)

    def _described(self, content: Array | dict[Any, Any], tree: Subtree) -> SavedTable:
        """Return a Q-table, with any field names and type of values, such as Q-values, that its JSON keys give."""
        clauses, name = [], name_of(tree.names[-1]) if tree.names else ""
        fields = fields_in([one for one in tree.fields if name_of(one) != "action"], self.game.fields)
        if fields:
            clauses.append(f"it lists the parts of a state as {join_names(tree.fields)}")
        gives = None if re.fullmatch("policy|pi", name) else value_kind_of(name)
        if name and isinstance(content, dict) and all(isinstance(one, int | str) for one in content.values()):
            gives = ACTION
        if gives:
            clauses.append(f"it is kept under {tree.names[-1]}")
        return SavedTable(content, fields, gives, ", and ".join(clauses))


def read_file(path: Path, game: Game, legend: Legend = None) -> Policy | SavedTable:
    """Read a strategy chart as a policy for `game`, or a Q-table as the dict or array that the file holds."""
    rules = game.round
    axis = axis_of(rules) if rules.chart_axes else UPCARDS  # a game without charts may still have Q-tables
    doubles = (rules.chart_axes or ChartAxes()).doubles_after_split
    try:
        content = FileReader(game, axis, Cells(legend, doubles, twists=axis is CARDS_HELD)).content(path)
    except InputError as error:
        other = UPCARDS if axis is CARDS_HELD else CARDS_HELD  # the file may be a sound chart for the other game
        try:
            content = FileReader(game, other, Cells(legend, doubles, twists=True)).content(path)
        except InputError:
            check_format(path)
            raise error from None
        if isinstance(content, SavedTable):
            raise
        raise InputError(f"{path} is a chart for {other.game}, not for {rules.name}") from None
    return content if isinstance(content, SavedTable) else policy_of(content, path, game)
