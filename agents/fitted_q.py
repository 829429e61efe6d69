"""Fitted Q iteration with tile coding: a learner that shares what it learns among states that have fields in common.

See Ernst, Geurts and Wehenkel (2005), and Sutton and Barto, Section 9.5.4. An action's value is a sum of weights: one
from each tiling, and one of its own. So a hard 16 against a 10 teaches something of every hard 16, split or not. Like
the model-based learner, whose counts it uses, it knows only the observations, the legal actions and its samples.
"""

import numpy as np
from scipy.sparse import csr_matrix, diags, hstack
from scipy.sparse.linalg import splu

from ..core.compiled import Array
from ..games.fields import FIRST_FIELDS
from ..games.game import Game
from .model_based import EmpiricalSolution, TransitionCounts

OWN_SCALE = 0.05
"""How far a value is expected to lie from its tiles' sum. After 1 / OWN_SCALE**2 samples, its own count for half."""
SWEEPS = 30


def tile_features(game: Game, observations: Array) -> csr_matrix:
    """Return a sparse matrix with a row for each state-action pair, and a column for each tile.

    A tiling groups the pairs that agree in some fields, and in their kind of step. An entry is its tiling's scale,
    which is the size that the weights are expected to have.
    """
    total, upcard, usable_ace = FIRST_FIELDS
    tilings = {
        ("action",): 1.0,
        ("action", upcard): 0.3,
        ("action", total, usable_ace): 0.3,
        ("action", total, usable_ace, upcard): 0.1,
        (upcard, *game.fields[len(FIRST_FIELDS) :]): 0.3,  # what the rest of the round is worth, whatever the action
    }
    width = len(game.actions)
    seen = game.columns(np.repeat(observations, width, axis=0)) | {"action": np.tile(range(width), len(observations))}
    blocks = []
    for fields, scale in tilings.items():
        columns = np.column_stack([seen[field] for field in (*fields, *game.step_flags)])
        tiles = np.unique(columns, axis=0, return_inverse=True)[1].ravel()
        blocks.append(csr_matrix((np.full(len(tiles), scale), (np.arange(len(tiles)), tiles))))
    return hstack(blocks, format="csr")


class FittedSolution(EmpiricalSolution):
    """The action values that fitted Q iteration finds from `counts`, with the `features` of `tile_features`."""

    def __init__(self, counts: TransitionCounts, features: csr_matrix) -> None:
        self.features = features
        super().__init__(counts)

    def _value_iteration(self) -> Array:
        """Return the action values. Each sweep fits them to Q-learning's mean targets, by ridge regression."""
        features, tries = self.features, self.counts.tries.ravel()
        # A pair's own weight is solved for by hand: it takes this share of what the tiles leave unexplained.
        own_share = tries * OWN_SCALE**2 / (1 + tries * OWN_SCALE**2)
        weighted = features.T @ diags(tries * (1 - own_share))
        normal_equations = weighted @ features + diags(np.ones(features.shape[1]))
        solve = splu(normal_equations.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve

        rewards, values = self.counts.reward_sums / self.tries, np.zeros(len(self.legal))
        for _ in range(SWEEPS):
            targets = (rewards + self._expected_next(values)).ravel()
            shared = features @ solve(weighted @ targets)
            q = (shared + own_share * (targets - shared)).reshape(self.legal.shape)
            q[-1] = 0  # the terminal state
            q[~self.legal] = -np.inf
            values = q.max(axis=1)
        return np.asarray(q)
