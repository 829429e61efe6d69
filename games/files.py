"""Reading users' files within limits, and writing files so that no reader sees half of one."""

import codecs
import csv
import io
import os
import secrets
import tomllib
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .errors import InputError

MEGABYTE = 1_000_000
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_bytes(path: Path, limit: int) -> bytes:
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


def decode_text(data: bytes, path: Path) -> str:
    """Text in UTF-8, UTF-16, UTF-32 or Windows' Western encoding, with any line ends."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if any(chr(code) in text for code in range(9)):
        raise InputError(f"{path} is a binary file, where text was expected")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    text = decode_text(read_bytes(path, MEGABYTE), path).replace("\xa0", " ")  # as pasted from a page
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def zip_names(data: bytes, path: Path, limit: int) -> list[str]:
    """The members of a zip archive, once it is known to be whole and not to unpack past `limit`."""
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    if sum(member.file_size for member in members) > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit // MEGABYTE} MB")
    return [member.filename for member in members]


def write_file(path: Path, content: bytes | str) -> None:
    """Replace `path` whole, or leave it as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text can be taken for a formula by a spreadsheet."""

    def guarded(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(guarded, row) for row in rows])
    return text.getvalue()


def write_spreadsheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """A CSV file with the byte-order mark that Excel needs to read accents."""
    write_file(path, "\ufeff" + csv_text(rows))
