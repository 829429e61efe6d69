"""Policy evaluation: by the game's solver where it has an answer, and otherwise by simulation."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...agents.adapters.policies import Scorable, StatefulAgent, tabulate
from ...core.compiled import Array
from ...core.intervals import Interval, margin_of
from ...envs.common.card_env import CardEnv
from ...games.game import Game
from ...games.policies.policy import Policy
from ...games.protocols import Betting
from ...solvers.analysis import Analysis
from ...solvers.objective import PLAIN, Objective
from ...solvers.objective_solver import solver_under
from ...solvers.returns import Returns
from ...solvers.solver import solver_for
from ...solvers.sums import TooManySums
from ..policy_diff.advantages import solve_advantages, with_advantages
from ..policy_diff.differences import Mistake
from ..simulation.episodes import Episodes, Sampler
from ..simulation.sampling import Moments, SimulationBudget, run
from ..simulation.shoe import ROUNDS_ROW, ShoeResults
from ..simulation.split_hands import Splits
from ..text_table import around
from ..watching.prices import Prices, prices_of
from ..watching.single import RulesChanged
from .real_play import NotPriced, RealPlay
from .score import OutcomeRates, Score

ROUNDS = 10_000_000
"""How many rounds are simulated by default. The slower kinds of simulation, below, play fewer."""
SPLITS, ROUNDS_BY_BATCH, ROUNDS_ONE_BY_ONE = 2_000_000, 1_000_000, 2_000
ROUNDS_FOR_REAL, ROUNDS_FOR_A_REAL_NETWORK = 20_000, 5_000
_EPISODES_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Scores:
    """Several policies' scores, with what is needed to pair those that were simulated on the same cards."""

    each: list[Score]
    moments: Moments | None = None
    gradients: dict[int, Array] = field(default_factory=dict)
    """For each simulated score, by index, its value's delta-method gradient with respect to the means in `moments`."""

    def margin(self, one: int, other: int) -> float | None:
        """Return half the width of the 95% interval of the difference of two values, or None if it is exact."""
        if self.moments is not None and {one, other} <= set(self.gradients):
            return self.moments.margin(self.gradients[one] - self.gradients[other])
        first, second = self.each[one].batches, self.each[other].batches
        if first is not None and second is not None:
            return float(margin_of(first - second))
        margins = [self.each[index].margin for index in (one, other)]
        if margins == [None, None]:
            return None
        return 0.0 if one == other else math.hypot(*(margin or 0 for margin in margins))


def score(
    policies: Sequence[Scorable],
    env: CardEnv,
    budget: SimulationBudget,
    share: float = 1.0,
    objective: Objective = PLAIN,
) -> Scores:
    """Score policies as they are now, on the same cards. `share` scales the default amount of simulation."""
    return _Scorer(env, budget, share, objective).score([tabulate(policy) for policy in policies])


