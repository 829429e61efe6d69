"""The score of a group of runs that differ only in their seeds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..scoring.result import Evaluation
from ..text_table import TextTable, interval_text, signed
from .aggregate import bootstrap_interval, interquartile_mean

_AS_IN_THE_TYPICAL_RUN = ("optimum", "sample", "regret_from", "rules", "other_players", "others_read_as", "objective")


@dataclass(repr=False, kw_only=True)
class GroupEvaluation(Evaluation):
    """The evaluation of a group of runs. `value` is their interquartile mean, with its 95% bootstrap `interval`.

    `method` is "exact" only if every run's is. `policy` is that of the median run, under the group's name.
    """

    runs: list[Evaluation] = field(default_factory=list)

    @staticmethod
    def across(name: str, runs: list[Evaluation]) -> "GroupEvaluation":
        """Combine the evaluations of `runs`, which must be sorted by value, into one for the group called `name`."""
        values, typical = [run.value for run in runs], runs[len(runs) // 2]
        return GroupEvaluation(
            policy=typical.policy.labelled(name),
            value=float(interquartile_mean(np.array(values))),
            method="exact" if all(run.method == "exact" for run in runs) else "simulated",
            interval=bootstrap_interval(values, np.random.default_rng(0)),
            notes=list(dict.fromkeys(note for run in runs for note in run.notes)),
            runs=runs,
            **{name: getattr(typical, name) for name in _AS_IN_THE_TYPICAL_RUN},
        )

    @property
    def typical(self) -> Evaluation:
        """The run with the median value."""
        return self.runs[len(self.runs) // 2]

    @property
    def how_scored(self) -> str:
        return f"interquartile mean of {len(self.runs)} runs, each {self.method}"

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"runs": len(self.runs), "scores": {run.name: run.value for run in self.runs}}

    def tables(self, mistakes: int = 10) -> list[TextTable]:
        rows = [
            (f"Value of a {self.policy.game.value_unit}", f"{signed(self.value)} ({self.how_scored})"),
            ("95% bootstrap interval", interval_text(self.interval)),
            ("Read as", self.read_as),
        ]
        return [TextTable(f"{self.name} at {self.policy.game.name} ({self.rules})", (), rows)]
