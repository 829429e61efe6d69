"""`twentyone grade`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..core.errors import InputError
from . import options


def grade(
    game: options.Game,
    folder: Annotated[
        Path,
        Argument(
            metavar="FOLDER_OR_ZIP",
            help="The submissions: a download from Canvas, Moodle or Gradescope, or a folder that holds a file or "
            "folder named after each student.",
        ),
    ],
    out: Annotated[Path, Option(help="Where gradebook.csv and the feedback go.")] = Path("grades"),
    roster: Annotated[
        Path | None, Option(help="Canvas's gradebook or Moodle's worksheet. It is written back with the marks.")
    ] = None,
    column: Annotated[str | None, Option(help="In Canvas's gradebook, the assignment that gets the marks.")] = None,
    lab: options.Lab = None,
    rubric: options.Rubric = None,
    key: options.Key = None,
    rule: options.Rules = None,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    as_json: options.Json = False,
) -> None:
    """Grade a class's policies by their regret. It runs no student's code and unpickles nothing."""
    from ..core.folders import check_writable_file
    from ..core.progress_bar import progress_bar
    from ..envs.common.factory import make_env
    from ..evaluations.grading.gradebook import GRADEBOOK, grade_class
    from ..evaluations.grading.marker import Marker
    from ..evaluations.grading.rosters import read_roster
    from ..evaluations.grading.rubric import read_rubric
    from ..evaluations.text_table import TextTable
    from .assignment import assignment
    from .output import present
    from .rules import inputs

    if column is not None and roster is None:
        raise InputError("--column goes with --roster")
    check_writable_file(out / GRADEBOOK, [rubric, *inputs(rule)])
    game, rules, rubric, number = assignment(game, lab, rule, rubric)
    scale = read_rubric(rubric)
    marker = Marker(make_env(game, rules), scale, key, legend, takes, gives)
    listed = read_roster(roster) if roster else None
    with progress_bar("Grading") as update:
        graded = grade_class(
            marker, folder, out, listed, column=column, lab=number, other_inputs=(rubric,), progress=update
        )
    rows = [
        (one.student, one.id, "", "", one.reason)
        if one.reason
        else (one.student, one.id, f"{one.points:g}", f"{getattr(one, scale.measure):.6f}", one.notes)
        for one in graded.grades
    ]
    header = ("Student", "Id", "Points", "Regret" if scale.measure == "regret" else "NashConv", "Notes")
    title = f"Saved in {out / GRADEBOOK}" + (f". The file to upload is {graded.upload}" if graded.upload else "")
    content: dict[str, Any] = {"gradebook": str(out / GRADEBOOK), "grades": [vars(one) for one in graded.grades]}
    content |= {"layout": graded.layout, "upload": graded.upload, "notes": graded.notes}
    present(as_json, lambda: content, lambda: [TextTable(title, header, rows)], graded.notes)
