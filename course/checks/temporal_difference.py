"""Checks for lab 4: SARSA, Q-learning and Double Q-learning."""

import random
from collections import defaultdict
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ...games.catalogue import DEFAULT_ENV
from .judging import (
    STEP_SIZES,
    Case,
    Function,
    NotYet,
    RoundRecorder,
    Slip,
    answer_of,
    check,
    discount_slips,
    judge,
    nonzero_entries,
    patched_globals,
    seeded_cases,
)

Row = list[float]
_LEGAL = ([0, 1], [0, 5], [0, 1, 2], [0, 1, 2, 3], [0, 1, 2, 4], [0, 1, 2, 3, 4], [0, 1, 4], [0, 1, 3])
_ROUNDS = 300


def _sarsa(own: Row, other: Row, legal: list[int], chosen: int) -> float:
    return own[chosen]


def _q_learning(own: Row, other: Row, legal: list[int], chosen: int) -> float:
    return max(own[action] for action in legal)


def _double_q(own: Row, other: Row, legal: list[int], chosen: int) -> float:
    return other[max(legal, key=own.__getitem__)]


def _by_place_in_legal(own: Row, other: Row, legal: list[int], chosen: int) -> float:
    return other[int(np.argmax([own[action] for action in legal]))]


def _swapped(rule: Function) -> Function:
    return lambda own, other, *rest: rule(other, own, *rest)


def _among(rule: Function, actions: Function) -> Function:
    return lambda own, other, legal, chosen: rule(own, other, list(actions(legal)), chosen)


def _legal_action_slips(rule: Function) -> list[Slip]:
    gaps = "You take the legal actions to be the first few. `legal` may have gaps, as [0, 5] has."
    return [
        ("You look at actions that are not legal there.", _among(rule, lambda _: range(6))),
        (gaps, _among(rule, lambda legal: range(len(legal)))),
    ]


def targets(sarsa: Function, q_learning: Function, double_q: Function) -> None:
    def case(rng: np.random.Generator) -> Case:
        own, other = (rng.choice(range(-99, 60), (2, 6), replace=False) / 100).tolist()
        legal = _LEGAL[rng.integers(len(_LEGAL))]
        return own, other, legal, int(rng.choice(legal))

    cases, own_table = seeded_cases(case, 60), "Use `own`. Only Double Q uses `other`."
    slips: list[Slip] = [
        ("SARSA uses the action that will be taken, not the best.", _q_learning),
        (own_table, _swapped(_sarsa)),
    ]
    check("sarsa", sarsa, cases, _sarsa, slips)
    slips = [
        ("That is SARSA's target. Use the best action's value.", _sarsa),
        (own_table, _swapped(_q_learning)),
        ("Return the best action's value, not the action.", lambda own, _, legal, __: max(legal, key=own.__getitem__)),
        ("No target of yours is below 0. The best action may still lose.", lambda *step: max(0, _q_learning(*step))),
        *_legal_action_slips(_q_learning),
    ]
    check("q_learning", q_learning, cases, _q_learning, slips)
    slips = [
        ("The tables are swapped: `own` picks the action, and `other` values it.", _swapped(_double_q)),
        ("`own` picks the action.", _swapped(_q_learning)),
        ("`other` values it.", _q_learning),
        ("Use the action that `own` thinks best, not the one that will be taken.", _swapped(_sarsa)),
        ("You index `other` by the best action's place in `legal`, and not by the action itself.", _by_place_in_legal),
        *_legal_action_slips(_double_q),
    ]
    check("double_q", double_q, cases, _double_q, slips)


class _Shuffler(random.Random):
    """A replacement for the `random` module that records which Q-table `shuffle` put first at each step."""

    def __init__(self) -> None:
        super().__init__(0)
        self.firsts: list[int] = []
        self._first = 0

    def shuffle(self, tables: Any) -> None:
        if len(tables) > 1 and self.random() < 0.5:
            tables.reverse()
            self._first = 1 - self._first
        self.firsts.append(self._first)


def _learned_q(
    steps: list[Any],
    rule: Function,
    follows: Function | None = None,
    step_size: Function = lambda visits: 2 / (visits + 1),
    gamma: float = 1,
    ends: bool = True,
    keeps_old: float = 1,
) -> dict[Any, float]:
    """Return the Q-table that TD learns from `steps` with the target `rule`. Other arguments give wrong solutions."""
    count = 2 if rule is _double_q else 1
    tables, visits = [defaultdict[Any, Row](lambda: [0.0] * 6) for _ in range(count)], defaultdict[Any, int](int)
    for first, state, action, reward, next_state, legal, chosen in steps:
        own, other, target = tables[first], tables[count - 1 - first], reward
        if chosen is not None or not ends:
            target += gamma * (follows or rule)(own[next_state], other[next_state], legal, chosen or 0)
        visits[first, state, action] += 1
        own[state][action] += step_size(visits[first, state, action]) * (target - keeps_old * own[state][action])
    states = {*tables[0], *tables[-1]}
    return nonzero_entries({state: np.mean([table[state] for table in tables], axis=0) for state in states})


