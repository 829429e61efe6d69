"""Checks for lab 6: best responses, NashConv and fictitious play."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...envs.common.factory import make_env
from ...evaluations.scoring.evaluate import evaluate
from .. import budget_share
from .judging import Case, Function, NotYet, Slip, answer_of, check, judge, pair_from, seeded_cases


def _test_policies(policy: Mapping[Any, Any], rules: Mapping[str, Any]) -> list[Any]:
    """Return `policy` and two more with the same keys: one that sticks at 14, and a stochastic one."""
    game, rng = make_env("twenty-one", **rules).game, np.random.default_rng(0)

    def twisting(chance: Function) -> dict[Any, list[float]]:
        chances = {seen: 0.0 if game.decode(seen)["forced"] else float(chance(seen[0])) for seen in policy}
        return {seen: [1 - twist, twist] for seen, twist in chances.items()}

    return [policy, twisting(lambda total: total < 14), twisting(lambda total: rng.random() * (total < 20))]


def _reversed(policy: Mapping[Any, Any]) -> dict[Any, Any]:
    return {seen: row[::-1] for seen, row in policy.items()}


def best_response(function: Function, rival: Any, rules: Mapping[str, Any]) -> None:
    opponents = _test_policies(rival, rules)
    answers = [pair_from("best_response", "the policy and its value", function, one) for one in opponents]
    policies = [policy for policy, _ in answers]
    pairs = zip(policies, opponents, strict=True)
    results = [evaluate(policy, "twenty-one", opponents=one, **rules) for policy, one in pairs]
    for result in results:
        if (result.regret or 0) > 1e-9:
            worst, hint = result.costliest(1)[0], ""
            if all(policy == rival for policy in policies):
                hint = "You return `stick_17` unchanged. Write each state's better move into `policy`."
            elif not results[0].regret and all(policy == policies[0] for policy in policies):
                hint = "You respond to `stick_17`, whatever the opponent is."
            elif not evaluate(_reversed(policies[-1]), "twenty-one", opponents=opponents[-1], **rules).regret:
                hint = "You take the worse move every time. A policy's row is [sticking, twisting]."
            mistake = f"on {worst.hand} it plays {worst.move}, and the best is {worst.best}"
            raise NotYet(f"best_response's policy has a regret of {result.regret:.5f}: {mistake}. {hint}".rstrip())
    print("Right: best_response's policy.")
    summed = "That is the sum over the seats. The value is the mean.", lambda value: rules["players"] * value
    values, cases = [value for _, value in answers], [(result.value,) for result in results]
    judge("best_response's value", values, cases, float, [summed], where="against three opponents")


def nash_conv(function: Function, policy: Any, rules: Mapping[str, Any]) -> None:
    policies, players = _test_policies(policy, rules), rules["players"]
    at_home = [evaluate(one, "twenty-one", opponents=one, **rules) for one in policies]
    away = [evaluate(one, "twenty-one", opponents=policy, **rules) for one in policies]
    cases = [(own.optimum, own.value, other.optimum, other.value) for own, other in zip(at_home, away, strict=True)]
    both_wrong = "Both terms are against `stick_17`. The opponent is `policy`."
    responds_wrongly = "You respond to `stick_17`. The best response must be to `policy`."
    slips: list[Slip] = [
        ("That is the mean over the seats, not the sum.", lambda best, own, *_: best - own),
        ("Subtract the other way.", lambda best, own, *_: players * (own - best)),
        ("Subtract what the policy gets against itself.", lambda best, *_: players * best),
        ("Multiply the whole difference by the number of seats.", lambda best, own, *_: players * best - own),
        (responds_wrongly, lambda _, own, best_away, __: players * (best_away - own)),
        ("Play the policy against itself, not against `stick_17`.", lambda best, _, __, away: players * (best - away)),
        (both_wrong, lambda _, __, best, own: players * (best - own)),
    ]
    answers = [answer_of("nash_conv", function, one) for one in policies]
    judge("nash_conv", answers, cases, lambda best, own, *_: players * (best - own), slips, where="for three policies")


def average(function: Function) -> None:
    def case(rng: np.random.Generator) -> Case:
        states, calls = [(total, 0, 0, 3, 0, 0, 0) for total in (14, 15, 16)], []
        for _ in range(3):
            policy = {seen: np.eye(2)[rng.integers(2)].tolist() for seen in states}
            reach = {seen: int(rng.integers(1, 10)) / 10 for seen in states if rng.random() < 0.6}
            calls.append((policy, defaultdict(float, reach)))
        return (calls,)

    def add(
        sums: Any, policy: Any, reach: Any, weight: Function = float, divides: bool = True, unreached: Any = None
    ) -> Any:
        sums |= {seen: sums.get(seen, 0) + weight(reach[seen]) * np.array(row) for seen, row in policy.items()}
        usual = {seen: row / row.sum() if divides else row for seen, row in sums.items() if row.sum()}
        return {seen: usual.get(seen, unreached or row) for seen, row in policy.items()}

    def averages(calls: Any, add: Function = add, keeps: bool = True, **how: Any) -> Any:
        sums: dict[Any, Any] = {}
        each = (answer_of("add_to_average", partial(add, **how), sums if keeps else {}, *call) for call in calls)
        return {(number, seen): list(row) for number, mean in enumerate(each, start=1) for seen, row in mean.items()}

    own_move = "Where every weight so far is 0, use `policy`'s own move."
    slips: list[Slip] = [
        ("Weight each policy by its reach.", partial(averages, weight=lambda _: 1)),
        ("Keep the totals in `sums`, so that the next call has them.", partial(averages, keeps=False)),
        ("Divide by the sum of the weights.", partial(averages, divides=False)),
        *((own_move, partial(averages, unreached=row)) for row in ([0.5, 0.5], [0, 0], [1, 0], [np.nan, np.nan])),
    ]
    own = partial(averages, add=function)
    check("add_to_average", own, seeded_cases(case), averages, slips, where="by call and observation")


def exploitability(policy: Any, rules: Mapping[str, Any], below: float) -> None:
    """Raise `NotYet` unless a policy's NashConv is under `below`, a limit that grows if TWENTYONE_BUDGET is under 1."""
    found = evaluate(policy, "twenty-one", **rules).nash_conv or 0.0
    limit = below / min(budget_share(), 1)  # fictitious play's error falls with the iterations, not their root
    if found > limit:
        raise NotYet(f"The NashConv is {found:.5f}, and should be under {limit:.2g}.")
    print(f"Right: your policy's NashConv is {found:.6f}.")
