"""What each move costs, V*(s) - Q*(s, a), in every state of a game.

By the performance-difference identity, the costs of a round's moves sum on average to the regret of whoever makes
them, even a player with memory. That needs a state to hold all that the player has seen. So from packs a state has the
cards of the hand, and where even those are not enough, the solver's cost is only an estimate. There, at a round's
first departure from the best play, a copy of the table is played out the best way on the same cards. The rest of the
round then costs what that *playout* paid, less what the round itself pays.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...games.cards import ACE, TEN
from ...games.game import Game
from ...games.policies.built_in import baseline
from ...games.policies.policy import Policy
from ...games.states import States
from ...solvers.analysis import TIE, Decisions
from ...solvers.model import Model, best_actions
from ...solvers.objective import PLAIN, Objective
from ...solvers.objective_solver import solver_under
from ...solvers.solver import Solver
from ..policy_diff.advantages import with_advantages

NATURAL = np.bincount([ACE, TEN])[ACE:]
"""The cards of a natural, counted by value."""


@dataclass(frozen=True)
class Prices:
    """The cost of each action in each state. A state is an observation, alone or with the cards of the hand."""

    game: Game
    solver: Solver
    states: States
    """Each state's observation, followed by its cards counted by value, or by zeros if it stands for any cards."""
    costs: Array
    """By state and action. An illegal action costs what action 0 does, which is played in its place."""
    best: Array
    """The best action in each state."""
    is_exact: Array
    """By state, whether its costs hold for any player."""
    values: Array | None
    """Each state's optimal value, in a game that has `P`."""
    optimum: float

    @cached_property
    def by_cards(self) -> bool:
        """Whether any state depends on the cards of the hand."""
        return bool(self.states.observations[:, -TEN:].any())

    @cached_property
    def largest(self) -> float:
        """The most that one move can cost."""
        return float(self.costs.max())

    @cached_property
    def played(self) -> Array:
        """By state and action, the action that is played."""
        legal = self.game.masks(self.states.observations[:, :-TEN])
        return np.asarray(np.where(legal, np.arange(legal.shape[1]), 0))

    @cached_property
    def needs_playout(self) -> Array:
        """By state and action, whether the cost is only an estimate."""
        return np.asarray(~self.is_exact[:, None] & (self.played != self.best[:, None]))

    @cached_property
    def best_play(self) -> Policy:
        return self.solver.best_play().snapshot()

    @cached_property
    def documented_regret(self) -> float:
        """The regret of the documented rule, which hits below 17."""
        analysis = self.solver.analyse(baseline("dealer", self.game).snapshot())
        return analysis.optimum - analysis.value

    def decisions(self, frequencies: Array) -> Decisions:
        """Return the moves that were made, given how many times a round each action was chosen in each state."""
        states, actions = np.nonzero(frequencies)
        made = np.zeros(self.costs.shape)
        np.add.at(made, (states, self.played[states, actions]), frequencies[states, actions])
        met = np.unique(states)
        rows, visits = self.states.observations[met].astype(np.int64), made[met].sum(axis=1, keepdims=True)
        best, losses = np.eye(len(self.game.actions))[self.best[met]], visits * self.costs[met]
        return Decisions(rows[:, :-TEN], rows[:, -TEN:], visits[:, 0], made[met] / visits, best, losses)


def prices_of(env: CardEnv, objective: Objective = PLAIN, seed: int = 0) -> Prices:
    """Return the costs of the moves in `env`, or raise `InputError` if its best play is not known."""
    solver = solver_under(objective, env.game, env.opponents).seeded(seed)
    if solver.why_unsolved:
        raise InputError(
            f"the moves of the {env.game.name} have no known cost, because {solver.why_unsolved}: "
            "watch a game of one round, or score the agent with twentyone.evaluate"
        )
    model = solver.model_if_any()
    return _from_decisions(solver) if model is None else _from_model(solver, model, objective)


def _states(game: Game, observations: Array, hands: Array, ignores: frozenset[str] = frozenset()) -> States:
    fields = [*game.fields, *(f"cards_of_{value}" for value in range(ACE, TEN + 1))]
    return States(np.hstack([observations, hands]), fields, ignores)


def _tidied(game: Game, observations: Array, costs: Array) -> Array:
    """Return costs with those of action 0 for the illegal actions, and with 0 for the rounding error of a tie."""
    costs = np.where(game.masks(observations), costs, costs[:, :1])
    return np.where(np.abs(costs) > 10 * TIE, costs, 0.0)


def _from_model(solver: Solver, model: Model, objective: Objective) -> Prices:
    game, q = solver.game, model.best_q(objective)
    values, hands = q.max(axis=1), np.zeros((len(q), TEN), np.int64)
    hands[len(game.all_states()) :] = NATURAL  # the classic game's, which looks like any soft 21
    states, costs = _states(game, model.observations, hands), _tidied(game, model.observations, values[:, None] - q)
    is_exact = np.ones(len(q), bool)
    return Prices(game, solver, states, costs, best_actions(q), is_exact, values, float(model.start @ values))


def _from_decisions(solver: Solver) -> Prices:
    """Return the solver's exact costs by the cards held, and then for every observation its average over the cards."""
    game, random_play = solver.game, solver.random_play()
    observations = game.all_states(game.ledger_fields).observations.astype(np.int64)
    once = np.eye(len(game.actions))[[0] * len(observations)]
    parts = [with_advantages(game, random_play, observations, once)]
    if (by_hand := solver.decisions_by_hand()) is not None:
        parts.append(by_hand.where(by_hand.frequency > 0))
    observations, hands = (np.concatenate([getattr(one, name) for one in parts]) for name in ("observations", "hands"))
    losses = np.concatenate([one.losses / one.frequency[:, None] for one in parts])
    best = solver.best_play().played(observations).argmax(axis=1)
    costs = _tidied(game, observations, losses - np.take_along_axis(losses, best[:, None], axis=1))
    states = _states(game, observations, hands, game.ledger_fields)
    return Prices(game, solver, states, costs, best, np.asarray(hands.any(axis=1)), None, random_play.optimum)
