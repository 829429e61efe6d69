"""Reading users' files within limits, and writing files so that no reader sees half of one."""

import csv
import io
import os
import re
import secrets
import tomllib
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .errors import InputError

MEGABYTE = 1_000_000
PLAIN_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""The compression methods that are accepted. Python unpacks the others with no limit on memory."""
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_ENCODINGS = [*_UNICODE, "cp1250", "cp1251", "cp1252", "cp932", "gb18030"]
"""The text encodings that a user's file may have. With no such list, chardet often picks a rare, wrong one."""


def read_bytes(path: Path, limit: int) -> bytes:
    """Return a file's content. Refuse a file that is unreadable, blank, or larger than `limit` bytes."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file")
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit // MEGABYTE} MB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not data.strip():
        raise InputError(f"{path} is empty")
    return data


def decode_with_notes(data: bytes, path: Path) -> tuple[str, list[str]]:
    """Return the text of a user's file in any common encoding, and a note if that encoding is a guess."""
    import chardet  # slow to import

    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path} is a binary file, where text was expected")
    text = data.decode(encoding, errors="replace")
    guess = f"{path} is not Unicode, and is read as {encoding}: if any letter looks wrong, save it as UTF-8"
    notes = [] if encoding.lower() in _UNICODE else [guess]
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a"), notes


def decode_text(data: bytes, path: Path) -> str:
    return decode_with_notes(data, path)[0]


def read_utf8(path: Path, limit: int) -> str:
    """Return the text of a UTF-8 file, such as one that twentyone wrote."""
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is damaged: it is not UTF-8 text") from error


def read_toml(path: Path) -> dict[str, Any]:
    text = decode_text(read_bytes(path, MEGABYTE), path).replace("\xa0", " ")  # as pasted from a page
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def zip_names(data: bytes, path: Path, limit: int) -> list[str]:
    """Return the names in a zip archive, after checking that it is whole and unpacks to at most `limit` bytes."""
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    if any(member.compress_type not in PLAIN_ZIP_METHODS for member in members):
        raise InputError(f"{path} is compressed in an unusual way: make an ordinary zip")
    if sum(member.file_size for member in members) > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit // MEGABYTE} MB")
    return [member.filename for member in members]


def readable(text: str) -> str:
    """Return `text` with any bytes that the locale could not decode, as in a file's name, decoded as UTF-8."""
    return re.sub(
        "[\udc80-\udcff]+", lambda raw: raw[0].encode(errors="surrogateescape").decode(errors="replace"), text
    )


def write_file(path: Path, content: bytes | str) -> None:
    """Write a file atomically: `path` is replaced whole, or is left as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("wb") as file:
            file.write(readable(content).encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def as_text(cell: str) -> str:
    """Return a cell's text, with an apostrophe in front if a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Return rows as CSV, in which no text can be taken for a formula by a spreadsheet."""

    text = io.StringIO()
    guarded = [[as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    csv.writer(text, lineterminator="\n").writerows(guarded)
    return text.getvalue()


def write_spreadsheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write rows as a CSV file, with the byte-order mark that Excel needs to read accents."""
    write_file(path, "\ufeff" + csv_text(rows))
