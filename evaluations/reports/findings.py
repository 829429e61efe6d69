"""A report's findings: policies sorted by game and rules, ranked, and compared with a baseline that hits below 17."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.policy_file import read_policy
from ...agents.formats.run_folder import RunFolder
from ...agents.named_policies import is_built_in
from ...core.errors import InputError
from ...core.intervals import Interval
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env
from ...games.catalogue import DEFAULT_ENV
from ...games.policies.built_in import BUILT_IN, baseline
from ...solvers.analysis import TIE
from ..comparing.compare import Comparison, Entry, Policies, entries_of, rank, read_entries, with_names
from ..comparing.group_score import GroupEvaluation
from ..comparing.groups import as_path, by_content, grouped, is_path, runs_of
from ..policy_diff.contrast import Contrast
from ..policy_diff.differences import TOO_SMALL
from ..policy_diff.summaries import amount
from ..scoring.compare_two import contrast
from ..scoring.policy_value import Scores, score
from ..scoring.result import Evaluation
from ..scoring.score import Score
from ..simulation.sampling import SimulationBudget
from ..solving.solution import Solution
from ..solving.solve import solve

AHEAD, BEHIND, LEVEL, UNCLEAR = "Yes", "No", "No, a tie", "Too close to call"
"""The answers to whether a policy beat the documented rule."""


def made_for(name: str | None, thing: PolicyLike) -> list[tuple[str, dict[str, Any], Entry]]:
    """Return the game, rules and ranking entry saved in a run, a policy file, or each group of a sweep. Else []."""
    if not is_path(thing) or is_built_in(str(thing)):
        return []
    path = as_path(thing)
    if (own := RunFolder(path)).is_run:
        return [(own.read_settings()["game"], own.rules, (name, [thing]))]
    if runs := runs_of(thing):
        groups = grouped(run for run in runs if run.is_finished)
        if not groups:
            raise InputError(f"{path} has no finished run")
        return [(one.game, one.runs[0].rules, (f"{name or path}: {one.label}", list(one.runs))) for one in groups]
    with suppress(InputError):  # reading it as a policy will say what is wrong with it
        if path.suffix == ".npz":
            game = read_policy(path).game
            return [(game.name, game.options(), (name, [thing]))]
    return []


def in_detail(result: Evaluation) -> Evaluation:
    """Return the evaluation to show in detail: the result itself, or a group's median run."""
    return result.typical if isinstance(result, GroupEvaluation) else result


