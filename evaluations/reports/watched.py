"""A report's section on the logs of `RecordRegret`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.formats.regret_log import Log, by_learner, logs_at
from ...agents.named_policies import is_built_in
from ..comparing.compare import Policies, with_names
from ..comparing.groups import as_path, is_path, runs_of
from ..text_table import TextTable

_LATE = 0.9
"""A log's late regret is that of the points after this share of its rounds."""


def _late_regret(log: Log) -> float:
    ends = np.array([0] + [point["rounds"] for point in log.curve])
    weights = np.diff(ends) * (ends[1:] > _LATE * ends[-1])
    return float(np.average([point["regret"] for point in log.curve], weights=weights))


def _range(numbers: list[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(end, form) for end in (min(numbers), max(numbers))))


@dataclass(frozen=True)
class Watched:
    """Logs, by the name that the user gave them. Those under None are grouped as seeds by their paths."""

    by_name: dict[str | None, list[Log]]

    @property
    def logs(self) -> dict[str, list[Log]] | list[Log]:
        """The logs as `plot_curves` takes them."""
        return self.by_name.get(None) or {str(name): logs for name, logs in self.by_name.items()}

    def rows(self) -> list[dict[str, Any]]:
        """Return a dict for each learner, whose lists have an entry for each seed."""
        return [
            {
                "learner": label,
                "game": seeds[0].game,
                "logs": [str(log.path) for log in seeds],
                "steps": [log.curve[-1]["steps"] for log in seeds],
                "late_regret": [_late_regret(log) for log in seeds],
                "cumulative_regret": [log.curve[-1]["cumulative_regret"] for log in seeds],
            }
            for name, logs in self.by_name.items()
            for label, seeds in by_learner(logs, name)
        ]

    def table(self, worded: Callable[[str], str] = str) -> TextTable:
        """Return a row for each learner. `worded` is applied to the caption of its game."""
        forms = {"steps": ",", "late_regret": ".4f", "cumulative_regret": ",.0f"}
        rows = [
            [
                row["learner"],
                worded(row["game"]),
                str(len(row["logs"])),
                *(_range(row[key], forms[key]) for key in forms),
            ]
            for row in self.rows()
        ]
        header = ["Learner", "Game", "Seeds", "Steps", "Regret in about the last tenth", "Cumulative regret"]
        return TextTable("The play that was seen, exploration included", header, rows)


def apart_from_logs(policies: Policies) -> tuple[Policies, Watched | None]:
    """Return what is not a log among a report's inputs, and the section for the logs, or None if there are none."""
    others, by_name = [], dict[str | None, list[Log]]()
    for name, thing in with_names(policies):
        may_be_logs = is_path(thing) and not is_built_in(str(thing)) and not runs_of(thing)
        if may_be_logs and (logs := logs_at(as_path(thing))):
            by_name.setdefault(name, []).extend(logs)
        else:
            others.append((name, thing))
    if not by_name:
        return policies, None
    if isinstance(policies, Mapping):
        return {str(name): thing for name, thing in others}, Watched(by_name)
    return [thing for _, thing in others], Watched(by_name)
