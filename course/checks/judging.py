"""Comparing a student's answers with the right ones, and with those of known wrong solutions ("slips")."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from inspect import isgenerator
from typing import Any

import gymnasium as gym
import numpy as np

from ...evaluations.scoring.evaluate import evaluate
from .. import budget_share

Function = Callable[..., Any]
Slip = tuple[str, *tuple[Function, ...]]
"""A known mistake: the hint to give, and then one or more wrong solutions that make the mistake."""
Case = tuple[Any, ...]
"""The arguments of one call."""
Round = list[tuple[Any, int, float]]
"""An episode, as the state, action and reward of each step."""
CASES = 25
DISCOUNTS = (*np.arange(0.5, 0.995, 0.01).round(2).tolist(), 0.995, 0.999)
STEP_SIZES = (1.0, 0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.001)


class NotYet(AssertionError):
    """The error for an exercise that is not right yet. Its message says what is wrong."""


def seeded_cases(make: Callable[[np.random.Generator], Case], count: int = CASES) -> list[Case]:
    return [make(np.random.default_rng(seed)) for seed in range(count)]


def discount_slips(right: Function) -> list[Slip]:
    """Return a hint and a wrongly discounted solution for each common `gamma`, given a `right` one that takes it."""
    hint = "You discount by {}. These labs do not discount."
    return [(hint.format(gamma), partial(right, gamma=gamma)) for gamma in DISCOUNTS]


def is_close(got: Any, wanted: Any, tolerance: float = 1e-6) -> bool:
    """Return whether two answers agree within a relative tolerance. They may be numbers, arrays, tuples or dicts."""
    if isinstance(wanted, Mapping):
        return isinstance(got, Mapping) and set(got) == set(wanted) and all(is_close(got[k], wanted[k]) for k in wanted)
    try:
        if isinstance(wanted, tuple):  # its parts may differ in shape
            return len(got) == len(wanted) and all(is_close(*pair, tolerance) for pair in zip(got, wanted, strict=True))
        got, wanted = np.asarray(got, float), np.asarray(wanted, float)
        return got.shape == wanted.shape and bool(np.allclose(got, wanted, tolerance, tolerance / 100, equal_nan=True))
    except (TypeError, ValueError):
        return False


def _shown(thing: Any) -> str:
    if isinstance(thing, float):
        return f"{thing:.6g}"
    if isinstance(thing, np.ndarray | np.generic):
        return _shown(thing.tolist())
    if isinstance(thing, Mapping):
        return "{" + ", ".join(f"{_shown(key)}: {_shown(value)}" for key, value in thing.items()) + "}"
    if isinstance(thing, list | tuple):
        return ("[{}]" if isinstance(thing, list) else "({})").format(", ".join(map(_shown, thing)))
    return str(getattr(thing, "__name__", thing))


def _difference(got: Any, wanted: Any) -> str:
    if isinstance(got, Mapping) and isinstance(wanted, Mapping):
        key = next(k for k in (*wanted, *got) if k not in got or k not in wanted or not is_close(got[k], wanted[k]))
        return f"at {_shown(key)} {_difference(got.get(key, 'nothing'), wanted.get(key, 'nothing'))}"
    return f"expected {_shown(wanted):.200}, and got {_shown(got):.200}"


def answer_of(name: str, function: Function, *arguments: Any) -> Any:
    """Return what a student's function returns. Raise `NotYet` if it fails, returns None or is a generator."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        try:
            answer = function(*arguments)
        except (NotYet, NotImplementedError):
            raise
        except Exception as error:
            raise NotYet(f"{name} raised {type(error).__name__}: {error}") from error
    if answer is None:
        raise NotYet(f"{name} returned None. Is its `return` missing?")
    if isgenerator(answer):
        raise NotYet(f"{name} is a generator: it has a `yield`. Build a list, and return that.")
    return answer


def hint_for(answers: Sequence[Any], cases: Sequence[Case], slips: Iterable[Slip], tolerance: float = 1e-6) -> str:
    """Return the hint of the first known wrong solution in `slips` that gives these answers in every case, or ""."""
    with np.errstate(all="ignore"):
        for hint, *solutions in slips:
            for wrong in solutions:
                pairs = zip(answers, cases, strict=True)
                if all(is_close(got, wrong(*deepcopy(case)), tolerance) for got, case in pairs):
                    return hint
    return ""


