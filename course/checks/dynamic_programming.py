"""Checks for lab 1: policy evaluation and value iteration."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.compiled import Array
from .judging import Case, Function, Slip, check, discount_slips, judge, pair_from, seeded_cases

_STATES, _FEWEST_ACTIONS, _MOST_ACTIONS = 6, 3, 6
_SMALL_GAMES = "in small games whose states come in any order"


def _random_mdp(rng: np.random.Generator) -> dict[int, Any]:
    """Return a small MDP as `P[state][action]`, shuffled so that one sweep is too few. The last state is terminal."""
    order, end = rng.permutation(_STATES).tolist(), _STATES
    actions = range(rng.integers(_FEWEST_ACTIONS, _MOST_ACTIONS + 1))
    P: dict[int, Any] = {end: {action: [(1.0, end, 0.0, True)] for action in actions}}
    for place, state in enumerate(order):
        P[state] = {}
        for action in actions:
            chance, reward = int(rng.integers(1, 10)) / 10, float(rng.normal(-0.5, 2))
            onward = (chance, order[place + 1], 0.0, False) if state != order[-1] else (chance, end, -reward / 3, True)
            ends = int(rng.integers(1, 4))
            P[state][action] = [onward, *(((1 - chance) / ends, end, reward + way, True) for way in range(ends))]
    return dict(sorted(P.items()))


def _action_value(
    P: Any, values: Any, state: int, action: int, gamma: float = 1, ends: bool = True, reward_counts: float = 1
) -> float:
    return float(
        sum(
            probability * (reward_counts * reward + (0 if terminated and ends else gamma * values[next_state]))
            for probability, next_state, reward, terminated in P[state][action]
        )
    )


def _changed(change: Callable[[Any], Any]) -> Function:
    """Return a wrong `action_value`, which applies `change` to the list of transitions before summing them."""
    return lambda P, values, state, action: _action_value({0: [change(P[state][action])]}, values, 0, 0)


def action_value(function: Function) -> None:
    def case(rng: np.random.Generator) -> Case:
        P = _random_mdp(rng)
        return P, rng.normal(size=_STATES + 1), int(rng.integers(_STATES)), int(rng.integers(len(P[0])))

    def own_value(P: Any, values: Array, state: int, action: int) -> float:
        return _action_value(P, [values[state]] * len(values), state, action)

    slips: list[Slip] = [
        ("Nothing follows a transition that terminates.", partial(_action_value, ends=False)),
        ("Add the reward.", partial(_action_value, reward_counts=0)),
        ("Add the value of the next state.", partial(_action_value, gamma=0)),
        ("Weight each transition by its probability.", _changed(lambda ways: [(1, *way[1:]) for way in ways])),
        ("Weight each transition by its probability.", _changed(lambda ways: [(1 / len(ways), *w[1:]) for w in ways])),
        ("Sum over every transition.", _changed(lambda ways: ways[:1]), _changed(lambda ways: ways[-1:])),
        ("`terminated` is the wrong way round.", _changed(lambda ways: [(*way[:3], not way[3]) for way in ways])),
        ("Use the value of the next state, not of this one.", own_value),
        *discount_slips(_action_value),
    ]
    check("action_value", function, seeded_cases(case), _action_value, slips, where="in a small game")


def _sweeps(
    P: Any,
    backup: Callable[[list[float], int], float],
    most: int = 2 * _STATES,
    order: str = "forwards",
    gamma: float = 1,
    measure: Callable[[Array], Any] = lambda change: np.abs(change).max(),
) -> Array:
    """Return the state values after sweeps of `backup`, which maps a state's action values to its value."""
    values = np.zeros(len(P))
    for _ in range(most):
        before = values.copy()
        for state in reversed(P) if order == "backwards" else P:
            known = before if order == "all at once" else values
            values[state] = backup([_action_value(P, known, state, action, gamma) for action in P[state]], state)
        if not measure(values - before) > 1e-12:
            break
    return values


def _early_stopping_slips(right: Function) -> list[Slip]:
    once = "You stop after one sweep. Go on until nothing changes, and compare with a copy: `before = values` is none."
    signed = "You stop while values still change: take the size of each change, whichever way it goes."
    slips: list[Slip] = []
    for order in ("forwards", "backwards", "all at once"):
        in_order = partial(right, order=order)
        slips += [
            (once, partial(in_order, most=1)),
            ("You stop too soon. Go on until nothing changes.", partial(in_order, most=2), partial(in_order, most=3)),
            (signed, partial(in_order, measure=np.max), partial(in_order, measure=lambda change: -change.min())),
        ]
    return slips


def policy_evaluation(function: Function) -> None:
    def right(P: Any, policy: Array, **how: Any) -> Array:
        return _sweeps(P, lambda q, state: q[policy[state]], **how)

    slips: list[Slip] = [
        ("Follow the given policy, not the best action.", lambda P, _: _sweeps(P, lambda q, _: max(q))),
        *_early_stopping_slips(right),
        *discount_slips(right),
    ]
    cases = seeded_cases(lambda rng: (P := _random_mdp(rng), rng.integers(len(P[0]), size=_STATES + 1)))
    check("evaluate_policy", function, cases, right, slips, where=_SMALL_GAMES)


def value_iteration(function: Function) -> None:
    def values(P: Any, best: Function = max, **how: Any) -> Array:
        return _sweeps(P, lambda q, _: best(q), **how)

    def at_least_0(q: list[float]) -> float:
        return max(0, *q)

    def actions(P: Any, choose: Function = np.argmax) -> list[int]:
        best = values(P)
        return [choose([_action_value(P, best, state, action) for action in P[state]]) for state in range(_STATES)]

    cases = seeded_cases(lambda rng: (_random_mdp(rng),))
    answers = [pair_from("value_iteration", "the values and the policy", function, *case) for case in cases]
    two = "You try only actions 0 and 1. Try every action in `P[state]`."
    slips: list[Slip] = [
        ("No value of yours is below 0. A state's best action may still lose.", partial(values, best=at_least_0)),
        (two, partial(values, best=lambda q: max(q[:2]))),
        ("Take the largest value, not the smallest.", partial(values, best=min)),
        ("Take the best action's value, not the mean.", partial(values, best=np.mean)),
        *_early_stopping_slips(values),
        *discount_slips(values),
    ]
    judge("value_iteration's values", [one[0] for one in answers], cases, values, slips, where=_SMALL_GAMES)
    slips = [
        ("Take the action of the largest value, not of the smallest.", partial(actions, choose=np.argmin)),
        (two, partial(actions, choose=lambda q: np.argmax(q[:2]))),
        ("The policy holds the best action, not its value.", partial(actions, choose=max)),
        ("The policy holds the best action, not its value.", partial(actions, choose=lambda q: int(max(q)))),
    ]
    policies = [[policy[state] for state in range(min(_STATES, len(policy)))] for _, policy in answers]
    judge("value_iteration's policy", policies, cases, actions, slips, where=_SMALL_GAMES)
