"""Whose files are whose, in a download from Canvas, Moodle or Gradescope, or in a folder named by student."""

import re
import statistics
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ...core.errors import InputError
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
    id: str
    name: str
    files: list[File] = field(default_factory=list)
    late: bool | None = None
    """None where the download does not say."""
    notes: list[str] = field(default_factory=list)
    email: str = ""
    variant_ids: list[str] = field(default_factory=list)
    """Beside `id`, those whose variants the work may be for, the likeliest first."""
    doubt: str = ""
    """Why it can be given no mark, whatever its files hold."""


@dataclass
class Download:
    layout: str
    submissions: dict[str, Submission] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)
    """The files that are nobody's."""

    def of(self, student_id: str, name: str) -> Submission:
        return self.submissions.setdefault(student_id, Submission(student_id, name))


def _canvas_readings(name: str) -> list[tuple[str, re.Match[str]]]:
    """Each way to cut it into a student's name and the rest. Both that name and the file's may hold digits and _."""
    if anonymous := _CANVAS_ANONYMOUS.fullmatch(name):
        return [(anonymous["id"], anonymous)]
    cuts = [(name[:at], _CANVAS_FROM_THE_ID.fullmatch(name, at)) for at, letter in enumerate(name) if letter == "_"]
    return [(before, rest) for before, rest in cuts if rest and before == before.lower() and " " not in before]


def _canvas(files: list[File], known_ids: Collection[str]) -> Download:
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
        submission = download.of(rest["id"], name)
        submission.late = bool(submission.late or rest["late"])
        submission.files.append(file.under(rest["file"] or rest["typed"], *file.parts[1:]))
    return download


def _moodle(files: list[File], known_ids: Collection[str]) -> Download:
    download = Download(MOODLE)
    for file in files:
        if found := _MOODLE.fullmatch(file.parts[0]):
            parts = [found["file"], *file.parts[1:]] if found["file"] else file.parts[1:]
            download.of(found["id"], found["name"]).files.append(file.under(*parts or [""]))
        else:
            download.strays.append(file.shown)
    return download


def _submitters(metadata: File) -> dict[str, Any]:
    """By folder. Every value is read as text, so that an id such as 0123 stays as it is."""
    import yaml  # slow to import

    text = re.sub(r"(?m)^\.\.\.\s*$", "", decode_text(metadata.read(), Path(METADATA)))
    try:
        entries = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {folder: [dict(one) for one in entry[":submitters"]] for folder, entry in entries.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{METADATA} is damaged: {' '.join(str(error).split())[:200]}") from error


def _field(person: dict[str, Any], key: str) -> str:
    text = str(person.get(key, "")).strip()
    return "" if text in ("~", "null") else text


def _gradescope_id(person: dict[str, Any]) -> str:
    return _field(person, ":sid") or _field(person, ":email")


def _gradescope(files: list[File], known_ids: Collection[str]) -> Download:
    download, by_folder = Download(GRADESCOPE), dict[str, list[File]]()
    for file in files:
        by_folder.setdefault(file.parts[0], []).append(file.under(*file.parts[1:] or file.parts))
    if METADATA not in by_folder:
        return Download(GRADESCOPE, strays=[file.shown for file in files])
    submitters = _submitters(by_folder.pop(METADATA)[0])
    for folder in {**submitters, **by_folder}:
        people = submitters.get(folder) or [{}]
        for person in people:
            submission = download.of(_gradescope_id(person) or folder, _field(person, ":name") or folder)
            submission.email = _field(person, ":email")
            submission.variant_ids += filter(None, map(_gradescope_id, [person, *people]))
            submission.files += by_folder.get(folder, [])
            if len(people) > 1:
                submission.notes.append(f"handed in by a group of {len(people)}")
            if not person:
                submission.notes.append(f"{METADATA} does not say whose this is")
    return download


def _plain(files: list[File]) -> Download:
    download = Download(PLAIN)
    for file in files:
        name = file.parts[0] if len(file.parts) > 1 else PurePosixPath(file.name).stem
        download.of(name, name).files.append(file.under(*file.parts[1:] or file.parts))
    return download


_LAYOUTS: tuple[Callable[[list[File], Collection[str]], Download], ...] = (_gradescope, _moodle, _canvas)


def _recognised(files: list[File], known_ids: Collection[str]) -> Download | None:
    for layout in _LAYOUTS:
        download = layout(files, known_ids)
        if download.submissions and len(download.strays) <= len(files) / 2:
            return download
    return None


def _one_level_down(files: list[File]) -> list[File] | None:
    """What is inside, if all that there is is one folder or one zip."""
    if len({file.parts[0] for file in files}) != 1:
        return None
    if all(len(file.parts) > 1 for file in files):
        return [file.under(*file.parts[1:]) for file in files]
    if files[0].suffix != ".zip":
        return None
    try:
        return files_in_zip(files[0].open(), files[0].name)
    except InputError:
        return None


def read_download(path: Path, left_out: Collection[Path] = (), known_ids: Collection[str] = ()) -> Download:
    """`left_out` are files and folders that may lie among the submissions. `known_ids` settle a doubtful name."""
    if path.is_dir():
        top = files_in_folder(path, {one.resolve() for one in left_out})
    elif path.is_file() and path.suffix.lower() == ".zip":
        top = files_in_zip(path, str(path))
    else:
        raise InputError(f"{path} is not a folder of submissions, or a zip of them")
    levels = [top]
    while len(levels) <= _DEEPEST:
        if download := _recognised(levels[-1], known_ids):
            return download
        inside = _one_level_down(levels[-1])
        if not inside:
            break
        levels.append(inside)
    return _plain(top if path.is_dir() else levels[min(1, len(levels) - 1)])
