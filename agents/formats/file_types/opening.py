"""Opening a user's file or folder: telling each file's type, and calling the reader for that type."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError, one_line
from ....core.files import decode_text, read_bytes
from ....core.folders import entries
from ..parsing.labels import heading_kind
from ..parsing.sheets import CHART_LIMIT, DOCUMENT_SUFFIXES, Sheet, tidy
from .delimited_text import text_sheet
from .json_documents import Subtree, parse, subtrees_of
from .xlsx import workbook_sheets

MAX_FILES = 20
_FORMATS_NOT_READ = {
    "YAML": ".yaml .yml",
    "TOML": ".toml",
    "XML": ".xml",
    "HTML": ".html .htm",
    "PDF": ".pdf",
    "LaTeX": ".tex",
    "Python code": ".py",
    "a notebook": ".ipynb",
    "a picture": ".png .jpg .jpeg .gif .svg .webp",
    "a Word document": ".doc .docx",
    "an OpenDocument file": ".ods .odt",
    "a Numbers file": ".numbers",
    "Parquet": ".parquet",
    "HDF5": ".h5 .hdf5",
    "a MATLAB file": ".mat",
    "a PyTorch checkpoint": ".pt .pth",
}
_JSON_OPENING = re.compile(r"""\s*(\{\s*["}]|\[\s*[\[{])""")


def check_format(path: Path) -> None:
    """Refuse a file by naming its format, if its suffix is that of a format that is not read, such as PDF."""
    for name, suffixes in _FORMATS_NOT_READ.items():
        if path.is_file() and path.suffix.lower() in suffixes.split():
            advice = "save a chart as CSV, xlsx or JSON, or write any policy with twentyone.save_policy"
            raise InputError(f"{path} is {name}, a format that is not read: {advice}") from None


def _array(data: bytes, path: Path) -> Array:
    """Return the array in a `.npy` file. The header is checked first, to refuse a pickle or a false shape."""
    file, npy = io.BytesIO(data), np.lib.format
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if not dtype.hasobject and math.prod(shape) * max(dtype.itemsize, 1) <= len(data) - file.tell():
            return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))
    except Exception as error:  # NumPy parses the header as Python, and lets the parser's errors through
        raise InputError(f"{path} is cut off or damaged: {one_line(error)[:100]}") from error
    if dtype.hasobject:
        advice = "save an array of numbers, or write the dict with twentyone.save_policy"
        raise InputError(f"{path} holds a pickle, which is never loaded: {advice}")
    raise InputError(f"{path} is cut off: it is too short for an array of shape {shape}")


def _open_file(path: Path, title: str) -> Sequence[Sheet | Subtree]:
    """Return a file's grids of text, or its JSON or array parts. The first bytes, or a JSON suffix, tell the type."""
    data = read_bytes(path, CHART_LIMIT)
    if data.startswith(b"\x93NUMPY"):
        whole = Subtree(str(path))
        return [replace(whole, leaves=[whole.leaf((), _array(data, path))])]
    if data.startswith(b"PK\x03\x04"):
        return workbook_sheets(data, path, title)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted Excel file: save it as xlsx or CSV")
    text = decode_text(data, path)
    if path.suffix.lower() not in DOCUMENT_SUFFIXES and not _JSON_OPENING.match(text):
        return [text_sheet(text, path, title)]
    document = parse(text, path)
    if heading_kind(tidy(title)) is not None:
        document = {title: document}
    return list(subtrees_of(document, Subtree(str(path))))


def open_path(path: Path, suffixes: tuple[str, ...]) -> tuple[list[Sheet], list[Subtree]]:
    """Return the non-empty grids, and the JSON or array parts, of a file or of a folder's files with `suffixes`."""
    files = [one for one in entries(path) if one.suffix.lower() in suffixes] if path.is_dir() else [path]
    if len(files) > MAX_FILES:
        raise InputError(f"{path} has more than {MAX_FILES} files, so it is not one chart or Q-table")
    found = [one for file in files for one in _open_file(file, file.stem if path.is_dir() else "")]
    trees = [one for one in found if isinstance(one, Subtree)]
    sections = [tree for tree in trees if heading_kind(tidy(Path(tree.source).stem)) is not None]
    if path.is_dir() and len(sections) > 1:  # hard.json, soft.json and pairs.json are one chart
        whole = replace(sections[0], leaves=[leaf for tree in sections for leaf in tree.leaves])
        trees = [whole, *(tree for tree in trees if tree not in sections)]
    return [one for one in found if isinstance(one, Sheet) and one.written], trees
