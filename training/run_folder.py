"""Writing a run folder, so that it is whole at every moment."""

import json
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..agents import baselines, saved_runs
from ..agents.files import policy_arrays
from ..agents.loading import as_policy
from ..agents.saved_runs import CURVE, FORMAT_VERSION, POLICY_OPTIONS, RESULT, SETTINGS
from ..agents.tabular import LEARNERS
from ..core.archives import read_arrays, write_arrays
from ..core.compiled import Array
from ..core.errors import InputError
from ..core.files import csv_text, write_file
from ..envs.making import make_env
from ..games.catalogue import make_game
from .curve import COLUMNS
from .q_values import Q_VALUES, QValues
from .settings import RunConfig

RUNS = Path("runs")
LOCK = ".lock"
_KEPT_CHECKPOINTS = 2
_PACKAGES = ("twentyone-rl", "gymnasium", "numpy", "numba", "stable-baselines3", "sb3-contrib", "torch")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def new_folder(name: str) -> Path:
    """Make a folder under `runs/`, numbering it if the name is taken."""
    for number in count(1):
        with suppress(FileExistsError):
            path = RUNS / (name if number == 1 else f"{name}-{number}")
            path.mkdir(parents=True)
            return path
        if not RUNS.is_dir():
            break
    raise InputError(f"{RUNS} is a file, so no run can go in it: give --out")


def own_rules(config: RunConfig) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
    """Every rule, spelled out, with any policy that is not built in replaced by the name of a copy."""
    policies = {key: value for key, value in config.rules.items() if key in POLICY_OPTIONS}
    game = make_game(config.game, **{k: v for k, v in config.rules.items() if k not in (*policies, "illegal")})
    copies: dict[str, dict[str, Array]] = {}

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [kept(f"{name}-{index}", one) for index, one in enumerate(value)]
        if value is None or (isinstance(value, str) and baselines.is_built_in(value)):
            return value
        copies[f"{name}.npz"] = policy_arrays(as_policy(value, game))
        return f"{name}.npz"

    rules = game.options() | {key: kept(key, value) for key, value in policies.items()}
    return json.loads(json.dumps(rules)), copies


@dataclass(frozen=True)
class Run:
    """A run folder. It is a path too, so it can be given wherever a policy is wanted."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config(self) -> RunConfig:
        saved = saved_runs.read_settings(self.path)
        config = RunConfig(**{field.name: saved[field.name] for field in fields(RunConfig) if field.name in saved})
        return replace(config, rules=saved_runs.run_rules(self.path))

    recipe = config
    """Its name in release 1.0.0."""

    @property
    def curve(self) -> list[dict[str, Any]]:
        return saved_runs.read_curve(self.path)

    @property
    def is_finished(self) -> bool:
        return (self.path / RESULT).exists()

    @property
    def result(self) -> dict[str, Any]:
        """The last point of a finished run's curve."""
        return saved_runs.read_json(self.path / RESULT)

    @property
    def q_values(self) -> Array:
        """A finished tabular run's action values, states by actions. Its policy is greedy in them.

        Where the game has `P`, the rows are its states. In any game, `state_observations` has each row's
        observation. An illegal action has minus infinity, and so has one that a tuned learner never tried.
        """
        return self._q_values.values

    @property
    def state_observations(self) -> Array:
        """The observation for each row of `q_values`, with -1 in any field that the learner did not read."""
        return self._q_values.observations

    @cached_property
    def _q_values(self) -> QValues:
        config = self.config
        if config.algo not in LEARNERS:
            raise InputError(f"{self.path} has no q_values: {config.algo} learns a network, not a table")
        if not self.is_finished:
            raise InputError(f"{self.path} has no q_values yet: finish it with twentyone.resume")
        if not (self.path / Q_VALUES).exists():
            raise InputError(f"{self.path} has no {Q_VALUES}, which release 1.0.0 did not write: train it again")
        return QValues.read(self.path / Q_VALUES, make_env(config.game, **config.rules))

    def check_is_free(self) -> None:
        if saved_runs.is_run(self.path):
            raise InputError(f"{self.path} already holds a run: choose another --out, or go on with --resume")
        if self.path.exists() and (not self.path.is_dir() or any(one.name[0] != "." for one in self.path.iterdir())):
            raise InputError(f"{self.path} exists and is not an empty folder: choose another --out")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes out. The system lets go of the lock if this one is killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"{self.path} is being trained by another process") from None
        with lock:
            for draft in self.path.rglob(".*.part"):
                draft.unlink()
            yield

    def create(self, config: RunConfig) -> None:
        self.check_is_free()
        rules, copies = own_rules(config)
        for name, arrays in copies.items():
            write_arrays(self.path / name, arrays)
        self.describe(replace(config, rules=rules))

    def describe(self, config: RunConfig) -> None:
        settings = {"format_version": FORMAT_VERSION, **asdict(config)}
        settings |= {"command": [Path(sys.argv[0]).name, *sys.argv[1:]], "versions": _versions()}
        write_file(self.path / SETTINGS, json.dumps(settings, indent=2) + "\n")

    def checkpoints(self) -> list[Path]:
        return sorted((self.path / "checkpoints").glob("step-*.npz"))

    def write_curve(self, curve: list[dict[str, Any]]) -> None:
        write_file(self.path / CURVE, csv_text([COLUMNS, *([point[name] for name in COLUMNS] for point in curve)]))

    def write_checkpoint(self, steps: int, arrays: Mapping[str, Array]) -> None:
        write_arrays(self.path / "checkpoints" / f"step-{steps:014}.npz", arrays, compress=False)
        for old in self.checkpoints()[:-_KEPT_CHECKPOINTS]:
            old.unlink()

    def last_checkpoint(self) -> dict[str, Array] | None:
        """The newest one that can be read."""
        for path in reversed(self.checkpoints()):
            with suppress(InputError):
                return read_arrays(path)
        return None

    def finish(self, result: Mapping[str, Any]) -> None:
        write_file(self.path / RESULT, json.dumps(result, indent=2) + "\n")
