"""Policy files: NumPy archives of plain arrays, with no pickle. docs/file-formats.md has the format."""

import io
import json
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ..games.catalogue import make_game
from ..games.compiled import Array
from ..games.errors import InputError
from ..games.files import MEGABYTE, read_bytes, write_file, zip_names
from ..games.states import MAX_STATES, States
from .policy import Policy, table_policy
from .reading.result import Reading

FORMAT_VERSION = 1
POLICY_LIMIT = 1000 * MEGABYTE


def check_version(path: Path, found: object, newest: int) -> None:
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


def policy_arrays(policy: Policy) -> dict[str, Array]:
    table = policy.table
    header = {
        "format_version": FORMAT_VERSION,
        "game": policy.game.name,
        "rules": policy.game.options(),
        "fields": policy.game.fields,
        "ignores": sorted(table.states.ignores),
        "actions": policy.game.actions,
    }
    return {
        "header": np.array(json.dumps(header)),
        "observations": table.states.observations[table.known],
        "probabilities": table.probabilities[table.known],
    }


def write_policy(policy: Policy, path: Path) -> None:
    write_arrays(path, policy_arrays(policy))


def read_policy(path: Path) -> Policy:
    """The policy in a file, for the game and rules that it was saved under."""
    arrays = read_arrays(path)
    try:
        header = json.loads(str(arrays["header"]))
        check_version(path, header["format_version"], FORMAT_VERSION)
        with warnings.catch_warnings(action="ignore"):
            game = make_game(header["game"], **header["rules"])
        observations, probabilities = arrays["observations"], arrays["probabilities"]
        fits = (tuple(header["fields"]), tuple(header["actions"])) == (game.fields, game.actions)
        fits &= observations.shape == (len(probabilities), len(game.fields)) and observations.dtype.kind in "iu"
        fits &= probabilities.shape[1:] == (len(game.actions),) and probabilities.dtype.kind in "fiu"
        ignores = frozenset(header["ignores"])
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is not a policy file written by save_policy: {error} is missing or wrong") from error
    if not fits or len(observations) > MAX_STATES:
        raise InputError(f"{path} is damaged: its arrays do not fit its header")
    policy = table_policy(game, States(observations, game.fields, ignores), probabilities, path.name)
    return policy.labelled(reading=Reading("a saved policy", gives="a probability for each action"))
