"""Self-play: the learner's opponents are drawn from a pool of its earlier selves."""

from collections.abc import Mapping

import numpy as np

from ..core.compiled import Array
from ..evaluations.exact import situation_table
from ..games.twenty_one.game import TwentyOne
from .learner import Learner

GENERATIONS = 100
POOL = 20


class Pool:
    """Each generation the learner joins the pool, the oldest leaves it, and every seat gets a new opponent."""

    def __init__(self, game: TwentyOne, seed: int, budget: int) -> None:
        self.game, self.seed, self.budget = game, seed, budget
        self.generation = -1
        self.selves = np.zeros((0, game.situation_count), bool)

    def update(self, learner: Learner) -> None:
        generation = learner.steps * GENERATIONS // self.budget
        if generation > self.generation:
            self.generation = generation
            self.selves = np.vstack([self.selves, situation_table(learner.policy()) > 0.5])[-POOL:]
            self.seat(learner)

    def seat(self, learner: Learner) -> None:
        drawn = np.random.default_rng([self.seed, self.generation]).integers(len(self.selves), size=self.game.players)
        learner.face(self.selves[drawn].astype(float))

    def state(self) -> dict[str, Array]:
        return {"selves": np.packbits(self.selves, axis=1), "generation": np.array(self.generation)}

    def restore(self, state: Mapping[str, Array], learner: Learner) -> None:
        self.selves = np.unpackbits(state["selves"], axis=1, count=self.game.situation_count).astype(bool)
        self.generation = int(state["generation"])
        self.seat(learner)
