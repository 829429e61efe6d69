"""Sorting a class's files by student: a download from Canvas, Moodle or Gradescope, or files named by student."""

import re
import statistics
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ...core.errors import InputError, one_line
from ...core.files import decode_text
from .files import File, files_in_folder, files_in_zip

CANVAS, MOODLE, GRADESCOPE, PLAIN = "Canvas", "Moodle", "Gradescope", "a folder by student"
METADATA = "submission_metadata.yml"
_DEEPEST = 6
_MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?")
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<id>anon_[^_]+)_(?:\d+_)?(?P<file>.+)")
_CANVAS_FROM_THE_ID = re.compile(
    r"(?P<late>_LATE)?_(?P<id>\d+)_(?:(?P<number>\d+)_(?P<file>.+)|(?P<typed>(text|link)\.html))"
)


@dataclass
class Submission:
    """The files that one student handed in, and what is known of that student."""

    id: str
    name: str
    files: list[File] = field(default_factory=list)
    late: bool | None = None
    """Whether the work was late, or None where the download does not say."""
    notes: list[str] = field(default_factory=list)
    email: str = ""
    variant_ids: list[str] = field(default_factory=list)
    """Other ids under which to mark the work, if each student has their own rules. The likeliest is first.

    A group's work, for example, may have been made for any one member's rules.
    """
    why_unmarkable: str = ""
    """Why the submission can get no mark, whatever its files hold. Empty if it can be marked."""
    group_size: int = 1
    """How many students share the work, as far as the download and the roster show."""


@dataclass
class Download:
    """A class's submissions by student id. `layout` is their source: `CANVAS`, `MOODLE`, `GRADESCOPE` or `PLAIN`."""

    layout: str
    submissions: dict[str, Submission] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)
    """The paths of the files that belong to no student."""

    def submission_of(self, student_id: str, name: str) -> Submission:
        """Return a student's submission, after adding an empty one if there is none yet."""
        return self.submissions.setdefault(student_id, Submission(student_id, name))


def _canvas_readings(name: str) -> list[tuple[str, re.Match[str]]]:
    """Return each way to split a file name from Canvas into the student's name and the other fields.

    There may be several, since both the student's name and the file's own name may hold digits and underscores.
    """
    if anonymous := _CANVAS_ANONYMOUS.fullmatch(name):
        return [(anonymous["id"], anonymous)]
    cuts = [(name[:at], _CANVAS_FROM_THE_ID.fullmatch(name, at)) for at, letter in enumerate(name) if letter == "_"]
    return [(before, rest) for before, rest in cuts if rest and before == before.lower() and " " not in before]


def _canvas(files: list[File], known_ids: Collection[str]) -> Download:
    """Sort files named `student[_LATE]_id_number_file` by student. In doubt, prefer a known or usual-length id."""
    readings = {file.parts[0]: _canvas_readings(file.parts[0]) for file in files}
    usual_length = statistics.median([len(found[0][1]["id"]) for found in readings.values() if found] or [0])
    download = Download(CANVAS)

    def unlikeliness(reading: tuple[str, re.Match[str]]) -> tuple[bool, bool]:
        return reading[1]["id"] not in known_ids, abs(len(reading[1]["id"]) - usual_length) > 1

    for file in files:
        if not readings[file.parts[0]]:
            download.strays.append(file.shown)
            continue
        name, rest = min(readings[file.parts[0]], key=unlikeliness)  # of two alike, the first
        submission = download.submission_of(rest["id"], name)
        submission.late = bool(submission.late or rest["late"])
        submission.files.append(file.renamed(rest["file"] or rest["typed"], *file.parts[1:]))
    return download


def _moodle(files: list[File]) -> Download:
    """Sort Moodle's files or folders, whose names begin `Student_id_assignsubmission_`, by student."""
    download = Download(MOODLE)
    for file in files:
        if found := _MOODLE.fullmatch(file.parts[0]):
            parts = [found["file"], *file.parts[1:]] if found["file"] else file.parts[1:]
            download.submission_of(found["id"], found["name"]).files.append(file.renamed(*parts or [""]))
        else:
            download.strays.append(file.shown)
    return download


