"""`RegretSummary`, which `RecordRegret.summary` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...core.errors import InputError, as_count
from ...core.intervals import Interval
from ...games.game import Game
from ..policy_diff.differences import LUCK, TOO_SMALL, Difference, Mistake, list_losses, mistakes_table
from ..text_table import TextTable, notes_html, notes_text, signed
from .history import ROUNDS_KEPT, History
from .kernels import NO_MOVE

_MISTAKES_SHOWN = 5


@dataclass(frozen=True, repr=False)
class RegretSummary:
    """The regret of the play that was seen in some rounds, exploration included. Print it for the main figures.

    Until a round is complete, `rounds` is 0 and the figures are NaN.
    """

    rounds: int
    """How many rounds the figures cover."""
    regret: float
    """The mean cost of a round's moves, which estimates how far the play's value is below the best."""
    regret_interval: Interval
    """The 95% confidence interval of `regret`."""
    value: float | None
    """The best value less `regret`, or None if the rounds may have had chosen starts."""
    regret_from: str
    """What regret is measured from: `"optimum"`, `"best chart"` or `"best response"`."""
    notes: list[str]
    """Remarks on rounds that were cut short, or that had chosen starts."""
    game: Game
    caption: str
    find_losses: Callable[[int | None], list[Difference]]

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Every wrong move that was made, the costliest first. Their costs sum to the regret.

        A last item whose `move` is empty has the cost that belongs to no move, as of rounds that were cut short.
        """
        return [Mistake.of(one) for one in self.find_losses(None)]

    def _tables(self) -> list[TextTable]:
        if not self.rounds:
            return [TextTable(f"No round of {self.caption} is complete yet", (), [])]
        low, high = self.regret_interval
        rows = [(f"Regret from the {self.regret_from}", f"{self.regret:.6f} (95% interval {low:.6f} to {high:.6f})")]
        if self.value is not None:
            rows.append(("Value of a round", signed(self.value)))
        tables = [TextTable(f"The play seen in {self.rounds:,} rounds of {self.caption}", (), rows)]
        worst = [one for one in self.find_losses(_MISTAKES_SHOWN) if one.move and one.gain < -TOO_SMALL]
        return [*tables, mistakes_table(self.game, worst)] if worst else tables

    def __repr__(self) -> str:
        return "\n".join(map(str, self._tables())) + notes_text(self.notes)

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables()) + notes_html(self.notes)


def _cause_of_the_rest(history: History) -> str:
    """Return the cause of any regret that was charged to no move."""
    if not history.cut_short:
        return LUCK
    if history.prices.values is None:
        return f"{LUCK} (with the charge for any rounds that were cut short)"
    return "the charge for rounds that were cut short"


def summarise(history: History, last: int | None, caption: str) -> RegretSummary:
    """Summarise the `last` complete rounds of a history, or all of them for None."""
    first = 0 if last is None else max(history.complete - as_count("last", last, 1, 10**15), 0)
    if first and history.complete - first > ROUNDS_KEPT:
        raise InputError(
            f"only the last {ROUNDS_KEPT:,} rounds are kept apart: ask for fewer, or for all with last=None"
        )
    prices, (totals, counts) = history.prices, history.since(first)
    cause_of_the_rest = _cause_of_the_rest(history)

    def find_losses(most: int | None) -> list[Difference]:
        decisions = prices.decisions(counts[:NO_MOVE].reshape(prices.costs.shape) / max(totals.rounds, 1))
        return list_losses(prices.game, decisions, most, totals.mean if counts[NO_MOVE] else None, cause_of_the_rest)

    value, notes = history.value(totals, first), []
    if history.cut_short:
        notes.append(
            f"rounds that were reset before their end, {history.cut_short:,} so far, paid nothing: "
            "each is charged what its hand was still worth"
        )
    if value is None:
        notes.append(
            "there is no value, because starts were chosen, or many deals were never played: "
            "the regret is that from the starts that were played"
        )
    interval, regret_from = history.interval(totals), str(prices.solver.regret_from)
    return RegretSummary(
        totals.rounds, totals.mean, interval, value, regret_from, notes, prices.game, caption, find_losses
    )
