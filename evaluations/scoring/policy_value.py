"""The value of tabulated policies: from the game's solver where it has an answer, and otherwise by simulation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...agents.adapters.policies import Player
from ...core.compiled import Array
from ...core.intervals import margin_of
from ...envs.common.card_env import CardEnv
from ...games.game import Game
from ...games.policies.policy import Policy
from ...games.protocols import Betting
from ...solvers.analysis import Split
from ...solvers.objective import PLAIN, Objective
from ...solvers.objective_solver import solver_under
from ...solvers.returns import Returns
from ...solvers.solver import Solver, solver_for
from ..policy_diff.advantages import priced, prices_of
from ..policy_diff.mistakes import Mistake
from ..simulation.episodes import Episodes
from ..simulation.online import RealPlay
from ..simulation.sampling import Moments, SimulationBudget, run
from ..simulation.shoe import ROUNDS_ROW, ShoeResults
from ..simulation.splits import Splits
from .result import Evaluation

ROUNDS = 10_000_000
"""How many rounds are simulated unless the caller says. Slower kinds of work do fewer."""
SPLITS, ROUNDS_BY_BATCH, ROUNDS_ONE_BY_ONE = 2_000_000, 1_000_000, 2_000
ROUNDS_FOR_REAL, ROUNDS_FOR_A_REAL_NETWORK = 20_000, 5_000
_EPISODES_AT_ONCE = 1 << 15


@dataclass
class Scores:
    """Evaluations, with what is needed to pair those that were simulated on the same cards."""

    evaluations: list[Evaluation]
    moments: Moments | None = None
    gradients: dict[int, Array] = field(default_factory=dict)
    splits_left_out: list[int] = field(default_factory=list)
    """Which evaluations' decisions have none on split hands, because the solver could not follow those."""

    def margin(self, one: int, other: int) -> float | None:
        """Half the width of the 95% interval of the difference of two values, or None if it is exact."""
        if self.moments is not None and {one, other} <= set(self.gradients):
            return self.moments.margin(self.gradients[one] - self.gradients[other])
        first, second = self.evaluations[one].batches, self.evaluations[other].batches
        if first is not None and second is not None:
            return float(margin_of(first - second))
        margins = [self.evaluations[index].margin for index in (one, other)]
        if margins == [None, None]:
            return None
        return 0.0 if one == other else math.hypot(*(margin or 0 for margin in margins))


def score(
    policies: Sequence[Policy], env: CardEnv, budget: SimulationBudget, share: float = 1.0, objective: Objective = PLAIN
) -> Scores:
    """Value policies as they are now, on the same cards. `share` scales the default amount of simulation."""
    solver = solver_under(objective, env.game, env.opponents).seeded(budget.seed)
    scores = Scores([Evaluation.of(policy.snapshot(), env, solver.regret_from, objective) for policy in policies])
    tables = {}
    for index, result in enumerate(scores.evaluations):
        if isinstance(result.policy, Player):
            _play_for_real(result, result.policy, env, budget, share)
            if not solver.why_unsolved:
                result.set_optimum(solver.random_play())
        else:
            result.find_returns = partial(returns_of, result.policy, env, objective.gamma, budget.seed)
            tables[index] = result
    splits = {index: _solve(result, solver, budget.seed) for index, result in tables.items()}
    scores.splits_left_out = [index for index, own in splits.items() if own]
    too_large = any(not tables[index].policy.fits_a_table for index in scores.splits_left_out)
    too_rough = any(2 * (result.margin or 0) > (budget.precision or math.inf) for result in tables.values())
    if tables and (budget.rounds or solver.why_unsolved or too_rough):
        _simulate(scores, tables, env, budget, share)
    elif too_large:  # the others stay exact, as they would be alone
        _simulate(scores, {index: tables[index] for index in scores.splits_left_out}, env, budget, share)
    elif scores.splits_left_out:
        _simulate_splits(scores, {index: splits[index] for index in scores.splits_left_out}, env, budget, share)
    return scores


def _solve(result: Evaluation, solver: Solver, seed: int) -> list[Split]:
    """Fill in all that a solver can. Returns the splits that it leaves to be simulated."""
    if solver.why_unsolved:
        return []
    analysis = solver.analyse(result.policy)
    result.set_optimum(analysis)
    result.value, result.decisions = analysis.value, analysis.decisions
    if analysis.sample:
        result.set_sampled(analysis.sample, seed)
    if analysis.rates:
        result.rates, result.rates_method = analysis.rates, "exact"
        result.std = analysis.std if result.objective.is_plain else None
    return analysis.splits


