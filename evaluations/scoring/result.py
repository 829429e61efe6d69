"""What `evaluate` returns."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from ...core.compiled import Array
from ...core.deferred import Deferred, LazyField
from ...core.errors import InputError
from ...core.intervals import Interval, margin_of
from ...envs.common.card_env import CardEnv
from ...games.policies.baselines import BUILT_IN
from ...games.policies.policy import Policy
from ...games.protocols import Betting
from ...solvers.analysis import Analysis, Decisions, Exploitability, Sample
from ...solvers.objective import PLAIN, Objective
from ...solvers.returns import Returns
from ..policy_diff.contrast import Contrast
from ..policy_diff.differences import TOO_SMALL, Difference
from ..policy_diff.mistakes import Mistake, agreement, list_mistakes
from ..simulation.sampling import Moments
from ..simulation.shoe import ShoeResults
from ..text_table import TextTable, around, interval_text, notes_html, notes_text, percent, signed
from .accuracy import Accuracy


@dataclass(repr=False)
class Evaluation:
    """A policy's score. `value` is the mean reward of a round, or of a whole match."""

    policy: Policy
    """A snapshot of it as it was scored, if a table can hold that."""
    value: float
    method: str
    """"exact", or "simulated" with `rounds` and a 95% `interval`."""
    rounds: int | None = None
    interval: Interval | None = None
    optimum: float | None = None
    regret_from: str | None = None
    """What `optimum` is the value of: "optimum", "best chart" or "best response"."""
    rates: LazyField[dict[str, float]] = LazyField(Deferred(dict))  # noqa: RUF009
    """The chances of a win, a bust and so on. Simulated ones are found when first read, as are `std` and NashConv."""
    rates_method: str | None = None
    std: LazyField[float | None] = LazyField(None)  # noqa: RUF009
    exploitability: LazyField[Exploitability | None] = LazyField(None)  # noqa: RUF009
    shoe: ShoeResults | None = None
    notes: list[str] = field(default_factory=list)
    decisions: Decisions | None = None
    after_splits: Mistake | None = None
    """The simulated cost of all the play on split hands, where that is not exact."""
    rules: str = ""
    """The rules and the opponents, in words."""
    other_players: dict[str, Any] = field(default_factory=dict)
    others_read_as: dict[str, str] = field(default_factory=dict)
    """What each of the other players was taken to be, by name."""
    seed: int | None = None
    objective: Objective = PLAIN
    """The discount or the utility under which `value`, `optimum` and the mistakes are measured."""
    accuracy: Accuracy | None = None
    """For an agent with Q-values or a critic, in a game that has `P`: their error and their bias."""
    find_returns: Callable[[], Returns] | None = None
    against: Contrast | None = None
    """The policy that it was set against, if any, with the gap between them."""
    sample: Sample | None = None
    """What the solver sampled, if `optimum` is an estimate."""
    batches: Array | None = None
    """If `value` comes from that sample too, the value in each of its batches."""

    @staticmethod
    def of(policy: Policy, env: CardEnv, regret_from: str | None, objective: Objective = PLAIN) -> "Evaluation":
        """One that is still to be filled in."""
        result = Evaluation(policy, math.nan, "exact", regret_from=regret_from, objective=objective)
        result.rules, result.other_players = env.describe_rules(), dict(env.other_players)
        result.others_read_as, result.notes = dict(env.others_read_as), [*policy.all_notes(), *env.notes]
        return result

    def set_simulated(self, value: float, moments: Moments, gradient: Array, rounds: int, seed: int) -> None:
        self.value, self.method, self.rounds, self.seed = value, "simulated", rounds, seed
        self.interval, self.batches = moments.interval(value, gradient), None

    def set_optimum(self, analysis: Analysis) -> None:
        self.optimum, self.sample = analysis.optimum, analysis.sample

    def set_sampled(self, sample: Sample, seed: int) -> None:
        self.method, self.rounds, self.seed, self.batches = "simulated", sample.rounds, seed, sample.values
        self.interval = around(self.value, float(margin_of(sample.values)))

    @property
    def margin(self) -> float | None:
        """Half the width of the interval."""
        return self.interval and self.interval[1] - self.value

    @cached_property
    def read_as(self) -> str:
        """What the agent was taken to be, in one sentence."""
        return self.policy.read_as

    @property
    def name(self) -> str:
        return self.policy.name

    @property
    def label(self) -> str:
        return self.policy.label

    @property
    def how_scored(self) -> str:
        return self.method + (f", {self.rounds:,} rounds" if self.rounds else "")

    @property
    def regret(self) -> float | None:
        """`optimum` less `value`, or None where no optimum is known."""
        if self.optimum is None:
            return None
        return 0.0 if abs(self.optimum - self.value) < 1e-14 else self.optimum - self.value

    @property
    def regret_interval(self) -> Interval | None:
        """At 95%. Where the best response comes from a sample, the upper end allows for a better one."""
        if self.regret is None or self.margin is None:
            return None
        if self.sample is None:
            return around(self.regret, self.margin)
        if self.batches is not None:
            return self.sample.regret_interval()
        low, high = around(self.regret, math.hypot(self.margin, margin_of(self.sample.optima)))
        return low, high + self.sample.shortfall

    @property
    def regret_text(self) -> str:
        if self.regret_interval is None:
            return f"{self.regret:.6f}"
        low, high = self.regret_interval
        return f"{self.regret:.6f} ({low:.6f} to {high:.6f})"

    @property
    def nash_conv(self) -> float | None:
        """In Twenty-One, how far the policy can be exploited when every seat plays it."""
        return self.exploitability.nash_conv if self.exploitability else None

    @cached_property
    def returns(self) -> Returns:
        """The distribution of the return, before any utility. It has a `method` of its own."""
        if self.find_returns is None or isinstance(self.policy.game, Betting):
            raise InputError("the rounds of a shoe are not alike, so see the result's shoe, or score one round")
        return self.find_returns()

    def quantile(self, level: float) -> float:
        """The least return at or below which a share `level` of the rounds end."""
        return self.returns.quantile(level)

    def cvar(self, level: float) -> float:
        """The conditional value at risk: the mean return over the worst share `level` of the rounds."""
        return self.returns.cvar(level)

    def _risk(self) -> dict[str, Any] | None:
        if isinstance(self.policy.game, Betting) or self.policy.is_slow:
            return None
        return {
            "method": self.returns.method,
            "rounds": self.returns.rounds,
            "quantiles": {str(level): self.quantile(level) for level in (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)},
            "cvar": {str(level): self.cvar(level) for level in (0.01, 0.05, 0.25)},
        }

    @cached_property
    def missing_states(self) -> int:
        """How many states the policy has no move for. The documented rule plays those."""
        return self.policy.missing

    def costliest(self, most: int | None) -> list[Mistake]:
        """In a simulated result the last of all is what they leave of the regret."""
        if self.decisions is None:
            return []
        is_dealt = self.method == "simulated" and self.batches is None
        return list_mistakes(self.policy.game, self.decisions, most, self.regret if is_dealt else None)

    @property
    def differences(self) -> list[Difference]:
        """Its moves that are not those of `against`, or else of the best play. The gains sum to the gap in value."""
        return self.against.differences if self.against else self.departures_from_the_best

    @property
    def departures_from_the_best(self) -> list[Difference]:
        return [
            Difference(one.hand, one.move, one.best, one.frequency, -one.cost, one.observation) for one in self.mistakes
        ]

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Every wrong decision, the costliest first. Their costs sum to the regret."""
        return self.costliest(None)

    @cached_property
    def agreement(self) -> dict[str, float]:
        """The share of its decisions in which it does as the optimal and the documented policies do."""
        return {} if self.decisions is None else agreement(self.policy.game, self.decisions)

    @cached_property
    def illegal_moves(self) -> float | None:
        """How many illegal moves the policy asks for in a round, on average. Each is played as action 0."""
        if self.decisions is None:
            return None
        met = self.decisions.where(self.decisions.frequency > 0)
        if self.policy.fits_a_table:
            table = self.policy.table
            illegal = (table.played[:, 0] - table.probabilities[:, 0])[table.states.numbers(met.observations)]
        else:
            illegal = self.policy.played(met.observations)[:, 0] - self.policy(met.observations)[:, 0]
        return float(met.frequency @ illegal)

    def notes_on_the_policy(self) -> list[str]:
        notes = list(self.policy.notes)
        if self.missing_states:
            notes.append(f"{self.name} has no move for {self.missing_states:,} states: they hit below 17, or stand")
        if self.illegal_moves:
            notes.append(f"{self.name} asks for {self.illegal_moves:.3g} illegal moves a round: each plays as action 0")
        elif self.decisions is None and self.policy.fits_a_table:
            table = self.policy.table
            if states := int((table.played[:, 0] > table.probabilities[:, 0]).sum()):
                notes.append(f"{self.name} has weight on illegal moves in {states:,} states: each plays as action 0")
        return list(dict.fromkeys([*notes, *self.policy.all_notes()]))

    def all_notes(self) -> list[str]:
        return list(dict.fromkeys([*self.notes_on_the_policy(), *self.notes]))

    def other_readings(self) -> list[tuple[str, str]]:
        """How `against` and the other players were read, unless they are built in."""
        against = {self.against.name: self.against.read_as} if self.against else {}
        return not_built_in(against) + not_built_in(self.others_read_as)

    def summary(self) -> dict[str, Any]:
        names = ("value", "method", "rounds", "interval", "regret", "optimum", "regret_from", "regret_interval")
        return {"policy": self.name} | {name: getattr(self, name) for name in (*names, "read_as")}

    def to_dict(self, mistakes: int | None = None) -> dict[str, Any]:
        """What `--json` prints."""
        names = ("rates", "rates_method", "std", "agreement", "illegal_moves", "missing_states", "nash_conv")
        return {
            "game": self.policy.game.name,
            "rules": self.policy.game.options(),
            **self.other_players,
            **self.summary(),
            "others_read_as": self.others_read_as,
            "seed": self.seed,
            **self.objective.to_dict(),
            "accuracy": self.accuracy and asdict(self.accuracy),
            "risk": self._risk(),
            **{name: getattr(self, name) for name in names},
            "exploitability": self.exploitability and self.exploitability.to_dict(),
            "shoe": self.shoe and self.shoe.to_dict(),
            "notes": self.all_notes(),
            "mistakes": [vars(mistake) for mistake in self.costliest(mistakes)],
            **(self.against.to_dict(mistakes) if self.against else {}),
        }

    def tables(self, mistakes: int = 10) -> list[TextTable]:
        unit = self.policy.game.value_unit
        method = self.method + (f", {self.rounds:,} rounds from seed {self.seed}" if self.rounds else "")
        rows = [(f"{self.objective.measure} of a {unit}", f"{signed(self.value)} ({method})")]
        if self.interval:
            rows.append(("95% interval", interval_text(self.interval)))
        if self.regret is not None:
            rows.append((f"Regret from the {self.regret_from}", self.regret_text))
        if self.against:
            rows.append((f"Gain over {self.against.called}", self.against.gap_text))
        rows += [(f"Agrees with {name} play", percent(share)) for name, share in self.agreement.items()]
        if self.rates:
            shown = (
                f"{name} {rate:.3f}" if name in self.policy.game.counted_measures else f"{name} {percent(rate)}"
                for name, rate in self.rates.items()
            )
            rows.append((f"Rates ({self.rates_method})", ", ".join(shown)))
        if self.std is not None:
            rows.append((f"Standard deviation of a {unit}", f"{self.std:.4f}"))
        if self.accuracy:
            rows.append(self.accuracy.row())
        if self.exploitability:
            gains = ", ".join(f"{gain:.6f}" for gain in self.exploitability.gains)
            interval = self.exploitability.interval
            how = "simulated, {:.6f} to {:.6f}; ".format(*interval) if interval else ""
            rows.append(("NashConv, if all seats play it", f"{self.nash_conv:.6f} ({how}by seat: {gains})"))
        rows += [("Read as", self.read_as), *((f"Read {name} as", text) for name, text in self.other_readings())]
        tables = [TextTable(f"{self.label} at {self.policy.game.name} ({self.rules})", (), rows)]
        tables += self.against.tables(mistakes) if self.against else []
        tables += self.shoe.tables() if self.shoe else []
        return tables + ([mistakes_table(worst)] if (worst := self.costliest(mistakes)) else [])

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables()) + notes_html(self.all_notes())

    def __repr__(self) -> str:
        worst = [("Costliest mistake", str(one)) for one in self.costliest(1) if one.move and one.cost > TOO_SMALL]
        summary = self.tables(0)[0]
        readings = 1 + len(self.other_readings())
        rows = [*summary.rows[:-readings], *worst, *summary.rows[-readings:]]
        story = f"\n{self.against.story()}" if self.against and self.against.sentences else ""
        return str(replace(summary, rows=rows)) + story + notes_text(self.all_notes())


def not_built_in(readings: dict[str, str]) -> list[tuple[str, str]]:
    """Of some `read_as` sentences by name, those that are worth showing."""
    return [(name, text) for name, text in readings.items() if not text.lower().startswith(BUILT_IN.what)]


def mistakes_table(mistakes: list[Mistake]) -> TextTable:
    rows = []
    for one in mistakes:
        if abs(one.cost) > TOO_SMALL:
            each = [f"{1000 * one.frequency:.3g}", f"{one.loss:.4f}"] if one.move else ["", ""]
            rows.append([one.hand, one.move, one.best, *each, f"{one.cost:.6f}"])
    if any(one.move and abs(one.cost) <= TOO_SMALL for one in mistakes):
        rows.append(["others, each too small to matter", *[""] * 5])
    return TextTable("Costliest mistakes", ("Hand", "Played", "Best", "Per 1,000", "Loses", "Cost"), rows)
