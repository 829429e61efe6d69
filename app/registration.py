"""Registering the ids with Gymnasium.

Importing Gymnasium takes most of the time that `twentyone --help` may have. So if it is not loaded yet, the ids
are registered at the moment that it is, whoever imports it.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ENVIRONMENTS = {
    "Blackjack-v0": ("blackjack", "BlackjackEnv"),
    "BlackjackClassic-v0": ("classic", "ClassicEnv"),
    "BlackjackShoe-v0": ("shoe", "ShoeEnv"),
    "TwentyOne-v0": ("twenty_one", "TwentyOneEnv"),
    "TwentyOneMatch-v0": ("match", "MatchEnv"),
}


def register(gymnasium: ModuleType) -> None:
    for name, (module, environment) in ENVIRONMENTS.items():
        gymnasium.register(
            f"twentyone/{name}",
            entry_point=f"twentyone.envs.{module}:{environment}",
            vector_entry_point=f"twentyone.envs.vector:{module}",
            # The environments make these checks themselves, at a fraction of the wrappers' cost.
            order_enforce=False,
            disable_env_checker=True,
        )


class _Watcher:
    """An import finder that leaves the finding to the others, and registers the ids once Gymnasium has run."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, found), None)
        if spec is not None:
            self.loader: Any = spec.loader
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> Any:
        return self.loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        sys.meta_path.remove(self)
        register(module)


def register_when_gymnasium_loads() -> None:
    if "gymnasium" in sys.modules:
        register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _Watcher())
