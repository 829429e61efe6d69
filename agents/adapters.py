"""Policies from what people write in Python: functions, dicts and arrays."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..games.classic import Classic
from ..games.compiled import Array
from ..games.errors import InputError
from ..games.game import FIRST_FIELDS, TWIST, Game
from ..games.states import States
from .fitting import on_part
from .policy import Batch, Policy, table_policy

PARTS = len(FIRST_FIELDS)
_PROBES = 37
"""The size of a trial batch: unlike any number of fields or actions, so that shapes are not mistaken."""


def hit_or_stick(game: Game, inner: Policy) -> Policy:
    """Play `game` by a policy of `(total, upcard, usable_ace)`, which declines insurance."""
    knows = inner.knows
    policy = on_part(
        game,
        lambda batch: inner(batch[:, :PARTS]),
        lambda batch: game.masks(batch)[:, TWIST],
        np.arange(2),
        inner.name,
        game.fields[PARTS:],
        None if knows is None else lambda batch: knows(batch[:, :PARTS]),
    )
    policy.simpler = inner
    return policy


def _probes(game: Game) -> Array:
    """A spread of real observations on which to try a function."""
    states = game.all_states(frozenset(game.fields[PARTS:])).observations
    playing = states[game.masks(states)[:, TWIST]]
    pool = playing if len(playing) else states
    return np.asarray(pool[np.linspace(0, len(pool) - 1, _PROBES).astype(int)], np.int64)


def _one_by_one(game: Game, function: Callable[[Any], Any], name: str, as_tuple: bool) -> Batch:
    namer = Policy(game, function, name)

    def batch(observations: Array) -> list[Any]:
        answers = []
        for observation in observations:
            try:
                answer = function(tuple(observation.tolist()) if as_tuple else observation.copy())
            except Exception as error:
                raise namer.refuse(observation, f"raised {error!r}") from error
            if answer is None:
                raise namer.refuse(observation, "returned None")
            answers.append(answer)
        shapes = [() if np.isscalar(answer) else np.shape(answer) for answer in answers]
        for row in (row for row, shape in enumerate(shapes) if shape != shapes[0]):
            raise namer.refuse(observations[row], f"returned the shape {shapes[row]}, having returned {shapes[0]},")
        return answers

    return batch


def _attempt(function: Batch, probes: Array) -> Array | Exception:
    try:
        return np.asarray(function(probes.copy()), float)
    except Exception as error:
        return error


def _takes_three(function: Callable[..., Any]) -> bool:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return sum(p.default is p.empty for p in positional) == PARTS


def from_function(game: Game, function: Callable[..., Any], name: str) -> Policy:
    """Find out how a function wants to be called, by trying each way on a few observations.

    It may take one observation or a batch, whole or as `(total, upcard, usable_ace)`, and return
    actions or probabilities.
    """
    classic, probes = Classic(), _probes(game)
    ways: list[tuple[Game, Batch]] = []
    if _takes_three(function):
        ways.append((classic, _one_by_one(classic, lambda state: function(*state), name, True)))
    for view in () if ways else dict.fromkeys((game, classic)):
        orders = (True, False) if isinstance(view, Classic) else (False, True)
        ways += [(view, _one_by_one(view, function, name, as_tuple)) for as_tuple in orders] + [(view, function)]
    failures: list[Exception] = []
    for view, batch in ways:
        trial = probes[:, : len(view.fields)]
        answer = _attempt(batch, trial)
        shapes = [(_PROBES, *rest) for rest in ((), (1,), (2,), (len(view.actions),))]
        if isinstance(answer, Exception) or answer.shape not in shapes:
            failures.append(_failure(Policy(view, batch, name), trial, answer))
            continue
        if not all(np.array_equal(answer, _attempt(batch, trial), equal_nan=True) for _ in range(8)):  # type: ignore[arg-type]
            raise InputError(f"{name} gives different answers for one observation: return probabilities instead")
        together = _attempt(function, trial)
        if not isinstance(together, Exception) and np.array_equal(together, answer):
            batch = function  # it takes batches too, which is faster
        if view is classic and not isinstance(game, Classic):
            return hit_or_stick(game, Policy(classic, batch, name))
        if answer.shape[1:] == (2,) and len(game.actions) > 2:
            return on_part(game, batch, lambda seen: game.masks(seen)[:, TWIST], np.arange(2), name, ())
        return Policy(game, batch, name)
    # A wrong answer says more than a failure to take some form of observation.
    raise next((error for error in failures if " raised " not in str(error)), failures[0])


def _failure(policy: Policy, trial: Array, answer: Array | Exception) -> Exception:
    if isinstance(answer, InputError):
        return answer
    if isinstance(answer, Exception):
        return policy.refuse(trial[0], f"raised {answer!r}")
    wanted = f"an action or {len(policy.game.actions)} probabilities for each"
    return policy.refuse(trial[0], f"returned the shape {answer.shape} for {_PROBES} observations, not {wanted},")


def from_rows(game: Game, observations: Array, rows: Array, name: str) -> Policy:
    """A policy from an action, probabilities or Q-values for each of some observations."""
    three_part = observations.shape[1] == PARTS
    view = Classic() if three_part and not isinstance(game, Classic) else game
    if rows.ndim == 2:
        if rows.shape[1] != len(view.actions):
            raise InputError(f"{name} has {rows.shape[1]} values a state, for {len(view.actions)} actions")
        for row in np.flatnonzero(np.isnan(rows).any(axis=1))[:1]:
            raise Policy(view, len, name).refuse(observations[row], "has a NaN")
        if not ((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1)):  # they are Q-values
            rows = np.where(view.masks(observations), rows, -np.inf).argmax(axis=1)
    policy = table_policy(view, States(observations, view.fields), rows, name)
    return policy if view is game else hit_or_stick(game, policy)


def _by_number(game: Game, env: Any, count: int, name: str) -> Array:
    """The observations of states that go by number: those of `P`, or those that the game lists."""
    states = game.states()
    if states is not None and count == len(states):
        return states.observations
    if env is not None and hasattr(env, "state_observations") and count <= len(env.states):
        return np.asarray(env.state_observations[:-1])
    raise InputError(f"{name} has {count} numbered states, which is not the number that this game has")


def _first_of_each(observations: Array, rows: Array) -> tuple[Array, Array]:
    """In the classic `P` a natural comes after the soft 21 that looks the same."""
    firsts = np.unique(observations, axis=0, return_index=True)[1]
    return observations[firsts], rows[firsts]


def from_array(game: Game, env: Any, array: Array, name: str) -> Policy:
    """An array indexed by state number, or by `[total, upcard, usable_ace]`."""
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= PARTS + 1:
        raise InputError(f"{name} must be an array of numbers by state, not {array.dtype} of shape {array.shape}")
    if array.ndim >= PARTS:
        if array.shape[0] < 22 or array.shape[1:PARTS] != (11, 2):
            raise InputError(f"{name} must be indexed [total, upcard, usable_ace], as (32, 11, 2), not {array.shape}")
        places = np.array(list(np.ndindex(array.shape[:PARTS])))
        return from_rows(game, places, array.reshape(len(places), *array.shape[PARTS:]), name)
    observations = _by_number(game, env, len(array), name)
    if len(array) - len(observations) not in (0, 1):
        raise InputError(f"{name} has {len(array)} rows, and the game has {len(observations) + 1} states")
    return from_rows(game, *_first_of_each(observations, array[: len(observations)]), name)


def from_mapping(game: Game, env: Any, mapping: Mapping[Any, Any], name: str) -> Policy:
    """A dict from state to action, probabilities or Q-values, or from (state, action) to Q-value.

    Only its items are read, so a `defaultdict` gains no keys.
    """
    entries = dict(mapping.items())
    if not entries:
        raise InputError(f"{name} is empty")
    if all(isinstance(key, tuple) and len(key) == 2 for key in entries):
        nested: dict[Any, dict[int, float]] = defaultdict(dict)
        for (state, action), value in entries.items():
            nested[state][action] = value
        entries = nested
    try:
        keys = np.array(list(entries), np.int64)
        width = 2 if keys.shape[1:] == (PARTS,) else len(game.actions)
        rows = np.array([_row(game, value, width) for value in entries.values()], float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must map states to actions, or to one number for each action: {error}") from error
    if keys.ndim == 1:
        observations = _by_number(game, env, -1, name)
        listed = (keys >= 0) & (keys < len(observations))
        return from_rows(game, *_first_of_each(observations[keys[listed]], rows[listed]), name)
    if keys.shape[1:] not in ((PARTS,), (len(game.fields),)):
        raise InputError(f"{name} has keys of {keys.shape[1]} parts, not {PARTS} or the game's {len(game.fields)}")
    return from_rows(game, keys, rows, name)


def _row(game: Game, value: Any, width: int) -> Any:
    if isinstance(value, str):
        names = {"stand": 0, "stick": 0, "hit": 1, "twist": 1} | {name: i for i, name in enumerate(game.actions)}
        if value.lower() not in names:
            raise ValueError(f"{value!r} is not an action")
        return names[value.lower()]
    return [value.get(action, -np.inf) for action in range(width)] if isinstance(value, Mapping) else value
