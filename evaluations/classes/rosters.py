"""The list of a class, and the same file with marks in it, for the course site to take back."""

import csv
import html
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.files import MEGABYTE, as_text, decode_text, read_bytes
from .downloads import CANVAS, MOODLE, PLAIN

_NUMBER = re.compile(r"\d+[.,]\d+")
_ASSIGNMENT = re.compile(r".* \(\d+\)")


@dataclass(frozen=True)
class Person:
    row: int
    name: str
    ids: dict[str, str]
    """By the heading of the column."""
    late: bool | None = None
    group: str = ""
    is_real: bool = True


@dataclass(frozen=True)
class Mark:
    share: float | None
    """Of full marks. None leaves whatever mark there is."""
    comment: str


class Roster:
    """Any table with a column of ids, such as Gradescope's. There is nothing to upload to it."""

    site = PLAIN
    upload_name: str | None = None
    id_headings = ("id", "sid", "student id", "sis user id", "sis login id", "id number", "email", "email address")

    def __init__(self, path: Path, rows: list[list[str]], delimiter: str) -> None:
        self.path, self.delimiter, self.header = path, delimiter, [heading.strip() for heading in rows[0]]
        self.rows = [row + [""] * (len(self.header) - len(row)) for row in rows[1:]]
        self.notes: list[str] = []

    def cell(self, row: int, *headings: str) -> str:
        """Under the first of these headings that there is."""
        lowered = [heading.lower() for heading in self.header]
        return next((self.rows[row][lowered.index(one)].strip() for one in headings if one in lowered), "")

    def ids_of(self, row: int) -> dict[str, str]:
        """A spreadsheet may have saved the id 1101 as 1101.0."""
        cells = {heading: self.cell(row, heading) for heading in self.id_headings}
        return {heading: re.sub(r"^(\d+)\.0+$", r"\1", cell) for heading, cell in cells.items() if cell}

    def name_of(self, row: int) -> str:
        parts = self.cell(row, "first name", "firstname"), self.cell(row, "last name", "lastname")
        return self.cell(row, "name", "full name", "student") or " ".join(filter(None, parts))

    def people(self) -> list[Person]:
        return [Person(row, self.name_of(row), self.ids_of(row)) for row in range(len(self.rows)) if self.ids_of(row)]

    def choose_column(self, wanted: str | None, lab: str | None, handed_in: list[int]) -> None:
        """Settle where the marks go, before any work."""
        if wanted is not None:
            raise InputError("--column is for a roster from Canvas")

    def with_marks(self, marks: Mapping[int, Mark]) -> str:
        """`marks` are by row."""
        raise NotImplementedError

    def _mark_text(self, share: float, most: str) -> str:
        text = f"{share * float(re.sub(r'[.,](?=.*[.,])', '', most).replace(',', '.')):.2f}"
        return text.replace(".", ",") if re.search(r",\d{1,2}$", most) else text

    def _csv(self, rows: list[list[str]]) -> str:
        text = io.StringIO()
        guarded = [[cell if re.fullmatch(r"-?[\d.,]*", cell) else as_text(cell) for cell in row] for row in rows]
        csv.writer(text, delimiter=self.delimiter).writerows(guarded)
        return "\ufeff" + text.getvalue()


class CanvasGradebook(Roster):
    site = CANVAS
    upload_name: str | None = "canvas-upload.csv"
    column: int

    def name_of(self, row: int) -> str:
        last, _, first = self.cell(row, "student").partition(", ")
        return f"{first} {last}".strip() or super().name_of(row)

    def people(self) -> list[Person]:
        listed = [person for person in super().people() if "id" in person.ids]
        if listed and listed[-1].name == "Test Student":
            listed[-1] = Person(listed[-1].row, listed[-1].name, listed[-1].ids, is_real=False)
        return listed

    @property
    def _points_possible(self) -> list[str] | None:
        return next((row for row in self.rows[:3] if row[0].strip().lower() == "points possible"), None)

    def choose_column(self, wanted: str | None, lab: str | None, handed_in: list[int]) -> None:
        columns = [at for at, heading in enumerate(self.header) if _ASSIGNMENT.fullmatch(heading)]
        listed = ", ".join(self.header[at] for at in columns) or "none"
        if wanted is not None:
            names = {at: (self.header[at], *self.header[at].removesuffix(")").rsplit(" (", 1)) for at in columns}
            columns = [at for at in columns if wanted.strip().lower() in map(str.lower, names[at])]
            if len(columns) != 1:
                raise InputError(
                    f"--column {wanted!r} is not just one of {self.path}'s assignments, which are: {listed}"
                )
        named = [at for at in columns if lab and re.search(rf"(?i)\blab\s*0*{lab}\b", self.header[at])]
        columns = named or columns
        if len(columns) > 1:
            columns = [
                at for at in columns if 2 * sum(not self.rows[row][at].strip() for row in handed_in) >= len(handed_in)
            ]
        if len(columns) == 1:
            (self.column,) = columns
            self.notes.append(f"the marks are in the column {self.header[self.column]}")
        else:
            self.upload_name = None
            self.notes.append(f"there is no file for Canvas: say which assignment with --column ({listed})")

    def with_marks(self, marks: Mapping[int, Mark]) -> str:
        """The other assignments are left out, so that an old download cannot undo newer marks there."""
        most = self._points_possible and self._points_possible[self.column]
        if not most or not re.fullmatch(r"[\d.,]+", most):
            most = "100"
            self.notes.append(f"{self.path} gives no Points Possible, so the marks are out of 100")
        rows = [self.header, *(list(row) for row in self.rows)]
        for row, mark in marks.items():
            if mark.share is not None and rows[1 + row][self.column].strip().upper() not in ("EX", "N/A"):
                rows[1 + row][self.column] = self._mark_text(mark.share, most)
        leading = self.header.index("Section") + 1
        return self._csv([[*row[:leading], row[self.column]] for row in rows])