def returns_of(policy: Policy, env: CardEnv, gamma: float, seed: int) -> Returns:
    """Exact where the game has a model, and otherwise from a simulation of its own."""
    model = solver_for(env.game, env.opponents).model_if_any()
    if model is not None:
        return model.returns(policy.table.played_at(model.observations), gamma)
    sampler = Episodes(env, policy, Objective(gamma))
    rounds = ROUNDS_ONE_BY_ONE if sampler.in_python or policy.is_slow else ROUNDS_BY_BATCH
    episodes = math.ceil(rounds / env.game.rounds_an_episode)
    firsts = range(0, episodes, _EPISODES_AT_ONCE)
    returns = [sampler.sample(seed, first, min(_EPISODES_AT_ONCE, episodes - first))[0].copy() for first in firsts]
    distinct, counts = np.unique(np.concatenate(returns), return_counts=True)
    return Returns.of(distinct, counts, rounds)


def _simulate_splits(
    scores: Scores, splits: dict[int, list[Split]], env: CardEnv, budget: SimulationBudget, share: float
) -> None:
    samplers = [Splits(env, scores.evaluations[index].policy, own) for index, own in splits.items()]
    scores.moments = moments = run(samplers, budget, int(share * SPLITS))
    for place, (index, own) in enumerate(splits.items()):
        result = scores.evaluations[index]
        gain, scores.gradients[index] = moments.estimate(place)
        result.set_simulated(result.value + gain, moments, scores.gradients[index], moments.episodes, budget.seed)
        chance = float(sum(split.chance for split in own))
        result.after_splits = Mistake(
            "all split hands (simulated)", "as learned", "by the chart", chance, -gain / chance, -gain
        )
        result.notes.append(
            f"{result.name} looks at its other split hands: unsplit rounds are exact, and only splits are simulated"
        )


def _rounds_in_an_episode(game: Game) -> tuple[float, int | None]:
    """About how many there are, and the row of a sample that counts them if that varies."""
    return game.rounds_an_episode, ROUNDS_ROW if isinstance(game, Betting) else None


def _simulate(
    scores: Scores, results: dict[int, Evaluation], env: CardEnv, budget: SimulationBudget, share: float
) -> None:
    samplers = [Episodes(env, result.policy, result.objective) for result in results.values()]
    in_python = any(sampler.lookup is None for sampler in samplers)
    slow = any(sampler.in_python or sampler.policy.is_slow for sampler in samplers)
    default = int(share * (ROUNDS_ONE_BY_ONE if slow else ROUNDS_BY_BATCH if in_python else ROUNDS))
    scores.moments = run(samplers, budget, default, *_rounds_in_an_episode(env.game), in_python)
    for place, (index, result) in enumerate(results.items()):
        scores.gradients[index] = _take_estimates(result, scores.moments, place, budget.seed)


def _play_for_real(result: Evaluation, player: Player, env: CardEnv, budget: SimulationBudget, share: float) -> None:
    prices = prices_of(env) if result.objective.is_plain else None
    default = int(share * (ROUNDS_FOR_A_REAL_NETWORK if player.is_slow else ROUNDS_FOR_REAL))
    with player.playing(budget.seed) as (deal, decisions):
        sampler = RealPlay(deal, decisions, prices is not None, result.objective)
        moments = run([sampler], budget, default, *_rounds_in_an_episode(env.game), True)
    _take_estimates(result, moments, 0, budget.seed)
    counts = np.array(list(sampler.returns.items())).T
    result.find_returns = partial(Returns.of, counts[0], counts[1], result.rounds)
    if not deal.has_measures:
        result.rates, result.rates_method = {}, None
    result.notes.append(f"{result.name} is played for real, because {player.reason}")
    if not result.objective.is_plain:
        result.notes.append("under gamma or utility the moves of real play are not priced, so none of them is listed")
    if prices is not None:
        observations, counts = sampler.moves()
        result.decisions = priced(env, prices, observations, counts / moments.episodes)
        result.illegal_moves = float((counts * ~env.game.masks(observations)).sum() / moments.episodes)


def _take_estimates(result: Evaluation, moments: Moments, place: int, seed: int) -> Array:
    """Fill in a result from a simulation of whole episodes. Returns the gradient of its value."""
    each, per = _rounds_in_an_episode(result.policy.game)
    value, gradient = moments.estimate(place, per=per)
    rounds = moments.episodes * each if per is None else moments.sums[place, per]
    result.set_simulated(value, moments, gradient, int(rounds), seed)
    if per is None:
        result.rates, result.rates_method = rates_in(moments, place, result.policy.game), "simulated"
        if result.objective.is_plain:
            result.std = std_in(moments, place)
    else:
        result.shoe = ShoeResults.of(moments, place)
        result.std = result.shoe.std
        if result.shoe.mean_bet == 0:
            result.notes.append(f"{result.name} sits out every round: a policy that does not bet makes the smallest")
    return gradient


def rates_in(moments: Moments, place: int, game: Game) -> dict[str, float]:
    return {name: moments.mean(place, row) for row, name in enumerate(game.measures, start=1)}


def std_in(moments: Moments, place: int) -> float:
    return float(moments.error(moments.estimate(place)[1]) * moments.episodes**0.5)
