"""Testing whether a critic is the value of its own policy.

An undertrained critic is blurred: it cannot yet tell some states apart, but is right on average over those that it
takes for alike. It may also lag, with the values of an earlier policy. A bug leaves a critic that tells states apart,
and gives whole kinds of them the wrong level.
"""

import numpy as np
from scipy.sparse import csr_matrix

from ...core.compiled import Array
from ...solvers.dynamics import Dynamics
from ...solvers.objective import Objective
from .causes import AUTORESET, CRITIC, TOO_FEW_VALUES, Finding, Verdict, about_the_scale
from .endings import Endings
from .entries import LEAST_COVERAGE, RARE, Entries, occupancy
from .fitting import fit, root_mean_square, spread
from .round_ends import DIVERGED_RATIO, Learned, at_a_rounds_end, have_left_the_range

_LEVELS_RATIO, _MOST_BLUR = 1.9, 0.3
"""Levels are wrong if correcting them cuts the error so many times, to at most this share of the values' spread."""
_LAG_RATIO, _GROSS_RATIO = 1.5, 4.0
"""It must also cut the error of a critic that only lags by the first of these, unless it cuts its own by the second."""
_LEAST_ERROR = 0.22
"""An error below this share of the spread is no more than a correct critic has from its last few updates."""
_FLAT, _WILD = 0.05, 2.0
"""A critic's spread is next to none below the first of these shares of the true one, and too large above the second."""
_UNRELATED = 0.75
"""A critic is unrelated to the truth if, at its best level and scale, its error is this share of the true spread."""
_SHARE_OF_REGRET = 0.2


def judge_critic(
    dynamics: Dynamics, endings: Endings, policy: Array, values: Array, final_values: Array, gamma: float
) -> Verdict:
    """Test a critic's values, by state and by final observation, against those of `policy`. NaN means unknown."""
    frequencies = occupancy(dynamics, policy)
    states = np.flatnonzero((frequencies.sum(axis=1) > RARE) & np.isfinite(values))
    if frequencies[states].sum() < LEAST_COVERAGE * frequencies.sum():
        return TOO_FEW_VALUES
    width = policy.shape[1]
    columns, first = (states[:, None] * width + np.arange(width)).ravel(), width * np.arange(len(states) + 1)
    moves = csr_matrix((policy[states].ravel(), columns, first), (len(states), policy.size))
    entries = Entries(dynamics, endings, states, frequencies[states].sum(axis=1), moves)
    learned = Learned(entries, values[states], gamma, values, [final_values])

    by_state = _values_of(dynamics, policy, gamma)
    truth, critic, weights = by_state[states], learned.values, entries.weights
    scaled = fit(truth, weights, [critic])
    true_spread = spread(truth, weights)
    noise = scaled.residual / true_spread

    error = f"its error is {root_mean_square(critic - truth, weights):.3f}"
    corrected = _with_levels_corrected(entries, critic, truth)
    unexplained = fit(truth, weights, [np.ones(len(truth)), critic]).residual / true_spread
    relative_spread, has_learned = spread(critic, weights) / true_spread, _has_learned(dynamics, by_state)
    # Any constant fits the equation that bootstraps past the end, and a wrong input can make a critic constant.
    is_read_rightly = has_learned or (unexplained < _UNRELATED and relative_spread < _WILD)
    shares = entries.autoreset_shares(frequencies)[:1]
    sign = at_a_rounds_end(learned, shares, DIVERGED_RATIO if is_read_rightly else np.inf)
    # The values of an earlier policy can look as if autoreset steps had blurred them, or have the wrong levels.
    earlier = [truth, *_earlier_values(learned, policy)]
    may_lag = min(fit(one, weights, [critic]).residual for one in earlier) < _LEAST_ERROR * true_spread
    at_any_level = min(fit(one, weights, [np.ones(len(truth)), critic]).residual for one in earlier)
    if sign and (sign.cause != AUTORESET or (has_learned and not may_lag)):
        evidence = f"{error}. {sign.what}, it seems: {sign.evidence}"
    elif (
        corrected <= min(scaled.residual / _LEVELS_RATIO, _MOST_BLUR * true_spread)
        and not may_lag
        and corrected <= max(at_any_level / _LAG_RATIO, scaled.residual / _GROSS_RATIO)
    ):
        evidence = (
            f"{error}, which is no blur from too little training: it falls to {corrected:.3f} if the states that begin "
            "a round, those that end one and the rest are each given another level and scale"
        )
    elif relative_spread <= _FLAT and unexplained >= _UNRELATED and has_learned:
        evidence = f"{error}: it gives nearly the same value to every state, although the policy has learned"
    else:
        return Verdict(
            None, noise, about_the_scale(1 / scaled.first) if scaled.first else [], have_left_the_range(learned)
        )
    return Verdict(Finding(CRITIC, evidence), noise, [])


def _values_of(dynamics: Dynamics, policy: Array, gamma: float) -> Array:
    return dynamics.from_model(dynamics.model.values(dynamics.to_model(policy[:-1]), Objective(gamma)))


def _earlier_values(learned: Learned, policy: Array) -> list[Array]:
    """Return, by entry, the values of ever more random forms of `policy`, which stand for its earlier selves."""
    dynamics = learned.entries.dynamics
    at_random = dynamics.legal / np.maximum(dynamics.legal.sum(axis=1, keepdims=True), 1)
    mixtures = [(1 - share) * policy + share * at_random for share in (0.25, 0.5, 0.75, 1)]
    return [_values_of(dynamics, mixture, learned.gamma)[learned.entries.states] for mixture in mixtures]


def _with_levels_corrected(entries: Entries, critic: Array, truth: Array) -> float:
    """Return the critic's error if each kind of state may have a level and a scale of its own."""
    begins = entries.dynamics.start[entries.states] / entries.weights
    kinds = [one * other for one in (begins, 1 - begins) for other in (entries.ends, 1 - entries.ends)]
    centred = critic - np.average(critic, weights=entries.weights)
    return fit(truth, entries.weights, [*kinds, *(kind * centred for kind in kinds)]).residual


def _has_learned(dynamics: Dynamics, values: Array) -> bool:
    """Return whether a policy with these state values has only a small share of the regret of random play."""
    model = dynamics.model
    best = model.start @ model.best_q().max(axis=1)
    at_random = model.start @ model.values(model.masks / model.masks.sum(axis=1, keepdims=True))
    return bool(best - dynamics.start @ values <= _SHARE_OF_REGRET * (best - at_random))
