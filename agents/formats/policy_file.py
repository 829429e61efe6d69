"""Policy files: NumPy archives of plain arrays, with no pickle. docs/file-formats.md has the format."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...core.archives import check_version, read_arrays, write_arrays
from ...core.compiled import Array
from ...core.errors import InputError
from ...games.catalogue import make_game
from ...games.policies.estimates import by_state
from ...games.policies.policy import Policy, table_policy
from ...games.policies.reading import Reading
from ...games.states import MAX_STATES, States

FORMAT_VERSION = 3
NEVER = -1
"""The rank that a policy file gives to an action which the policy never takes, even as a fallback."""


def _ranks(numbers: Array) -> Array:
    """Return each action's rank in its row, from 0 for the highest number. Minus infinity gets NEVER."""
    ranks = np.argsort(np.argsort(-numbers, axis=1, kind="stable"), axis=1)
    return np.where(np.isneginf(numbers), NEVER, ranks).astype(np.int8)


def policy_arrays(policy: Policy) -> dict[str, Array]:
    table = policy.table
    header = {
        "format_version": FORMAT_VERSION,
        "game": policy.game.name,
        "rules": policy.game.options(),
        "fields": policy.game.fields,
        "ignores": sorted(table.states.ignores),
        "unread": sorted(policy.ignores),
        "actions": policy.game.actions,
    }
    arrays = {
        "preferences": _ranks(table.states.map(policy.next_best)[table.known]),
        "header": np.array(json.dumps(header)),
        "observations": table.states.observations[table.known],
        "probabilities": table.probabilities[table.known],
    }
    if policy.logits is not None:
        arrays["logits"] = table.states.map(policy.logits)[table.known]
    return arrays


def write_policy(policy: Policy, path: Path) -> None:
    write_arrays(path, policy_arrays(policy))


def holds_policy(path: Path, arrays: Mapping[str, Array]) -> bool:
    """Return whether the policy file at `path` has the same "observations" and "probabilities" as `arrays`."""
    saved = read_arrays(path)
    return all(
        name in saved and saved[name].shape == arrays[name].shape and np.allclose(saved[name], arrays[name], 0, 1e-12)
        for name in ("observations", "probabilities")
    )


def read_policy(path: Path) -> Policy:
    """Return the policy in a policy file, for the game and rules that it was saved under."""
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
        ranks = arrays["preferences"] if header["format_version"] > 1 else None
        fits &= ranks is None or (ranks.shape == probabilities.shape and ranks.dtype.kind == "i")
        logits = arrays.get("logits")
        fits &= logits is None or (logits.shape == probabilities.shape and logits.dtype.kind == "f")
        ignores = frozenset(header["ignores"])
        unread = ignores | frozenset(header.get("unread", ()))
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is not a policy file written by save_policy: {error} is missing or wrong") from error
    if not fits or len(observations) > MAX_STATES:
        raise InputError(f"{path} is damaged: its arrays do not fit its header")
    states = States(observations, game.fields, ignores)
    policy = table_policy(game, states, probabilities, path.name)
    policy.ignores, policy.has_next_best = unread, ranks is not None
    if logits is not None:
        policy.logits = by_state(states, logits)
    if ranks is not None:
        numbers = by_state(states, np.where(ranks == NEVER, -np.inf, -ranks.astype(float)))
        policy.preferences = lambda seen: np.nan_to_num(numbers(seen), nan=-np.inf, neginf=-np.inf)
    return policy.labelled(reading=Reading("a saved policy", gives="a probability for each action"))
