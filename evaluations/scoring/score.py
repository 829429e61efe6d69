"""A policy's value and regret, as the solver or a simulation found them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...agents.adapters.policies import Scorable
from ...core.compiled import Array
from ...core.intervals import Interval, margin_of
from ...games.policies.policy import Policy
from ...games.states import UNKNOWN, States
from ...solvers.analysis import Decisions, Sample
from ...solvers.objective import PLAIN, Objective
from ...solvers.returns import Returns
from ..policy_diff.differences import Mistake
from ..simulation.shoe import ShoeResults
from ..text_table import around


@dataclass(frozen=True)
class OutcomeRates:
    """How a policy's episodes end: the rates of wins, busts and so on, and the standard deviation of the return."""

    rates: dict[str, float] = field(default_factory=dict)
    std: float | None = None
    method: str | None = None
    """How the rates were found, if there are any."""


@dataclass(repr=False)
class Score:
    """A policy's value, with the optimum, interval and other by-products. `Evaluation` adds diagnostics and display."""

    policy: Scorable
    """The policy that was scored. If it can be tabulated, this is a frozen copy, unchanged by later training."""
    value: float
    """The mean reward of a round, or of a whole match."""
    method: str
    """`"exact"`, or `"simulated"` with `rounds` and an `interval`."""
    rounds: int | None = None
    """How many rounds were simulated."""
    interval: Interval | None = None
    """The 95% confidence interval of a simulated value."""
    seed: int | None = None
    """The seed of the simulation, or None for an exact value."""
    optimum: float | None = None
    """The value from which regret is measured, or None where no optimum is known."""
    regret_from: str | None = None
    """What `optimum` is the value of: `"optimum"`, `"best chart"` or `"best response"`."""
    objective: Objective = PLAIN
    """The discount or the utility under which `value`, `optimum` and the mistakes are measured."""
    shoe: ShoeResults | None = None
    """In the card-counting "shoe" game, the edge by true count and the risk of ruin. Otherwise None."""
    notes: list[str] = field(default_factory=list)
    """Remarks on how the policy was interpreted and scored. `all_notes` adds those on missing and illegal moves."""
    outcomes: OutcomeRates = field(default_factory=OutcomeRates)
    decisions: Decisions | None = None
    after_splits: Mistake | None = None
    """The simulated cost of all the play on split hands, where that is not exact."""
    lacks_split_hands: bool = False
    """Whether `decisions` leaves out split hands, because the solver could not evaluate the policy exactly there."""
    counted_illegal_moves: float | None = None
    """For an agent that could not be tabulated, the mean number of illegal actions in a simulated round."""
    find_returns: Callable[[], Returns] | None = None
    sample: Sample | None = None
    """The solver's estimates from each batch of sampled deals, if `optimum` is estimated and not exact."""
    batches: Array | None = None
    """For a value that the solver estimated by sampling, the estimate from each independent batch of deals."""

    @property
    def name(self) -> str:
        """The policy's name."""
        return self.policy.name

    @property
    def tabular_policy(self) -> Policy | None:
        """The policy, if it can be tabulated as action probabilities by state, and otherwise None."""
        return self.policy if isinstance(self.policy, Policy) and self.policy.fits_a_table else None

    @property
    def margin(self) -> float | None:
        """Half the width of `interval`, or None for an exact value."""
        return self.interval and self.interval[1] - self.value

    @property
    def regret(self) -> float | None:
        """`optimum` less `value`, or None where no optimum is known."""
        if self.optimum is None:
            return None
        return 0.0 if abs(self.optimum - self.value) < 1e-14 else self.optimum - self.value

    @property
    def regret_interval(self) -> Interval | None:
        """The 95% confidence interval of a simulated regret.

        If the best response was fitted to a sample, the upper end is raised to allow for a better one.
        """
        if self.regret is None or self.margin is None:
            return None
        if self.sample is None:
            return around(self.regret, self.margin)
        if self.batches is not None:
            return self.sample.regret_interval()
        low, high = around(self.regret, math.hypot(self.margin, margin_of(self.sample.optima)))
        return low, high + self.sample.optimality_gap

    @cached_property
    def missing_states(self) -> int:
        """How many states the policy has no move for. In those it is taken to hit below 17, and otherwise stand."""
        return self.policy.missing_states if isinstance(self.policy, Policy) else 0

    @cached_property
    def illegal_moves(self) -> float | None:
        """How many illegal moves the policy asks for in a round, on average. Each is played as action 0."""
        if self.decisions is None or not isinstance(self.policy, Policy):
            return self.counted_illegal_moves
        met = self.decisions.where(self.decisions.frequency > 0)
        if self.policy.fits_a_table:
            table = self.policy.table
            game, states = self.policy.game, table.states.numbers(met.observations)
            if (states == UNKNOWN).any():  # such a decision stands for any other split hands
                alike = States(table.states.observations, game.fields, game.ledger_fields)
                states = np.where(states == UNKNOWN, alike.numbers(met.observations), states)
            illegal = (table.played[:, 0] - table.probabilities[:, 0])[states]
        else:
            illegal = self.policy.played(met.observations)[:, 0] - self.policy(met.observations)[:, 0]
        return float(met.frequency @ illegal)

    def notes_on_the_policy(self) -> list[str]:
        """Return the policy's own notes, with any on its missing and illegal moves."""
        notes = list(self.policy.notes)
        if self.missing_states:
            notes.append(f"{self.name} has no move for {self.missing_states:,} states: they hit below 17, or stand")
        if self.illegal_moves:
            notes.append(f"{self.name} asks for {self.illegal_moves:.3g} illegal moves a round: each plays as action 0")
        elif self.decisions is None and self.tabular_policy:
            table = self.tabular_policy.table
            if states := int((table.played[:, 0] > table.probabilities[:, 0]).sum()):
                notes.append(f"{self.name} has weight on illegal moves in {states:,} states: each plays as action 0")
        return list(dict.fromkeys([*notes, *self.policy.all_notes()]))
