"""`twentyone variants`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def variants(
    lab: Annotated[str, Option(metavar="N", help="The number of the lab.")],
    key: Annotated[str, Option(help="Any text, which decides the variants. Keep it: `grade` needs the same key.")],
    roster: Annotated[Path, Option(help="Canvas's gradebook, Moodle's worksheet, or a table with an id column.")],
    out: Annotated[Path, Option(help="The CSV file to write.")] = Path("variants.csv"),
    as_json: options.Json = False,
) -> None:
    """Give each student their own rules for a lab, as a line of Python to put in their notebook."""
    from ..core.files import write_spreadsheet
    from ..core.folders import check_suffix, check_writable_file
    from ..evaluations.grading.labs import lab_named
    from ..evaluations.grading.roster_matching import id_column
    from ..evaluations.grading.rosters import read_roster
    from .output import json_text, note

    check_writable_file(out, [roster])
    check_suffix(out, "a table", (".csv",))
    listed, own = read_roster(roster), lab_named(lab)
    column = id_column(listed)
    names = {person.ids[column]: person.name for person in listed.people() if person.is_real and column in person.ids}
    rules = {student_id: own.variant(key, student_id) for student_id in names}
    write_spreadsheet(out, [["id", "student", "line"], *([one, names[one], f"RULES = {rules[one]}"] for one in names)])
    note(*listed.notes)
    summary = f"The variants of {len(rules):,} students are in {out}"
    print(json_text({"path": str(out), "variants": rules}) if as_json else summary)
