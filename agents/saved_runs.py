"""Reading a run folder. `training` writes them, and docs/file-formats.md describes them."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.archives import check_version
from ..core.errors import InputError
from ..core.files import MEGABYTE, read_utf8

FORMAT_VERSION = 1
SETTINGS, RESULT, CURVE, POLICY, MODEL = "run.json", "result.json", "curve.csv", "policy.npz", "model.zip"
POLICY_OPTIONS = ("opponents", "others", "play")
"""The environment arguments whose values are policies."""


def is_run(path: Path) -> bool:
    return (path / SETTINGS).is_file()


def _text(path: Path) -> str:
    return read_utf8(path, 10 * MEGABYTE)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it is not a JSON object")
    return content


def read_settings(folder: Path) -> dict[str, Any]:
    if not is_run(folder):
        raise InputError(f"{folder} is not a run folder: it has no {SETTINGS}")
    run = read_json(folder / SETTINGS)
    check_version(folder / SETTINGS, run.get("format_version"), FORMAT_VERSION)
    for key, kind in {"game": str, "algo": str, "seed": int, "rules": dict, "settings": dict}.items():
        if not isinstance(run.get(key), kind):
            raise InputError(f"{folder / SETTINGS} is damaged: {key} is missing or wrong")
    return run


def run_rules(folder: Path) -> dict[str, Any]:
    """The run's environment arguments, with the policies that it keeps as paths."""

    def located(value: Any) -> Any:
        if isinstance(value, list):
            return [located(one) for one in value]
        return folder / Path(value).name if isinstance(value, str) and value.endswith(".npz") else value

    rules = read_settings(folder)["rules"]
    return {key: located(value) if key in POLICY_OPTIONS else value for key, value in rules.items()}


def read_curve(folder: Path) -> list[dict[str, Any]]:
    """The learning curve's rows, with numbers as numbers and blanks as None."""
    if not (folder / CURVE).exists():
        return []
    kinds = {"steps": int, "method": str}
    try:
        rows = csv.DictReader(_text(folder / CURVE).splitlines())
        return [{key: kinds.get(key, float)(cell) if cell else None for key, cell in row.items()} for row in rows]
    except (TypeError, ValueError, csv.Error) as error:
        raise InputError(f"{folder / CURVE} is damaged: {error}") from error


def measure_of(*points: Mapping[str, Any]) -> str:
    """The most telling column that all these points of a curve have."""
    return next(name for name in ("nash_conv", "regret", "value") if all(one[name] is not None for one in points))
