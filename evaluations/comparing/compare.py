"""`compare`: ranking policies, with common random numbers wherever they are simulated."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.language.asking import Asking
from ...agents.adapters.policies import Scorable
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...agents.formats.run_folder import runs_in
from ...agents.named_policies import is_built_in
from ...core.errors import InputError
from ...core.files import csv_text
from ...core.intervals import Interval
from ...core.progress import Progress
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.game import Game
from ...games.options import Rules
from ...solvers.objective import Objective, Utility
from ..policy_diff.contrast import Contrast
from ..scoring.diagnostics import evaluation_of
from ..scoring.policy_value import Scores, score
from ..scoring.result import Evaluation, not_built_in
from ..simulation.sampling import SimulationBudget
from ..text_table import TextTable, around, notes_html, notes_text, signed
from .group_score import GroupEvaluation
from .groups import as_path, grouped, is_path

Policies = Mapping[str, PolicyLike] | Sequence[PolicyLike]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Policies ranked from best to worst, as `compare` returns them.

    Iterate over it for the evaluations, index it by a policy's name for one of them, or print it.
    """

    evaluations: list[Evaluation]
    """The policies' evaluations, the best first."""
    gaps: list[float]
    """How far each policy's value is behind the first's."""
    gap_intervals: list[Interval | None]
    """The gaps' paired 95% intervals, with None for a gap that is exact."""

    def __iter__(self) -> Iterator[Evaluation]:
        return iter(self.evaluations)

    def __getitem__(self, name: str) -> Evaluation:
        return {result.name: result for result in self}[str(name)]

    def rows(self) -> list[dict[str, Any]]:
        """Return a dict for each policy, with its rank, as `pandas.DataFrame` takes them."""
        return [
            {"rank": rank, **result.summary(), "gap": gap, "gap_interval": interval}
            for rank, (result, gap, interval) in enumerate(zip(self, self.gaps, self.gap_intervals, strict=True), 1)
        ]

    def all_notes(self) -> list[str]:
        """Return the notes of all the evaluations."""
        return list(dict.fromkeys(note for result in self for note in result.all_notes()))

    def to_dict(self) -> dict[str, Any]:
        """Return what `twentyone compare --json` prints."""
        first = self.evaluations[0]
        played = {"game": first.policy.game.name, "rules": first.policy.game.options(), **first.other_players}
        return {**played, "others_read_as": first.others_read_as, "ranking": self.rows(), "notes": self.all_notes()}

    def csv(self) -> str:
        """Return the ranking as the text of a CSV file."""
        rows = self.rows()
        for row in rows:
            regret_interval = row.pop("regret_interval") or (None, None)
            for name in ("interval", "gap_interval"):
                row[f"{name}_low"], row[f"{name}_high"] = row.pop(name) or (None, None)
            row.pop("scores", None)
            runs = row.pop("runs", 1)
            row |= {"read_as": row.pop("read_as"), "rules": self.evaluations[0].rules}
            if self.evaluations[0].sample:
                row["regret_interval_low"], row["regret_interval_high"] = regret_interval
            if any(isinstance(result, GroupEvaluation) for result in self):
                row["runs"] = runs
        return csv_text([list(rows[0]), *(list(row.values()) for row in rows)])

    def table(self, title: str = "") -> TextTable:
        def margin(interval: Interval | None) -> str:
            return "" if interval is None else f" ± {(interval[1] - interval[0]) / 2:.6f}"

        first = self.evaluations[0]
        columns = {
            "Policy": [result.label for result in self],
            first.objective.measure: [signed(result.value) + margin(result.interval) for result in self],
        }
        if first.regret_from:
            label = "Regret" if first.regret_from == "optimum" else f"Regret from the {first.regret_from}"
            columns[label] = [result.regret_text if first.sample else f"{result.regret:.6f}" for result in self]
        if any(self.gap_intervals) and not any(isinstance(result, GroupEvaluation) for result in self):
            behind = [f"{row['gap']:.6f}{margin(row['gap_interval'])}" for row in self.rows()]
            columns["Behind the first (paired)"] = ["", *behind[1:]]
        columns["Method"] = [result.how_scored for result in self]
        title = f"{title or f'Ranking at {first.policy.game.name}'} ({first.rules})"
        return TextTable(title, list(columns), list(zip(*columns.values(), strict=True)))

    def readings(self) -> TextTable:
        rows = [(result.label, result.read_as) for result in self]
        others = [(f"{name}, at the table", text) for name, text in not_built_in(self.evaluations[0].others_read_as)]
        return TextTable("Read as", (), rows + others)

    def _repr_html_(self) -> str:
        return self.table().html() + self.readings().html() + notes_html(self.all_notes())

    def __repr__(self) -> str:
        return f"{self.table()}\n{self.readings()}{notes_text(self.all_notes())}"


def with_names(policies: Policies) -> list[tuple[str | None, PolicyLike]]:
    if isinstance(policies, str | os.PathLike) or not len(policies):
        raise InputError("give a list of policies, or a dict of them by name")
    if isinstance(policies, Mapping):
        return [(str(name), policy) for name, policy in policies.items()]
    return [(None, policy) for policy in policies]