@dataclass
class Findings:
    """Policies for one game and rule set, ranked lazily, and each compared with a baseline that hits below 17."""

    user_env: UserEnv
    entries: list[Entry]
    hints: Mapping[str, Any] = field(default_factory=dict)
    """`evaluate`'s `takes`, `gives` and `legend`, which describe the policies' inputs and outputs."""
    yardsticks: tuple[str, ...] = ()
    """The names of the policies that are only ranked, and not compared move by move with the hit-below-17 baseline."""

    @staticmethod
    def at(findings: "Findings", hints: Mapping[str, Any]) -> "Findings":
        """Return a copy of `findings` that loads its policies with the `takes`, `gives` and `legend` in `hints`."""
        return replace(findings, hints=hints)

    @property
    def env(self) -> CardEnv:
        return self.user_env.bare

    @property
    def runs(self) -> list[RunFolder]:
        return [run for _, things in self.entries for thing in things for run in runs_of(thing)]

    @cached_property
    def _scores(self) -> Scores:
        """Every policy's score, in the order of `entries`, and last that of the baseline that hits below 17."""
        reader, rule = Reader(self.user_env, **self.hints), baseline("dealer", self.env.game)
        return score([*read_entries(self.entries, reader), rule], self.env, SimulationBudget())

    @property
    def documented(self) -> Score:
        return self._scores.each[-1]

    def _against_the_rule(self, place: int) -> Contrast | None:
        own = self._scores.each[place]
        if own.policy.is_documented or own.name in self.yardsticks:
            return None
        return contrast(self._scores, place, len(self._scores.each) - 1, self.env, SimulationBudget())

    @cached_property
    def ranking(self) -> Comparison:
        return rank(self.entries, self._scores, self.env, SimulationBudget(), self._against_the_rule)

    @cached_property
    def solution(self) -> Solution:
        return solve(self.env)

    @property
    def agents(self) -> list[Evaluation]:
        """The evaluations of the user's own policies, best first.

        If every policy is built in, they are all listed, except for the baseline that hits below 17.
        """
        others = [result for result in self.ranking if not result.policy.is_documented]
        return [result for result in others if result.policy.reading.what != BUILT_IN.what] or others

    def gain_interval(self, result: Evaluation) -> Interval | None:
        """Return the 95% interval of a result's gain in value over hitting below 17, or None if the gain is exact."""
        if result.against:  # which is paired
            return result.against.gap_interval
        rule = self.documented
        if not result.interval and not rule.interval:
            return None
        low, high = result.interval or (result.value, result.value)  # across seeds, the value need not be the middle
        below, above = (math.hypot(end - result.value, rule.margin or 0) for end in (low, high))
        return result.value - rule.value - below, result.value - rule.value + above

    def verdict(self, result: Evaluation) -> str:
        """Return whether a result beat hitting below 17 by more than sampling error."""
        gain, interval = result.value - self.documented.value, self.gain_interval(result)
        low, high = interval or (gain, gain)
        if low > TIE:
            return AHEAD
        if high < -TIE:
            return BEHIND
        return UNCLEAR if interval else LEVEL

    @property
    def clearly_ahead(self) -> list[Evaluation]:
        """The agents that beat the baseline of hitting below 17 by more than sampling error."""
        return [result for result in self.agents if self.verdict(result) == AHEAD]

    def beside_the_rule(self, result: Evaluation) -> str:
        gap = amount(result.value - self.documented.value)
        verdict = {
            AHEAD: f"does {gap} better than the documented rule",
            BEHIND: f"does {gap} worse than the documented rule",
            LEVEL: "has the same value as the documented rule",
            UNCLEAR: "cannot be told from the documented rule",
        }[self.verdict(result)]
        if result.regret and (result.regret_interval or (result.regret,))[0] > TIE:
            regret = amount(result.regret) if result.regret > TOO_SMALL else "less than 0.000001"
            verdict += f", and is {regret} short of the {result.regret_from}"
        unit = self.env.game.value_unit
        return f"{result.name} makes {result.value:+.4f} a {unit} ({result.how_scored}). It {verdict}."

    def count(self) -> list[str]:
        """Return a sentence on how many of the agents beat the rule, or none if there is only one agent."""
        agents, ahead = len(self.agents), len(self.clearly_ahead)
        if agents < 2:
            return []
        return [f"That is the best of {agents}, of which {ahead} clearly beat the documented rule."]

    def sentences(self) -> list[str]:
        rule, agents = self.documented, self.agents
        opening = f"The documented rule makes {rule.value:+.4f} a {self.env.game.value_unit}"
        if rule.optimum is not None:
            opening += f", and the {rule.regret_from} {rule.optimum:+.4f}"
        sentences = [f"{opening} ({rule.method})."]
        if agents:
            sentences.append(self.beside_the_rule(agents[0]))
            against = in_detail(agents[0]).against
            if against and (largest := against.largest_change):
                whose = "Its" if agents[0] is in_detail(agents[0]) else "Its median run's"
                sentences.append(f"{whose} largest departure: {largest[0].lower()}{largest[1:]}")
        return sentences + self.count()


def findings_for(
    policies: Policies, env: UserEnv, yardsticks: tuple[str, ...] = (), hints: Mapping[str, Any] | None = None
) -> Findings:
    """Return a report's section on `policies` in `env`. Those named in `yardsticks` are ranked, but not analysed."""
    return Findings(env, entries_of(policies, env.game), hints or {}, yardsticks)


def findings_by_rules(policies: Policies, options: Mapping[str, Any], hints: Mapping[str, Any]) -> list[Findings]:
    """Return a report's section for each game and rule set that the policies were saved for, with `options` on top.

    A policy that names no rules is ranked wherever it fits.
    """
    by_rules: dict[str, Findings] = {}
    anywhere = []
    for name, thing in with_names(policies):
        found = made_for(name, thing)
        if not found:
            anywhere.append((name, thing))
        for game, rules, entry in found:
            rules = {key: value for key, value in rules.items() if key != "play" and "preset" not in options}
            if options.get("decks") or options.get("composition"):
                rules.pop("ledger", None)  # a finite shoe always has it
            env = make_env(game, rules | dict(options))
            opponents = {key: rules.get(key, names) for key, names in env.other_players.items() if key not in options}
            key = by_content([game, env.game.options() | opponents])
            by_rules.setdefault(key, Findings(UserEnv(env), [], hints)).entries.append(entry)
    sections = list(by_rules.values()) or [Findings(UserEnv(DEFAULT_ENV, options), [], hints)]
    for name, thing in anywhere:
        errors = []
        for section in sections:
            try:
                section.entries.append((name, [Reader(section.user_env, **hints).read(thing, name)]))
            except InputError as error:
                errors.append(error)
        if len(errors) == len(sections):
            raise errors[0]
    return sections
