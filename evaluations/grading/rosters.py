"""Reading a class list, and writing it back with marks in it for upload to Canvas or Moodle."""

import csv
import html
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...core.errors import InputError
from ...core.files import MEGABYTE, as_text, decode_with_notes, read_bytes
from .downloads import CANVAS, MOODLE, PLAIN
from .rubric import Scale

_ID_HEADINGS = ("id", "sid", "student id", "sis user id", "sis login id", "id number", "email", "email address")
_CANVAS_LEADS_WITH = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)
_MOODLE_READS = ("Identifier", "Grade", "Last modified (grade)", "Feedback comments")
_ASSIGNMENT = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)")
_PARTICIPANT = re.compile(r"(?P<word>\D+)(?P<id>\d+)")
_POINTS = re.compile(r"(?P<whole>\d+|\d{1,3}(?:[.,'\s]\d{3})+)(?:(?P<mark>[.,])(?P<fraction>\d+))?")
_EXCUSED = ("EX", "N/A")
_TITLE_ROWS, _MOODLE_COLUMNS = 20, 7


@dataclass(frozen=True)
class Person:
    """One student on a roster."""

    row: int
    """The index in `Roster.rows`."""
    name: str
    ids: dict[str, str]
    """The student's ids and emails, by lower-case heading."""
    late: bool | None = None
    groups: tuple[str, ...] = ()
    """The entries of the student's roster row that may name their group."""
    alias: str = ""
    """Moodle's word for "Participant", which stands for every name under blind marking."""
    is_real: bool = True
    """False for the "Test Student" that Canvas adds."""


@dataclass(frozen=True)
class Mark:
    """What is uploaded for one student."""

    share: float | None
    """The fraction of full marks. None leaves the student's existing mark as it is."""
    comment: str


def _folded(heading: str) -> str:
    """Return the heading in lower case, with one plain space between its words."""
    return " ".join(heading.lower().split())


def _parse_scale(text: str, what: str) -> Scale | None:
    """Parse a maximum mark, or return None unless the text is a number above 0. `what` names the cell in an error."""
    found = _POINTS.fullmatch(text.strip())
    if found is None:
        return None
    if re.fullmatch(r"\d{1,3}[.,]\d{3}", found[0]):
        raise InputError(f"{what} is {found[0]}, which could be read in two ways: write it as 1000 or as 1.00")
    maximum = float(re.sub(r"\D", "", found["whole"]) + f".{found['fraction'] or 0}")
    return Scale(maximum, found["mark"] or ".") if maximum > 0 else None


class Roster:
    """A class list: any CSV file with a column of ids, such as Gradescope's. Only the subclasses make an upload."""

    site = PLAIN
    upload_name: str | None = None
    """The name of the file to upload, or None if there will be no upload."""
    title = ""
    """The assignment's title on the site, if the roster gives it. `plan_upload` finds it."""

    def __init__(self, path: Path, rows: list[list[str]], delimiter: str) -> None:
        self.path, self.delimiter, self.header = path, delimiter, [heading.strip() for heading in rows[0]]
        self.headings = list(map(_folded, self.header))
        self.rows = [row + [""] * (len(self.header) - len(row)) for row in rows[1:]]
        self.notes: list[str] = []

    def column_of(self, *headings: str) -> int | None:
        """Return the index of the first of these headings that the roster has, ignoring case, or None."""
        return next((self.headings.index(one.lower()) for one in headings if one.lower() in self.headings), None)

    def cell(self, row: int, *headings: str) -> str:
        place = self.column_of(*headings)
        return "" if place is None else self.rows[row][place].strip()

    def ids_of(self, row: int) -> dict[str, str]:
        """Return a row's ids by heading. A spreadsheet may have saved the id 1101 as 1101.0, which is undone."""
        cells = {heading: self.cell(row, heading) for heading in _ID_HEADINGS}
        return {heading: re.sub(r"^(\d+)\.0+$", r"\1", cell) for heading, cell in cells.items() if cell}

    def name_of(self, row: int) -> str:
        parts = self.cell(row, "first name", "firstname"), self.cell(row, "last name", "lastname")
        return self.cell(row, "name", "full name", "student") or " ".join(filter(None, parts))

    def groups_of(self, row: int) -> tuple[str, ...]:
        return (self.cell(row, "group"),) if "group" in self.headings else ()

    def people(self) -> list[Person]:
        listed = [row for row in range(len(self.rows)) if self.ids_of(row)]
        return [Person(row, self.name_of(row), self.ids_of(row), groups=self.groups_of(row)) for row in listed]

    def plan_upload(self, wanted: str | None, lab: int | None, handed_in: list[int]) -> None:
        """Decide, before any grading, which column gets the marks and on what scale, or that there is no upload.

        `wanted` names the column, if the instructor chose one. `handed_in` lists the rows of those who handed in.
        """
        if wanted is not None:
            raise InputError("--column is for a roster from Canvas")

    def with_marks(self, marks: Mapping[int, Mark]) -> str:
        """Return the CSV text to upload, given the marks by row, or "" if the marks cannot safely be written."""
        raise NotImplementedError

    def scale_of(self, row: int) -> Scale:
        """Return the scale of a row's mark in the upload."""
        raise NotImplementedError

    def why_left_alone(self, row: int) -> str:
        """Return a clause that tells a student why the upload cannot change their mark, or "" if it can."""
        raise NotImplementedError

    def _no_upload(self, because: str) -> None:
        self.upload_name = None
        self.notes.append(f"there is no file for {self.site}: {because}")

    def _csv(self, rows: list[list[str]], site_headings: tuple[str, ...]) -> str:
        """Return rows as CSV text, with `site_headings` spelt as the site reads them and no cell read as a formula."""
        text, spellings = io.StringIO(), {heading.lower(): heading for heading in site_headings}
        rows = [[spellings.get(heading.lower(), heading) for heading in rows[0]], *rows[1:]]
        guarded = [[cell if re.fullmatch(r"-?[\d.,]*", cell) else as_text(cell) for cell in row] for row in rows]
        csv.writer(text, delimiter=self.delimiter).writerows(guarded)
        return "\ufeff" + text.getvalue()


