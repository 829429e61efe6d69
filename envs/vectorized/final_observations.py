"""`info["final_obs"]` as a 2-D array, which is a hundred times cheaper to make than Gymnasium's array of objects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.compiled import Array


class FinalObservations(np.ndarray[Any, Any]):
    """The final observations of a vector step: a row for each sub-environment, of zeros if its episode goes on.

    NumPy and Torch see those rows. Indexing by an int, or iterating, gives what `SyncVectorEnv` gives: an observation
    or None, which a wrapper may replace with anything. Those items are made when the first is asked for.
    """

    _ended: Array | None = None  # None in an array that NumPy has derived from one of these
    _as_tuples = _replaced = False
    _items: Array | None = None

    def __reduce__(self) -> Any:
        state = {name: vars(self)[name] for name in ("_replaced", "_items") if name in vars(self)}
        return final_observations, (np.asarray(self), self._ended, self._as_tuples), state

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def copy(self, order: Any = "C") -> Any:
        copied = super().copy(order)
        vars(copied).update(vars(self), _items=self._objects().copy() if self._replaced else None)
        return copied

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __dlpack__(self, /, **options: Any) -> Any:
        """Export the rows, with any replacements, for Gymnasium's `NumpyToTorch`."""
        if not self._replaced:
            return super().__dlpack__(**options)
        zeros = np.zeros_like(next(item for item in self if item is not None))
        return np.stack([zeros if item is None else item for item in self]).__dlpack__(**options)

    def __repr__(self) -> str:
        return repr(self._objects() if self._replaced else np.asarray(self))

    __str__ = __repr__

    def _objects(self) -> Array:
        if self._items is None:
            rows, self._items = np.asarray(self), np.full(len(self), None, object)
            for index in np.flatnonzero(np.asarray(self._ended)).tolist():
                self._items[index] = tuple(rows[index].tolist()) if self._as_tuples else rows[index]
        return self._items

    def _by_item(self, key: Any) -> bool:
        if self._ended is None or isinstance(key, tuple):
            return False
        return self._as_tuples or self._replaced or isinstance(key, int | np.integer)

    def __getitem__(self, key: Any) -> Any:
        return self._objects()[key] if self._by_item(key) else np.asarray(self)[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._by_item(key):
            self._objects()[key], self._replaced = value, True
        else:
            np.asarray(self)[key] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self._objects() if self._by_item(0) else np.asarray(self))


def final_observations(rows: Array, ended: Array, as_tuples: bool) -> FinalObservations:
    """Return a view of `rows` as `FinalObservations`. `ended` says which rows are final observations."""
    final = rows.view(FinalObservations)
    final._ended, final._as_tuples = ended, as_tuples
    return final
