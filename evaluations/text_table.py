"""Text tables for a terminal, a notebook or a page, and the formatting of the numbers in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any


@dataclass(frozen=True)
class TextTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head = f"<thead>{line(self.header, 'th')}</thead>" if self.header else ""
        body = "".join(line(row, "td") for row in self.rows)
        return f"<table><caption>{escape(self.title)}</caption>{head}<tbody>{body}</tbody></table>"

    def markdown(self) -> str:
        header = self.header or [""] * len(self.rows[0])
        lines = [header, ["---"] * len(header), *self.rows]
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)

    def __str__(self) -> str:
        lines = [self.header, *self.rows] if self.header else self.rows
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n  ".join([self.title, *aligned])

    _repr_html_ = html


@dataclass(frozen=True)
class Printout:
    """What a command prints about one result: `content` as JSON or else `tables`, and any `notes`."""

    content: dict[str, Any] = field(default_factory=dict)
    tables: Sequence[TextTable] = ()
    notes: Sequence[str] = ()


def notes_text(notes: Sequence[str]) -> str:
    return "".join(f"\nNote: {note}" for note in notes)


def notes_html(notes: Sequence[str]) -> str:
    return "".join(f"<p>Note: {escape(note)}</p>" for note in notes)


def signed(value: float, places: int = 6) -> str:
    return f"{value:+.{places}f}"


def percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def interval_text(interval: tuple[float, float] | None, places: int = 6) -> str:
    return "" if interval is None else f"{signed(interval[0], places)} to {signed(interval[1], places)}"


def around(value: float, margin: float) -> tuple[float, float]:
    return value - margin, value + margin
