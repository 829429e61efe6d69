"""Checks for lab 2: Monte Carlo prediction, and control with exploring starts."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ...games.catalogue import GAMES
from .judging import (
    STEP_SIZES,
    Case,
    Function,
    NotYet,
    Round,
    RoundRecorder,
    Slip,
    answer_of,
    check,
    discount_slips,
    is_close,
    judge,
    nonzero_entries,
    seeded_cases,
)

FORWARDS = (
    "A step's return is the rewards that follow it. Yours has only those up to it: go through the round backwards."
)
_ROUNDS = 1500
_CLASSIC = GAMES["classic"].env_id


def play_round(function: Function) -> None:
    env = gym.make(_CLASSIC)

    def case(rng: np.random.Generator) -> Case:
        cards = [2 + int(rng.integers(5)), 10, 2 + int(rng.integers(5)), 9, *rng.integers(2, 11, size=12).tolist()]
        return int(rng.integers(4, 21)), " ".join(map(str, cards)), (None, 0, 1)[rng.integers(3)]

    def right(sticks_on: int, cards: str, first: int | None, forced: Function = lambda time, _: time == 0) -> Any:
        state, steps, terminated = env.reset(options={"cards": cards})[0], list[list[float]](), False
        while not terminated:
            action = first if first is not None and forced(len(steps), first) else int(state[0] < sticks_on)
            after, reward, terminated, *_ = env.step(action)
            steps.append([*state, action, float(reward), *after])
            state = after
        return np.array(steps)

    def own(sticks_on: int, cards: str, first: int | None) -> Any:
        recorder, options = RoundRecorder(env), {"cards": cards}
        steps = answer_of("play_round", function, recorder, lambda state: int(state[0] < sticks_on), options, first)
        if recorder.options != [options]:
            raise NotYet("play_round must play one round, and pass `options` on to `env.reset`.")
        return [[*state, action, reward] for state, action, reward in steps]

    def seen(*case: Any, columns: Any = slice(5), rows: slice = slice(None), **how: Any) -> Any:
        return right(*case, **how)[rows, columns].tolist()

    slips: list[Slip] = [
        ("You play `first_action` at every step. It is for the first alone.", partial(seen, forced=lambda *_: True)),
        ("A first action of 0 is not the same as None.", partial(seen, forced=lambda time, first: time == 0 and first)),
        ("Play `first_action` first, if it is given.", partial(seen, forced=lambda *_: False)),
        ("Record the state in which the action was taken, not the next.", partial(seen, columns=[5, 6, 7, 3, 4])),
        ("Record the last step too.", partial(seen, rows=slice(-1))),
        ("Play on until the round terminates.", partial(seen, rows=slice(1))),
    ]
    where = "on stacked cards, as rows of state, action and reward"
    check("play_round", own, seeded_cases(case), seen, slips, where=where)


def random_rounds(rng: np.random.Generator, count: int) -> list[Round]:
    """Return made-up rounds in which, as in the game, the totals rise and only the last step has a reward."""
    rounds = []
    for _ in range(count):
        totals = np.sort(rng.choice(range(12, 17), rng.integers(1, 4), replace=False)).tolist()
        steps: Round = [((total, 10, 0), 1, 0.0) for total in totals]
        rounds.append([*steps[:-1], (steps[-1][0], int(rng.integers(2)), float(rng.choice([-1, -1, 0, 1, 1])))])
    return rounds


def _returns(steps: Round, gamma: float = 1) -> list[float]:
    return [steps[-1][2] * gamma ** (len(steps) - 1 - time) for time in range(len(steps))]


def _rewards(steps: Round) -> list[float]:
    return [reward for *_, reward in steps]


def prediction(function: Function) -> None:
    def right(rounds: Iterable[Round], following: Function = _returns, mean: Function = np.mean, **how: Any) -> Any:
        returns = defaultdict(list)
        for steps in rounds:
            for (state, *_), value in zip(steps, following(steps, **how), strict=True):
                returns[state].append(value)
        return {state: mean(values) for state, values in returns.items()}

    def with_mean(mean: Function) -> Function:
        return partial(right, mean=mean)

    def first_states_only(rounds: list[Round]) -> Any:
        return right([(*steps[0][:2], steps[-1][2])] for steps in rounds)

    def own(rounds: list[Round]) -> Any:
        return function(steps for steps in rounds)

    def is_right(attempt: Function) -> bool:
        with suppress(Exception):
            return all(is_close(attempt(list(rounds)), right(rounds)) for (rounds,) in cases)
        return False

    cases = seeded_cases(lambda rng: (random_rounds(rng, 8),))
    if is_right(function) and not is_right(own):
        why = "it has no length, and can be read only once"
        raise NotYet(f"predict works on a list, but `rounds` is a generator: {why}.")
    slips: list[Slip] = [
        (FORWARDS, partial(right, following=_rewards)),
        ("Divide by the number of visits.", with_mean(sum)),
        ("Divide by the visits to each state, not by the number of rounds.", with_mean(lambda all_: sum(all_) / 8)),
        ("Average all of a state's returns, not just the latest.", with_mean(lambda all_: all_[-1])),
        ("Use every state of a round, not just the first.", first_states_only),
        *discount_slips(right),
    ]
    check("predict", own, cases, right, slips, where="on a few rounds")


def _learned_q(
    rounds: list[Round], following: Function = _returns, step_size: Function | None = None, **how: Any
) -> Any:
    """Return the Q-table that Monte Carlo learns from `rounds`. The other arguments give known wrong solutions."""
    q: dict[Any, Any] = defaultdict(lambda: np.zeros(2))
    visits: dict[Any, Any] = defaultdict(lambda: np.zeros(2))
    for steps in rounds:
        for (state, action, _), value in zip(steps, following(steps, **how), strict=False):
            visits[state][action] += 1
            alpha = step_size(visits[state], action) if step_size else 1 / visits[state][action]
            q[state][action] += alpha * (value - q[state][action])
    return nonzero_entries(q)


def _with_step_size(step_size: Function) -> Function:
    return partial(_learned_q, step_size=step_size)


def _are_later_moves_greedy(rounds: list[Round]) -> bool:
    totals, visits = defaultdict[Any, float](float), defaultdict[Any, int](int)
    for steps in rounds:
        for state, action, _ in steps[1:]:
            taken, other = (totals[state, one] / max(visits[state, one], 1) for one in (action, 1 - action))
            if taken < other - 1e-9:
                return False
        for state, action, _ in steps:
            totals[state, action] += steps[-1][2]
            visits[state, action] += 1
    return True


def exploring_starts(function: Function) -> None:
    env = RoundRecorder(gym.make(_CLASSIC))
    q = answer_of("exploring_starts", function, env, _ROUNDS, np.random.default_rng(0))
    if len(env.rounds) != _ROUNDS:
        raise NotYet(f"exploring_starts was asked for {_ROUNDS:,} rounds, and played {len(env.rounds):,}.")
    if not all(env.options) or len({steps[0][0] for steps in env.rounds}) < 150:
        raise NotYet("Begin each round in a new random state: pass `random_start(rng)` as its options.")
    constant_step_sizes = [_with_step_size(lambda *_, alpha=alpha: alpha) for alpha in STEP_SIZES]
    first_step_only = partial(_learned_q, following=lambda steps: _returns(steps)[:1])
    slips: list[Slip] = [
        (FORWARDS, partial(_learned_q, following=_rewards)),
        ("Divide by the visits to the state and action, not to the state.", _with_step_size(lambda n, _: 1 / n.sum())),
        ("Count the visit before you divide, and only once.", _with_step_size(lambda n, action: 1 / (n[action] + 1))),
        ("Update every step of the round, not just the first.", first_step_only),
        ("Take the mean of the returns: the step size is 1/n.", *constant_step_sizes),
        *discount_slips(_learned_q),
    ]
    where = "by the rounds that it played"
    judge("exploring_starts' table", [nonzero_entries(q)], [(env.rounds,)], _learned_q, slips, where=where)
    on_high_totals = [steps[0][1] for steps in env.rounds if steps[0][0][0] >= 20]
    if abs(np.mean(on_high_totals) - 0.5) > 0.12:
        raise NotYet("The first action of each round must be random: stick or hit, each half the time.")
    if not _are_later_moves_greedy(env.rounds):
        raise NotYet("After its first action, a round must be played greedily: take the action of the larger value.")
    print("Right: exploring_starts' moves.")
