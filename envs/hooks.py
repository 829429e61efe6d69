"""The two things that environments need from higher up. The package's `__init__` supplies both."""

from collections.abc import Callable
from typing import Any

as_policy: Callable[[Any, Any], Any]
"""`as_policy(name or function or table, game)` gives a `Policy`."""

transition_model: Callable[[Any, Any], Any]
"""`transition_model(game, opponents)` gives the `Dynamics` behind `env.P`."""
