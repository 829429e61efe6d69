"""Grading a class's policies. No student's code is run, and nothing is unpickled."""

import os
import re
from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from ...agents.adapters.hints import Takes
from ...agents.formats.parsing.cells import Legend
from ...core.errors import InputError, choose_another_out
from ...core.files import write_file, write_spreadsheet
from ...core.folders import entries, try_file, try_folder
from ...envs.common.card_env import CardEnv
from ..simulation.sampling import Progress
from .downloads import PLAIN, Submission, read_download
from .feedback import Feedback
from .marker import Marked, Marker
from .matching import id_column, with_roster
from .rosters import CanvasGradebook, Mark, MoodleWorksheet, Roster
from .rubric import Rubric

MAX_SUBMISSIONS = 20_000
GRADEBOOK, LETTERS, PAGES = "gradebook.csv", "feedback", "pages"
_UPLOADS = [str(site.upload_name) for site in (CanvasGradebook, MoodleWorksheet)]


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
    id: str = ""
    late: str = ""
    """"yes", "no", or empty where nothing says."""
    nash_conv: float | None = None
    page: str = ""
    notes: str = ""


@dataclass
class GradedClass:
    layout: str
    grades: list[Grade] = field(default_factory=list)
    upload: Path | None = None
    notes: list[str] = field(default_factory=list)


def _try_output(out: Path, download: Path, roster: Roster | None) -> None:
    """`out` may be within the download's folder, so long as it is no student's work."""
    for name in (GRADEBOOK, *_UPLOADS):
        try_file(out / name, [roster and roster.path])
    for name in (LETTERS, PAGES):
        try_folder(out / name)
    if download.resolve() in [(out / name).resolve() for name in ("", LETTERS, PAGES)]:
        raise InputError(
            f"{out} is the folder of submissions itself, or has it as its feedback: {choose_another_out()}"
        )
    is_among_them = out.resolve().is_relative_to(download.resolve()) and out.is_dir()
    if is_among_them and {path.name for path in entries(out)} - {GRADEBOOK, LETTERS, PAGES, *_UPLOADS}:
        raise InputError(f"{out} is a submission, and would be written into: {choose_another_out()}")


def _file_stems(submissions: list[Submission]) -> list[str]:
    """For their feedback. They differ even where capitals do not count."""
    stems, taken = [], Counter[str]()
    for one in submissions:
        name = re.sub(r'[<>:"/\\|?*~\x00-\x1f]', "_", one.name)[:40].lstrip(".")
        stem = name if one.id == one.name else f"{name} {re.sub(r'[^A-Za-z0-9@.-]', '_', one.id)[:40]}"
        taken[stem.casefold()] += 1
        stems.append(stem if taken[stem.casefold()] == 1 else f"{stem}~{taken[stem.casefold()]}")
    return stems


def _paths(out: Path, stem: str) -> tuple[Path, Path]:
    """Of a student's feedback as text, and as a page."""
    name = os.fsdecode(stem.encode())
    return out / LETTERS / f"{name}.txt", out / PAGES / f"{name}.html"


def _is_feedback(path: Path) -> bool:
    if path.suffix not in (".txt", ".html") or not path.is_file():
        return False
    return re.search(rb"(?m)^(<title>)?Feedback for ", path.read_bytes()[:1000]) is not None


def _replace_outputs(out: Path, files: dict[Path, str]) -> None:
    """Write `files`, and leave no page or upload from an earlier grading. Whatever else is there stays."""
    folders = [out / name for name in (LETTERS, PAGES) if (out / name).is_dir()]
    for path in [*(out / name for name in _UPLOADS), *(one for folder in folders for one in entries(folder))]:
        if path.parent == out or _is_feedback(path):
            path.unlink(missing_ok=True)
    for path, text in files.items():
        write_file(path, text)


def _grade(marked: Marked, stem: str) -> Grade:
    submission, result = marked.submission, marked.result
    notes = ["handed in late", *submission.notes] if submission.late else list(submission.notes)
    if result and result.policy.reading.made_for:
        notes.append(f"made for {result.policy.reading.made_for}")
    return Grade(
        student=submission.name,
        file="; ".join(marked.files),
        status="graded" if result else "not graded",
        points=marked.points,
        regret=result.regret if result else None,
        value=result.value if result else None,
        method=result.method if result else None,
        reason=marked.reason,
        feedback=f"{LETTERS}/{stem}.txt",
        read_as=result.read_as if result else "",
        id=submission.id,
        late={True: "yes", False: "no", None: ""}[submission.late],
        nash_conv=result.nash_conv if result else None,
        page=f"{PAGES}/{stem}.html",
        notes="; ".join(notes),
    )


def grade_class(
    marker: Marker,
    path: Path,
    out: Path,
    roster: Roster | None = None,
    *,
    column: str | None = None,
    lab: int | None = None,
    other_inputs: tuple[Path, ...] = (),
    progress: Progress | None = None,
) -> GradedClass:
    """Grade the folder or zip at `path`, and write the gradebook, everyone's feedback and any upload under `out`."""
    _try_output(out, path, roster)
    known_ids = {person.ids.get(id_column(roster), "") for person in roster.people()} if roster else set()
    download = read_download(path, [out, *other_inputs, *([roster.path] if roster else [])], known_ids)
    if not 1 <= len(download.submissions) <= MAX_SUBMISSIONS:
        raise InputError(
            f"{path} has {len(download.submissions):,} submissions, and must have 1 to {MAX_SUBMISSIONS:,}"
        )
    submissions, rows = with_roster(download, roster) if roster else (list(download.submissions.values()), {})
    stems = _file_stems(submissions)
    for earlier in filter(os.path.exists, (one for stem in stems for one in _paths(out, stem))):
        try_file(earlier)
    if roster:
        roster.plan_upload(column, lab, [rows[one.id] for one in submissions if one.files and one.id in rows])
    graded, marks, files, full_marks = GradedClass(download.layout), {}, dict[Path, str](), marker.rubric.full_marks
    for submission, stem in zip(submissions, stems, strict=True):
        marked = marker.mark(submission)
        feedback = Feedback(marked, full_marks)
        files.update(zip(_paths(out, stem), (feedback.text(), feedback.page()), strict=True))
        if submission.id in rows:
            marks[rows[submission.id]] = Mark(marked.points and marked.points / full_marks, feedback.in_brief())
        graded.grades.append(_grade(marked, stem))
        if progress:
            progress(len(graded.grades), len(submissions))
    upload = roster.with_marks(marks) if roster and roster.upload_name else ""
    if roster and roster.upload_name:
        graded.upload = out / roster.upload_name
        files[graded.upload] = upload
    _replace_outputs(out, files)
    write_spreadsheet(
        out / GRADEBOOK, [[f.name for f in fields(Grade)], *(list(asdict(row).values()) for row in graded.grades)]
    )

    if marker.key is not None and roster is None:
        graded.notes.append("variants go by the download's ids: give the roster that they were made from, to be sure")
    if download.layout != PLAIN:
        graded.notes.append(f"{path} is read as a download from {download.layout}")
    if download.strays:
        graded.notes.append(f"these files are nobody's, and are passed over: {', '.join(download.strays[:10])}")
    graded.notes += roster.notes if roster else []
    return graded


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
    """`grade_class`, with no roster."""
    return grade_class(Marker(env, rubric, None, legend, takes, gives), folder, out, progress=progress).grades