def _submitters(metadata: File) -> dict[str, Any]:
    """Return each folder's submitters, from Gradescope's metadata. Values are read as text, to keep an id like 0123."""
    import yaml  # slow to import

    text = re.sub(r"(?m)^\.\.\.\s*$", "", decode_text(metadata.read(), Path(METADATA)))
    try:
        entries = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {folder: [dict(one) for one in entry[":submitters"]] for folder, entry in entries.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{METADATA} is damaged: {one_line(error)[:200]}") from error


def _field(person: dict[str, Any], key: str) -> str:
    text = str(person.get(key, "")).strip()
    return "" if text in ("~", "null") else text


def _gradescope_id(person: dict[str, Any]) -> str:
    return _field(person, ":sid") or _field(person, ":email")


def _gradescope(files: list[File]) -> Download:
    """Read a folder for each submission, and the metadata that says whose it is. A group's members share its files."""
    download, by_folder = Download(GRADESCOPE), dict[str, list[File]]()
    for file in files:
        by_folder.setdefault(file.parts[0], []).append(file.without_top_folder())
    if METADATA not in by_folder:
        return download
    submitters = _submitters(by_folder.pop(METADATA)[0])
    for folder in {**submitters, **by_folder}:
        people = submitters.get(folder) or [{}]
        for person in people:
            submission = download.submission_of(_gradescope_id(person) or folder, _field(person, ":name") or folder)
            submission.email = _field(person, ":email")
            submission.variant_ids += filter(None, map(_gradescope_id, [person, *people]))
            submission.files += by_folder.get(folder, [])
            submission.group_size = max(submission.group_size, len(people))
            if not person:
                submission.notes.append(f"{METADATA} does not say whose this is")
    return download


def _plain(files: list[File]) -> Download:
    """Take each top-level file or folder as the submission of the student that it is named after."""
    download = Download(PLAIN)
    for file in files:
        name = file.parts[0] if len(file.parts) > 1 else PurePosixPath(file.name).stem
        download.submission_of(name, name).files.append(file.without_top_folder())
    return download


def _from_a_course_site(files: list[File], known_ids: Collection[str]) -> Download | None:
    """Sort files by student, if they are named as Gradescope, Moodle or Canvas names them. Otherwise return None.

    The sites are tried in that order, and the first that accounts for at least half of the files is used.
    """
    for read in (_gradescope, _moodle, partial(_canvas, known_ids=known_ids)):
        download = read(files)
        if download.submissions and len(download.strays) <= len(files) / 2:
            return download
    return None


def _one_level_down(files: list[File]) -> list[File] | None:
    """If the files are just one folder or one zip, return the files inside it. Otherwise return None."""
    if len({file.parts[0] for file in files}) != 1:
        return None
    if all(len(file.parts) > 1 for file in files):
        return [file.without_top_folder() for file in files]
    if files[0].suffix == ".zip":
        with suppress(InputError):
            return files_in_zip(files[0].open(), files[0].name)
    return None


def read_download(path: Path, left_out: Collection[Path] = (), known_ids: Collection[str] = ()) -> Download:
    """Read a folder or zip of submissions, which may be wrapped in further folders or zips.

    `left_out` are files and folders to pass over. `known_ids`, from a roster, settle an ambiguous name from Canvas.
    """
    if path.is_dir():
        top = files_in_folder(path, {one.resolve() for one in left_out})
    elif path.is_file() and path.suffix.lower() == ".zip":
        top = files_in_zip(path, str(path))
    else:
        raise InputError(f"{path} is not a folder of submissions, or a zip of them")
    levels = [top]
    while len(levels) <= _DEEPEST:
        if download := _from_a_course_site(levels[-1], known_ids):
            return download
        inside = _one_level_down(levels[-1])
        if not inside:
            break
        levels.append(inside)
    return _plain(top if path.is_dir() else levels[min(1, len(levels) - 1)])
