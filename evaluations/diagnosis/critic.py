"""Testing whether a critic is the value of its own policy.

An undertrained critic is blurred: it cannot yet tell some states apart, but is right on average over those that it
takes for alike. A bug leaves a critic that tells states apart, and gives whole kinds of them the wrong level.
"""

import numpy as np
from scipy.sparse import csr_matrix

from ...core.compiled import Array
from ...core.errors import InputError
from ...solvers.dynamics import Dynamics
from ...solvers.objective import Objective
from .causes import CRITIC, Finding, Verdict, about_the_scale
from .endings import Endings
from .entries import RARE, Entries, occupancy
from .fitting import fit, root_mean_square, spread
from .round_ends import Learned, at_a_rounds_end

_LEVELS_RATIO, _MOST_BLUR = 1.9, 0.3
"""Levels are wrong if correcting them cuts the error so many times, to at most this share of the values' spread."""
_LEAST_ERROR = 0.22
"""An error below this share of the spread is no more than a correct critic has from its last few updates."""
_FLAT, _UNRELATED, _POLICY_HAS_LEARNED = 0.05, 0.75, 0.2
"""A critic has learned nothing if it has this share of the true spread, and leaves the second share unexplained.

That is a bug if the policy's regret is down to the third share of a random policy's.
"""


def judge_critic(
    dynamics: Dynamics, endings: Endings, policy: Array, values: Array, final_values: Array, gamma: float
) -> Verdict:
    """Test a critic's values, by state and by final observation, against those of `policy`. NaN means unknown."""
    frequencies = occupancy(dynamics, policy)
    states = np.flatnonzero((frequencies.sum(axis=1) > RARE) & np.isfinite(values))
    if not len(states):
        raise InputError("its critic has no value for any state that its policy meets")
    width = policy.shape[1]
    columns, first = (states[:, None] * width + np.arange(width)).ravel(), width * np.arange(len(states) + 1)
    moves = csr_matrix((policy[states].ravel(), columns, first), (len(states), policy.size))
    entries = Entries(dynamics, endings, states, frequencies[states].sum(axis=1), moves)
    learned = Learned(entries, values[states], gamma, values, [final_values])

    by_state = dynamics.from_model(dynamics.model.values(dynamics.to_model(policy[:-1]), Objective(gamma)))
    truth, critic, weights = by_state[states], learned.values, entries.weights
    scaled = fit(truth, weights, [critic])
    true_spread = spread(truth, weights)
    noise = scaled.residual / true_spread

    error = f"its error is {root_mean_square(critic - truth, weights):.3g}"
    corrected = _with_levels_corrected(entries, critic, truth)
    if sign := at_a_rounds_end(learned, entries.autoreset_shares(frequencies)[:1]):
        evidence = f"{error}. {sign.what}, it seems: {sign.evidence}"
    elif corrected <= min(scaled.residual / _LEVELS_RATIO, _MOST_BLUR * true_spread) and noise >= _LEAST_ERROR:
        evidence = (
            f"{error}, which is no blur from too little training: it falls to {corrected:.3g} if the states that begin "
            "a round, those that end one and the rest are each given another level and scale"
        )
    elif _has_learned_nothing(entries, critic, truth) and _share_of_regret(dynamics, by_state) <= _POLICY_HAS_LEARNED:
        evidence = f"{error}: it gives nearly the same value to every state, although the policy has learned"
    else:
        return Verdict(None, noise, about_the_scale(1 / scaled.first) if scaled.first else [])
    return Verdict(Finding(CRITIC, evidence), noise, [])


def _with_levels_corrected(entries: Entries, critic: Array, truth: Array) -> float:
    """Return the critic's error if each kind of state may have a level and a scale of its own."""
    begins = entries.dynamics.start[entries.states] / entries.weights
    kinds = [one * other for one in (begins, 1 - begins) for other in (entries.ends, 1 - entries.ends)]
    centred = critic - np.average(critic, weights=entries.weights)
    return fit(truth, entries.weights, [*kinds, *(kind * centred for kind in kinds)]).residual


def _has_learned_nothing(entries: Entries, critic: Array, truth: Array) -> bool:
    weights, true_spread = entries.weights, spread(truth, entries.weights)
    unexplained = fit(truth, weights, [np.ones(len(truth)), critic]).residual
    return spread(critic, weights) <= _FLAT * true_spread and unexplained >= _UNRELATED * true_spread


def _share_of_regret(dynamics: Dynamics, values: Array) -> float:
    """Return the regret of a policy with these state values, as a share of that of random play."""
    model = dynamics.model
    best = model.start @ model.best_q().max(axis=1)
    at_random = model.start @ model.values(model.masks / model.masks.sum(axis=1, keepdims=True))
    return float((best - dynamics.start @ values) / (best - at_random))
