"""Grading a class's policies. No student's code is run, and nothing is unpickled."""

import os
import re
from collections import Counter
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path

from ...core.errors import InputError, choose_another_out
from ...core.files import write_file, write_spreadsheet
from ...core.folders import check_writable_file, check_writable_folder, entries
from ...core.progress import Progress
from .downloads import PLAIN, Download, Submission, read_download
from .feedback import Feedback, Upload
from .marker import Marked, Marker
from .roster_matching import id_column, match_with_roster
from .rosters import CanvasGradebook, Mark, MoodleWorksheet, Roster

MAX_SUBMISSIONS = 20_000
GRADEBOOK, TEXTS, PAGES = "gradebook.csv", "feedback", "pages"
_UPLOADS = [str(site.upload_name) for site in (CanvasGradebook, MoodleWorksheet)]


@dataclass(frozen=True)
class Grade:
    """One student's row of the gradebook. Work that cannot be graded has a `reason`, and None for its numbers."""

    student: str
    """The student's name."""
    file: str
    """The files that were graded, joined by "; "."""
    status: str
    """Either "graded" or "not graded"."""
    points: float | None
    """The points that the rubric gives."""
    regret: float | None
    """The optimal value minus `value`."""
    value: float | None
    """The policy's expected return in a round."""
    method: str | None
    """How `value` was found: "exact" or "simulated"."""
    reason: str
    """Why the work was not graded, or empty if it was."""
    feedback: str
    """The path of the feedback as text, relative to the output folder."""
    read_as: str = ""
    """How the student's file was interpreted, in words."""
    id: str = ""
    """The student's id."""
    late: str = ""
    """Either "yes" or "no", or empty if neither the download nor the roster says."""
    nash_conv: float | None = None
    """The policy's NashConv, if the rubric marks on that."""
    page: str = ""
    """The path of the feedback as a web page, relative to the output folder."""
    notes: str = ""
    """Notes for the instructor, joined by "; "."""


@dataclass
class GradedClass:
    """The result of `grade_class`."""

    layout: str
    """The course site that the download was taken to be from, or "a folder by student"."""
    grades: list[Grade] = field(default_factory=list)
    """The rows of the gradebook."""
    upload: Path | None = None
    """The file to upload to the course site, if one was written."""
    notes: list[str] = field(default_factory=list)
    """Notes for the instructor."""


def _check_output(out: Path, download: Path, roster: Roster | None) -> None:
    """Check that the outputs can be written in `out`, which may be inside the download but not be a submission."""
    for name in (GRADEBOOK, *_UPLOADS):
        check_writable_file(out / name, [roster and roster.path])
    for name in (TEXTS, PAGES):
        check_writable_folder(out / name)
    if download.resolve() in [(out / name).resolve() for name in ("", TEXTS, PAGES)]:
        raise InputError(
            f"{out} is the folder of submissions itself, or has it as its feedback: {choose_another_out()}"
        )
    is_among_them = out.resolve().is_relative_to(download.resolve()) and out.is_dir()
    if is_among_them and {path.name for path in entries(out)} - {GRADEBOOK, TEXTS, PAGES, *_UPLOADS}:
        raise InputError(f"{out} is a submission, and would be written into: {choose_another_out()}")


def _file_stems(submissions: list[Submission]) -> list[str]:
    """Return a safe file name for each student's feedback. The names are distinct even if case is ignored."""
    stems, taken = [], Counter[str]()
    for one in submissions:
        name = re.sub(r'[<>:"/\\|?*~\x00-\x1f]', "_", one.name)[:40].lstrip(".")
        stem = name if one.id == one.name else f"{name} {re.sub(r'[^A-Za-z0-9@.-]', '_', one.id)[:40]}"
        taken[stem.casefold()] += 1
        stems.append(stem if taken[stem.casefold()] == 1 else f"{stem}~{taken[stem.casefold()]}")
    return stems


def _feedback_paths(out: Path, stem: str) -> tuple[Path, Path]:
    """Return the paths of a student's feedback as text and as a web page."""
    name = os.fsdecode(stem.encode())
    return out / TEXTS / f"{name}.txt", out / PAGES / f"{name}.html"


def _is_feedback(path: Path) -> bool:
    if path.suffix not in (".txt", ".html") or not path.is_file():
        return False
    return re.search(rb"(?m)^(<title>)?Feedback for ", path.read_bytes()[:1000]) is not None


def _replace_outputs(out: Path, files: dict[Path, str]) -> None:
    """Delete the feedback and uploads of any earlier grading, and write `files`. Other files in `out` stay."""
    folders = [out / name for name in (TEXTS, PAGES) if (out / name).is_dir()]
    old_feedback = [path for folder in folders for path in entries(folder) if _is_feedback(path)]
    for path in [*(out / name for name in _UPLOADS), *old_feedback]:
        path.unlink(missing_ok=True)
    for path, text in files.items():
        write_file(path, text)


