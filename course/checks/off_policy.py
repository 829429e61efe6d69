"""Checks for lab 3: importance sampling and off-policy Monte Carlo control."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from ...core.compiled import Array
from .judging import (
    Case,
    Function,
    NotYet,
    Round,
    Slip,
    check,
    is_close,
    judge,
    nonzero_entries,
    pair_from,
    patched_globals,
    seeded_cases,
)
from .monte_carlo import random_rounds


def _ratio(steps: Round, target: Function, behaviour: Function, combine: Function = np.prod) -> float:
    return float(combine([target(state, action) / behaviour(state, action) for state, action, _ in steps]))


def ratio(function: Function) -> None:
    def case(rng: np.random.Generator) -> Case:
        chances = rng.integers(1, 10, size=(2, 22, 2)) / 10

        def target(state: Any, action: int) -> float:
            return float(chances[0, state[0], action])

        def behaviour(state: Any, action: int) -> float:
            return float(chances[1, state[0], action])

        return random_rounds(rng, 1)[0], target, behaviour

    def with_behaviour(chance: float) -> Function:
        return lambda steps, target, _: _ratio(steps, target, lambda *_: chance)

    def with_only(part: slice) -> Function:
        return partial(_ratio, combine=lambda all_: np.prod(all_[part]))

    slips: list[Slip] = [
        ("The target's chance goes on top.", lambda steps, target, behaviour: _ratio(steps, behaviour, target)),
        ("Multiply the steps' ratios. Do not add them.", partial(_ratio, combine=sum)),
        ("Multiply the steps' ratios. Do not add them.", partial(_ratio, combine=lambda all_: 1 + sum(all_))),
        ("Divide by the behaviour's chance.", with_behaviour(1)),
        ("Ask `behaviour` for its chance: it need not be a half.", with_behaviour(0.5)),
        ("Use every step of the round.", *map(with_only, (slice(1), slice(-1, None), slice(1, None), slice(-1)))),
    ]
    check("ratio", function, seeded_cases(case), _ratio, slips, where="on a short round")


def _ordinary(ratios: Array, returns: Array, first: int = 1) -> Array:
    return np.asarray(np.cumsum(ratios * returns) / (first + np.arange(len(ratios))))


def _weighted(ratios: Array, returns: Array) -> Array:
    weights = np.cumsum(ratios)
    return np.asarray(np.cumsum(ratios * returns) / np.where(weights > 0, weights, 1))


def estimators(ordinary: Function, weighted: Function) -> None:
    cases = seeded_cases(lambda rng: (rng.choice([0.0, 0, 0, 2, 4, 8], 5), rng.choice([-1.0, 0, 1], 5)))
    every = "Return the estimate after each round, not only the last."
    slips: list[Slip] = [  # `r` is the ratios, and `g` the returns
        ("Divide by the number of rounds.", _weighted),
        ("After the first round, divide by 1, not by 0.", partial(_ordinary, first=0)),
        ("Divide by the rounds so far, not by them all.", lambda r, g: np.cumsum(r * g) / len(r)),
        ("Weight each return by its ratio.", lambda r, g: _ordinary(r**0, g)),
        (every, lambda *rounds: _ordinary(*rounds)[-1]),
    ]
    check("ordinary", ordinary, cases, _ordinary, slips)
    no_weight = "You divide 0 by 0 before any round has weight. The estimate is 0 until one has."
    slips = [
        ("Divide by the sum of the ratios.", _ordinary),
        (no_weight, lambda r, g: np.cumsum(r * g) / np.cumsum(r)),
        ("Divide by the sum of the ratios so far, not of them all.", lambda r, g: np.cumsum(r * g) / (r.sum() or 1)),
        (every, lambda *rounds: _weighted(*rounds)[-1]),
    ]
    check("weighted", weighted, cases, _weighted, slips)


def mean_squared_errors(function: Function) -> None:
    lab, runs, rounds, played = function.__globals__, 3, 12, list[Round]()
    rng = np.random.default_rng(0)

    def play_round(anywhere: bool = False) -> Round:
        """Return a made-up round. Most follow the target policy, so that a few rounds are enough for the check."""
        if anywhere:
            raise NotYet("TRUE_VALUE is that of an Ace and a 2 against a 2, so do not start rounds `anywhere`.")
        hits: Round = [((13 + time, 2, 1), 1, 0.0) for time in range(rng.integers(1, 3))]
        played.append([*hits, ((20, 2, 1), int(rng.random() < 0.3), float(rng.choice([-1, 1])))])
        return played[-1]

    def right(all_: list[Round], step: int = -1, loss: Function = np.square, over_runs: Function = np.mean) -> Any:
        ratios = np.reshape([_ratio(steps, lab["target"], lab["behaviour"]) for steps in all_], (runs, rounds))
        returns = np.reshape([steps[step][2] for steps in all_], (runs, rounds))
        estimates = np.array([[_ordinary(*run), _weighted(*run)] for run in zip(ratios, returns, strict=True)])
        return over_runs(loss(estimates - lab["TRUE_VALUE"]), axis=0)

    with patched_globals(function, play_round=play_round):
        errors = pair_from("mean_squared_errors", "an array each", function, runs, rounds)
    if len(played) != runs * rounds:
        expected = f"{runs} runs of {rounds} rounds call play_round {runs * rounds} times"
        raise NotYet(f"{expected}, and you called it {len(played)}.")
    side_by_side = [steps for run in range(runs) for steps in played[run::runs]]
    one_run = "Only the last run counts. Add each run's errors to those before."
    slips: list[Slip] = [
        ("You take a round's first reward as its return. The reward comes on the last step.", partial(right, step=0)),
        (one_run, partial(right, over_runs=lambda all_, axis: all_[-1])),
        (one_run, partial(right, over_runs=lambda all_, axis: all_[-1] / runs)),
        ("Take the mean over the runs, not the sum.", partial(right, over_runs=np.sum)),
        ("Square the error.", partial(right, loss=np.abs), partial(right, loss=np.positive)),
        ("Square each run's error before the mean, not after.", lambda all_: right(all_, loss=np.positive) ** 2),
        ("The two estimators are swapped: the ordinary one comes first.", lambda all_: right(all_)[::-1]),
    ]
    order = side_by_side if is_close(errors, right(side_by_side)) else played
    judge("mean_squared_errors", [errors], [(order,)], right, slips, where=f"for {runs} runs of {rounds} rounds")


def errors_fall(ordinary: Any, weighted: Any) -> None:
    if not weighted[:10].mean() < ordinary[:10].mean():
        raise NotYet("Over the first ten rounds the weighted estimator should do far better, and yours does not.")
    if not ordinary[-1] < 40 / len(ordinary):
        raise NotYet(f"The error after n rounds should be about 10/n, and is {ordinary[-1]:.3g}.")
    print("Right: both errors fall, and the weighted one starts lower.")


def off_policy_update(function: Function) -> None:
    def update(q: Any, weights: Any, steps: Round, factor: float = 2, stops: str = "after", order: int = -1) -> None:
        weight = 1.0
        for state, action, _ in steps[::order]:
            if stops == "before" and action != q[state].argmax():
                break
            weights[state][action] += weight
            q[state][action] += weight / weights[state][action] * (steps[-1][2] - q[state][action])
            if stops == "after" and action != q[state].argmax():
                break
            weight *= factor

    def learned(rounds: list[Round], update: Function = update, **how: Any) -> Any:
        q, weights = (defaultdict[Any, Array](lambda: np.zeros(2)) for _ in range(2))
        for steps in rounds:
            update(q, weights, steps, **how)
        return nonzero_entries(q)

    slips: list[Slip] = [
        ("Stop going back once a step's action is not the greedy one.", partial(learned, stops="never")),
        ("Update a step before you ask whether its action is greedy.", partial(learned, stops="before")),
        ("After each greedy step, divide the weight by the behaviour's chance.", partial(learned, factor=1)),
        ("Divide the weight by the behaviour's chance. You multiply.", partial(learned, factor=0.5)),
        ("Go through the round backwards.", partial(learned, order=1)),
    ]
    cases = seeded_cases(lambda rng: (random_rounds(rng, 30),), 10)
    check("update", partial(learned, update=function), cases, learned, slips, where="after some rounds")
