"""Grading a folder of submitted policies. No student's code is run, and nothing is unpickled."""

import os
import re
import unicodedata
from collections import Counter
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from ..agents.charts.cells import Legend
from ..agents.charts.sheets import SUFFIXES
from ..agents.loading import Reader
from ..agents.reading.hints import Takes
from ..agents.run_folder import RunFolder
from ..core.errors import InputError
from ..core.files import readable, write_file, write_spreadsheet
from ..core.folders import entries, try_file, try_folder
from ..envs.single import CardEnv
from ..envs.wrapped import UserEnv
from ..solvers.solver import solver_for
from .explaining import explain_decisions
from .result import Evaluation
from .rubric import Rubric
from .sampling import Progress, SimulationBudget
from .valuing import score

MAX_SUBMISSIONS = 20_000
GRADEBOOK = "gradebook.csv"
_MISTAKES_SHOWN = 10


@dataclass(frozen=True)
class Grade:
    """A row of the gradebook. A submission that cannot be scored has no points, and a reason."""

    student: str
    file: str
    status: str
    points: float | None
    regret: float | None
    value: float | None
    method: str | None
    reason: str
    feedback: str
    read_as: str = ""


def _policy_path(submission: Path) -> Path:
    """A student's folder may be a run, hold one policy file among other things, or hold a chart's files."""
    if submission.is_symlink() or (submission.is_dir() and any(one.is_symlink() for one in submission.rglob("*"))):
        raise InputError(f"{submission} is or holds a link to another file, which is not followed")
    if not submission.is_dir() or RunFolder(submission).is_run:
        return submission
    inside = entries(submission)
    saved = [one for one in inside if one.suffix.lower() == ".npz"]
    if len(saved) > 1:
        raise InputError(f"{submission} holds {len(saved)} policy files: hand in just one")
    if saved or (len(inside) == 1 and inside[0].suffix.lower() not in SUFFIXES):
        return _policy_path((saved or inside)[0])
    return submission


def _evaluate(submission: Path, reader: Reader) -> Evaluation:
    path = _policy_path(submission)
    if path.suffix.lower() in (".py", ".ipynb"):
        raise InputError(f"{path} is code, which is never run: hand in a file written by twentyone.save_policy")
    scores = score([reader.to_score(path, submission.name)], reader.env.bare, SimulationBudget())
    explain_decisions(scores, reader.env.bare, seed=0)
    return scores.evaluations[0]


def _feedback(result: Evaluation, points: float) -> list[str]:
    lines = [
        f"Points: {points:g}",
        f"Rules: {result.rules}",
        f"Read as: {result.read_as}",
        f"Value of a round: {result.value:+.6f} ({result.method})",
        f"Regret from the {result.regret_from}: {result.regret:.6f}",
        *(f"Note: {note}" for note in result.all_notes()),
        "",
    ]
    mistakes = [mistake for mistake in result.costliest(_MISTAKES_SHOWN) if mistake.move]
    lines.append("Your costliest mistakes, with what each costs a round:" if mistakes else "You made no mistakes.")
    return lines + [
        f"  {one.cost:.6f}  {one.hand}: you {one.move}; the best is {one.best}, by {one.loss:.4f} each time."
        for one in mistakes
    ]


def _try_output(out: Path, folder: Path) -> None:
    """`out` may be within `folder`, so long as it is no student's work."""
    try_file(out / GRADEBOOK)
    try_folder(out / "feedback")
    if folder.resolve() in (out.resolve(), (out / "feedback").resolve()):
        raise InputError("--out must not be the folder of submissions itself, or have it as its feedback")
    is_among_them = out.resolve().is_relative_to(folder.resolve()) and out.is_dir()
    if is_among_them and {path.name for path in entries(out)} - {GRADEBOOK, "feedback"}:
        raise InputError(f"{out} is a submission, and would be written into: choose another --out")


def grade(
    env: CardEnv,
    folder: Path,
    out: Path,
    rubric: Rubric,
    legend: Legend = None,
    progress: Progress | None = None,
    takes: Takes = None,
    gives: str | None = None,
) -> list[Grade]:
    """Grade each file or folder in `folder`, and write the gradebook and everyone's feedback under `out`."""
    if because := solver_for(env.game).why_unsolved:
        raise InputError(f"{env.game.name} cannot be graded: it has no regret, because {because}")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of submissions")
    _try_output(out, folder)
    submissions = [path for path in entries(folder) if path.resolve() != out.resolve()]
    if not 1 <= len(submissions) <= MAX_SUBMISSIONS:
        raise InputError(f"{folder} has {len(submissions):,} submissions, and must have 1 to {MAX_SUBMISSIONS:,}")
    reader = Reader(UserEnv(env), takes, gives, legend, trusts_zips=False)
    grades: list[Grade] = []
    taken: Counter[str] = Counter()
    for submission in submissions:
        student = unicodedata.normalize("NFC", readable(submission.name if submission.is_dir() else submission.stem))
        stem = re.sub(r'[<>:"/\\|?*~\x00-\x1f]', "_", student)[:60]
        taken[stem.casefold()] += 1
        letter = f"feedback/{stem}{f'~{taken[stem.casefold()]}' * (taken[stem.casefold()] > 1)}.txt"
        try:
            result = _evaluate(submission, reader)
            points = rubric.points(result.regret or 0.0)
            row = Grade(
                student,
                submission.name,
                "graded",
                points,
                result.regret,
                result.value,
                result.method,
                "",
                letter,
                result.read_as,
            )
            lines = _feedback(result, points)
        except Exception as error:  # whatever is wrong with one file, the others are graded
            reason = str(error if isinstance(error, InputError) else repr(error)).replace(f"{folder}/", "")
            row = Grade(student, submission.name, "not graded", None, None, None, None, reason, letter)
            lines = [f"Your submission could not be graded: {reason}"]
        text = "\n".join([f"Feedback for {student}", "", *lines, ""])
        write_file(out / os.fsdecode(letter.encode()), text.replace(f"{folder}/", ""))
        grades.append(row)
        if progress:
            progress(len(grades), len(submissions))
    write_spreadsheet(
        out / GRADEBOOK, [[f.name for f in fields(Grade)], *(list(asdict(row).values()) for row in grades)]
    )
    return grades
