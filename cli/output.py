"""Printing for the commands. Results go to standard output, and notes go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..evaluations.text_table import TextTable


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
