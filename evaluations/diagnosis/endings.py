"""The final observations of a game's rounds, which its model leaves out, and on which two bugs depend."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_matrix

from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.policies.built_in import baseline
from ...solvers.dynamics import Dynamics
from ..simulation.episodes import Episodes

ROUNDS = 100_000


@dataclass(frozen=True)
class Endings:
    """What a learner is shown at the end of a round, from a sample of random play. States are numbered as in `P`."""

    observations: Array
    by_move: csr_matrix
    """By `state * actions + action`, the probability of ending on each final observation. A rare move may have none."""
    looks_like: Array
    """For each final observation, the state that shows the same, as one does after a stand, or UNKNOWN."""


_SAMPLED: WeakKeyDictionary[Dynamics, Endings] = WeakKeyDictionary()


def endings_of(env: CardEnv, dynamics: Dynamics) -> Endings:
    """Return the endings of the game that `env` plays, whose model is `dynamics`."""
    if dynamics not in _SAMPLED:
        _SAMPLED[dynamics] = _sample(env, dynamics)
    return _SAMPLED[dynamics]


def _sample(env: CardEnv, dynamics: Dynamics) -> Endings:
    steps = list(Episodes(env, baseline("random", env.game).snapshot()).steps(seed=0, count=ROUNDS))
    observations, actions, finals = (
        np.concatenate([getattr(one, name)[one.terminated] for one in steps])
        for name in ("observations", "actions", "next_observations")
    )
    keys = np.ravel_multi_index(finals.T, list(env.game.sizes.values()))
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    width = dynamics.legal.shape[1]
    moves = dynamics.states_of(observations) * width + actions
    given = csr_matrix((1 / np.bincount(moves)[moves], (moves, which)), (dynamics.legal.size, len(firsts)))
    # The classic game's natural was counted as the soft 21 that it looks like.
    seen_as = np.append(dynamics.states_of(dynamics.observations[:-1]), len(dynamics.start) - 1)
    first, chances, next_states, _ = dynamics.transitions
    ends = csr_matrix((chances, next_states, first))[:, -1].toarray()
    by_move = given[(seen_as[:, None] * width + np.arange(width)).ravel()].multiply(ends).tocsr()
    return Endings(finals[firsts], by_move, dynamics.states_or_unknown(finals[firsts]))
