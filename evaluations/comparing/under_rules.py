"""`compare_under`: ranking the same policies under several rule sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError
from ...core.files import csv_text
from ...core.progress import Progress
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules, merge_rules
from ..scoring.result import Evaluation
from ..text_table import TextTable, notes_html, notes_text, signed
from .compare import Comparison, Policies, compare, distinct, with_names

RuleSets = Mapping[str, Mapping[str, Any]] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True, repr=False)
class ComparisonByRules:
    """A ranking for each rule set, as `compare_under` returns them. `result[rules][policy]` is an `Evaluation`."""

    rankings: dict[str, Comparison]
    """The rankings, by the rule set's name."""

    def __getitem__(self, rules: str) -> Comparison:
        return self.rankings[rules]

    def all_notes(self) -> list[str]:
        return [f"under {name}, {note}" for name, ranking in self.rankings.items() for note in ranking.all_notes()]

    def to_dict(self) -> dict[str, Any]:
        """Return what `twentyone compare --under --json` prints.

        The key `rule_sets` lists every rule set's ranking. The other keys repeat the first of them.
        """
        each = [{"name": name, **ranking.to_dict()} for name, ranking in self.rankings.items()]
        return next(iter(self.rankings.values())).to_dict() | {"rule_sets": each}

    def csv(self) -> str:
        """Return the text of a CSV file with a row for each rule set and policy."""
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
    rules: Rules = None,
    progress: Progress | None = None,
    **arguments: Any,
) -> ComparisonByRules:
    """Rank the same policies under each of several rule sets, to see how they generalise.

    Parameters
    ----------
    policies
        As for `compare`.
    rule_sets
        A list of dicts of the game's options, such as `[{}, {"preset": "vegas"}]`, or a dict of them by name.
    env
        A game's name or an environment id.
    rules
        Options that hold in every rule set that does not change them.
    progress
        Called after each rule set, with how many are done and how many there are.
    **arguments
        Any other arguments of `compare`.

    Returns
    -------
    ComparisonByRules
        A ranking for each rule set.

    Examples
    --------
    >>> result = twentyone.compare_under(["dealer"], [{}, {"sab": False}], "classic")
    >>> round(result["sab=False"]["dealer"].value, 4)
    -0.0793
    """
    with_names(policies)  # to refuse what is no list of them
    arguments = merge_rules(rules, arguments)
    given = list(rule_sets.items()) if isinstance(rule_sets, Mapping) else [(None, one) for one in rule_sets]
    if not given or not all(isinstance(one, Mapping) for _, one in given):
        raise InputError('give a list of sets of rules, such as [{}, {"preset": "vegas"}], or a dict of them by name')
    rankings: dict[str, Comparison] = {}
    names = [name or ", ".join(f"{key}={value}" for key, value in one.items()) for name, one in given]
    for name, (_, rule_set) in zip(distinct([name or "documented" for name in names]), given, strict=True):
        rankings[name] = compare(policies, env, **arguments | dict(rule_set))
        if progress:
            progress(len(rankings), len(given))
    return ComparisonByRules(rankings)
