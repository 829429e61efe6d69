"""State numbers: a dense numbering of a game's observations, shared by solvers and learners."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.compiled import Array, Record, compiled, inlined, read_only
from ..core.python_fallback import ROWS_IN_PYTHON, jit_or_python
from ..core.streams import sample
from .fields import DEALER_UPCARD

MAX_STATES = 3_000_000
MOST_FIELDS = 32
UNKNOWN = -1
_SLOT_SHIFT, _STRIDE = 24, 33
_BATCH = 1 << 15


class Index(NamedTuple):
    """An open-addressed hash table from observations to state numbers, for compiled code."""

    weights: Array  # an observation's key is its dot product with these
    keys: Array  # by number
    slots: Array  # numbers, placed by key


class Lookup(NamedTuple):
    """A tabular policy in the form that compiled code reads."""

    states: Index
    probabilities: Array
    certain: Array
    """By state number, the action where the policy is deterministic, and UNKNOWN elsewhere."""
    by_slot: Array
    """A shortcut from an observation's hash straight to the action, without finding the state's number.

    An entry is UNKNOWN if the policy is stochastic there, or if states with that hash have different actions.
    """


def lookup(states: "States", probabilities: Array) -> Lookup:
    """Build the `Lookup` for a tabular policy, from a row of action probabilities for each state."""
    certain = np.where(probabilities.max(axis=1) == 1, probabilities.argmax(axis=1), UNKNOWN)
    by_slot = np.full(len(states.index.slots), UNKNOWN, np.int8)
    slots = (states.index.keys >> _SLOT_SHIFT) & (len(by_slot) - 1)
    by_slot[slots] = certain
    by_slot[slots[by_slot[slots] != certain]] = UNKNOWN
    return Lookup(states.index, np.array(probabilities), certain.astype(np.int8), by_slot)


@inlined
def key_of(weights: Array, observation: Array) -> int:
    """Return an observation's key in an `Index`: the dot product of its first fields with `weights`."""
    key = 0
    for field in range(MOST_FIELDS):  # a fixed length is unrolled, where vector instructions would stall
        if field == len(weights):
            break
        key += int(weights[field]) * int(observation[field])
    return key


@inlined
def _slot(index: Index, key: int) -> int:
    """Return the slot that holds `key`, or else the empty slot where `key` would go."""
    last = len(index.slots) - 1
    slot = (key >> _SLOT_SHIFT) & last
    while index.slots[slot] != UNKNOWN and index.keys[index.slots[slot]] != key:
        slot = (slot + _STRIDE) & last
    return slot


@inlined
def number_of_key(index: Index, key: int) -> int:
    """Return the number of the state that has `key`, or UNKNOWN if none has."""
    return int(index.slots[_slot(index, key)])


@inlined
def state_number(index: Index, observation: Array) -> int:
    """Return an observation's state number, or UNKNOWN if it is not listed."""
    return number_of_key(index, key_of(index.weights, observation))


@inlined
def choose(policy: Lookup, observation: Array, stream: Record) -> int:
    """Return the action of `policy` at an observation. Only a stochastic choice uses the random generator `stream`."""
    key = key_of(policy.states.weights, observation)
    action = policy.by_slot[np.uint64((key >> _SLOT_SHIFT) & (len(policy.by_slot) - 1))]
    if action != UNKNOWN:
        return int(action)
    state = policy.states.slots[_slot(policy.states, key)]
    if policy.certain[state] != UNKNOWN:
        return int(policy.certain[state])
    return sample(stream, policy.probabilities[state])


@compiled
def _insert(index: Index) -> None:
    for number in range(len(index.keys)):
        index.slots[_slot(index, index.keys[number])] = number


class States:
    """A list of observations, numbered from 0. Observations that differ only in the fields `ignores` share a number.

    States that differ only in the field `neighbours`, by default the upcard, get adjacent slots in the hash table, so
    that they share a cache line.
    """

    def __init__(
        self,
        observations: Array,
        fields: Sequence[str],
        ignores: frozenset[str] = frozenset(),
        neighbours: str | None = None,
    ):
        self.observations = read_only(np.array(observations, np.int16, order="C"))
        self.fields = tuple(fields)
        self.ignores = ignores
        # Random 55-bit weights: no sum overflows, and two keys agree about once in 2**55 pairs.
        weights = np.random.default_rng(21).integers(2**55 // len(fields), size=len(fields))
        weights[self.fields.index(neighbours) if neighbours in self.fields else DEALER_UPCARD] = 1 << _SLOT_SHIFT
        weights[[field in ignores for field in fields]] = 0
        self._weights, self._keys = read_only(weights), read_only(self.observations @ weights)
        self._by_key = read_only(np.argsort(self._keys, kind="stable"))
        self._sorted_keys = read_only(self._keys[self._by_key])

    @cached_property
    def index(self) -> Index:
        """The hash table in which compiled code looks up state numbers."""
        room = max(4 * len(self), min(24 * len(self), 1 << 20))  # a collision costs far more than an empty slot
        slots = np.full(1 << room.bit_length(), UNKNOWN, np.int32)
        index = Index(self._weights.copy(), self._keys.copy(), slots)  # Numba compiles apart for read-only arrays
        jit_or_python(_insert, len(self) <= ROWS_IN_PYTHON)(index)
        return index

    def __len__(self) -> int:
        return len(self.observations)

    def numbers(self, observations: Array) -> Array:
        """Return each observation's state number, or UNKNOWN if it is not listed. The last axis is the fields."""
        keys = np.asarray(observations, np.int16).reshape(-1, len(self.fields)) @ self._weights
        places = np.searchsorted(self._sorted_keys, keys, side="right") - 1
        numbers = np.where(self._sorted_keys[places] == keys, self._by_key[places], UNKNOWN)
        return numbers.reshape(np.shape(observations)[:-1])

    def column(self, field: str) -> Array:
        """Return one field's value in every state."""
        return self.observations[:, self.fields.index(field)].astype(np.int64)

    def map(self, function: Callable[[Array], Array]) -> Array:
        """Return a function's output for every state, by state number. It is called on batches of observations."""
        starts = range(0, len(self), _BATCH)
        batches = (self.observations[start : start + _BATCH].astype(np.int64) for start in starts)
        return np.concatenate([function(batch) for batch in batches])


def product(*parts: Array) -> Array:
    """Return every sum of one row from each part: the Cartesian product, if the parts fill different fields."""
    rows = parts[0]
    for part in parts[1:]:
        rows = (rows[:, None] + part[None, :]).reshape(-1, rows.shape[1])
    return rows
