"""Sets of actions, held as whole numbers so that compiled code can keep one in a field.

Bit `n` stands for action `n`, so `|` is the union of two sets, as it is for Python's own.
"""

from ..core.compiled import inlined


@inlined
def only(action: int) -> int:
    """The set of one action."""
    return 1 << action


@inlined
def consecutive(first: int, count: int) -> int:
    """The set of `count` actions, from `first` on."""
    return only(first + count) - only(first)


@inlined
def contains(actions: int, action: int) -> bool:
    return (int(actions) >> action) & 1 == 1
