"""`Evaluation`, which `evaluate` returns, and how it is printed."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from ...core.errors import InputError
from ...games.policies.built_in import BUILT_IN
from ...games.policies.estimates import Unmeasured
from ...games.policies.policy import Policy
from ...games.protocols import Betting
from ...solvers.analysis import Exploitability
from ...solvers.returns import Returns
from ..policy_diff.contrast import Contrast
from ..policy_diff.differences import (
    LUCK,
    LUCK_OF_REAL_PLAY,
    TOO_SMALL,
    Difference,
    Mistake,
    agreement,
    list_losses,
    mistakes_table,
)
from ..text_table import TextTable, interval_text, notes_html, notes_text, percent, signed
from .accuracy import NOT_ASKED_FOR, Accuracy, Measurement
from .score import OutcomeRates, Score


class _MeasuredWhenRead:
    """The field `Evaluation.accuracy`. Unless it is given a value, it is what the result's `measurement` finds."""

    def __get__(self, result: "Evaluation | None", owner: type) -> Accuracy | None:
        if result is None:
            return cast(None, self)  # a dataclass takes this for the field's default
        if "accuracy" in vars(result):
            return cast(Accuracy | None, vars(result)["accuracy"])
        return result._measured if isinstance(result._measured, Accuracy) else None

    def __set__(self, result: "Evaluation", accuracy: Accuracy | None) -> None:
        if not isinstance(accuracy, _MeasuredWhenRead):
            vars(result)["accuracy"] = accuracy


