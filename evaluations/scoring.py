"""`evaluate`: a policy's exact score where there is one, and a simulated one where there is not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..agents.baselines import solvable
from ..agents.charts.cells import Legend
from ..agents.loading import DEFAULT_ENV, as_policy
from ..agents.policy import Policy
from ..envs.making import EnvLike, make_env
from ..envs.single import CardEnv
from ..games.blackjack.shoe_game import BlackjackShoe
from ..games.cards import PACK
from ..games.compiled import Array
from ..games.twenty_one.game import TwentyOne
from ..games.twenty_one.match_game import Match
from ..solvers.response import exploitability
from .exact import exact_account, reference_of, situation_table
from .mistakes import Mistake
from .result import Evaluation
from .sampling import Z_95, Effort, Moments, Progress, run
from .shoe import ROUNDS_ROW, ShoeResults
from .simulation import Episodes, Splits
from .tables import around

ROUNDS = 10_000_000
"""How many rounds are simulated unless the caller says. Slower kinds of work do fewer."""
SPLITS, ROUNDS_FOR_RATES, ROUNDS_BY_BATCH, ROUNDS_ONE_BY_ONE = 2_000_000, 1_000_000, 1_000_000, 2_000
_CARDS_A_HAND = 2.75


@dataclass(frozen=True)
class Scores:
    """Evaluations from the same cards, with what is needed to pair them."""

    evaluations: list[Evaluation]
    moments: Moments | None
    gradients: dict[int, Array]

    def margin(self, one: int, other: int) -> float | None:
        """Half the width of the 95% interval of the difference of two values, or None if it is exact."""
        if self.moments is None or not {one, other} & set(self.gradients):
            return None
        return Z_95 * self.moments.error(np.subtract(self.gradients.get(one, 0), self.gradients.get(other, 0)))


def evaluate(
    policy: Any,
    env: EnvLike = DEFAULT_ENV,
    *,
    simulate: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    legend: Legend = None,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Score any policy on `env`: an instance, or an id with its `options`.

    `simulate` plays that many rounds even where an exact value exists. `precision` plays on until the
    95% interval is no wider than that, wherever there is something to simulate.
    """
    made = make_env(env, **options)
    effort = Effort(simulate, precision, seed, threads, progress)
    result = score([as_policy(policy, made, legend=legend)], made, effort).evaluations[0]
    if not result.rates and result.shoe is None:
        _add_rates(
            result,
            run([Episodes(made, result.policy)], Effort(seed=seed, threads=threads), ROUNDS_FOR_RATES),
            0,
        )
    add_exploitability(result)
    return result


def add_exploitability(result: Evaluation) -> None:
    game = result.policy.game
    if type(game) is TwentyOne:
        solved, inexact = solvable(game)
        result.exploitability = exploitability(solved, situation_table(result.policy))
        result.notes += ["NashConv is that on the infinite deck: from a pack it is known only for two"] * len(inexact)


def score(policies: Sequence[Policy], env: CardEnv, effort: Effort, share: float = 1.0) -> Scores:
    """Value policies on the same cards. `share` scales the default amount of simulation."""
    accounts = [exact_account(policy, env.rivals) for policy in policies]
    results = [Evaluation(policy, np.nan, "exact", regret_from=reference_of(env.game)) for policy in policies]
    splits = {}
    for index, (result, found) in enumerate(zip(results, accounts, strict=True)):
        if found:
            account, splits[index] = found
            result.value, result.optimum, result.decisions = account.value, account.optimum, account.decisions
            if account.rates:
                result.rates, result.rates_method, result.std = account.rates, "exact", account.std
    splits = {index: own for index, own in splits.items() if own}
    if effort.rounds or not all(accounts) or not all(policies[index].fits_a_table for index in splits):
        return _simulate(results, env, effort, share)
    if not splits:
        return Scores(results, None, {})

    pool = [split for own in splits.values() for split in own]
    moments = run([Splits(env, policies[i], own, pool) for i, own in splits.items()], effort, int(share * SPLITS))
    gradients = {}
    for place, (index, own) in enumerate(splits.items()):
        result = results[index]
        gain, gradients[index] = moments.estimate(place)
        _set_simulated(result, result.value + gain, moments.error(gradients[index]), moments.episodes)
        chance = float(sum(split.chance for split in own))
        result.after_splits = Mistake(
            "all split hands (simulated)", "as learned", "by the chart", chance, -gain / chance, -gain
        )
        result.notes.append(
            f"{result.name} looks at its other split hands: unsplit rounds are exact, and only splits are simulated"
        )
    return Scores(results, moments, gradients)


def _set_simulated(result: Evaluation, value: float, error: float, rounds: int) -> None:
    result.value, result.method, result.rounds, result.interval = (
        value,
        "simulated",
        rounds,
        around(value, Z_95 * error),
    )


def _add_rates(result: Evaluation, moments: Moments, index: int) -> None:
    measures = enumerate(result.policy.game.measures, start=1)
    result.rates, result.rates_method = (
        {name: moments.mean(index, row) for row, name in measures},
        "simulated",
    )
    result.std = moments.error(moments.estimate(index)[1]) * moments.episodes**0.5


def _simulate(results: list[Evaluation], env: CardEnv, effort: Effort, share: float) -> Scores:
    game, samplers = env.game, [Episodes(env, result.policy) for result in results]
    in_python = any(sampler.lookup is None for sampler in samplers)
    slow = any(sampler.in_python or sampler.policy.is_slow for sampler in samplers)
    default = max(int(share * (ROUNDS_ONE_BY_ONE if slow else ROUNDS_BY_BATCH if in_python else ROUNDS)), 2)
    per, each = None, float(game.rounds) if isinstance(game, Match) else 1.0
    if isinstance(game, BlackjackShoe):
        per, each = (
            ROUNDS_ROW,
            1 + game.penetration * PACK * (game.decks or 0) / (_CARDS_A_HAND * (game.players + 1)),
        )
    moments = run(samplers, effort, default, each, per, in_python)
    gradients = {}
    for index, result in enumerate(results):
        value, gradients[index] = moments.estimate(index, per=per)
        rounds = moments.episodes * each if per is None else moments.sums[index, per]
        _set_simulated(result, value, moments.error(gradients[index]), int(rounds))
        if per is None:
            _add_rates(result, moments, index)
        else:
            result.shoe = ShoeResults.of(moments, index)
            result.std = result.shoe.std
    return Scores(results, moments, gradients)
