"""Running the compiled learners in stages, between which the runner reports and saves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...agents import count_indices as indices
from ...agents.common.tabular_env import ALL_ROUNDS, new_tabular_env
from ...agents.formats.q_values import ANY, QValues
from ...core.compiled import Array, for_episode
from ...core.errors import InputError, for_the_caller
from ...envs.common.card_env import CardEnv
from ...envs.common.kernels import seed_tables
from ...games.game import Game
from ...games.policies.betting import with_bets
from ...games.policies.estimates import Estimates, by_state
from ...games.policies.policy import Policy, legal_in, table_policy
from ...games.protocols import Betting
from ..settings import RunConfig
from .tabular_methods import STAGES, Method, TextbookMethod, TunedMethod

_STEPS_A_CALL = 1 << 19
"""Python hears Ctrl-C only between calls of compiled code. How a stage is divided changes nothing that is learned."""
_SHARE_FOR_BETS = 0.25
_SHARE_FOR_INDICES = 0.4
"""Of all the steps. The play and the bets share the rest."""
_SECOND_SEED, _THIRD_SEED = 1 << 62, 1 << 61
"""The bits that set the other tasks' seeds apart from the first's."""


class _Task:
    """One thing to learn, the play or the bets: a method, and the world in which it learns."""

    def __init__(self, game: Game, opponents: Any, config: RunConfig, ignores: frozenset[str]) -> None:
        states, algo = game.states(ignores), config.algo
        if states is None:
            play = for_the_caller("rules={'play': POLICY}", "--rule play=POLICY")
            hint = f"turn off play_by_count, give {play}, or use" if isinstance(game, Betting) else "use"
            raise InputError(f"{game.name} has too many states for {algo} under these rules: {hint} maskable-ppo")
        self.game, self.states, self.algo, self.gamma = game, states, algo, config.settings.get("gamma", 1.0)
        family = TextbookMethod if config.textbook else TunedMethod
        self.method: Method = family(algo, legal_in(game, states), config.settings)
        self.env = new_tabular_env(game, opponents, states, self.method.restarts)
        seed_tables(game.episode, self.env.tables, [config.seed, config.seed])

    def face(self, opponents: Any) -> None:
        self.env = self.env._replace(opponents=opponents)

    def learn(self, steps: int, stage: int) -> int:
        taken = 0
        while taken < steps:
            taken += self.method.learn(self.game.episode, self.env, min(steps - taken, _STEPS_A_CALL), stage)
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
        return self.method.arrays() | {"met": self.env.state_counts, "table": self.env.tables.view(np.uint8)}


class _Indices:
    """The departures by count from the `play` task's moves, as those stand."""

    def __init__(self, play: _Task, seed: int) -> None:
        game, self.play = play.game, play
        self.hands = game.all_states(play.states.ignores | game.ledger_fields)
        self.sums = np.zeros((len(self.hands), len(game.actions), len(game.actions), indices.YY + 1))
        self.env = new_tabular_env(game, play.env.opponents, play.states, restarts=0.0)
        seed_tables(game.episode, self.env.tables, [seed, seed])

    @cached_property
    def _hand_of_each_state(self) -> Array:
        return self.hands.numbers(self.play.states.observations)

    def learn(self, steps: int) -> int:
        learner = indices.new_index_learner(self.play.method.action_values(), self._hand_of_each_state, self.sums)
        kernel, taken = for_episode(indices.learn_indices, self.play.game.episode), 0
        while taken < steps:
            taken += kernel(self.env, learner, min(steps - taken, _STEPS_A_CALL))
        return taken

    def policy(self, game: Game) -> Policy:
        usual, moves = self.play.method.action_values().argmax(axis=1), indices.moves_by_count(self.sums)

        def function(observations: Array) -> Array:
            states, count = self.play.states.numbers(observations), game.columns(observations)["true_count"]
            return np.asarray(moves[self._hand_of_each_state[states], usual[states], count])

        return Policy(game, function, self.play.algo, self.play.states.ignores - {"true_count"})

    def arrays(self) -> dict[str, Array]:
        return {"sums": self.sums, "met": self.env.state_counts, "table": self.env.tables.view(np.uint8)}


class TabularLearner:
    """It learns each of the game's `learning_tasks`: the play, the bets, or the bets over the play as it stands."""

    def __init__(self, env: CardEnv, config: RunConfig) -> None:
        self.env, self.config, self.steps, self.stage = env, config, 0, 0
        self.tasks: dict[str, _Task] = {}
        for name, (game, unread) in _learning_tasks(env.game, config).items():
            self.tasks[name] = _Task(
                game, env.opponents, _for_bets_beside_play(config) if self.tasks else config, unread
            )
        self.indices = None
        if config.settings.get("indices") and not config.settings["play_by_count"]:
            self.indices = _Indices(self.tasks["play"], config.seed ^ _THIRD_SEED)

    @property
    def _parts(self) -> dict[str, _Task | _Indices]:
        return {**self.tasks, "indices": self.indices} if self.indices else {**self.tasks}

    @property
    def rounds(self) -> int:
        return sum(int(part.env.state_counts[ALL_ROUNDS]) for part in self._parts.values())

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
        for_indices = int(steps * _SHARE_FOR_INDICES) if self.indices else 0
        steps -= for_indices
        taken = play.learn(int(steps * (1 - _SHARE_FOR_BETS)), self.stage)
        if self.indices:
            taken += self.indices.learn(for_indices)
        bets.face(self.env.opponents._replace(own=self._play().table.lookup))
        return taken + bets.learn(int(steps * _SHARE_FOR_BETS) + 1, self.stage)

    def policy(self) -> Policy:
        if "bets" not in self.tasks:
            return self._play()
        bets = self.tasks["bets"]
        play = self.indices.policy(self.env.game) if self.indices else self._play()
        return with_bets(bets.policy(bets.game), play, self.config.algo)

    def q_values(self) -> QValues:
        game = self.env.game
        if len(self.tasks) == 1:
            (task,) = self.tasks.values()
            return task.q_values(game)
        play, bets = self.tasks["play"].q_values(game), self.tasks["bets"].q_values(game)
        assert isinstance(game, Betting)
        in_a_round = game.columns(play.observations)[game.betting_field] == 0
        return QValues(
            np.vstack([bets.observations, play.observations[in_a_round]]),
            np.vstack([bets.values, play.values[in_a_round]]),
        )

    def face(self, opponents: Array) -> None:
        self.tasks["play"].face(opponents)

    def _arrays(self) -> dict[str, Array]:
        return {f"{name}_{key}": array for name, part in self._parts.items() for key, array in part.arrays().items()}

    def state(self) -> dict[str, Array]:
        return {"progress": np.array([self.steps, self.stage]), **self._arrays()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.steps, self.stage = state["progress"].tolist()
        for key, array in self._arrays().items():
            array[...] = state[key]


def _learning_tasks(game: Game, config: RunConfig) -> dict[str, tuple[Game, frozenset[str]]]:
    if isinstance(game, Betting):
        return game.learning_tasks(config.settings)
    return {"play": (game, frozenset())}


def _for_bets_beside_play(config: RunConfig) -> RunConfig:
    """The bets get cards of their own. A textbook learner keeps the epsilon that it was given."""
    settings = dict(config.settings)
    if not config.textbook:
        # A bet decides nothing but its own round's stake, so trying them all alike loses nothing.
        settings |= {"epsilon_start": 1.0, "epsilon_end": 1.0}
    return replace(config, seed=config.seed ^ _SECOND_SEED, settings=settings)
