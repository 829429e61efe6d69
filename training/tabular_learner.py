"""Running the compiled learners in stages, between which the runner reports and saves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..agents.counting import with_bets
from ..agents.policy import Policy, legal_in, table_policy
from ..agents.world import new_world
from ..core.compiled import Array
from ..core.errors import InputError
from ..envs.kernels import seed_tables
from ..envs.shoe import ShoeEnv
from ..envs.single import CardEnv
from ..games.game import Game
from .q_values import ANY, QValues
from .settings import Recipe
from .tabular_methods import STAGES, Method, TextbookMethod, TunedMethod

_SHARE_FOR_BETS = 0.25
_SECOND_SEED = 1 << 62
"""The bit that sets a second task's seed apart from the first's."""


class _Task:
    """One thing to learn, the play or the bets: a method, and the world in which it learns."""

    def __init__(self, game: Game, rivals: Any, recipe: Recipe, ignores: frozenset[str]) -> None:
        states, algo = game.states(ignores), recipe.algo
        if states is None:
            hint = "turn off play_by_count, give --rule play=POLICY, or use" if game.name == "shoe" else "use"
            raise InputError(f"{game.name} has too many states for {algo} under these rules: {hint} maskable-ppo")
        self.game, self.states, self.algo = game, states, algo
        family = TextbookMethod if recipe.textbook else TunedMethod
        self.method: Method = family(algo, legal_in(game, states), recipe.settings)
        self.world = new_world(game, rivals, states, self.method.restarts)
        seed_tables(game.episode, self.world.tables, [recipe.seed, recipe.seed])

    def face(self, rivals: Any) -> None:
        self.world = self.world._replace(rivals=rivals)

    def learn(self, steps: int, stage: int) -> int:
        return self.method.learn(self.game.episode, self.world, steps, stage)

    def policy(self, game: Game) -> Policy:
        best = self.method.action_values().argmax(axis=1)
        return table_policy(game, game.all_states(self.states.ignores), best, self.algo)

    def q_values(self, game: Game) -> QValues:
        """Its values, with a column for each action of `game`, which may have more bets than its own."""
        observations = self.states.observations.copy()
        observations[:, [field in self.states.ignores for field in game.fields]] = ANY
        values = np.full((len(observations), len(game.actions)), -np.inf)
        values[:, : len(self.game.actions)] = self.method.action_values()
        return QValues(observations, values)

    def arrays(self) -> dict[str, Array]:
        return self.method.arrays() | {"met": self.world.met, "table": self.world.tables.view(np.uint8)}


class TabularLearner:
    """On the shoe it has two tasks. Play is learned at a flat bet, since the best move does not depend
    on the stake, and the bets are learned over that play as it stands."""

    def __init__(self, env: CardEnv, recipe: Recipe) -> None:
        self.env, self.recipe, self.steps, self.stage = env, recipe, 0, 0
        self.tasks: dict[str, _Task] = {}
        if not isinstance(env, ShoeEnv):
            self.tasks["play"] = _Task(env.game, env.rivals, recipe, frozenset())
            return
        if env.game.observe == "none":
            raise InputError(f'{recipe.algo} has no memory, so it needs observe="hi-lo" or "composition"')
        unread = frozenset({"bet", *env.game.card_fields})
        if env.play is None:
            count = set() if recipe.settings["play_by_count"] else {"true_count"}
            self.tasks["play"] = _Task(replace(env.game, bets=(1,)), env.rivals, recipe, unread | count)
            recipe = _for_bets_beside_play(recipe)
        self.tasks["bets"] = _Task(replace(env.game, bets_only=True), env.rivals, recipe, unread)

    def _play(self) -> Policy:
        return getattr(self.env, "play", None) or self.tasks["play"].policy(self.env.game)

    def train(self, pause: Callable[[], None]) -> None:
        while self.stage < STAGES:
            due = self.recipe.settings["steps"] * (self.stage + 1) // STAGES
            if due > self.steps:
                self.steps += self._learn(due - self.steps)
            self.stage += 1
            pause()

    def _learn(self, steps: int) -> int:
        if len(self.tasks) == 1:
            (task,) = self.tasks.values()
            return task.learn(steps, self.stage)
        play, bets = self.tasks["play"], self.tasks["bets"]
        taken = play.learn(int(steps * (1 - _SHARE_FOR_BETS)), self.stage)
        bets.face(self.env.rivals._replace(own=self._play().table.lookup))
        return taken + bets.learn(int(steps * _SHARE_FOR_BETS) + 1, self.stage)

    def policy(self) -> Policy:
        if "bets" not in self.tasks:
            return self._play()
        bets = self.tasks["bets"]
        return with_bets(bets.policy(bets.game), self._play(), self.recipe.algo)

    def q_values(self) -> QValues:
        game = self.env.game
        if len(self.tasks) == 1:
            (task,) = self.tasks.values()
            return task.q_values(game)
        play, bets = self.tasks["play"].q_values(game), self.tasks["bets"].q_values(game)
        in_a_round = game.columns(play.observations)["betting"] == 0
        return QValues(
            np.vstack([bets.observations, play.observations[in_a_round]]),
            np.vstack([bets.values, play.values[in_a_round]]),
        )

    def face(self, rivals: Array) -> None:
        self.tasks["play"].face(rivals)

    def _arrays(self) -> dict[str, Array]:
        return {f"{name}_{key}": array for name, task in self.tasks.items() for key, array in task.arrays().items()}

    def state(self) -> dict[str, Array]:
        return {"progress": np.array([self.steps, self.stage]), **self._arrays()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.steps, self.stage = state["progress"].tolist()
        for key, array in self._arrays().items():
            array[...] = state[key]


def _for_bets_beside_play(recipe: Recipe) -> Recipe:
    """The bets get cards of their own. A textbook learner keeps the epsilon that it was given."""
    settings = dict(recipe.settings)
    if not recipe.textbook:
        # A bet decides nothing but its own round's stake, so trying them all alike loses nothing.
        settings |= {"epsilon_start": 1.0, "epsilon_end": 1.0}
    return replace(recipe, seed=recipe.seed ^ _SECOND_SEED, settings=settings)