def judge(
    name: str,
    answers: Sequence[Any],
    cases: Sequence[Case],
    right: Function,
    slips: Iterable[Slip],
    tolerance: float = 1e-6,
    where: str | None = None,
) -> None:
    """Compare a student's answers with those of `right`, and raise `NotYet` at the first that differs.

    `where` describes the cases for the message. Without it, the message shows the failing case's arguments.
    """
    for got, case in zip(answers, cases, strict=True):
        wanted = right(*deepcopy(case))
        if not is_close(got, wanted, tolerance):
            call = f"{name}, {where}" if where else f"{name}{_shown(case):.400}"
            raise NotYet(f"{call}: {_difference(got, wanted)}. {hint_for(answers, cases, slips, tolerance)}".rstrip())
    print(f"Right: {name}.")


def check(
    name: str, function: Function, cases: Sequence[Case], right: Function, slips: Iterable[Slip], **how: Any
) -> None:
    """Raise `NotYet` unless a student's `function` agrees with `right` on every case. `how` is passed to `judge`."""
    answers = [answer_of(name, function, *deepcopy(case)) for case in cases]
    judge(name, answers, cases, right, slips, **how)


def regret(policy: Any, env: Any, below: float, hint: str = "") -> None:
    """Raise `NotYet` unless a policy's regret is under `below`, a limit that grows if TWENTYONE_BUDGET is under 1."""
    if not isinstance(policy, np.ndarray) and not policy:
        raise NotYet("Your table is empty, so nothing was learned.")
    result = evaluate(policy, env)
    limit = below / min(budget_share(), 1) ** 0.5  # a learner's error grows as the root of the cut in its budget
    if (result.regret or 0) > limit:
        worst = result.costliest(1)[0]
        mistake = f"On {worst.hand} it plays {worst.move}, and the best is {worst.best}."
        verdict = f"Your policy's regret is {result.regret:.5f}, and should be under {limit:.2g}."
        raise NotYet(f"{verdict} {mistake} {hint}".rstrip())
    print(f"Right: your policy's exact regret is {result.regret:.5f}.")


def pair_from(name: str, parts: str, function: Function, *arguments: Any) -> Any:
    """Call a student's function, and return its answer, which must be a pair. `parts` describes the pair in errors."""
    answer = answer_of(name, function, *arguments)
    if not isinstance(answer, tuple | list | np.ndarray) or len(answer) != 2:
        raise NotYet(f"{name} must return two things: {parts}.")
    return answer


@contextmanager
def patched_globals(function: Function, **names: Any) -> Iterator[None]:
    """Temporarily replace global names in the notebook that defines `function`. Names that it lacks are skipped."""
    scope = function.__globals__
    before = {name: scope[name] for name in names if name in scope}
    scope.update({name: names[name] for name in before})
    try:
        yield
    finally:
        scope.update(before)


class RoundRecorder(gym.Wrapper[Any, Any, Any, Any]):
    """A wrapper that records the rounds that a student's loop plays, so that a check can learn from the same ones."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        env.reset(seed=0)
        self.rounds: list[Round] = []
        self.options: list[Any] = []
        self.after: list[list[tuple[Any, list[int]]]] = []
        """For each step, the next state and its legal actions."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        self._state = tuple(map(int, observation))
        if self.rounds and not self.rounds[-1]:  # that reset began no round, as one that only seeds does not
            del self.rounds[-1], self.after[-1], self.options[-1]
        self.rounds.append([])
        self.after.append([])
        self.options.append(options)
        return observation, info

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.rounds[-1].append((self._state, int(action), float(result[1])))
        self._state = tuple(map(int, result[0]))
        self.after[-1].append((self._state, np.flatnonzero(result[-1]["action_mask"]).tolist()))
        return result


def nonzero_entries(q: Any) -> dict[Any, float]:
    """Return a Q-table, given as a dict of rows by state, as a dict of its nonzero values by state and action."""
    entries = {(state, action): value for state, row in q.items() for action, value in enumerate(row)}
    return {key: float(value) for key, value in entries.items() if not abs(value) < 1e-12}