class _Scorer:
    def __init__(self, env: CardEnv, budget: SimulationBudget, share: float, objective: Objective) -> None:
        self.env, self.budget, self.share, self.objective = env, budget, share, objective
        self.solver = solver_under(objective, env.game, env.opponents).seeded(budget.seed)
        self.rounds_row = ROUNDS_ROW if isinstance(env.game, Betting) else None
        """The row of a sampler's output that counts an episode's rounds, or None if values are per episode."""

    def score(self, given: list[Scorable]) -> Scores:
        found = {index: self._played_for_real(one) for index, one in enumerate(given) if isinstance(one, StatefulAgent)}
        policies = {index: one for index, one in enumerate(given) if isinstance(one, Policy)}
        analyses = {index: self.solver.analyse(one) for index, one in policies.items() if not self.solver.why_unsolved}
        found |= {index: self._solved(policies[index], analysis) for index, analysis in analyses.items()}

        if self.solver.why_unsolved and not self.budget.rounds and self.objective.utility is not None:
            found |= self._by_their_returns(policies)
            policies = {index: one for index, one in policies.items() if index not in found}

        precision = self.budget.precision or math.inf
        is_too_rough = any(2 * (found[index].margin or 0) > precision for index in analyses)
        simulates_all = bool(self.budget.rounds or self.solver.why_unsolved or is_too_rough)
        # Otherwise only the policies whose splits the solver could not follow are simulated.
        simulated = {index: one for index, one in policies.items() if simulates_all or analyses[index].splits}
        moments, gradients = None, {}
        if simulated and (simulates_all or not all(policy.fits_a_table for policy in simulated.values())):
            moments = self._simulate(list(simulated.values()))
            for place, (index, policy) in enumerate(simulated.items()):
                found[index], gradients[index] = self._from_episodes(policy, analyses.get(index), moments, place)
        elif simulated:
            samplers = [Splits(self.env, policy, analyses[index].splits) for index, policy in simulated.items()]
            moments = run(samplers, self.budget, int(self.share * SPLITS))
            for place, index in enumerate(simulated):
                found[index], gradients[index] = self._with_splits(found[index], analyses[index], moments, place)
        return Scores([found[index] for index in range(len(given))], moments, gradients)

    def _new_score(self, policy: Scorable, value: float, analysis: Analysis | None) -> Score:
        """Return an exact score, with the optimum and the decisions of `analysis` if there is one."""
        result = Score(policy, value, "exact", regret_from=self.solver.regret_from, objective=self.objective)
        if isinstance(policy, Policy):
            find_returns = partial(returns_of, policy, self.env, self.objective.gamma, self.budget.seed)
            result = replace(result, find_returns=find_returns)
        if analysis:
            result = replace(result, optimum=analysis.optimum, sample=analysis.sample)
            result = replace(result, decisions=analysis.decisions, lacks_split_hands=bool(analysis.splits))
        return result

    def _as_simulated(self, result: Score, interval: Interval, rounds: int, batches: Array | None = None) -> Score:
        seed = self.budget.seed
        return replace(result, method="simulated", interval=interval, rounds=rounds, seed=seed, batches=batches)

    def _solved(self, policy: Policy, analysis: Analysis) -> Score:
        result = self._new_score(policy, analysis.value, analysis)
        if analysis.rates:
            result = replace(result, outcomes=OutcomeRates(analysis.rates, analysis.std, "exact"))
        if sample := analysis.sample:
            interval = around(analysis.value, float(margin_of(sample.values)))
            return self._as_simulated(result, interval, sample.rounds, sample.values)
        return result

    def _by_their_returns(self, policies: dict[int, Policy]) -> dict[int, Score]:
        """Return the exact mean utilities of `policies` if the game has a model, in which no optimum need be known."""
        if solver_for(self.env.game, self.env.opponents).model_if_any() is None:
            return {}
        found = {}
        for index, policy in policies.items():
            amounts, chances = np.array(returns_of(policy, self.env, 1.0, self.budget.seed)).T
            found[index] = self._new_score(policy, float(chances @ self.objective.worth(amounts)), None)
        return found

    def _with_splits(self, solved: Score, analysis: Analysis, moments: Moments, place: int) -> tuple[Score, Array]:
        """Correct a score that assumed the best chart's play on split hands, by simulating the policy's own.

        That simulation is sampler `place` in `moments`. The array is the estimate's gradient, for paired intervals.
        """
        gain, gradient = moments.estimate(place)
        chance = float(sum(split.chance for split in analysis.splits))
        cost = Mistake("all split hands (simulated)", "as learned", "by the chart", chance, -gain / chance, -gain)
        note = f"{solved.name} looks at its other split hands: unsplit rounds are exact, and only splits are simulated"
        result = replace(solved, value=solved.value + gain, after_splits=cost, notes=[note])
        return self._as_simulated(result, moments.interval(result.value, gradient), moments.episodes), gradient

    def _run(self, samplers: Sequence[Sampler], default_rounds: int, in_python: bool, rare: float = 0.0) -> Moments:
        rounds = int(self.share * default_rounds)
        return run(samplers, self.budget, rounds, self.env.game.rounds_an_episode, self.rounds_row, in_python, rare)

    def _simulate(self, policies: list[Policy]) -> Moments:
        samplers = [Episodes(self.env, policy, self.objective) for policy in policies]
        in_python = any(sampler.lookup is None for sampler in samplers)
        if any(sampler.in_python or sampler.policy.is_slow for sampler in samplers):
            return self._run(samplers, ROUNDS_ONE_BY_ONE, in_python)
        return self._run(samplers, ROUNDS_BY_BATCH if in_python else ROUNDS, in_python)

    def _from_episodes(
        self, policy: Scorable, analysis: Analysis | None, moments: Moments, place: int
    ) -> tuple[Score, Array]:
        """Return the score from sampler `place`'s whole episodes, and its value's gradient for the delta method."""
        value, gradient = moments.estimate(place, per=self.rounds_row)
        result = self._new_score(policy, value, analysis)
        if self.rounds_row is None:
            rounds = moments.episodes * self.env.game.rounds_an_episode
            result = replace(result, outcomes=outcomes_in(moments, place, self.env.game))
        else:
            rounds, shoe, notes = moments.sums[place, self.rounds_row], ShoeResults.of(moments, place), []
            if shoe.mean_bet == 0:
                notes.append(f"{policy.name} sits out every round: a policy that does not bet makes the smallest")
            result = replace(result, shoe=shoe, outcomes=OutcomeRates(std=shoe.std), notes=notes)
        return self._as_simulated(result, moments.interval(value, gradient), int(rounds)), gradient

    def _play(self, agent: StatefulAgent, counts_moves: bool, prices: Prices | None) -> tuple[RealPlay, Moments]:
        rounds = ROUNDS_FOR_A_REAL_NETWORK if agent.is_slow else ROUNDS_FOR_REAL
        try:
            with agent.playing(self.budget.seed) as (deal, steps):
                sampler = RealPlay(deal, steps, counts_moves, self.objective, prices)
                return sampler, self._run([sampler], rounds, True, prices.largest if prices else 0.0)
        except (NotPriced, RulesChanged):
            return self._play(agent, counts_moves, None)

    def _played_for_real(self, agent: StatefulAgent) -> Score:
        advantages = solve_advantages(self.env) if self.objective.is_plain else None
        prices = None if self.solver.why_unsolved else prices_of(self.env, self.objective, self.budget.seed)
        sampler, moments = self._play(agent, advantages is not None, prices)
        for_the_optimum = None if self.solver.why_unsolved else self.solver.random_play()
        result, _ = self._from_episodes(agent, for_the_optimum, moments, 0)

        notes = [*result.notes, f"{agent.name} is played for real, because {agent.reason}"]
        if not self.objective.is_plain:
            notes.append("under gamma or utility the mistakes of real play are not listed")
        decisions, illegal_moves = None, None
        if advantages is not None:
            observations, counts = sampler.moves()
            decisions = with_advantages(self.env.game, advantages, observations, counts / moments.episodes)
            illegal_moves = float((counts * ~self.env.game.masks(observations)).sum() / moments.episodes)
        returns, times = np.array(list(sampler.returns.items())).T
        outcomes = result.outcomes if sampler.recorder.has_measures else OutcomeRates(std=result.outcomes.std)
        if prices:  # the moments are those of the moves' costs
            outcomes = replace(outcomes, std=float(np.cov(returns, fweights=times.astype(int))) ** 0.5)
        return replace(
            result,
            notes=notes,
            outcomes=outcomes,
            decisions=decisions,
            counted_illegal_moves=illegal_moves,
            find_returns=partial(Returns.of, returns, times, result.rounds),
        )