def distinct(names: Sequence[str]) -> list[str]:
    """Return the names, with a number after any that is taken already, as in `<lambda> #2`."""
    found: list[str] = []
    for name in names:
        free, number = name, 1
        while free in found or (free != name and free in names):
            number += 1
            free = f"{name} #{number}"
        found.append(free)
    return found


def named_apart(policies: list[Scorable]) -> list[Scorable]:
    """Return the policies, with a number after any name that is taken already."""
    names = distinct([policy.name for policy in policies])
    return [policy.labelled(name) for policy, name in zip(policies, names, strict=True)]


Entry = tuple[str | None, list[PolicyLike]]
"""One row of a ranking: its name, and one policy or the runs of a group."""


def entries_of(policies: Policies, game: Game) -> list[Entry]:
    """Return a ranking row's name and members for each policy, or each group of seeds in a sweep that fits `game`."""
    entries: list[Entry] = []
    for name, thing in with_names(policies):
        runs = runs_in(as_path(thing)) if is_path(thing) and not is_built_in(str(thing)) else []
        if not runs:
            entries.append((name, [thing]))
            continue
        groups = grouped(run for run in runs if run.is_finished)
        groups = [group for group in groups if group.game in (game.name, *game.simpler_games)]
        if not groups:
            raise InputError(f"{as_path(thing)} has no finished run for {game.name}")
        has_twins = len({group.label for group in groups}) < len(groups)
        for group in groups:
            rules = f" ({group.env().describe_rules()})" if has_twins else ""
            entries.append((f"{name or as_path(thing)}: {group.label}{rules}", list(group.runs)))
    return entries


def read_entries(entries: Sequence[Entry], reader: Reader) -> list[Scorable]:
    """Load the policies of all the entries into one flat list, in order, with a number after any repeated name."""
    policies = [reader.to_score(one, name if len(things) == 1 else None) for name, things in entries for one in things]
    return named_apart(policies)


def rank(
    entries: Sequence[Entry],
    scores: Scores,
    env: CardEnv,
    budget: SimulationBudget,
    against: Callable[[int], Contrast | None] = lambda place: None,
) -> Comparison:
    """Rank `entries` by `scores`. `against(i)` compares policy `i` with a baseline; a group uses its median run."""
    results: list[tuple[int | None, Evaluation]] = []
    start = 0
    names = [one.name for one in scores.each]
    for name, things in entries:
        places = sorted(range(start, start + len(things)), key=lambda place: scores.each[place].value)
        median = places[len(places) // 2]
        contrasts = {median: against(median)}
        own = [evaluation_of(scores.each[place], env, budget, against=contrasts.get(place)) for place in places]
        if len(own) == 1:
            results.append((start, own[0]))
        else:
            names = distinct([*names, str(name)])
            results.append((None, GroupEvaluation.across(names[-1], own)))
        start += len(things)
    results.sort(key=lambda result: -round(result[1].value, 13))

    (leaders_place, leader), gaps, intervals = results[0], [], []
    for place, result in results:
        if place is None or leaders_place is None:  # runs vary by seed, which no pairing of cards removes
            margin: float | None = 0.0 if result is leader else math.hypot(leader.margin or 0, result.margin or 0)
        else:
            margin = scores.margin(leaders_place, place)
        gaps.append(leader.value - result.value)
        intervals.append(None if margin is None else around(gaps[-1], margin))
    return Comparison([result for _, result in results], gaps, intervals)


def compare(
    policies: Policies,
    env: EnvLike = DEFAULT_ENV,
    *,
    rules: Rules = None,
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
    """Rank policies by their values. Those that are simulated get the same cards.

    Parameters
    ----------
    policies
        A list of anything that `evaluate` takes, or a dict of them by name. A sweep's folder is taken as its groups of
        seeds, each with the interquartile mean of its runs' values.
    env
        A game's name, an environment id, or an environment with any wrappers.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    takes, gives
        As for `evaluate`. They hold for every function, network and Q-table. To describe just one, give
        `as_policy(that_one, env, takes=...)`.
    gamma, utility, simulate, precision, seed, threads, legend, progress
        As for `evaluate`.

    Returns
    -------
    Comparison
        The evaluations, from best to worst.

    Examples
    --------
    >>> ranking = twentyone.compare(["dealer", "optimal"], "classic")
    >>> [(result.name, round(result.value, 4)) for result in ranking]
    [('optimal', -0.0431), ('dealer', -0.0759)]
    """
    user_env, budget = UserEnv(env, rules, **options), SimulationBudget(simulate, precision, seed, threads, progress)
    entries = entries_of(policies, user_env.game)
    reader = Reader(user_env, takes, gives, legend, asking=Asking(progress=progress))
    objective = Objective(gamma, utility)
    scores = score(read_entries(entries, reader), user_env.bare, budget, objective=objective)
    return rank(entries, scores, user_env.bare, budget)