def _lab_in(title: str) -> int | None:
    found = re.search(r"(?i)\blab\W*(\d+)\b", title)
    return int(found[1]) if found else None


class CanvasGradebook(Roster):
    """Canvas's exported gradebook, which has a column headed `Title (id)` for each assignment."""

    site = CANVAS
    upload_name: str | None = "canvas-upload.csv"
    column: int
    scale: Scale
    to_keep: set[int]
    """The roster rows whose existing marks must not be overwritten.

    It is empty unless the assignment's column was guessed, when those marks may be another assignment's.
    """

    def name_of(self, row: int) -> str:
        last, _, first = self.cell(row, "student").partition(", ")
        return f"{first} {last}".strip() or super().name_of(row)

    def people(self) -> list[Person]:
        listed = [person for person in super().people() if "id" in person.ids]
        if listed and listed[-1].name == "Test Student":
            listed[-1] = replace(listed[-1], is_real=False)
        return listed

    def _marked_rows(self, column: int) -> set[int]:
        cells = {person.row: self.rows[person.row][column].strip() for person in self.people() if person.is_real}
        return {row for row, cell in cells.items() if cell and cell.upper() not in _EXCUSED}

    @property
    def _assignments(self) -> dict[int, re.Match[str]]:
        return {at: found for at, heading in enumerate(self.header) if (found := _ASSIGNMENT.fullmatch(heading))}

    @property
    def _assignment_list(self) -> str:
        return ", ".join(one[0] for one in self._assignments.values()) or "none"

    def _ask_for_the_column(self) -> None:
        self._no_upload(f"say which assignment with --column ({self._assignment_list})")

    def _named_columns(self, wanted: str | None, lab: int | None) -> list[int]:
        """Return the one column that `wanted` names or, without `wanted`, any columns whose title is just `Lab N`."""
        if wanted is None:
            return [at for at, one in self._assignments.items() if re.fullmatch(rf"(?i)lab\W*0*{lab} *", one["title"])]
        names = {at: [name.lower() for name in one.group(0, "title", "id")] for at, one in self._assignments.items()}
        columns = [at for at in names if wanted.strip().lower() in names[at]]
        if len(columns) != 1:
            raise InputError(
                f"--column {wanted!r} is not just one of {self.path}'s assignments, which are: {self._assignment_list}"
            )
        return columns

    def _likely_columns(self, lab: int | None, handed_in: list[int]) -> list[int]:
        """Guess the assignment's column, and return a list of just that one, or an empty list.

        The column must be the only one that is no other lab's and is unmarked for at least half of those who handed in.
        It must also have no mark for anyone who handed in nothing.
        """
        labs = {at: _lab_in(one["title"]) for at, one in self._assignments.items()}
        columns = list(labs)
        if lab is not None:
            columns = [at for at in labs if labs[at] == lab] or [at for at in labs if labs[at] is None]
        columns = [at for at in columns if 2 * len(self._marked_rows(at).intersection(handed_in)) <= len(handed_in)]
        return columns if len(columns) == 1 and self._marked_rows(columns[0]) <= set(handed_in) else []

    def plan_upload(self, wanted: str | None, lab: int | None, handed_in: list[int]) -> None:
        named = self._named_columns(wanted, lab)
        columns = named or self._likely_columns(lab, handed_in)
        if len(columns) != 1:
            return self._ask_for_the_column()
        (self.column,) = columns
        self.to_keep, heading = set() if named else self._marked_rows(self.column), self.header[self.column]
        possible = [row for row in self.rows if "points possible" in map(_folded, row)]
        scale = _parse_scale(possible[0][self.column], f"Points Possible of {heading}") if possible else None
        if scale is None:
            return self._no_upload(f"{self.path} gives {heading} no Points Possible above 0, so its scale is unknown")
        self.scale, self.title = scale, self._assignments[self.column]["title"]

    def scale_of(self, row: int) -> Scale:
        return self.scale

    def why_left_alone(self, row: int) -> str:
        is_excused = self.rows[row][self.column].strip().upper() in _EXCUSED
        return "you are excused from this assignment there, or it is not set for you" if is_excused else ""

    def with_marks(self, marks: Mapping[int, Mark]) -> str:
        """Return the CSV text to upload. Other assignments are left out, so an old roster cannot undo their marks."""
        if any(mark.share is not None for row, mark in marks.items() if row in self.to_keep):
            self._ask_for_the_column()
            return ""
        self.notes.append(f"the marks are in the column {self.header[self.column]}, out of {self.scale.maximum:g}")
        rows = [list(row) for row in self.rows]
        for row, mark in marks.items():
            if mark.share is not None and not self.why_left_alone(row):
                rows[row][self.column] = self.scale.text(mark.share)
        kept = [*(at for at in map(self.column_of, _CANVAS_LEADS_WITH) if at is not None), self.column]
        in_order = sorted(range(len(rows)), key=lambda row: bool(self.ids_of(row)))  # Points Possible comes first
        lines = [self.header, *(rows[row] for row in in_order)]
        return self._csv([[line[at] for at in kept] for line in lines], _CANVAS_LEADS_WITH)