def _grade(marked: Marked, stem: str) -> Grade:
    submission, result = marked.submission, marked.result
    notes = ["handed in late"] if submission.late else []
    if submission.group_size > 1:
        notes.append(f"handed in by a group of {submission.group_size}")
    notes += submission.notes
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
        feedback=f"{TEXTS}/{stem}.txt",
        read_as=result.read_as if result else "",
        id=submission.id,
        late={True: "yes", False: "no", None: ""}[submission.late],
        nash_conv=result.nash_conv if result else None,
        page=f"{PAGES}/{stem}.html",
        notes="; ".join(notes),
    )


def _upload_of(roster: Roster, row: int | None, is_graded: bool) -> Upload:
    """Return what the file for the course site holds for a student. `row` is None for one who is not on the roster."""
    because = "you are not on its class list" if row is None else roster.why_left_alone(row)
    scale = roster.scale_of(row or 0)
    if not is_graded:
        return Upload(scale, f"No mark is sent to {roster.site} for you.")
    return Upload(scale, because and f"This mark is not sent to {roster.site}, because {because}.")


def _notes(download: Download, path: Path, marker: Marker, roster: Roster | None) -> list[str]:
    """Return the notes for the instructor about the whole class."""
    notes = []
    if marker.key is not None and roster is None:
        notes.append("variants go by the download's ids: give the roster that they were made from, to be sure")
    if download.layout != PLAIN:
        notes.append(f"{path} is read as a download from {download.layout}")
    if download.strays:
        notes.append(f"these files are nobody's, and are passed over: {', '.join(download.strays[:10])}")
    return notes + roster.notes if roster else notes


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
    """Grade a class, and write the gradebook, each student's feedback, and any file for the course site.

    Parameters
    ----------
    marker
        The assignment: its environment, with its rules, and its rubric.
    path
        A folder or zip: a download from Canvas, Moodle or Gradescope, or a file or folder named after each student.
    out
        The folder to write in. The outputs of an earlier grading there are replaced.
    roster
        The class list, from `rosters.read_roster`. Canvas's and Moodle's are written back with the marks in them.
    column
        The assignment in Canvas's gradebook that gets the marks, by its title or id.
    lab
        The lab's number, which heads the feedback, and helps to find that assignment if `column` is not given.
    other_inputs
        Files inside `path` that are no student's work, such as the rubric.
    progress
        Called after each student, with the number graded so far and the total.

    Returns
    -------
    GradedClass
        The gradebook's rows as `grades`, the path of any `upload`, and `notes` for the instructor.

    Examples
    --------
    >>> from pathlib import Path
    >>> from twentyone.envs.common.factory import make_env
    >>> from twentyone.evaluations.grading import grade_class
    >>> from twentyone.evaluations.grading.marker import Marker
    >>> from twentyone.evaluations.grading.rubric import read_rubric
    >>> _ = twentyone.save_policy("optimal", "class/ada.npz", "classic")
    >>> marker = Marker(make_env("classic"), read_rubric())
    >>> [(one.student, one.points) for one in grade_class(marker, Path("class"), Path("grades")).grades]
    [('ada', 100)]
    """
    _check_output(out, path, roster)
    known_ids = {person.ids.get(id_column(roster), "") for person in roster.people()} if roster else set()
    download = read_download(path, [out, *other_inputs, *([roster.path] if roster else [])], known_ids)
    if not 1 <= (count := len(download.submissions)) <= MAX_SUBMISSIONS:
        raise InputError(f"{path} has {count:,} submissions, and must have 1 to {MAX_SUBMISSIONS:,}")
    submissions, rows = match_with_roster(download, roster) if roster else (list(download.submissions.values()), {})
    stems = _file_stems(submissions)
    for earlier in filter(os.path.exists, (one for stem in stems for one in _feedback_paths(out, stem))):
        check_writable_file(earlier)
    if roster:
        roster.plan_upload(column, lab, [rows[one.id] for one in submissions if one.files and one.id in rows])

    grades, feedbacks, marks = [], [], {}
    for submission, stem in zip(submissions, stems, strict=True):
        marked = marker.mark(submission)
        feedbacks.append(Feedback(marked, marker))
        if submission.id in rows:
            share = None if marked.points is None else marker.rubric.share(marked.points)
            marks[rows[submission.id]] = Mark(share, feedbacks[-1].in_brief())
        grades.append(_grade(marked, stem))
        if progress:
            progress(len(grades), len(submissions))

    upload, files, title = None, dict[Path, str](), "" if lab is None else f"Lab {lab}"
    if roster and roster.upload_name and (text := roster.with_marks(marks)):
        upload, title = out / roster.upload_name, title or roster.title
        files[upload] = text
    for submission, stem, feedback in zip(submissions, stems, feedbacks, strict=True):  # the upload settles the scale
        is_graded = feedback.points is not None
        sent = _upload_of(roster, rows.get(submission.id), is_graded) if roster and upload else Upload()
        as_text, as_page = _feedback_paths(out, stem)
        files |= {as_text: feedback.text(title, sent), as_page: feedback.page(title, sent)}
    _replace_outputs(out, files)
    write_spreadsheet(out / GRADEBOOK, [[one.name for one in fields(Grade)], *map(astuple, grades)])
    return GradedClass(download.layout, grades, upload, _notes(download, path, marker, roster))