@dataclass(repr=False, kw_only=True)
class Evaluation(Score):
    """A policy's score, as `evaluate` returns it. Print it for a summary."""

    rules: str = ""
    """The rules and the opponents, in words."""
    other_players: dict[str, Any] = field(default_factory=dict)
    """The names of the other players' policies, by the environment argument that set them, such as `opponents`."""
    others_read_as: dict[str, str] = field(default_factory=dict)
    """For each other player's policy, by name, a sentence on how its input and output were interpreted."""
    seats: tuple[str, ...] = ()
    """The name of each seat's policy, if every seat was scored. It is empty against fixed opponents."""
    accuracy: Accuracy | None = _MeasuredWhenRead()  # type: ignore[assignment]
    """The error and bias of the agent's Q-values or critic as they were when scored, or None if there are none."""
    measurement: Measurement = NOT_ASKED_FOR
    against: Contrast | None = None
    """The comparison with the policy that was given as `against`."""
    find_outcomes: Callable[[], OutcomeRates] | None = None
    find_exploitability: Callable[[], Exploitability | None] | None = None

    @cached_property
    def _measured(self) -> Accuracy | Unmeasured:
        return self.measurement() if callable(self.measurement) else self.measurement

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "measurement": self._measured}  # a pickle holds the figures, and not the agent

    @property
    def why_no_accuracy(self) -> str | None:
        """A clause that says why `accuracy` is None, or None if there is an accuracy."""
        return self._measured.why if self.accuracy is None and isinstance(self._measured, Unmeasured) else None

    @cached_property
    def _outcomes(self) -> OutcomeRates:
        return self.find_outcomes() if self.find_outcomes else self.outcomes

    @cached_property
    def rates(self) -> dict[str, float]:
        """The rates of wins, busts and so on, by name. Simulated rates are computed on first access."""
        return self._outcomes.rates

    @cached_property
    def rates_method(self) -> str | None:
        """Whether `rates` are `"exact"` or `"simulated"`."""
        return self._outcomes.method

    @cached_property
    def std(self) -> float | None:
        """The standard deviation of a round's return, or None under `gamma` or `utility`."""
        return self._outcomes.std if self.objective.is_plain else None

    @cached_property
    def exploitability(self) -> Exploitability | None:
        """In Twenty-One, what each seat gains by a best response if all play the policy. Found when first read."""
        return self.find_exploitability() if self.find_exploitability else None

    @property
    def nash_conv(self) -> float | None:
        """In Twenty-One, the sum over the seats of the gains in `exploitability`. It is 0 at an equilibrium."""
        return self.exploitability.nash_conv if self.exploitability else None

    @cached_property
    def read_as(self) -> str:
        """One sentence on how the agent's input and output were interpreted, and on what evidence."""
        return self.policy.read_as

    @property
    def unreadable_replies(self) -> int | None:
        """How many of a language model's replies named no single move, or None for a policy that gave no replies."""
        return self.policy.reading.unreadable_replies

    @property
    def label(self) -> str:
        return self.policy.label

    @property
    def how_scored(self) -> str:
        return self.method + (f", {self.rounds:,} rounds" if self.rounds else "")

    @property
    def regret_text(self) -> str:
        interval = self.regret_interval
        return f"{self.regret:.6f}" + (f" ({interval[0]:.6f} to {interval[1]:.6f})" if interval else "")

    @cached_property
    def returns(self) -> Returns:
        """The distribution of a round's return, before any utility. It has a `method` of its own."""
        if self.find_returns is None or isinstance(self.policy.game, Betting):
            raise InputError("the rounds of a shoe are not alike, so see the result's shoe, or score one round")
        return self.find_returns()

    def quantile(self, level: float) -> float:
        """Return the least return at or below which a share `level` of the rounds end."""
        return self.returns.quantile(level)

    def cvar(self, level: float) -> float:
        """Return the conditional value at risk: the mean return over the worst share `level` of the rounds."""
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

    def departures(self, most: int | None = None) -> list[Difference]:
        """Return the `most` costliest differences from the best play."""
        if self.decisions is None:
            return []
        is_dealt = self.method == "simulated" and self.batches is None
        luck = LUCK if isinstance(self.policy, Policy) else LUCK_OF_REAL_PLAY
        return list_losses(self.policy.game, self.decisions, most, self.regret if is_dealt else None, luck)

    def costliest(self, most: int | None) -> list[Mistake]:
        """Return the `most` costliest mistakes, or all of them for None, without building the full list."""
        return [Mistake.of(one) for one in self.departures(most)]

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Every wrong decision, the costliest first. Their costs sum to the regret.

        For a simulated result, the list ends with a line for the regret that they leave unexplained.
        """
        return self.costliest(None)

    @property
    def differences(self) -> list[Difference]:
        """The moves that differ from those of `against`, or else of the best play. Their gains sum to the gap."""
        return self.against.differences if self.against else self.departures()

    @property
    def departures_from_the_best(self) -> list[Difference]:
        """Alias of `departures()`."""
        return self.departures()

    @cached_property
    def agreement(self) -> dict[str, float]:
        """The fractions of unforced decisions that match `"optimal"` play, and the `"documented"` hit-below-17 rule."""
        return {} if self.decisions is None else agreement(self.policy.game, self.decisions)

    def all_notes(self) -> list[str]:
        """Return every note that is printed with the result."""
        notes = [*self.notes_on_the_policy(), *self.notes]
        if isinstance(self._measured, Unmeasured) and self._measured.has_values:
            notes.append(f"{self.name} has no accuracy for its values, because {self._measured.why}")
        return list(dict.fromkeys(notes))

    def other_readings(self) -> list[tuple[str, str]]:
        """Return (name, how it was interpreted) for the `against` policy and each other player, unless built in."""
        against = {self.against.name: self.against.read_as} if self.against else {}
        return not_built_in(against) + not_built_in(self.others_read_as)

    def summary(self) -> dict[str, Any]:
        names = ("value", "method", "rounds", "interval", "regret", "optimum", "regret_from", "regret_interval")
        return {"policy": self.name} | {name: getattr(self, name) for name in (*names, "read_as")}

    def to_dict(self, mistakes: int | None = None) -> dict[str, Any]:
        """Return what `twentyone evaluate --json` prints, with at most `mistakes` mistakes and differences."""
        names = ("rates", "rates_method", "std", "agreement", "illegal_moves", "missing_states", "nash_conv")
        return {
            "game": self.policy.game.name,
            "rules": self.policy.game.options(),
            **self.other_players,
            **self.summary(),
            "others_read_as": self.others_read_as,
            **({"seats": list(self.seats)} if self.seats else {}),
            "seed": self.seed,
            **self.objective.to_dict(),
            "accuracy": self.accuracy and asdict(self.accuracy),
            "why_no_accuracy": self.why_no_accuracy,
            "risk": self._risk(),
            **{name: getattr(self, name) for name in names},
            "unreadable_replies": self.unreadable_replies,
            "exploitability": self.exploitability and self.exploitability.to_dict(),
            "shoe": self.shoe and self.shoe.to_dict(),
            "notes": self.all_notes(),
            "mistakes": [vars(mistake) for mistake in self.costliest(mistakes)],
            **(self.against.to_dict(mistakes) if self.against else {}),
        }

    def tables(self, mistakes: int = 10) -> list[TextTable]:
        unit, counted = self.policy.game.value_unit, self.policy.game.counted_measures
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
            shown = {name: f"{rate:.3f}" if name in counted else percent(rate) for name, rate in self.rates.items()}
            rows.append((f"Rates ({self.rates_method})", ", ".join(f"{name} {text}" for name, text in shown.items())))
        if self.std is not None:
            rows.append((f"Standard deviation of a {unit}", f"{self.std:.4f}"))
        if self.accuracy:
            rows.append(self.accuracy.row())
        if self.exploitability and self.seats:
            values = zip(self.seats, self.exploitability.values, strict=True)
            by_seat = ", ".join(f"{name} {signed(value)}" for name, value in values)
            rows.append((f"Value by seat ({self.exploitability.method})", by_seat))
        if self.exploitability:
            gains = ", ".join(f"{gain:.6f}" for gain in self.exploitability.gains)
            interval = self.exploitability.interval
            how = "simulated, {:.6f} to {:.6f}; ".format(*interval) if interval else ""
            heading = "NashConv" if self.seats else "NashConv, if all seats play it"
            rows.append((heading, f"{self.nash_conv:.6f} ({how}by seat: {gains})"))
        rows += [("Read as", self.read_as), *((f"Read {name} as", text) for name, text in self.other_readings())]
        title = f"{self.label} at {self.policy.game.name} ({self.rules})"
        tables = [TextTable(f"Self-play of {title}, averaged over the seats" if self.seats else title, (), rows)]
        tables += self.against.tables(mistakes) if self.against else []
        tables += self.shoe.tables() if self.shoe else []
        return tables + ([mistakes_table(self.policy.game, worst)] if (worst := self.departures(mistakes)) else [])

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables()) + notes_html(self.all_notes())

    def __repr__(self) -> str:
        worst = [("Costliest mistake", str(one)) for one in self.costliest(1) if one.move and one.cost > TOO_SMALL]
        summary = self.tables(0)[0]
        readings = 1 + len(self.other_readings())
        rows = [*summary.rows[:-readings], *worst, *summary.rows[-readings:]]
        departures = f"\n{self.against.summary_table()}" if self.against and self.against.sentences else ""
        return str(replace(summary, rows=rows)) + departures + notes_text(self.all_notes())


def not_built_in(readings: dict[str, str]) -> list[tuple[str, str]]:
    """Given how each policy was interpreted, by name, return the items for those that are not built in."""
    return [(name, text) for name, text in readings.items() if not text.lower().startswith(BUILT_IN.what)]
