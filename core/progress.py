"""The type of a progress callback."""

from collections.abc import Callable

Progress = Callable[[float, float], None]
"""A callback that takes how much work is done, and how much there is in all."""