def _is_date(cell: str) -> bool:
    return cell == "-" or re.search(r"\d[:.h]\d\d", cell) is not None


class MoodleWorksheet(Roster):
    """Moodle's offline grading worksheet.

    English columns are found by heading. In another language, they are found by their places around `Maximum grade`.
    """

    site = MOODLE
    upload_name: str | None = "moodle-upload.csv"
    scales: list[Scale]

    @property
    def is_in_english(self) -> bool:
        return "identifier" in self.headings

    def participant(self, row: int) -> re.Match[str] | None:
        return _PARTICIPANT.fullmatch(self.rows[row][self.column_of("identifier") or 0].strip())

    @cached_property
    def maximum_column(self) -> int | None:
        """The index of `Maximum grade`. If not in English, the last constant numeric column with dates after it."""
        if self.is_in_english:
            return self.column_of("maximum grade")
        for at in reversed(range(3, len(self.header) - 3)):
            has_dates = any(all(_is_date(row[later]) for row in self.rows) for later in range(at + 1, len(self.header)))
            if has_dates and len({row[at] for row in self.rows}) == 1 and _POINTS.fullmatch(self.rows[0][at]):
                return at
        return None

    @property
    def grade_column(self) -> int | None:
        if self.is_in_english:
            return self.column_of("grade")
        assert self.maximum_column is not None
        return self.maximum_column - 1

    @property
    def feedback_column(self) -> int | None:
        """The index of `Feedback comments`. An English worksheet without that column gets it added at the end."""
        if self.is_in_english:
            column = self.column_of("feedback comments")
            return len(self.header) if column is None else column
        assert self.maximum_column is not None
        has_feedback = len(self.header) - self.maximum_column > 4 and not all(_is_date(row[-1]) for row in self.rows)
        return len(self.header) - 1 if has_feedback else None

    def people(self) -> list[Person]:
        people = []
        for row, cells in enumerate(self.rows):
            participant = self.participant(row)
            assert participant is not None
            person = Person(row, "", {"participant": participant["id"], **self.ids_of(row)}, alias=participant["word"])
            if self.is_in_english:
                status, groups = self.cell(row, "status"), self.groups_of(row)
                late = bool(re.search(r"\blate\b", status)) if status else None
                people.append(replace(person, name=self.name_of(row) or participant[0], late=late, groups=groups))
            else:
                people.append(replace(person, name=cells[1], groups=tuple(cells[2 : self.grade_column])))
        return people

    def plan_upload(self, wanted: str | None, lab: int | None, handed_in: list[int]) -> None:
        super().plan_upload(wanted, lab, handed_in)
        column = self.maximum_column
        scales = [None if column is None else _parse_scale(row[column], "the Maximum grade") for row in self.rows]
        self.scales = [scale for scale in scales if scale is not None]
        if len(self.scales) < len(self.rows):
            self._no_upload(f"{self.path} has no Maximum grade in points")
        elif self.grade_column is None:
            self._no_upload(f"{self.path} has no column Grade")

    def scale_of(self, row: int) -> Scale:
        return self.scales[row]

    def why_left_alone(self, row: int) -> str:
        return "your grade there is locked" if self.cell(row, "grade can be changed").lower() == "no" else ""

    def with_marks(self, marks: Mapping[int, Mark]) -> str:
        grade, feedback = self.grade_column, self.feedback_column
        assert grade is not None
        self.notes.append("Moodle skips a second upload from the same worksheet: to correct marks, download it again")
        rows = [list(self.header), *(list(row) for row in self.rows)]
        if feedback == len(self.header):
            rows = [[*rows[0], "Feedback comments"], *([*row, ""] for row in rows[1:])]
        for row, mark in marks.items():
            cells, comment = rows[1 + row], html.escape(mark.comment, quote=False)
            if self.why_left_alone(row):
                locked = self.cell(row, "identifier")
                self.notes.append(f"the grade of {locked} is locked in Moodle, and is left as it is")
                continue
            if mark.share is not None:
                cells[grade] = self.scales[row].text(mark.share)
            if feedback is not None and comment not in cells[feedback]:
                cells[feedback] = f"{cells[feedback]} {comment}".strip()
        return self._csv(rows, _MOODLE_READS)


