"""`compare`: policies ranked, on the same cards wherever cards are dealt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..agents.charts.cells import Legend
from ..agents.kinds import PolicyLike
from ..agents.loading import Reader
from ..agents.reading.hints import Takes
from ..core.errors import InputError
from ..core.files import csv_text
from ..envs.making import EnvLike
from ..envs.wrapped import UserEnv
from ..games.catalogue import DEFAULT_ENV
from ..games.policies.policy import Policy
from ..solvers.objective import Objective, Utility
from .explaining import explain_decisions
from .result import Evaluation, Interval
from .sampling import Progress, SimulationBudget
from .tables import TextTable, around, notes_html, notes_text, signed
from .valuing import score

Policies = Mapping[str, PolicyLike] | Sequence[PolicyLike]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Evaluations from best to worst, each with how far it is behind the first."""

    evaluations: list[Evaluation]
    gaps: list[float]
    gap_intervals: list[Interval | None]
    """Paired 95% intervals, or None where a gap is exact."""

    def __iter__(self) -> Iterator[Evaluation]:
        return iter(self.evaluations)

    def __getitem__(self, name: str) -> Evaluation:
        return {result.name: result for result in self}[name]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"rank": rank, **result.summary(), "gap": gap, "gap_interval": interval}
            for rank, (result, gap, interval) in enumerate(zip(self, self.gaps, self.gap_intervals, strict=True), 1)
        ]

    def all_notes(self) -> list[str]:
        return list(dict.fromkeys(note for result in self for note in result.all_notes()))

    def to_dict(self) -> dict[str, Any]:
        first = self.evaluations[0]
        played = {"game": first.policy.game.name, "rules": first.policy.game.options(), **first.other_players}
        return {**played, "ranking": self.rows(), "notes": self.all_notes()}

    def csv(self) -> str:
        rows = self.rows()
        for row in rows:
            for name in ("interval", "gap_interval"):
                row[f"{name}_low"], row[f"{name}_high"] = row.pop(name) or (None, None)
            row |= {"read_as": row.pop("read_as"), "rules": self.evaluations[0].rules}
        return csv_text([list(rows[0]), *(list(row.values()) for row in rows)])

    def table(self, title: str = "") -> TextTable:
        def margin(interval: Interval | None) -> str:
            return "" if interval is None else f" ± {(interval[1] - interval[0]) / 2:.6f}"

        first = self.evaluations[0]
        columns = {
            "Policy": [result.name for result in self],
            first.objective.measure: [signed(result.value) + margin(result.interval) for result in self],
        }
        if first.regret_from:
            label = "Regret" if first.regret_from == "optimum" else f"Regret from the {first.regret_from}"
            columns[label] = [f"{result.regret:.6f}" for result in self]
        if any(self.gap_intervals):
            behind = zip(self.gaps[1:], self.gap_intervals[1:], strict=True)
            columns["Behind the first (paired)"] = [
                "",
                *(f"{gap:.6f}{margin(interval)}" for gap, interval in behind),
            ]
        columns["Method"] = [
            result.method + (f", {result.rounds:,} rounds" if result.rounds else "") for result in self
        ]
        title = f"{title or f'Ranking at {first.policy.game.name}'} ({first.rules})"
        return TextTable(title, list(columns), list(zip(*columns.values(), strict=True)))

    def readings(self) -> TextTable:
        return TextTable("Read as", (), [(result.name, result.read_as) for result in self])

    def _repr_html_(self) -> str:
        return self.table().html() + self.readings().html() + notes_html(self.all_notes())

    def __repr__(self) -> str:
        return f"{self.table()}\n{self.readings()}{notes_text(self.all_notes())}"


def named_policies(policies: Policies, reader: Reader) -> list[Policy]:
    if isinstance(policies, str) or not len(policies):
        raise InputError("give a list of policies, or a dict of them by name")
    given = policies.items() if isinstance(policies, Mapping) else [(None, policy) for policy in policies]
    return [reader.to_score(policy, name) for name, policy in given]


def compare(
    policies: Policies,
    env: EnvLike = DEFAULT_ENV,
    *,
    takes: Takes = None,
    gives: str | None = None,
    gamma: float = 1.0,
    utility: Utility | None = None,
    simulate: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    legend: Legend = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Rank a list of policies, or a dict of them by name. The other arguments are those of `evaluate`.

    `takes` and `gives` hold for every function, network and table among them. To say it of just one, give
    `as_policy(that_one, env, takes=...)`.
    """
    user_env, budget = UserEnv(env, **options), SimulationBudget(simulate, precision, seed, threads, progress)
    tables = named_policies(policies, Reader(user_env, takes, gives, legend))
    scores = score(tables, user_env.bare, budget, objective=Objective(gamma, utility))
    explain_decisions(scores, user_env.bare, seed)
    results = scores.evaluations
    order = sorted(range(len(results)), key=lambda index: -round(results[index].value, 13))
    gaps = [results[order[0]].value - results[index].value for index in order]
    margins = [scores.margin(order[0], index) for index in order]
    intervals = [None if margin is None else around(gap, margin) for gap, margin in zip(gaps, margins, strict=True)]
    return Comparison([results[index] for index in order], gaps, intervals)
