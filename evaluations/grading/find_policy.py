"""Finding and reading the one policy among a student's files."""

import io
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...agents.adapters.policies import tabulate_or_refuse
from ...agents.adapters.policy_reader import Reader
from ...agents.formats.parsing.sheets import DOCUMENT_SUFFIXES, SHEET_SUFFIXES
from ...agents.formats.policy_file import read_policy
from ...agents.formats.run_folder import MODEL, POLICY, SETTINGS
from ...core.errors import InputError
from ...core.files import MEGABYTE, zip_names
from ...games.policies.policy import Policy
from .files import File, files_in_zip

UNPACKED_LIMIT = 150 * MEGABYTE
"""The most bytes in all of one student's zips together, and in any one compressed file once it is unpacked."""
MOST_CANDIDATES = 20
_ZIPS_WITHIN_ZIPS = 3
_CODE = (".py", ".ipynb")
_WRITE_UPS = (".pdf", ".html", ".htm", ".doc", ".docx", ".md")
_PICTURES = (".png", ".jpg", ".jpeg", ".svg")
_OTHER_ARCHIVES = (".gz", ".tgz", ".rar", ".7z")


@dataclass(frozen=True)
class HandedIn:
    """A student's policy, read for the assignment's rules."""

    policy: Policy
    files: list[File]
    """The files that the policy was read from."""
    as_saved: Policy | None = None
    """If the policy file was saved under other rules than the assignment's, the policy under its own. Else None."""


class _Unzipping:
    """Opens one student's zips, within one budget of bytes for them all."""

    def __init__(self) -> None:
        self.room = UNPACKED_LIMIT

    def opened(self, files: list[File], depth: int = 0) -> Iterator[File]:
        """Yield the files, with each zip replaced by its contents, unless it is a policy file or an SB3 model."""
        for file in files:
            if file.suffix != ".zip" or (file.name == MODEL and len(file.parts) > 1):
                yield file
                continue
            data = file.read()
            self.room -= len(data)
            if depth == _ZIPS_WITHIN_ZIPS or self.room < 0:
                raise InputError(f"{file.name} has too many zips within zips, or unpacks to too much")
            inside = files_in_zip(io.BytesIO(data), file.name, f"{file.shown}/")
            names = {one.parts for one in inside}
            if ("header.npy",) in names:
                yield file.renamed(*file.parts[:-1], f"{file.name}.npz")
            elif ("policy.pth",) in names:
                yield file
            else:
                yield from self.opened([one.renamed(*file.parts, *one.parts) for one in inside], depth + 1)


def _saved_policies(files: list[File]) -> list[list[File]]:
    """Return the files of each run folder and policy file. A run's finished policy counts ahead of its other files."""
    runs = {file.parts[:-1] for file in files if file.name == SETTINGS}
    found = []
    for run in sorted(runs):
        inside = [file for file in files if file.parts[:-1] == run]
        finished = [file for file in inside if file.name == POLICY]
        found.append(finished or [file for file in inside if file.name in (SETTINGS, MODEL) or file.suffix == ".npz"])
    in_no_run = [file for file in files if not any(file.parts[: len(run)] == run for run in runs)]
    return found + [[file] for file in in_no_run if file.suffix == ".npz"]


def _read(files: list[File], reader: Reader, name: str) -> HandedIn:
    """Read one policy from `files`, by copying them to a temporary folder under safe names. Duplicates count once."""
    if len(files) > MOST_CANDIDATES:
        raise InputError(f"there are {len(files)} files that could be the policy: hand in just the one")
    with tempfile.TemporaryDirectory() as scratch:
        folder, written = Path(scratch, "submission"), set()
        folder.mkdir()
        try:
            for number, file in enumerate(files):
                data = file.read()
                if data.startswith(b"PK"):
                    zip_names(data, Path(file.name), UNPACKED_LIMIT)
                if hash(data) not in written:
                    path = folder / re.sub(r"[^\w .()-]", "_", file.name)[-60:].lstrip(".")
                    path = path.with_stem(f"{path.stem} ({number})") if path.exists() else path
                    path.write_bytes(data)
                    written.add(hash(data))
            policy = tabulate_or_refuse(
                reader.to_score(folder if len(written) > 1 or path.name == SETTINGS else path, name)
            )
            as_saved = read_policy(path) if policy.reading.made_for and len(written) == 1 else None
        except InputError as error:
            raise InputError(_hide_folder(str(error), folder)) from None
    policy.notes = [_hide_folder(note, folder) for note in policy.notes]
    return HandedIn(policy, files, as_saved)


def _hide_folder(text: str, folder: Path) -> str:
    """Remove the temporary folder's path from a message."""
    return text.replace(str(folder / "_")[:-1], "").replace(str(folder), "the submission")


def _play_alike(one: Policy, other: Policy) -> bool:
    observations = np.concatenate([policy.table.states.observations for policy in (one, other)]).astype(np.int64)
    return bool(np.allclose(one.played(observations), other.played(observations), rtol=0, atol=1e-9))


def _only_policy(found: list[HandedIn]) -> HandedIn:
    """Return the first policy found. Raise `InputError` if any other plays differently."""
    for other in found[1:]:
        if not _play_alike(found[0].policy, other.policy):
            names = " and ".join(one.files[0].name for one in (found[0], other))
            raise InputError(f"{names} are two different policies: hand in just one")
    return found[0]


def _read_chart(files: list[File], reader: Reader, name: str) -> HandedIn | None:
    """Read the chart or Q-table among the files, or return None if no file could be one.

    Spreadsheets are read together, since a chart may be three of them. Text files, and documents such as JSON, are
    read as two more groups. A group that cannot be read is passed over if another can, since it may be only notes.
    """
    sheets = [file for file in files if file.suffix in SHEET_SUFFIXES and file.suffix != ".txt"]
    texts = [file for file in files if file.suffix == ".txt"]
    documents = [file for file in files if file.suffix in DOCUMENT_SUFFIXES]
    found, errors = [], []
    for group in filter(None, (sheets, texts, documents)):
        try:
            found.append(_read(group, reader, name))
        except InputError as error:
            errors.append(error)
    if errors and not found:
        raise errors[0]
    return _only_policy(found) if found else None


def policy_in(files: list[File], reader: Reader, name: str) -> HandedIn:
    """Return the policy in a student's files: a saved policy if there is one, and otherwise a chart or Q-table.

    Raise `InputError` if there is no policy, or if two play differently. `name` is given to the policy.
    """
    files = [file for file in _Unzipping().opened(files) if file.name]
    if not files:
        raise InputError("handed in nothing")
    if saved := _saved_policies(files):
        if len(saved) > MOST_CANDIDATES:
            raise InputError(f"there are {len(saved)} policy files: hand in just one")
        first = _read(saved[0], reader, name)
        for own in saved[1:]:  # one at a time, since each may be large
            _only_policy([first, _read(own, reader, name)])
        return first
    if chart := _read_chart(files, reader, name):
        return chart
    unknown = [file for file in files if file.suffix not in _CODE + _WRITE_UPS + _PICTURES + _OTHER_ARCHIVES]
    if len(unknown) == 1:
        return _read(unknown, reader, name)
    what = ", ".join(file.name for file in files[:5]) + (", and more" if len(files) > 5 else "")
    about_code = ", and code is never run" if any(file.suffix in _CODE for file in files) else ""
    raise InputError(f"there is no policy or chart in {what}{about_code}: hand in a file from save_policy")
