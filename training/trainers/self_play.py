"""Self-play: the learner's opponents are drawn from a pool of its earlier policies."""

from collections.abc import Mapping

import numpy as np

from ...core.compiled import Array
from .protocol import SelfPlayLearner

GENERATIONS = 100
POOL_SIZE = 20


class OpponentPool:
    """The learner's policies from the last `POOL_SIZE` generations, of which a run has `GENERATIONS`."""

    def __init__(self, learner: SelfPlayLearner, players: int, seed: int, budget: int) -> None:
        self.learner, self.players, self.seed, self.budget = learner, players, seed, budget
        self.generation = -1
        self.policies: list[Array] = []

    def update(self) -> None:
        """At each new generation, add the learner's policy to the pool, and draw new opponents for all seats."""
        generation = self.learner.steps * GENERATIONS // self.budget
        if generation > self.generation:
            self.generation = generation
            self.policies = [*self.policies, self.learner.policy().as_opponent() > 0.5][-POOL_SIZE:]
            self._draw_opponents()

    def _draw_opponents(self) -> None:
        drawn = np.random.default_rng([self.seed, self.generation]).integers(len(self.policies), size=self.players)
        self.learner.set_opponents(np.array(self.policies, float)[drawn])

    def state(self) -> dict[str, Array]:
        return {"selves": np.packbits(self.policies, axis=1), "generation": np.array(self.generation)}

    def restore(self, state: Mapping[str, Array]) -> None:
        size = len(self.learner.policy().as_opponent())
        self.policies = list(np.unpackbits(state["selves"], axis=1, count=size).astype(bool))
        self.generation = int(state["generation"])
        self._draw_opponents()