def _from_the_header(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows from the header on, or [] if there is no header.

    The header is the first row that names an id column, or that stands above Moodle's first participant.
    """
    for top, row in enumerate(rows[:_TITLE_ROWS]):
        names_an_id = any(_folded(cell) in (*_ID_HEADINGS, "identifier") for cell in row)
        is_full = sum(bool(cell.strip()) for cell in row) >= _MOODLE_COLUMNS
        if names_an_id or (is_full and rows[top + 1 :] and _PARTICIPANT.fullmatch(rows[top + 1][0].strip())):
            return rows[top:]
    return []


def _parse_csv(text: str, path: Path) -> tuple[list[list[str]], str]:
    """Parse CSV text with the delimiter that gives its header the most columns. Return the rows and that delimiter."""
    parsed, errors = [], []
    for delimiter in ",;\t":
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True))
        except csv.Error as error:
            errors.append(error)
            continue
        if rows := _from_the_header([row for row in rows if "".join(row).strip()]):
            parsed.append((rows, delimiter))
    if errors and not parsed:
        raise InputError(f"{path} is cut off, or is not CSV: {errors[0]}")
    return max(parsed, key=lambda one: len(one[0][0]), default=([[""]], ","))


def _recognise_site(path: Path, rows: list[list[str]], delimiter: str) -> Roster:
    """Return the rows as a `CanvasGradebook` or a `MoodleWorksheet` if they are one, and otherwise as a `Roster`."""
    roster = Roster(path, rows, delimiter)
    if {"id", "section"} <= set(roster.headings) and roster.column_of("student", "lastname") is not None:
        return CanvasGradebook(path, rows, delimiter)
    worksheet = MoodleWorksheet(path, rows, delimiter)
    has_its_headings = {"identifier", "grade"} <= set(roster.headings)
    if roster.rows and all(map(worksheet.participant, range(len(roster.rows)))):
        return worksheet if has_its_headings or worksheet.maximum_column is not None else roster
    if roster.rows and worksheet.is_in_english and worksheet.maximum_column is not None:
        raise InputError(
            f"{path} has Moodle's headings, but not every row has a participant's number: download it again"
        )
    return roster


def read_roster(path: Path) -> Roster:
    """Read Canvas's gradebook, Moodle's worksheet, or any other CSV file with a column of ids."""
    text, notes = decode_with_notes(read_bytes(path, 50 * MEGABYTE), path)
    rows, delimiter = _parse_csv(text, path)
    roster = _recognise_site(path, rows, delimiter)
    if roster.site != PLAIN and any(len(row) != len(rows[0]) for row in rows):
        raise InputError(f"{path} has rows of different lengths, so a mark could be lost: is it cut off?")
    if not roster.people():
        raise InputError(
            f"{path} lists nobody: give Canvas's gradebook, Moodle's worksheet, or a table with an id column"
        )
    roster.notes += notes
    return roster
