"""What can be asked of a game's solver, and the one place where a game's solver is looked up."""

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn, Self

from ..core.compiled import Array
from ..core.errors import InputError
from ..games.catalogue import GAMES, load
from ..games.chart import PAIR, Chart
from ..games.game import Game
from ..games.policies.baselines import baseline
from ..games.policies.charts import upcard_chart
from ..games.policies.policy import Policy
from .analysis import Analysis, Exploitability, HandValues, IndexPlay, MatchPlay, SeatCard, Shows
from .cells import Cell, CellSums, cell_means
from .model import Model, NoModel


class Solver:
    """What is known exactly of `game`, against `opponents` in the form in which its environment holds them.

    This class knows nothing, and says so. A game's own solver overrides what it can answer.
    """

    policy_names: ClassVar[tuple[str, ...]] = ()
    """The policies that `policy_named` computes."""

    def __init__(self, game: Game, opponents: Any = None) -> None:
        self.game, self.opponents = game, opponents

    # Scores

    @property
    def why_unsolved(self) -> str | None:
        """A clause, or None where `analyse` can score any policy."""
        return "it has no solver"

    @property
    def is_sampled(self) -> bool:
        """Whether `analyse` gives an estimate, with its `sample`."""
        return False

    def seeded(self, seed: int) -> Self:
        """The same solver, with another sample if it takes one."""
        return self

    @property
    def regret_from(self) -> str | None:
        """What regret is measured from."""
        return None if self.why_unsolved else "optimum"

    def refuse(self) -> NoReturn:
        raise InputError(f"{self.game.name} has no exact answer, because {self.why_unsolved}")

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        """A policy's exact value, and what each of its decisions loses against the best play, or another policy's."""
        self.refuse()

    def can_follow(self, policy: Policy) -> bool:
        """Whether `analyse` leaves none of its play to be simulated."""
        return not self.why_unsolved and policy.fits_a_table

    def exploitability(self, policy: Policy, share: float = 1.0) -> Exploitability | None:
        """In a game of several players, what each gains by leaving a policy that they all play.

        A `share` under 1 asks for a rougher answer in that much of the time, where the whole takes seconds.
        """
        return None

    # The best play

    def best_play(self) -> Policy:
        self.refuse()

    def best_value(self) -> float:
        return self.analyse(self.best_play().snapshot()).value

    def random_play(self) -> Analysis:
        """For its `optimum`, from which regret is measured."""
        return self.analyse(baseline("random", self.game).snapshot())

    def policy_named(self, name: str) -> Policy:
        """One of `policy_names`."""
        return self.best_play()

    def model(self) -> Model:
        """The game as an explicit MDP."""
        raise NoModel(f"{self.game.name} has no transition model P, because {self.why_unsolved}")

    def model_if_any(self) -> Model | None:
        try:
            return self.model()
        except NoModel:
            return None

    def move_values(self, observation: Array, cards: Array) -> dict[int, float]:
        """What each legal move is worth to a player who sees `observation`, and holds `cards`, counted by value."""
        self.refuse()

    # Charts

    def chart_of(self, policy: Policy) -> Chart:
        """A policy as near as a chart can hold it."""
        return upcard_chart(policy)

    def best_chart(self) -> Chart:
        return self.chart_of(self.best_play().snapshot())

    def cell_sums(self, policy: Policy | None) -> list[CellSums]:
        """The values of the hands under `policy`, or for None those of each action with the best play after it."""
        self.refuse()

    def cell_values(self) -> dict[Cell, dict[str, float]]:
        """Each legal move's value in each cell of the chart, with the best play after it."""
        sums = self.cell_sums(None)
        return cell_means(sums, self.game.actions[: sums[0].weighted.shape[1]])

    def state_values(self, policy: Policy) -> dict[Cell, float]:
        """What each hard and soft cell is worth to a policy."""
        means = cell_means(self.cell_sums(policy), ["value"])
        return {cell: values["value"] for cell, values in means.items() if cell[0] != PAIR}

    def action_values(self) -> list[dict[str, Any]]:
        """The optimal action values, as rows for a person to read."""
        if self.game.chart_axes is None:
            return []
        column = self.game.chart_axes.field_name.removeprefix("dealer_")
        return [
            {"total": row, "soft": bool(kind), column: at, "values": values}
            for (kind, row, at), values in self.cell_values().items()
        ]

    # What only some games have

    def composition_value(self) -> float | None:
        """The value of the best play for the very cards held."""
        return None

    def by_seat(self) -> dict[int, float]:
        """The value of the best play from each seat."""
        return {}

    def dealer_ends(self) -> dict[str, dict[str, float]]:
        """By upcard, how the dealer's hand ends, with only the upcard out of the shoe and no peek."""
        return {}

    def hand_values(self, hand: list[int], upcard: int, seat: int | None, shows: Shows) -> HandValues:
        """For a hand that is not bust, given as ranks. `upcard` is a value, or 0 for none."""
        raise InputError(f"single hands are solved for blackjack and twenty-one, not for {self.game.name}")

    def seat_card(self) -> SeatCard | None:
        """In a game of several seats, a short card of each one's play."""
        return None

    def match_play(self, progress: Callable[[float, float], None] | None = None) -> MatchPlay | None:
        """What watching the score is worth."""
        return None

    def removal_effects(self) -> dict[str, float]:
        """What taking one card of each value from a fresh shoe does to the value."""
        return {}

    def index_plays(self, progress: Callable[[float, float], None] | None = None) -> list[IndexPlay]:
        """The true counts at which the best move changes."""
        return []


def solver_type(name: str) -> type[Solver]:
    found: type[Solver] = load(GAMES[name].solver)
    return found


def solver_for(game: Game, opponents: Any = None) -> Solver:
    return solver_type(game.name)(game, opponents)
