"""Sets of actions as bit masks, so that compiled code can keep a set in one integer field.

Bit `n` stands for action `n`, so `|` is the union of two sets, as it is for Python's own.
"""

from ..core.compiled import inlined


@inlined
def only(action: int) -> int:
    """Return the bit mask of the set that holds just `action`."""
    return 1 << action


@inlined
def consecutive(first: int, count: int) -> int:
    """Return the bit mask of the `count` actions from `first` on."""
    return only(first + count) - only(first)


@inlined
def contains(actions: int, action: int) -> bool:
    return (int(actions) >> action) & 1 == 1
