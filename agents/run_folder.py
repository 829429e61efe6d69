"""The run folder's format: all that reads or writes one is here. docs/file-formats.md describes it.

Every file is replaced whole, so that the folder can be opened at any moment.
"""

import csv
import json
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core.archives import check_version, read_arrays, write_arrays
from ..core.compiled import Array
from ..core.errors import InputError
from ..core.files import MEGABYTE, csv_text, read_utf8, write_file

FORMAT_VERSION = 1
SETTINGS, RESULT, CURVE = "run.json", "result.json", "curve.csv"
POLICY, MODEL, Q_VALUES, CHART = "policy.npz", "model.zip", "q_values.npz", "chart.csv"
CHECKPOINTS, TENSORBOARD, LOCK = "checkpoints", "tensorboard", ".lock"
COLUMNS = ("steps", "seconds", "value", "regret", "nash_conv", "method", "margin")
POLICY_OPTIONS = ("opponents", "others", "play")
"""The environment arguments whose values are policies."""
_KEPT_CHECKPOINTS = 2
_PACKAGES = ("twentyone-rl", "gymnasium", "numpy", "numba", "stable-baselines3", "sb3-contrib", "torch")


@dataclass(frozen=True)
class RunFolder:
    """It is a path too, so it can be given wherever a policy is wanted."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def is_run(self) -> bool:
        return (self.path / SETTINGS).is_file()

    @property
    def is_finished(self) -> bool:
        return (self.path / RESULT).exists()

    def check_is_free(self) -> None:
        if self.is_run:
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

    # Settings

    def read_settings(self) -> dict[str, Any]:
        if not self.is_run:
            raise InputError(f"{self.path} is not a run folder: it has no {SETTINGS}")
        path = self.path / SETTINGS
        run = _read_json(path)
        check_version(path, run.get("format_version"), FORMAT_VERSION)
        for key, kind in {"game": str, "algo": str, "seed": int, "rules": dict, "settings": dict}.items():
            if not isinstance(run.get(key), kind):
                raise InputError(f"{path} is damaged: {key} is missing or wrong")
        return run

    def write_settings(self, config: Mapping[str, Any], policies: Mapping[str, Mapping[str, Array]]) -> None:
        """`policies` has the arrays of each policy file that the rules name."""
        for name, arrays in policies.items():
            write_arrays(self.path / name, arrays)
        command = [Path(sys.argv[0]).name, *sys.argv[1:]]
        _write_json(
            self.path / SETTINGS,
            {"format_version": FORMAT_VERSION, **config, "command": command, "versions": _versions()},
        )

    @property
    def rules(self) -> dict[str, Any]:
        """The run's environment arguments, with the policies that it keeps as paths."""

        def located(value: Any) -> Any:
            if isinstance(value, list):
                return [located(one) for one in value]
            return self.path / Path(value).name if isinstance(value, str) and value.endswith(".npz") else value

        rules = self.read_settings()["rules"]
        return {key: located(value) if key in POLICY_OPTIONS else value for key, value in rules.items()}

    # The curve and the result

    @property
    def curve(self) -> list[dict[str, Any]]:
        """The learning curve's rows, with numbers as numbers and blanks as None."""
        path, kinds = self.path / CURVE, {"steps": int, "method": str}
        if not path.exists():
            return []
        try:
            rows = csv.DictReader(_text(path).splitlines())
            return [{key: kinds.get(key, float)(cell) if cell else None for key, cell in row.items()} for row in rows]
        except (TypeError, ValueError, csv.Error) as error:
            raise InputError(f"{path} is damaged: {error}") from error

    def write_curve(self, curve: list[dict[str, Any]]) -> None:
        write_file(self.path / CURVE, csv_text([COLUMNS, *([point[name] for name in COLUMNS] for point in curve)]))

    @property
    def result(self) -> dict[str, Any]:
        """The last point of a finished run's curve."""
        return _read_json(self.path / RESULT)

    def write_result(self, result: Mapping[str, Any]) -> None:
        """This marks the run as finished, so it is written last."""
        _write_json(self.path / RESULT, result)

    # Checkpoints

    def checkpoints(self) -> list[Path]:
        return sorted((self.path / CHECKPOINTS).glob("step-*.npz"))

    def write_checkpoint(self, steps: int, arrays: Mapping[str, Array]) -> None:
        write_arrays(self.path / CHECKPOINTS / f"step-{steps:014}.npz", arrays, compress=False)
        for old in self.checkpoints()[:-_KEPT_CHECKPOINTS]:
            old.unlink()

    def last_checkpoint(self) -> dict[str, Array] | None:
        """The newest one that can be read."""
        for path in reversed(self.checkpoints()):
            with suppress(InputError):
                return read_arrays(path)
        return None


def measure_of(*points: Mapping[str, Any]) -> str:
    """The most telling column that all these points of a curve have."""
    return next(name for name in ("nash_conv", "regret", "value") if all(one[name] is not None for one in points))


def _text(path: Path) -> str:
    return read_utf8(path, 10 * MEGABYTE)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it is not a JSON object")
    return content


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_file(path, json.dumps(content, indent=2) + "\n")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
