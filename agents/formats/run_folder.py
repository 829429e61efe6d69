"""Reading and writing a run folder. docs/file-formats.md describes the format.

Every file is written atomically, so that the folder can be opened at any moment. Whatever is read back is checked here,
and reading it never runs code.
"""

import csv
import json
import os
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from itertools import pairwise
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...core.archives import check_version, read_arrays, write_arrays
from ...core.compiled import Array
from ...core.errors import InputError, check_keys, choose_another_out, for_the_caller
from ...core.files import MEGABYTE, csv_text, read_utf8, write_file
from ...core.folders import check_writable_folder, entries
from ...games.catalogue import GAMES, make_game
from ...games.game import Game
from ...games.policies.estimates import Estimates
from ..named_policies import is_built_in
from .policy_file import holds_policy, read_policy
from .value_files import QValues, read_critic

FORMAT_VERSION = 1
SETTINGS, RESULT, CURVE = "run.json", "result.json", "curve.csv"
POLICY, MODEL, Q_VALUES, CRITIC, CHART = "policy.npz", "model.zip", "q_values.npz", "critic.npz", "chart.csv"
CHECKPOINTS, TENSORBOARD, LOCK = "checkpoints", "tensorboard", ".lock"
POLICY_OPTIONS = ("opponents", "others", "play")
"""The environment arguments whose values are policies."""
_SETTING_KINDS = {"game": str, "algo": str, "seed": int, "rules": dict, "settings": dict, "device": str}
_ABSENT_SETTINGS = {"textbook": False, "self_play": False, "tensorboard": False, "device": "cpu", "code_digest": None}
_POINT_KINDS = {
    "steps": int,
    "seconds": int | float,
    "value": int | float,
    "regret": int | float | None,
    "nash_conv": int | float | None,
    "method": str,
    "margin": int | float | None,
    "rounds": int | None,
    "error": int | float | None,
    "bias": int | float | None,
}
_ABSENT_COLUMNS = ("rounds", "error", "bias")
"""The columns of a curve that release 1.0.0 did not write."""
COLUMNS = tuple(_POINT_KINDS)
_KEPT_CHECKPOINTS = 2
_TEXT_LIMIT = 10 * MEGABYTE
_LARGEST_NUMBER = 1e30
_PACKAGES = ("twentyone-rl", "gymnasium", "numpy", "numba", "stable-baselines3", "sb3-contrib", "torch")


