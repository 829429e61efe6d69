"""Checks for lab 7: bias and variance, maximisation bias and REINFORCE."""

from functools import partial
from typing import Any

import numpy as np

from ...core.compiled import Array
from .judging import Case, Function, Slip, check, seeded_cases


def bias_and_variance(function: Function) -> None:
    def right(estimates: Array, truth: Array, ddof: int = 1, axis: int | None = 0) -> tuple[Any, Any]:
        return (estimates - truth).mean(axis=axis), (estimates - truth).var(axis=axis, ddof=ddof)

    def case(rng: np.random.Generator) -> Case:
        """Return some runs' estimates, and the truth: a vector like state values, or a matrix like a gradient."""
        shape = (3,) if rng.random() < 0.5 else (3, 2)
        return rng.normal(size=(rng.integers(4, 6), *shape)).round(1), rng.normal(size=shape).round(1)

    def with_squared_error(estimates: Array, truth: Array) -> tuple[Any, Any]:
        return right(estimates, truth)[0], ((estimates - truth) ** 2).mean(axis=0)

    def with_bias(change: Function) -> Function:
        return lambda *case: (change(right(*case)[0]), right(*case)[1])

    slips: list[Slip] = [
        ("Divide by one less than the number of runs: `ddof=1`.", partial(right, ddof=0)),
        ("Average over the runs alone, which are axis 0.", partial(right, axis=None)),
        ("Average over the runs, which are axis 0.", partial(right, axis=1)),
        ("The bias is the estimate less the truth, not the other way.", with_bias(np.negative)),
        ("The bias keeps its sign.", with_bias(np.abs)),
        ("That is the standard deviation. Square it.", lambda *case: (right(*case)[0], right(*case)[1] ** 0.5)),
        ("That is the mean squared error. Variance is about the estimates' own mean.", with_squared_error),
        ("The bias comes first, and then the variance.", lambda *case: right(*case)[::-1]),
    ]
    check("bias_and_variance", function, seeded_cases(case), right, slips)


def estimates_of_the_best(single: Function, double: Function) -> None:
    def case(rng: np.random.Generator) -> Case:
        legal = rng.random((4, 6)) < 0.6
        legal[:, 0] = True
        return tuple(np.where(legal, rng.normal(-0.5, 1, (2, 4, 6)), np.nan))

    def two(first: Array, second: Array, pick: Function = np.nanargmax) -> Any:
        return second[np.arange(len(first)), pick(first, axis=1)]

    def one(first: Array, second: Array, best: Function = np.nanmax) -> Any:
        return best((first + second) / 2, axis=1)

    not_a_number = "An illegal action's value is NaN: use `np.nanmax` and `np.nanargmax`."
    slips: list[Slip] = [
        (not_a_number, partial(one, best=np.max)),
        ("Average the two tables first, and take the best of that.", lambda a, b: (one(a, a) + one(b, b)) / 2),
        ("Use both tables: take their mean.", lambda first, _: one(first, first)),
        ("An illegal action is no action of value 0.", lambda a, b: one(np.nan_to_num(a), np.nan_to_num(b))),
    ]
    check("single_estimate", single, seeded_cases(case), one, slips, where="for a few states")
    slips = [
        (not_a_number, partial(two, pick=np.argmax)),
        ("`first` picks the action, and `second` values it. You have them swapped.", lambda a, b: two(b, a)),
        ("`second` values the action.", lambda first, _: two(first, first)),
        ("`first` picks the action.", lambda _, second: two(second, second)),
    ]
    check("double_estimate", double, seeded_cases(case), two, slips, where="for a few states")


def reinforce(function: Function) -> None:
    def case(rng: np.random.Generator) -> Case:
        steps = rng.integers(3, size=7), rng.integers(6, size=7), rng.choice([-1.0, 1, 2], 7)
        return *steps, rng.dirichlet(np.ones(6), 3), rng.normal(size=3), int(rng.integers(4, 7))

    def right(*case: Any, own: float = 1, adds: bool = True, others: Function = lambda action: range(6)) -> Any:
        states, actions, returns, chances, baseline, rounds = case
        gradient = np.zeros(chances.shape)
        for state, action, value in zip(states, actions, returns, strict=True):
            score, changed = np.eye(chances.shape[1])[action], list({action, *others(action)})
            score[changed] -= own * chances[state, changed]
            gradient[state] = adds * gradient[state] + (value - baseline[state]) * score / rounds
        return gradient

    whole_score = "The gradient of a log-softmax is 1 for the action taken, less every action's probability."
    add_at = "`gradient[states] += ...` counts a state only once, however often it comes. Use `np.add.at`."
    too_few = [partial(right, others=some) for some in (lambda action: [1 - action], lambda _: [], lambda _: [0, 1])]
    slips: list[Slip] = [
        ("Subtract the baseline from the return.", lambda *case: right(*case[:4], 0 * case[4], case[5])),
        ("Subtract the baseline. You add it.", lambda *case: right(*case[:4], -case[4], case[5])),
        ("Divide by the number of rounds, not of steps.", lambda *case: right(*case[:5], len(case[0]))),
        ("Divide by the number of rounds.", lambda *case: right(*case[:5], 1)),
        (whole_score, partial(right, own=0)),
        ("Subtract every action's probability: there are six actions.", *too_few),
        (add_at, partial(right, adds=False)),
        ("The sign is wrong: this is the gradient of the value, not of a loss.", lambda *case: -right(*case)),
    ]
    check("reinforce", function, seeded_cases(case), right, slips, where="on a few steps")
