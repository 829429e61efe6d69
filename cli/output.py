"""Printing for the commands. Results go to standard output, and notes and progress go to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table as RichTable
from rich.text import Text

from ..evaluations.text_table import TextTable

_SECONDS_BETWEEN_LINES = 5


def note(*texts: str) -> None:
    for text in texts:
        print("note:", text, file=sys.stderr)


def json_text(content: dict[str, Any]) -> str:
    return json.dumps(content, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))


def print_tables(*tables: TextTable) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 200)
    for table in tables:
        shown = RichTable(box=box.SIMPLE_HEAD, show_header=bool(table.header), show_edge=False, pad_edge=False)
        for name in table.header or table.rows[0]:
            shown.add_column(Text(name), overflow="fold")
        for row in table.rows:
            shown.add_row(*map(Text, row))
        console.print(Text(table.title, "bold"))
        console.print(shown)
        console.print()


def present(
    as_json: bool,
    content: Callable[[], dict[str, Any]],
    tables: Callable[[], Iterable[TextTable]],
    notes: Iterable[str] = (),
) -> None:
    """Print the notes, and then a command's result: `content()` as JSON, or else the text tables of `tables()`."""
    note(*notes)
    if as_json:
        print(json_text(content()))
    else:
        print_tables(*tables())


@contextmanager
def progress(label: str) -> Iterator[Callable[..., None]]:
    """Show a progress bar, and yield the callback `update(done, total, remark="")` that moves it.

    If standard error is not a terminal, a line is written every few seconds instead.
    """
    console = Console(stderr=True)
    remarks = TextColumn("{task.fields[remark]}", markup=False)
    columns = TextColumn(label, markup=False), BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), remarks
    bars, last_line = Progress(*columns, console=console, transient=True), time.monotonic()
    with bars if console.is_terminal else nullcontext():
        task = bars.add_task(label, total=None, remark="")

        def update(done: float, total: float, remark: str = "") -> None:
            nonlocal last_line
            bars.update(task, completed=done, total=total, remark=remark)
            if not console.is_terminal and time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                print(f"{label}: {done / total:.0%} {remark}".rstrip(), file=sys.stderr)

        yield update
