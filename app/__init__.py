"""Blackjack and Twenty-One for reinforcement learning, with an exact score for every policy.

Importing the package registers the environments. Everything else loads on first use.
"""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .envs import hooks
from .registration import register_when_gymnasium_loads

if TYPE_CHECKING:
    from .agents.loading import as_policy as as_policy
    from .agents.loading import save_policy as save_policy
    from .agents.policy import Policy as Policy
    from .core.errors import InputError as InputError
    from .envs.sb3 import CardVecEnv as CardVecEnv
    from .evaluations.comparison import compare as compare
    from .evaluations.scoring import evaluate as evaluate
    from .evaluations.solving import solve as solve
    from .training.runner import resume as resume
    from .training.runner import train as train
    from .training.sweep import sweep as sweep

__version__ = "1.0.0"

_PUBLIC = {
    "CardVecEnv": ".envs.sb3",
    "InputError": ".core.errors",
    "Policy": ".agents.policy",
    "as_policy": ".agents.loading",
    "compare": ".evaluations.comparison",
    "evaluate": ".evaluations.scoring",
    "resume": ".training.runner",
    "save_policy": ".agents.loading",
    "solve": ".evaluations.solving",
    "sweep": ".training.sweep",
    "train": ".training.runner",
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name], __name__), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_PUBLIC])


def _call(module: str, function: str, /, *arguments: Any, **keywords: Any) -> Any:
    return getattr(import_module(module, __name__), function)(*arguments, **keywords)


hooks.as_policy = partial(_call, ".agents.loading", "as_snapshot")
hooks.transition_model = partial(_call, ".solvers.dynamics", "Dynamics")

register_when_gymnasium_loads()
