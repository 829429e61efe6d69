"""`evaluate`: a policy's exact score where there is one, and a simulated one where there is not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..agents.baselines import solvable
from ..agents.charts.cells import Legend
from ..agents.loading import DEFAULT_ENV, Reader
from ..agents.policy import Policy
from ..agents.reading.hints import Takes
from ..agents.reading.policies import Player
from ..core.compiled import Array
from ..envs.making import EnvLike
from ..envs.single import CardEnv
from ..envs.wrapped import UserEnv
from ..games.blackjack.shoe_game import BlackjackShoe
from ..games.cards import PACK
from ..games.game import Game
from ..games.twenty_one.game import TwentyOne
from ..games.twenty_one.match_game import Match
from ..solvers.analysis import Decisions
from ..solvers.by_hands import Split
from ..solvers.response import exploitability
from .exact import exact_analysis, reference_of, situation_table
from .live import RealPlay
from .mistakes import Mistake
from .pricing import priced, prices_of
from .result import Evaluation
from .sampling import Moments, Progress, SimulationBudget, run
from .shoe import ROUNDS_ROW, ShoeResults
from .simulation import Episodes, Splits

ROUNDS = 10_000_000
"""How many rounds are simulated unless the caller says. Slower kinds of work do fewer."""
SPLITS, ROUNDS_FOR_RATES, ROUNDS_BY_BATCH, ROUNDS_ONE_BY_ONE = 2_000_000, 1_000_000, 1_000_000, 2_000
ROUNDS_FOR_REAL, ROUNDS_FOR_A_REAL_NETWORK, ROUNDS_FOR_SPLIT_HANDS = 20_000, 5_000, 250_000
_CARDS_A_HAND = 2.75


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
        margins = [self.evaluations[index].margin for index in (one, other)]
        if margins == [None, None]:
            return None
        return 0.0 if one == other else math.hypot(*(margin or 0 for margin in margins))


def evaluate(
    policy: Any,
    env: EnvLike = DEFAULT_ENV,
    *,
    takes: Takes = None,
    gives: str | None = None,
    simulate: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    legend: Legend = None,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Score any policy on `env`: an instance with any wrappers, or an id with its `options`.

    `takes` says what a function, network or table takes: its fields in order, "observation" or "batch",
    "one_hot", or "state" for the numbers of `P`. `gives` is "action", "probabilities", "q_values" or "logits".
    Without them the policy is read only if one reading fits, and the result's `read_as` says which.
    `legend` says what a chart's own codes mean, as in `{"0": "stand", "1": "hit"}`.

    `simulate` plays that many rounds even where an exact value exists. `precision` plays on until the
    95% interval is no wider than that, wherever there is something to simulate.
    """
    user_env, budget = UserEnv(env, **options), SimulationBudget(simulate, precision, seed, threads, progress)
    snapshot = Reader(user_env, takes, gives, legend).to_score(policy)
    result = score_and_explain([snapshot], user_env.bare, budget).evaluations[0]
    if not isinstance(snapshot, Player):
        if not result.rates and result.shoe is None:
            sampler = Episodes(user_env.bare, snapshot)
            _add_rates(result, run([sampler], SimulationBudget(seed=seed, threads=threads), ROUNDS_FOR_RATES), 0)
        add_exploitability(result)
    return result


def add_exploitability(result: Evaluation) -> None:
    game = result.policy.game
    if type(game) is TwentyOne:
        solved, inexact = solvable(game)
        result.exploitability = exploitability(solved, situation_table(result.policy))
        if inexact:
            result.notes.append("NashConv is that on the infinite deck: from a pack it is known only for two")


def score_and_explain(policies: Sequence[Policy], env: CardEnv, budget: SimulationBudget) -> Scores:
    """`score`, with every decision accounted for."""
    scores = score(policies, env, budget)
    for index in scores.splits_left_out:
        _add_split_hands(scores.evaluations[index], env, budget.seed)
    return scores


def score(policies: Sequence[Policy], env: CardEnv, budget: SimulationBudget, share: float = 1.0) -> Scores:
    """Value policies as they are now, on the same cards. `share` scales the default amount of simulation."""
    scores = Scores([Evaluation.of(policy.snapshot(), env, reference_of(env.game)) for policy in policies])
    tables = {}
    for index, result in enumerate(scores.evaluations):
        if isinstance(result.policy, Player):
            _play_for_real(result, result.policy, env, budget, share)
        else:
            tables[index] = result
    splits = {index: _solve(result, env) for index, result in tables.items()}
    scores.splits_left_out = [index for index, own in splits.items() if own]
    too_large = any(not tables[index].policy.fits_a_table for index in scores.splits_left_out)
    if tables and (budget.rounds or reference_of(env.game) is None or too_large):
        _simulate(scores, tables, env, budget, share)
    elif scores.splits_left_out:
        _simulate_splits(scores, {index: splits[index] for index in scores.splits_left_out}, env, budget, share)
    return scores


