"""Listing the files in a folder or a zip in the same way. Nothing is unpacked under the name that a zip gives it."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from stat import S_ISLNK
from typing import IO

from ...core.errors import InputError
from ...core.files import MEGABYTE, PLAIN_ZIP_METHODS, readable
from ...core.folders import entries, is_litter

FILE_LIMIT = 100 * MEGABYTE
MOST_FILES = 200_000
_NAMES_ARE_UTF_8 = 0x800
_IS_A_LINK = "is a link to another file, which is not followed"


@dataclass(frozen=True)
class File:
    """A file in a folder or a zip, which is opened only when it is read."""

    parts: tuple[str, ...]
    """The folders that the file is in, and then its name."""
    open: Callable[[], IO[bytes]]
    shown: str = ""
    """The file's whole path in the download, for messages and the gradebook."""

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def renamed(self, *parts: str) -> "File":
        return replace(self, parts=parts)

    def without_top_folder(self) -> "File":
        return self.renamed(*self.parts[1:] or self.parts)

    def read(self) -> bytes:
        """Return the file's content. Raise `InputError` if it cannot be read, or is larger than `FILE_LIMIT`."""
        try:
            with self.open() as stream:
                data = stream.read(FILE_LIMIT + 1)
        except InputError:
            raise
        except Exception as error:  # the zip module has no one error for a damaged or encrypted member
            cause = "it needs a password" if "password" in str(error) else getattr(error, "strerror", None) or error
            raise InputError(f"{self.name} cannot be read: {cause}") from error
        if len(data) > FILE_LIMIT:
            raise InputError(f"{self.name} is larger than the limit of {FILE_LIMIT // MEGABYTE} MB")
        return data


def _tidy(name: str) -> str:
    """Decode a file's name as UTF-8 if the locale could not, and join accents to letters, as a Mac does not."""
    return unicodedata.normalize("NFC", readable(name))


def _file(parts: tuple[str, ...], open_it: Callable[[], IO[bytes]], within: str = "") -> File:
    return File(parts, open_it, within + "/".join(parts))


def _unreadable(parts: tuple[str, ...], why: str, within: str = "") -> File:
    """Return a file that raises `InputError` when it is opened, so that only its own student is affected."""

    def refuse() -> IO[bytes]:
        raise InputError(f"{parts[-1]} {why}")

    return _file(parts, refuse, within)


def files_in_folder(folder: Path, left_out: Collection[Path] = (), above: tuple[str, ...] = ()) -> list[File]:
    """List the files under `folder` at any depth, except for the resolved paths in `left_out`.

    An empty folder is listed as a file with no name, so that its student is not forgotten.
    """
    files = []
    for path in entries(folder):
        parts = (*above, _tidy(path.name))
        if path.is_symlink():
            files.append(_unreadable(parts, _IS_A_LINK))
        elif path.resolve() in left_out:
            continue
        elif path.is_dir():
            try:
                files += files_in_folder(path, left_out, parts) or [_file((*parts, ""), io.BytesIO)]
            except OSError as error:
                files.append(_unreadable(parts, f"cannot be read: {error.strerror}"))
        elif path.is_file():
            files.append(_file(parts, partial(io.FileIO, path)))
        else:
            files.append(_unreadable(parts, "is not a regular file"))
    return files


def _name_of(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _NAMES_ARE_UTF_8:  # a Mac writes UTF-8 without saying so
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def files_in_zip(source: Path | IO[bytes], name: str, within: str = "") -> list[File]:
    """List a zip's files. `name` names the zip in errors, and `within` goes before each file's `shown` path."""
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{name} is cut off or damaged, or is no zip: {error}") from error
    if len(archive.infolist()) > MOST_FILES:
        raise InputError(f"{name} holds more than {MOST_FILES:,} files")
    files = []
    for member in archive.infolist():
        parts = tuple(part for part in re.split(r"[/\\]", _tidy(_name_of(member))) if part not in ("", ".", ".."))
        if member.is_dir() or not parts or any(map(is_litter, parts)):
            continue
        if S_ISLNK(member.external_attr >> 16):
            files.append(_unreadable(parts, _IS_A_LINK, within))
        elif member.compress_type not in PLAIN_ZIP_METHODS:
            files.append(_unreadable(parts, "is compressed in an unusual way: make an ordinary zip", within))
        else:
            files.append(_file(parts, partial(archive.open, member), within))
    return files
