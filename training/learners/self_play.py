"""Self-play: the learner's opponents are drawn from a pool of its earlier selves."""

from collections.abc import Mapping

import numpy as np

from ...core.compiled import Array
from .protocol import Learner

GENERATIONS = 100
POOL = 20


class Pool:
    """Each generation the learner joins the pool, the oldest leaves it, and every seat gets a new opponent."""

    def __init__(self, players: int, seed: int, budget: int) -> None:
        self.players, self.seed, self.budget = players, seed, budget
        self.generation = -1
        self.selves: list[Array] = []

    def update(self, learner: Learner) -> None:
        generation = learner.steps * GENERATIONS // self.budget
        if generation > self.generation:
            self.generation = generation
            self.selves = [*self.selves, learner.policy().as_opponent() > 0.5][-POOL:]
            self.seat(learner)

    def seat(self, learner: Learner) -> None:
        drawn = np.random.default_rng([self.seed, self.generation]).integers(len(self.selves), size=self.players)
        learner.face(np.array(self.selves, float)[drawn])

    def state(self) -> dict[str, Array]:
        return {"selves": np.packbits(self.selves, axis=1), "generation": np.array(self.generation)}

    def restore(self, state: Mapping[str, Array], learner: Learner) -> None:
        situations = len(learner.policy().as_opponent())
        self.selves = list(np.unpackbits(state["selves"], axis=1, count=situations).astype(bool))
        self.generation = int(state["generation"])
        self.seat(learner)