def outcomes_in(moments: Moments, place: int, game: Game) -> OutcomeRates:
    """Return the rates of wins, busts and so on, and the return's standard deviation, for sampler number `place`."""
    rates = {name: moments.mean(place, row) for row, name in enumerate(game.measures, start=1)}
    return OutcomeRates(rates, float(moments.error(moments.estimate(place)[1]) * moments.episodes**0.5), "simulated")


def returns_of(policy: Policy, env: CardEnv, gamma: float, seed: int) -> Returns:
    """Return the distribution of a policy's return: exact where the game has a model, and otherwise simulated."""
    model = solver_for(env.game, env.opponents).model_if_any()
    if model is not None:
        with suppress(TooManySums):
            return model.returns(policy.table.played_at(model.observations), gamma)
    sampler = Episodes(env, policy, Objective(gamma))
    rounds = ROUNDS_ONE_BY_ONE if sampler.in_python or policy.is_slow else ROUNDS_BY_BATCH
    episodes = math.ceil(rounds / env.game.rounds_an_episode)
    firsts = range(0, episodes, _EPISODES_AT_ONCE)
    returns = [sampler.sample(seed, first, min(_EPISODES_AT_ONCE, episodes - first))[0].copy() for first in firsts]
    distinct, counts = np.unique(np.concatenate(returns), return_counts=True)
    return Returns.of(distinct, counts, rounds)
