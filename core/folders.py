"""Listing a user's folder, checking an output path before the work starts, and making scratch folders."""

import mimetypes
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError

_LITTER = re.compile(r"[.].*|~\$.*|__MACOSX|__pycache__|Icon\r|(eh)?thumbs\.db|desktop\.ini", re.IGNORECASE)
_DATA = (".csv", ".json", ".npy", ".npz", ".toml", ".tsv", ".txt", ".xlsx", ".zip")
"""The suffixes of the files that are read from a folder of inputs."""
_SCRATCH = ".twentyone-scratch-"


def is_litter(name: str) -> bool:
    """Return whether a name is that of a hidden file, or one that file managers and editors leave in a folder."""
    return bool(_LITTER.fullmatch(name))


def entries(folder: Path) -> list[Path]:
    """Return the sorted paths in a folder, without hidden files and what file managers and editors leave there."""
    return sorted(path for path in folder.iterdir() if not is_litter(path.name))


def check_writable_folder(folder: Path) -> None:
    """Refuse a folder that could not be made or written to. Nothing is left behind."""
    try:
        nearest = next(one for one in (folder, *folder.absolute().parents) if one.exists() or one.is_symlink())
        if not nearest.is_dir():
            raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
        with tempfile.TemporaryDirectory(prefix=".", dir=nearest) as trial:
            Path(trial, *folder.absolute().parts[len(nearest.absolute().parts) :]).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error


def check_writable_file(path: Path, inputs: Iterable[object] = ()) -> None:
    """Refuse a file that could not be written, or that is one of the paths among `inputs`."""
    if os.path.isdir(path) or path.name in ("", ".."):
        raise InputError(f"{path} is a folder, where a file's name is wanted")
    check_writable_folder(path.parent)
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a regular file, and would be replaced")
    for given in inputs:
        if isinstance(given, str | os.PathLike) and _is_part_of(path, Path(os.path.expanduser(given))):
            raise InputError(f"{path} is one of the inputs, and would be written over: choose another name")
    try:
        path.open("ab").close()
    except OSError as error:  # as on Windows, while a spreadsheet has it open
        raise InputError(f"cannot write to {path}: {error.strerror}") from error


def _is_part_of(path: Path, source: Path) -> bool:
    if os.path.isdir(source):
        return path.suffix.lower() in _DATA and path.resolve().is_relative_to(source.resolve())
    return os.path.exists(source) and path.samefile(source)


def check_suffix(path: Path, kind: str, suffixes: Collection[str]) -> None:
    """Refuse a path whose suffix is that of a known format other than `suffixes`. An unknown suffix is accepted."""
    other_formats = {*mimetypes.types_map, *_DATA, ".docx", ".ipynb", ".md"} - set(suffixes)
    if path.suffix.lower() in other_formats:
        raise InputError(f"{path} would hold {kind}, so it must end in {' or '.join(suffixes)}")


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a temporary folder in `parent`, locked while in use so that a later clean-up can tell an abandoned one."""
    folder = parent / f"{_SCRATCH}{secrets.token_hex(6)}"
    try:
        with FileLock(f"{folder}.lock"):
            folder.mkdir()
            yield folder
    finally:
        _remove_scratch(folder)


def clear_scratch(parent: Path) -> None:
    """Remove the scratch folders of processes that were killed."""
    for folder in parent.glob(f"{_SCRATCH}{'?' * 12}"):
        with suppress(Timeout, OSError):  # it is in use, or is another user's
            FileLock(f"{folder}.lock").acquire(timeout=0).lock.release()
            _remove_scratch(folder)


def _remove_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    Path(f"{folder}.lock").unlink(missing_ok=True)
