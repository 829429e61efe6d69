from dataclasses import dataclass
from functools import partial

import numpy as np

from twentyone.core.compiled import blank
from twentyone.envs.common.card_env import CardEnv
from twentyone.envs.vectorized.vector_env import vectorise
from twentyone.games.fields import FIRST_FIELDS
from twentyone.games.game import Game
from twentyone.games.moves import HIT, STAND
from twentyone.games.options import whole
from twentyone.games.scene import Scene
from twentyone.games.states import States
from twentyone.solvers.model import DRAW, Model, Outcomes
from twentyone.solvers.model_solver import ModelSolver

from . import episode


@dataclass(frozen=True)
class Eleven(Game):
    name = "eleven"
    episode = episode
    sizes = FIRST_FIELDS
    actions = ("stand", "hit")
    measures = ("bust",)

    limit: int = whole(11, 10, 21)

    def tables(self, count):
        return blank(episode.TABLE, count)

    def masks(self, observations):
        return np.ones((*observations.shape[:-1], 2), bool)

    def list_states(self, ignores):
        return States(self.rows(total=np.arange(1, self.limit + 1)), self.fields)

    def opening(self, hand, upcard):
        return list(hand)

    def revealer(self, tables):
        return dict

    def scene(self, table):
        return Scene([], f"You have {table.total}.")


class ElevenEnv(CardEnv):
    game_type = Eleven


make_vector = partial(vectorise, ElevenEnv)


class ElevenSolver(ModelSolver):
    def build_model(self):
        observations, outcomes = self.game.all_states().observations.astype(int), Outcomes()
        totals = observations[:, :1]
        state, after = totals - 1, totals + np.arange(1, 11)
        outcomes.end(state, STAND, 1.0, totals / 10)
        outcomes.go(state, HIT, DRAW * (after <= self.game.limit), after - 1)
        outcomes.end(state, HIT, DRAW * (after > self.game.limit), 0.0, bust=1)
        start = np.pad(DRAW, (0, len(totals) - len(DRAW)))
        return Model(observations, self.game.masks(observations), start, outcomes)
