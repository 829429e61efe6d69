"""Running the compiled learners in stages, between which the runner reports and saves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..agents.q_values import ANY, QValues
from ..agents.world import ALL_ROUNDS, new_world
from ..core.compiled import Array
from ..core.errors import InputError
from ..envs.kernels import seed_tables
from ..envs.single import CardEnv
from ..games.game import Game
from ..games.policies.betting import with_bets
from ..games.policies.estimates import Estimates, by_state
from ..games.policies.policy import Policy, legal_in, table_policy
from .settings import RunConfig
from .tabular_methods import STAGES, Method, TextbookMethod, TunedMethod

_STEPS_A_CALL = 1 << 19
"""Python hears Ctrl-C only between calls of compiled code. How a stage is divided changes nothing that is learned."""
_SHARE_FOR_BETS = 0.25
_SECOND_SEED = 1 << 62
"""The bit that sets a second task's seed apart from the first's."""


class _Task:
    """One thing to learn, the play or the bets: a method, and the world in which it learns."""

    def __init__(self, game: Game, opponents: Any, config: RunConfig, ignores: frozenset[str]) -> None:
        states, algo = game.states(ignores), config.algo
        if states is None:
            hint = "turn off play_by_count, give --rule play=POLICY, or use" if game.has_bets else "use"
            raise InputError(f"{game.name} has too many states for {algo} under these rules: {hint} maskable-ppo")
        self.game, self.states, self.algo, self.gamma = game, states, algo, config.settings.get("gamma", 1.0)
        family = TextbookMethod if config.textbook else TunedMethod
        self.method: Method = family(algo, legal_in(game, states), config.settings)
        self.world = new_world(game, opponents, states, self.method.restarts)
        seed_tables(game.episode, self.world.tables, [config.seed, config.seed])

    def face(self, opponents: Any) -> None:
        self.world = self.world._replace(opponents=opponents)

    def learn(self, steps: int, stage: int) -> int:
        taken = 0
        while taken < steps:
            taken += self.method.learn(self.game.episode, self.world, min(steps - taken, _STEPS_A_CALL), stage)
        return taken

    def policy(self, game: Game) -> Policy:
        q, states = self.method.action_values(), game.all_states(self.states.ignores)
        policy = table_policy(game, states, q.argmax(axis=1), self.algo)
        policy.estimates = Estimates(by_state(states, q), self.gamma)
        return policy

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
    """It learns each of the game's `learning_tasks`: the play, the bets, or the bets over the play as it stands."""

    def __init__(self, env: CardEnv, config: RunConfig) -> None:
        self.env, self.config, self.steps, self.stage = env, config, 0, 0
        self.tasks: dict[str, _Task] = {}
        for name, (game, unread) in env.game.learning_tasks(config.settings).items():
            self.tasks[name] = _Task(
                game, env.opponents, _for_bets_beside_play(config) if self.tasks else config, unread
            )

    @property
    def rounds(self) -> int:
        return sum(int(task.world.met[ALL_ROUNDS]) for task in self.tasks.values())

    def _play(self) -> Policy:
        return self.env.play or self.tasks["play"].policy(self.env.game)

    def train(self, pause: Callable[[], None]) -> None:
        while self.stage < STAGES:
            due = self.config.settings["steps"] * (self.stage + 1) // STAGES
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
        bets.face(self.env.opponents._replace(own=self._play().table.lookup))
        return taken + bets.learn(int(steps * _SHARE_FOR_BETS) + 1, self.stage)

    def policy(self) -> Policy:
        if "bets" not in self.tasks:
            return self._play()
        bets = self.tasks["bets"]
        return with_bets(bets.policy(bets.game), self._play(), self.config.algo)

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

    def face(self, opponents: Array) -> None:
        self.tasks["play"].face(opponents)

    def _arrays(self) -> dict[str, Array]:
        return {f"{name}_{key}": array for name, task in self.tasks.items() for key, array in task.arrays().items()}

    def state(self) -> dict[str, Array]:
        return {"progress": np.array([self.steps, self.stage]), **self._arrays()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.steps, self.stage = state["progress"].tolist()
        for key, array in self._arrays().items():
            array[...] = state[key]


def _for_bets_beside_play(config: RunConfig) -> RunConfig:
    """The bets get cards of their own. A textbook learner keeps the epsilon that it was given."""
    settings = dict(config.settings)
    if not config.textbook:
        # A bet decides nothing but its own round's stake, so trying them all alike loses nothing.
        settings |= {"epsilon_start": 1.0, "epsilon_end": 1.0}
    return replace(config, seed=config.seed ^ _SECOND_SEED, settings=settings)