def _steps_of(env: RoundRecorder, firsts: list[int]) -> list[Any]:
    steps = []
    for played, after in zip(env.rounds, env.after, strict=True):
        chosen = [*(action for _, action, _ in played[1:]), None]
        steps += [(*step, *then, next_action) for step, then, next_action in zip(played, after, chosen, strict=True)]
    return [(first, *step) for first, step in zip(firsts or [0] * len(steps), steps, strict=True)]


def learning_loop(learn: Function) -> None:
    """Check a student's TD loop as Q-learning, SARSA and Double Q, on a deck of three values so that states recur."""

    def with_target(change: Function) -> Function:
        return lambda steps, rule: _learned_q(steps, rule, follows=change(rule))

    def with_step_size(step_size: Function) -> Function:
        return partial(_learned_q, step_size=step_size)

    def own_row_twice(rule: Function) -> Function:
        return lambda own, _, *rest: rule(own, own, *rest)

    best_of_all = _among(_q_learning, lambda _: range(6))
    constant_step_sizes = [with_step_size(lambda _, alpha=alpha: alpha) for alpha in STEP_SIZES]
    slips: list[Slip] = [
        ("Your target is SARSA's, whatever `follows` is. Call `follows`.", with_target(lambda _: _sarsa)),
        ("Your target is Q-learning's, whatever `follows` is. Call `follows`.", with_target(lambda _: _q_learning)),
        ("Call `follows`: it leaves out the actions that are not legal.", with_target(lambda _: best_of_all)),
        ("Your step size is 1/n, the plain mean. It should be 2/(n + 1).", with_step_size(lambda n: 1 / n)),
        ("Count the visit before you work out the step size.", with_step_size(lambda n: 2 / n)),
        ("The step size on the n-th visit is 2/(n + 1).", with_step_size(lambda n: 1 / (n + 1))),
        ("Count each visit in `seen`.", with_step_size(lambda _: 2)),
        ("Your step size never falls. It should be 2/(n + 1).", *constant_step_sizes),
        ("When the round ends, the target is the reward alone.", partial(_learned_q, ends=False)),
        ("Move towards the target: subtract the old value from it.", partial(_learned_q, keeps_old=0)),
        ("Add what follows the step to its reward.", partial(_learned_q, gamma=0)),
        ("Give `follows` the row of `own` first, and then that of `other`.", with_target(_swapped)),
        ("Give `follows` the row of `other` as its second.", with_target(own_row_twice)),
        *discount_slips(_learned_q),
    ]
    answers, cases = [], []
    for name, rule in (("q_learning", _q_learning), ("sarsa", _sarsa), ("double_q", _double_q)):
        env, shuffler = RoundRecorder(gym.make(DEFAULT_ENV, card_weights=[0, 0, 0, 1, 0, 0, 1, 0, 0, 2])), _Shuffler()

        def follows(own: Row, other: Row, legal: list[int], chosen: int | None, rule: Function = rule) -> Any:
            return rule(own, other, legal, chosen or 0)  # so that a call after the end shows in the table

        with patched_globals(learn, random=shuffler, **{name: follows}):
            answers.append(nonzero_entries(answer_of("learn", learn, env, follows, _ROUNDS)))
        if len(shuffler.firsts) != sum(map(len, env.rounds)):
            raise NotYet("Leave the rest of `learn` as it was given: it shuffles the tables once at each step.")
        cases.append((_steps_of(env, shuffler.firsts), rule))
    judge("learn", answers, cases, _learned_q, slips, where="by the steps that it took")


def forgetful(function: Function) -> None:
    def view(observation: list[int]) -> Any:
        answer = function(observation)
        if answer is not None and not isinstance(answer, tuple):
            raise NotYet("Return a tuple: a list cannot be a key of the table.")
        return answer

    slips: list[Slip] = [
        ("Keep the length: set the last two fields to 0, and do not drop them.", lambda seen: seen[:-2]),
        ("Set both of the last two fields to 0.", lambda seen: [*seen[:-1], 0], lambda seen: [*seen[:-2], 0, seen[-1]]),
    ]
    cases = seeded_cases(lambda rng: (rng.integers(1, 8, size=12).tolist(),))
    check("forgetful", view, cases, lambda seen: [*seen[:-2], 0, 0], slips)
