"""Policy files: NumPy archives of plain arrays, with no pickle. docs/file-formats.md has the format."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..core.archives import check_version, read_arrays, write_arrays
from ..core.compiled import Array
from ..core.errors import InputError
from ..games.catalogue import make_game
from ..games.policies.policy import Policy, table_policy
from ..games.policies.reading import Reading
from ..games.states import MAX_STATES, States

FORMAT_VERSION = 1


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


def holds_policy(path: Path, arrays: Mapping[str, Array]) -> bool:
    """Whether a policy file has the same states and probabilities as these `policy_arrays`."""
    saved = read_arrays(path)
    return all(
        name in saved and saved[name].shape == arrays[name].shape and np.allclose(saved[name], arrays[name], 0, 1e-12)
        for name in ("observations", "probabilities")
    )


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
