"""`twentyone grade`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options


def grade(
    game: options.Game,
    folder: Annotated[
        Path, typer.Argument(help="A policy file, a chart or a folder for each student, named after them.")
    ],
    out: Annotated[Path, typer.Option(help="Where gradebook.csv and the feedback go.")] = Path("grades"),
    rubric: Annotated[Path | None, typer.Option(help="A TOML file of points by regret.")] = None,
    rule: options.Rules = None,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    as_json: options.Json = False,
) -> None:
    """Grade a class's policies by exact regret. It runs no student's code and unpickles nothing."""
    from ..core.folders import try_file
    from ..evaluations import grading
    from ..evaluations.rubric import DEFAULT, read_rubric
    from ..evaluations.tables import TextTable
    from .output import present, progress
    from .rules import env_for, inputs

    try_file(out / grading.GRADEBOOK, [rubric, *inputs(rule)])
    scale, env = read_rubric(rubric or DEFAULT), env_for(game, rule)
    with progress("Grading") as update:
        grades = grading.grade(env, folder, out, scale, legend, update, takes, gives)
    gradebook = out / grading.GRADEBOOK
    rows = [
        (one.student, "", "", one.reason) if one.reason else (one.student, f"{one.points:g}", f"{one.regret:.6f}", "")
        for one in grades
    ]
    table = TextTable(f"Saved in {gradebook}", ("Student", "Points", "Regret", "Not graded because"), rows)
    present(
        as_json,
        lambda: {"gradebook": str(gradebook), "grades": [vars(one) for one in grades]},
        lambda: [table],
    )
