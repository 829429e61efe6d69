"""`compare_under`: a table of policies by sets of rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError
from ...core.files import csv_text
from ...games.catalogue import DEFAULT_ENV
from ..scoring.result import Evaluation
from ..simulation.sampling import Progress
from ..text_table import TextTable, notes_html, notes_text, signed
from .compare import Comparison, Policies, compare, distinct, with_names

RuleSets = Mapping[str, Mapping[str, Any]] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True, repr=False)
class RulesTable:
    """A ranking under each set of rules, by its name. `table[rules][policy]` is an evaluation."""

    rankings: dict[str, Comparison]

    def __getitem__(self, rules: str) -> Comparison:
        return self.rankings[rules]

    def all_notes(self) -> list[str]:
        return [f"under {name}, {note}" for name, ranking in self.rankings.items() for note in ranking.all_notes()]

    def to_dict(self) -> dict[str, Any]:
        """The first ranking stands at the top too, as `compare` has it."""
        each = [{"name": name, **ranking.to_dict()} for name, ranking in self.rankings.items()]
        return next(iter(self.rankings.values())).to_dict() | {"rule_sets": each}

    def csv(self) -> str:
        rows = [
            (name, result.name, result.value, result.regret, result.method, *(result.interval or (None, None)))
            for name, ranking in self.rankings.items()
            for result in ranking
        ]
        return csv_text([("rules", "policy", "value", "regret", "method", "interval_low", "interval_high"), *rows])

    def table(self) -> TextTable:
        def cell(result: Evaluation) -> str:
            margin = "" if result.margin is None else f" ± {result.margin:.6f}"
            return signed(result.value) + margin + ("" if result.regret is None else f" ({result.regret:.6f})")

        rankings = list(self.rankings.values())
        rows = [[first.label, *(cell(ranking[first.name]) for ranking in rankings)] for first in rankings[0]]
        title = f"Value (and regret) at {rankings[0].evaluations[0].policy.game.name}; exact unless it has a margin"
        return TextTable(title, ["Policy", *self.rankings], rows)

    def readings(self) -> TextTable:
        rows = [(name, *row) for name, ranking in self.rankings.items() for row in ranking.readings().rows]
        return TextTable("Read as", (), rows)

    def _repr_html_(self) -> str:
        return self.table().html() + self.readings().html() + notes_html(self.all_notes())

    def __repr__(self) -> str:
        return f"{self.table()}{notes_text(self.all_notes())}"


def compare_under(
    policies: Policies,
    rule_sets: RuleSets,
    env: str = DEFAULT_ENV,
    *,
    progress: Progress | None = None,
    **arguments: Any,
) -> RulesTable:
    """Score each policy under each set of rules, as in `[{}, {"preset": "vegas"}]`, or a dict of sets by name.

    `env` is an id or a game's name. The other arguments are those of `compare`, and hold for every set.
    """
    with_names(policies)  # to refuse what is no list of them
    given = list(rule_sets.items()) if isinstance(rule_sets, Mapping) else [(None, rules) for rules in rule_sets]
    if not given or not all(isinstance(rules, Mapping) for _, rules in given):
        raise InputError('give a list of sets of rules, such as [{}, {"preset": "vegas"}], or a dict of them by name')
    rankings: dict[str, Comparison] = {}
    names = [name or ", ".join(f"{key}={value}" for key, value in rules.items()) for name, rules in given]
    for name, (_, rules) in zip(distinct([name or "documented" for name in names]), given, strict=True):
        rankings[name] = compare(policies, env, **arguments | dict(rules))
        if progress:
            progress(len(rankings), len(given))
    return RulesTable(rankings)
