"""The base classes of the solvers, and the one place where a game's solver is looked up."""

from typing import Any, ClassVar, NoReturn, Self

from ..core.errors import InputError
from ..games.catalogue import GAMES, load
from ..games.chart import Chart
from ..games.game import Game
from ..games.policies.built_in import baseline
from ..games.policies.charts import upcard_chart
from ..games.policies.policy import Policy
from ..games.policies.transfer import adapt
from .analysis import Analysis, Decisions
from .model import Model, NoModel, TrueValues


class Solver:
    """The base class of the solvers, which evaluate policies and find the best play by dynamic programming.

    This class solves nothing, so a game that uses it directly is simulated. A game's own solver overrides what it can
    answer, and may implement the protocols in `protocols.py` too. `opponents` is the array in which the game's
    environment holds the other players' policies.
    """

    policy_names: ClassVar[tuple[str, ...]] = ()
    """The names of the built-in policies that `policy_named` computes."""

    def __init__(self, game: Game, opponents: Any = None) -> None:
        self.game, self.opponents = game, opponents

    # Scores

    @property
    def why_unsolved(self) -> str | None:
        """The reason that the game cannot be solved, as a clause, or None if `analyse` can evaluate any policy."""
        return "it has no solver"

    @property
    def is_sampled(self) -> bool:
        """Whether `analyse` gives a Monte Carlo estimate, described by `Analysis.sample`, and not an exact value."""
        return False

    def seeded(self, seed: int) -> Self:
        """Return a solver that samples with `seed`. An exact solver returns itself."""
        return self

    @property
    def regret_from(self) -> str | None:
        """The name of the reference from which regret is measured, such as "optimum", or None if there is none."""
        return None if self.why_unsolved else "optimum"

    def _refuse(self) -> NoReturn:
        raise InputError(f"{self.game.name} has no exact answer, because {self.why_unsolved}")

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        """Return a policy's value, and what each of its decisions loses against the best play or against `against`."""
        self._refuse()

    def can_follow(self, *policies: Policy) -> bool:
        """Return whether `analyse` can evaluate `policies` against each other, leaving no play to be simulated."""
        return not self.why_unsolved and all(policy.fits_a_table for policy in policies)

    # The best play

    def best_play(self) -> Policy:
        """Return the best policy: the optimum, the best strategy chart, or the best response to the opponents."""
        self._refuse()

    def best_value(self) -> float:
        """Return the expected return of a round under `best_play`."""
        return self.analyse(self.best_play().snapshot()).value

    def random_play(self) -> Analysis:
        """Evaluate the uniformly random policy. Any analysis has the optimal value, so this is a way to get that."""
        return self.analyse(baseline("random", self.game).snapshot())

    def decisions_by_hand(self) -> Decisions | None:
        """Return random play's decisions, with a row for each hand of cards, in a game that has no explicit MDP.

        Only rows whose losses are exact for any player who has seen those cards are given. None means there are none.
        """
        return None

    def policy_named(self, name: str) -> Policy:
        """Return the built-in policy called `name`, which is one of `policy_names`."""
        return self.best_play()

    def model(self) -> Model:
        """Return the game as an explicit MDP, or raise `NoModel` with the reason that it has none."""
        raise NoModel(f"{self.game.name} has no transition model P, because {self.why_unsolved}")

    def model_if_any(self) -> Model | None:
        """Return the game as an explicit MDP, or None if it has none."""
        try:
            return self.model()
        except NoModel:
            return None

    def true_values(self, policy: Policy) -> TrueValues:
        """Return a model in which to measure the estimates of the agent that plays `policy`, or raise `NoModel`."""
        return TrueValues.of(self.model())

    # Charts

    def chart_of(self, policy: Policy) -> Chart:
        """Return the strategy chart that comes nearest to `policy`."""
        return upcard_chart(policy)

    def best_chart(self) -> Chart:
        """Return the strategy chart of the best play."""
        return self.chart_of(self.best_play().snapshot())


class SeriesSolver(Solver):
    """The solver of a game of many rounds. It evaluates no policy, and takes its best play from a round's solver."""

    why_unsolved = "what happens in one round bears on the next"

    @property
    def of_a_round(self) -> Solver:
        """The solver of one round of the game."""
        return solver_for(self.game.round, self.opponents)

    def best_play(self) -> Policy:
        return adapt(self.of_a_round.best_play(), self.game)

    def policy_named(self, name: str) -> Policy:
        return adapt(self.of_a_round.policy_named(name), self.game)


def solver_type(name: str) -> type[Solver]:
    """Return the solver class that the catalogue lists for the game called `name`."""
    found: type[Solver] = load(GAMES[name].solver)
    return found


def solver_for(game: Game, opponents: Any = None) -> Solver:
    return solver_type(game.name)(game, opponents)
