"""What can be asked of a game's solver, and the one place where a game's solver is looked up."""

from typing import Any, ClassVar, NoReturn, Self

from ..core.compiled import Array
from ..core.errors import InputError
from ..games.catalogue import GAMES, load
from ..games.chart import Chart
from ..games.game import Game
from ..games.policies.baselines import baseline
from ..games.policies.charts import upcard_chart
from ..games.policies.policy import Policy
from .analysis import Analysis, Exploitability
from .cells import Cell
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

    def _refuse(self) -> NoReturn:
        raise InputError(f"{self.game.name} has no exact answer, because {self.why_unsolved}")

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        """A policy's exact value, and what each of its decisions loses against the best play, or another policy's."""
        self._refuse()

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
        self._refuse()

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
        self._refuse()

    # Charts

    def chart_of(self, policy: Policy) -> Chart:
        """A policy as near as a chart can hold it."""
        return upcard_chart(policy)

    def best_chart(self) -> Chart:
        return self.chart_of(self.best_play().snapshot())

    def state_values(self, policy: Policy) -> dict[Cell, float]:
        """Return the value of each hard and soft cell of the strategy chart under `policy`."""
        self._refuse()


def solver_type(name: str) -> type[Solver]:
    found: type[Solver] = load(GAMES[name].solver)
    return found


def solver_for(game: Game, opponents: Any = None) -> Solver:
    return solver_type(game.name)(game, opponents)
