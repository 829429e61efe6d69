"""The CSV file of `RecordRegret`'s learning curve: writing it as training goes, and reading it back."""

import itertools
import math
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.files import csv_text, write_file
from ...core.folders import check_suffix, check_writable_file, entries
from .file_types.opening import open_path
from .parsing.literals import number_of, whole_number_of
from .parsing.sheets import SHEET_SUFFIXES, Sheet, tidy

FIGURES = ("steps", "rounds", "regret", "regret_low", "regret_high", "value", "cumulative_regret")
COLUMNS = (*FIGURES, "documented_regret", "game")
_HEADER_WITHIN = 10
"""The header is among this many first rows, since a user may have put a title above it."""
_THOUSANDS = re.compile(r"\d{1,3}[.,]\d{3}")
_LAST_NUMBER = re.compile(r"(?<![\d.])(?<!e-)\d+(?=\D*$)")
"""Matches the last number in a path, unless it is a part of a decimal or of a number such as 1e-3."""


class LogWriter:
    """The writer of a log, which has a row for each point of a curve. An earlier log at `path` is renamed, and kept."""

    def __init__(self, path: Path, documented_regret: float, game: str) -> None:
        check_writable_file(path)
        check_suffix(path, "a learning curve", (".csv",))
        if path.exists() and path.stat().st_size:
            if _header_in(path) is None:
                raise InputError(f"{path} exists, and is not a log of RecordRegret: choose another log")
            names = (path.with_name(f"{path.name}.{number}") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))
        write_file(path, csv_text([COLUMNS]))
        self.path, self._inode = path.absolute(), path.stat().st_ino
        self._in_every_row = documented_regret, game
        self._unwritten: list[list[Any]] = []

    def write(self, point: Mapping[str, Any]) -> None:
        """Append a row. If the file cannot be written, training goes on, and the row is tried again with the next."""
        self._unwritten.append([*(point[name] for name in FIGURES), *self._in_every_row])
        try:
            if self.path.stat().st_ino != self._inode:
                raise OSError(0, "it has been replaced, perhaps by another environment with the same log")
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(csv_text(self._unwritten))
        except OSError as error:
            warnings.warn(f"cannot write to {self.path}: {error.strerror}", stacklevel=1)
        else:
            self._unwritten.clear()


@dataclass(frozen=True)
class Log:
    """A log as it was read."""

    path: Path
    game: str
    """The game and its rules, in words."""
    curve: list[dict[str, Any]]


def _header_in(path: Path) -> tuple[Sheet, int] | None:
    """Return a log's cells and the number of its header's row, or None if the file is no log."""
    try:
        sheets, _ = open_path(path, SHEET_SUFFIXES)
    except InputError:
        return None
    for sheet in sheets:
        for number, row in enumerate(sheet.written[:_HEADER_WITHIN]):
            if {"steps", "cumulative_regret"} <= set(map(tidy, row)):
                return sheet, number
    return None


def _finite(text: str) -> float | None:
    number = number_of(text)
    return number if number is not None and math.isfinite(number) else None


def _read(path: Path, sheet: Sheet, top: int) -> Log:
    header = sheet.rows[top]
    if missing := [name for name in COLUMNS if name not in header]:
        raise InputError(f"{path} is a log of RecordRegret that lacks the column {missing[0]}")
    curve: list[dict[str, Any]] = []
    games = set()
    for row in range(top + 1, len(sheet.rows)):
        point: dict[str, Any] = {}
        for name in COLUMNS[:-1]:
            column = header.index(name)
            if name in ("steps", "rounds"):
                if _THOUSANDS.fullmatch(written := sheet.written[row][column]):
                    raise sheet.error(row, column, f"{written!r} may be thousands or a decimal: write digits alone")
                point[name] = sheet.parsed(row, column, whole_number_of, "a whole number")
            elif name == "value" and not sheet.rows[row][column]:
                point[name] = None
            else:
                point[name] = sheet.parsed(row, column, _finite, "a number")
        curve.append(point)
        games.add(" ".join(sheet.written[row][header.index("game")].split()))
    if not curve:
        raise InputError(f"{path} has no point of a curve yet")
    if len(games) > 1 or len({point["steps"] for point in curve}) < len(curve):
        raise InputError(f"the rows of {path} repeat a number of steps or differ in game: is it cut off, or two runs?")
    return Log(path, games.pop(), sorted(curve, key=lambda point: point["steps"]))


def logs_at(path: Path) -> list[Log]:
    """Return the log at `path`, or the logs among the CSV files in that folder. Anything else has none."""
    files = [one for one in entries(path) if one.suffix.lower() == ".csv"] if path.is_dir() else [path]
    return [_read(file, *found) for file in files if file.is_file() and (found := _header_in(file))]


def by_learner(logs: Iterable[Log], name: str | None = None) -> list[tuple[str, list[Log]]]:
    """Group the logs of each game as the seeds of learners, and label each group.

    Under a `name` they are all one learner's. Otherwise, those are whose paths differ only in their last number.
    """
    groups = defaultdict(list)
    distinct = {log.path.resolve(): log for log in logs}
    folder = os.path.commonpath([path.parent for path in distinct]) if distinct else ""
    for path, log in distinct.items():
        label = str(path.relative_to(folder).with_suffix(""))
        groups[name or _LAST_NUMBER.sub("*", label), log.game].append((name or label, log))
    return [(key if len(seeds) > 1 else seeds[0][0], [log for _, log in seeds]) for (key, _), seeds in groups.items()]