@dataclass(frozen=True)
class RunFolder:
    """The files of one training run. A `RunFolder` is path-like, so it can be given wherever a policy is wanted."""

    path: Path
    """The run's folder."""

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def is_run(self) -> bool:
        """Whether the folder holds a run, finished or not."""
        return os.path.isfile(self.path / SETTINGS)

    @property
    def is_finished(self) -> bool:
        """Whether the run has finished training and written its result."""
        return (self.path / RESULT).exists()

    def check_is_free(self) -> None:
        """Refuse the path for a new run, unless it is an empty folder or one that can be made."""
        if self.is_run:
            advice = for_the_caller("out, or go on with twentyone.resume", "--out, or go on with --resume")
            raise InputError(f"{self.path} already holds a run: choose another {advice}")
        if self.path.exists() and (not self.path.is_dir() or entries(self.path)):
            raise InputError(f"{self.path} exists and is not an empty folder: {choose_another_out()}")
        check_writable_folder(self.path)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder, and delete half-written files. The system releases the lock if this process is killed."""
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
        """Return the checked contents of `run.json`, with defaults for what an older release did not write."""
        if not self.is_run:
            raise InputError(f"{self.path} is not a run folder: it has no {SETTINGS}")
        path = self.path / SETTINGS
        run: dict[str, Any] = _ABSENT_SETTINGS | _read_json(path)
        check_version(path, run.get("format_version"), FORMAT_VERSION)
        _check_kinds(path, run, _SETTING_KINDS)
        if run["game"] not in GAMES:
            raise InputError(f"{path} is damaged: it names the game {run['game']!r}")
        check_keys(f"rule in {path}:", run["rules"], [*GAMES[run["game"]].game_type.option_names(), *POLICY_OPTIONS])
        usual = json.loads(json.dumps(make_game(run["game"]).options()))
        return run | {"rules": usual | run["rules"]}  # an option that came after the run is at its default

    def write_settings(self, config: Mapping[str, Any], policies: Mapping[str, Mapping[str, Array]]) -> None:
        """Write `run.json`, and a file for each policy that the rules name. `policies` has each file's arrays."""
        for name, arrays in policies.items():
            write_arrays(self.path / name, arrays)
        command = [Path(sys.argv[0]).name, *sys.argv[1:]]
        settings = {"format_version": FORMAT_VERSION, **config, "command": command, "versions": _versions()}
        _write_json(self.path / SETTINGS, settings)

    @property
    def rules(self) -> dict[str, Any]:
        """The run's environment arguments. A policy among them that is not built in is the path of the run's copy."""
        rules = self.read_settings()["rules"]
        return {key: self._kept(key, value) if key in POLICY_OPTIONS else value for key, value in rules.items()}

    def _kept(self, option: str, value: Any) -> Any:
        """Return an argument such as `opponents` with each file name as a path here. Only policy files are allowed."""
        if isinstance(value, list):
            return [self._kept(option, one) for one in value]
        if value is None or (isinstance(value, str) and is_built_in(value)):
            return value
        if not isinstance(value, str) or not value.endswith(".npz"):
            raise InputError(
                f"{self.path / SETTINGS} is damaged: {option} must be a built-in policy or a policy file in the "
                f"run's folder, not {value!r}"
            )
        path = self.path / Path(value).name
        read_policy(path)  # to refuse anything else under such a name, such as an SB3 zip
        return path

    def what_differs(self, config: Mapping[str, Any], policies: Mapping[str, Mapping[str, Array]]) -> str | None:
        """Name the first part of `config` or `policies` that differs from what this run saved, or return None.

        Policies are compared by their content.
        """
        saved, wanted = self.read_settings(), json.loads(json.dumps(config))
        for key in ("game", "algo", "seed", "textbook", "self_play", "rules", "settings"):
            if saved[key] != wanted[key]:
                return key
        if saved["code_digest"] != wanted["code_digest"]:
            return "code for its learner"
        for name, arrays in policies.items():
            if not holds_policy(self.path / name, arrays):
                return name.removesuffix(".npz")
        return None

    # The curve and the result

    @property
    def curve(self) -> list[dict[str, Any]]:
        """The learning curve: a dict for each evaluation during training, in order of steps.

        The keys are `steps`, `seconds`, `value`, `regret`, `nash_conv`, `method`, `margin`, `rounds`, `error` and
        `bias`. A figure that does not apply is None.
        """
        path = self.path / CURVE
        if not path.exists():
            return []
        try:
            rows = [row for row in csv.DictReader(read_utf8(path, _TEXT_LIMIT).splitlines()) if any(row.values())]
        except csv.Error as error:
            raise InputError(f"{path} is damaged: {error}") from error
        # A cell that is absent, and not just blank, comes as None.
        rows = [dict.fromkeys(_ABSENT_COLUMNS, "") | row for row in rows]
        curve = [{name: _parsed(row[name]) for name in COLUMNS if row.get(name) is not None} for row in rows]
        for point in curve:
            _check_point(path, point)
        if any(later["steps"] < earlier["steps"] for earlier, later in pairwise(curve)):
            raise InputError(f"{path} is damaged: its rows are not in order of steps")
        return curve

    def write_curve(self, curve: list[dict[str, Any]]) -> None:
        write_file(self.path / CURVE, csv_text([COLUMNS, *([point[name] for name in COLUMNS] for point in curve)]))

    @property
    def result(self) -> dict[str, Any]:
        """The last point of a finished run's `curve`, with the run's `notes`."""
        path = self.path / RESULT
        result = _read_json(path)
        result |= {name: None for name in _ABSENT_COLUMNS if name not in result}
        _check_point(path, result)
        _check_kinds(path, result, {"notes": list})
        return result

    def write_result(self, result: Mapping[str, Any]) -> None:
        """Write `result.json`. That file marks the run as finished, so it must be written last."""
        _write_json(self.path / RESULT, result)

    def estimates(self, game: Game) -> Estimates | None:
        """Return the run's final Q-values or critic, or None if it saved neither or has no usable `gamma`."""
        gamma = self.read_settings()["settings"].get("gamma", 1.0)
        if not isinstance(gamma, int | float) or not 0 <= gamma <= 1:  # a user's learner may mean something else
            return None
        if (self.path / Q_VALUES).exists():
            return QValues.read(self.path / Q_VALUES, game).estimates(game, gamma)
        return read_critic(self.path / CRITIC, game, gamma) if (self.path / CRITIC).exists() else None

    # Checkpoints

    def checkpoints(self) -> list[Path]:
        """Return the paths of the run's checkpoints, oldest first."""
        return sorted((self.path / CHECKPOINTS).glob("step-*.npz"))

    def write_checkpoint(self, steps: int, arrays: Mapping[str, Array]) -> None:
        """Write a checkpoint, and delete all but the newest two."""
        write_arrays(self.path / CHECKPOINTS / f"step-{steps:014}.npz", arrays, compress=False)
        for old in self.checkpoints()[:-_KEPT_CHECKPOINTS]:
            old.unlink()

    def last_checkpoint(self) -> dict[str, Array] | None:
        """Return the arrays of the newest checkpoint that can be read, or None."""
        for path in reversed(self.checkpoints()):
            with suppress(InputError):
                return read_arrays(path)
        return None


