"""NumPy archives of plain arrays, which is how policies and checkpoints are stored. Nothing is unpickled."""

import hashlib
import io
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from .cache import cache_folder
from .compiled import Array
from .errors import InputError
from .files import MEGABYTE, read_bytes, write_file, zip_names

POLICY_LIMIT = 1000 * MEGABYTE


def check_version(path: Path, found: object, newest: int) -> None:
    """Refuse a file whose format version, `found`, is invalid or is later than `newest`."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{path} has no valid format version")
    if found > newest:
        raise InputError(f"{path} has format version {found}, and this release reads up to {newest}: upgrade it")


def write_arrays(path: Path, arrays: Mapping[str, Array], compress: bool = True) -> None:
    data = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(data, **arrays)  # type: ignore[arg-type]
    write_file(path, data.getvalue())


def read_arrays(path: Path) -> dict[str, Array]:
    data = read_bytes(path, POLICY_LIMIT)
    zip_names(data, path, POLICY_LIMIT)
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            return {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, OSError, EOFError, MemoryError, RuntimeError, BadZipFile, zlib.error) as error:
        reason = "it holds pickled objects, which are never loaded" if "pickle" in str(error) else error
        raise InputError(f"{path} cannot be read as plain arrays: {reason}") from error


def cached_array(layer: str, key: bytes, compute: Callable[[], Array]) -> Array:
    """Return `compute()`, cached on disk by `key` and the code of subpackage `layer`. A damaged file is recomputed."""
    folder = cache_folder(layer)
    if folder is None:
        return compute()
    path = folder / f"{hashlib.sha256(key).hexdigest()[:16]}.npz"
    with suppress(InputError, KeyError):
        return read_arrays(path)["array"]
    array = compute()
    with suppress(OSError):
        write_arrays(path, {"array": array})
    return array