class MoodleWorksheet(Roster):
    """Its headings follow the user's language, so its columns are found by their places around the maximum."""

    site = MOODLE
    upload_name: str | None = "moodle-upload.csv"

    @property
    def most(self) -> int | None:
        """The place of `Maximum Grade`."""
        if "Maximum Grade" in self.header:
            return self.header.index("Maximum Grade")
        columns = range(3, len(self.header) - 3)
        return next((at for at in reversed(columns) if all(_NUMBER.fullmatch(row[at]) for row in self.rows)), None)

    def ids_of(self, row: int) -> dict[str, str]:
        return {"participant": re.findall(r"\d+", self.rows[row][0])[-1], **super().ids_of(row)}

    def people(self) -> list[Person]:
        people = []
        for row, cells in enumerate(self.rows):
            status = self.cell(row, "status") if "Identifier" in self.header else ""
            name = self.name_of(row) or (cells[0] if "Identifier" in self.header else cells[1])
            late = bool(re.search(r"\blate\b", status)) if status else None
            people.append(Person(row, name, self.ids_of(row), late, self.cell(row, "group")))
        return people

    def _place_of_the_feedback(self, most: int) -> int | None:
        if "Identifier" in self.header:
            return self.header.index("Feedback comments") if "Feedback comments" in self.header else len(self.header)
        ends_with_a_date = all(row[-1] == "-" or re.search(r"\d:\d\d", row[-1]) for row in self.rows)
        return None if len(self.header) - most < 5 or ends_with_a_date else len(self.header) - 1

    def with_marks(self, marks: Mapping[int, Mark]) -> str:
        most = self.most
        if most is None or not all(re.fullmatch(r"[\d.,]+", row[most]) for row in self.rows):
            self.upload_name = None
            self.notes.append(f"there is no file for Moodle: {self.path} has no Maximum Grade in points")
            return ""
        rows, feedback = [list(self.header), *(list(row) for row in self.rows)], self._place_of_the_feedback(most)
        if feedback == len(self.header):
            rows = [[*rows[0], "Feedback comments"], *([*row, ""] for row in rows[1:])]
        for row, mark in marks.items():
            cells, comment = rows[1 + row], html.escape(mark.comment, quote=False)
            if self.cell(row, "grade can be changed") == "No":
                self.notes.append(f"the grade of {cells[0]} is locked in Moodle, and is left as it is")
                continue
            if mark.share is not None:
                cells[most - 1] = self._mark_text(mark.share, cells[most])
            if feedback is not None and comment not in cells[feedback]:
                cells[feedback] = f"{cells[feedback]} {comment}".strip()
        return self._csv(rows)


def read_roster(path: Path) -> Roster:
    text = decode_text(read_bytes(path, 50 * MEGABYTE), path)
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter, strict=True) if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path} is cut off, or is not CSV: {error}") from error
    roster = Roster(path, rows or [[""]], delimiter)
    if {"ID", "Section"} <= set(roster.header) and roster.header[0] in ("Student", "LastName"):
        roster = CanvasGradebook(path, rows, delimiter)
    elif len(roster.header) >= 7 and rows[1:] and all(re.fullmatch(r"\D+\d+", row[0]) for row in rows[1:]):
        worksheet = MoodleWorksheet(path, rows, delimiter)
        roster = worksheet if worksheet.most is not None else roster
    if roster.site == PLAIN and {"Identifier", "Maximum Grade"} <= set(roster.header) and roster.rows:
        raise InputError(
            f"{path} has Moodle's headings, but not every row starts with a participant's number: download it again"
        )
    if roster.site != PLAIN and any(len(row) != len(rows[0]) for row in rows):
        raise InputError(f"{path} has rows of different lengths, so a mark could be lost: is it cut off?")
    if not roster.people():
        raise InputError(
            f"{path} lists nobody: give Canvas's gradebook, Moodle's worksheet, or a table with an id column"
        )
    return roster