def runs_in(folder: Path) -> list[RunFolder]:
    """Return the runs directly inside a folder, such as a sweep's. A run's own folder, or a file, has none."""
    if not os.path.isdir(folder) or RunFolder(folder).is_run:
        return []
    return [run for run in map(RunFolder, entries(folder)) if run.is_run]


def policy_files(rules: Mapping[str, Any]) -> list[object]:
    """Return the policies that `rules` names as `opponents`, `others` or `play`, so that no output overwrites them.

    An option that is not set gives None in the list.
    """
    given = [rules.get(option) for option in POLICY_OPTIONS]
    return [one for value in given for one in (value if isinstance(value, list | tuple) else [value])]


def measure_of(*points: Mapping[str, Any]) -> str:
    """Return the first of `nash_conv`, `regret` and `value` that all the given points of a curve have."""
    return next(name for name in ("nash_conv", "regret", "value") if all(one[name] is not None for one in points))


def _parsed(cell: str) -> Any:
    """Return a CSV cell as an int, a float or text, or None if it is blank."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(cell)
    return cell or None


def _check_kinds(path: Path, content: Mapping[str, Any], kinds: Mapping[str, Any]) -> None:
    for key, kind in kinds.items():
        if key not in content or not isinstance(content[key], kind):
            raise InputError(f"{path} is damaged: {key} is missing or wrong")


def _check_point(path: Path, point: Mapping[str, Any]) -> None:
    _check_kinds(path, point, _POINT_KINDS)
    for name in COLUMNS:
        if isinstance(point[name], int | float) and not abs(point[name]) < _LARGEST_NUMBER:  # NaN fails this too
            raise InputError(f"{path} is damaged: {name} is {point[name]}")
    if point["method"] not in ("exact", "simulated") or point["steps"] < 0:
        raise InputError(f"{path} is damaged: a point has {point['steps']} steps and the method {point['method']!r}")


def _read_json(path: Path) -> dict[str, Any]:
    text = read_utf8(path, _TEXT_LIMIT)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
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