def _solve(result: Evaluation, env: CardEnv) -> list[Split]:
    """Fill in all that a solver can. Returns the splits that it leaves to be simulated."""
    found = exact_analysis(result.policy, env.opponents)
    if found is None:
        return []
    analysis, splits = found
    result.value, result.optimum, result.decisions = analysis.value, analysis.optimum, analysis.decisions
    if analysis.rates:
        result.rates, result.rates_method, result.std = analysis.rates, "exact", analysis.std
    return splits


def _simulate_splits(
    scores: Scores, splits: dict[int, list[Split]], env: CardEnv, budget: SimulationBudget, share: float
) -> None:
    pool = [split for own in splits.values() for split in own]
    samplers = [Splits(env, scores.evaluations[index].policy, own, pool) for index, own in splits.items()]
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


def _add_split_hands(result: Evaluation, env: CardEnv, seed: int) -> None:
    """Count the decisions on split hands in dealt rounds, and put them beside the exact ones."""
    prices = prices_of(env)
    assert prices is not None and result.decisions is not None
    seen, played = [], []
    for observations, probabilities in Episodes(env, result.policy).decisions(seed, ROUNDS_FOR_SPLIT_HANDS):
        was_split = env.game.columns(observations)["was_split"] > 0
        seen.append(observations[was_split])
        played.append(probabilities[was_split] / ROUNDS_FOR_SPLIT_HANDS)
    on_split_hands = priced(env, prices, np.concatenate(seen), np.concatenate(played))
    result.decisions = Decisions.joined([result.decisions, on_split_hands])


def _rounds_in_an_episode(game: Game) -> tuple[float, int | None]:
    """About how many there are, and the row of a sample that counts them if that varies."""
    if isinstance(game, BlackjackShoe):
        return 1 + game.penetration * PACK * (game.decks or 0) / (_CARDS_A_HAND * (game.players + 1)), ROUNDS_ROW
    return float(game.rounds) if isinstance(game, Match) else 1.0, None


def _simulate(
    scores: Scores, results: dict[int, Evaluation], env: CardEnv, budget: SimulationBudget, share: float
) -> None:
    samplers = [Episodes(env, result.policy) for result in results.values()]
    in_python = any(sampler.lookup is None for sampler in samplers)
    slow = any(sampler.in_python or sampler.policy.is_slow for sampler in samplers)
    default = int(share * (ROUNDS_ONE_BY_ONE if slow else ROUNDS_BY_BATCH if in_python else ROUNDS))
    scores.moments = run(samplers, budget, default, *_rounds_in_an_episode(env.game), in_python)
    for place, (index, result) in enumerate(results.items()):
        scores.gradients[index] = _take_estimates(result, scores.moments, place, budget.seed)


def _play_for_real(result: Evaluation, player: Player, env: CardEnv, budget: SimulationBudget, share: float) -> None:
    prices = prices_of(env)
    default = int(share * (ROUNDS_FOR_A_REAL_NETWORK if player.is_slow else ROUNDS_FOR_REAL))
    with player.playing(budget.seed) as (deal, decisions):
        sampler = RealPlay(deal, decisions, counts_moves=prices is not None)
        moments = run([sampler], budget, default, *_rounds_in_an_episode(env.game), True)
    _take_estimates(result, moments, 0, budget.seed)
    if not deal.has_measures:
        result.rates, result.rates_method = {}, None
    result.notes.append(f"{result.name} is played for real, because {player.reason}")
    if prices is not None:
        observations, counts = sampler.moves()
        result.optimum = prices.optimum
        result.decisions = priced(env, prices, observations, counts / moments.episodes)
        result.illegal_moves = float((counts * ~env.game.masks(observations)).sum() / moments.episodes)


def _take_estimates(result: Evaluation, moments: Moments, place: int, seed: int) -> Array:
    """Fill in a result from a simulation of whole episodes. Returns the gradient of its value."""
    each, per = _rounds_in_an_episode(result.policy.game)
    value, gradient = moments.estimate(place, per=per)
    rounds = moments.episodes * each if per is None else moments.sums[place, per]
    result.set_simulated(value, moments, gradient, int(rounds), seed)
    if per is None:
        _add_rates(result, moments, place)
    else:
        result.shoe = ShoeResults.of(moments, place)
        result.std = result.shoe.std
    return gradient


def _add_rates(result: Evaluation, moments: Moments, place: int) -> None:
    measures = enumerate(result.policy.game.measures, start=1)
    result.rates, result.rates_method = {name: moments.mean(place, row) for row, name in measures}, "simulated"
    result.std = moments.error(moments.estimate(place)[1]) * moments.episodes**0.5
