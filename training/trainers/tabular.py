"""Running the tabular learners in stages, between which the runner reports and saves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...agents import count_indices
from ...agents.common.tabular_env import ALL_ROUNDS, new_tabular_env
from ...agents.formats.value_files import ANY, QValues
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
from .tabular_methods import STAGES, TextbookMethod, TunedMethod

_STEPS_A_CALL = 1 << 19
"""Steps in one call of compiled code, during which Python cannot handle Ctrl-C. It does not affect the result."""
_SHARE_FOR_INDICES = 0.4
"""The share of all the steps that go to learning at which card counts to change a move, if that is learned."""
_SHARE_FOR_BETS = 0.25
"""The share of the steps, apart from those for count indices, that go to learning bets. Card play gets the rest."""
_BETS_SEED_BIT, _INDICES_SEED_BIT = 1 << 62, 1 << 61
"""The bits of the run's seed that are flipped, so that bets and count indices are learned on different cards."""


class _TabularTask:
    """One Q-table to learn, for the play or for the bets: the algorithm and its environment."""

    def __init__(self, game: Game, opponents: Any, config: RunConfig, ignores: frozenset[str]) -> None:
        states, algo = game.states(ignores), config.algo
        if states is None:
            play = for_the_caller("rules={'play': POLICY}", "--rule play=POLICY")
            hint = f"turn off play_by_count, give {play}, or use" if isinstance(game, Betting) else "use"
            raise InputError(f"{game.name} has too many states for {algo} under these rules: {hint} maskable-ppo")
        self.game, self.states, self.algo, self.gamma = game, states, algo, config.settings.get("gamma", 1.0)
        family = TextbookMethod if config.textbook else TunedMethod
        self.method: TextbookMethod | TunedMethod = family(algo, legal_in(game, states), config.settings)
        self.env = new_tabular_env(game, opponents, states, self.method.restarts)
        seed_tables(game.episode, self.env.tables, [config.seed, config.seed])

    def set_opponents(self, opponents: Any) -> None:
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
        """Return the Q-table with a column for each action of `game`, which may have more bets than the task's game."""
        observations = self.states.observations.copy()
        observations[:, [field in self.states.ignores for field in game.fields]] = ANY
        values = np.full((len(observations), len(game.actions)), -np.inf)
        values[:, : len(self.game.actions)] = self.method.action_values()
        return QValues(observations, values)

    def arrays(self) -> dict[str, Array]:
        return self.method.arrays() | {"met": self.env.state_counts, "table": self.env.tables.view(np.uint8)}


class _IndexTask:
    """Learning the card counts (true counts) at which to depart from the greedy actions of the Q-table in `play`."""

    def __init__(self, play: _TabularTask, seed: int) -> None:
        game, self.play = play.game, play
        self.hands = game.all_states(play.states.ignores | game.ledger_fields)
        self._hand_of_each_state = self.hands.numbers(play.states.observations)
        self.sums = np.zeros((len(self.hands), len(game.actions), len(game.actions), count_indices.YY + 1))
        self.env = new_tabular_env(game, play.env.opponents, play.states, restarts=0.0)
        seed_tables(game.episode, self.env.tables, [seed, seed])

    def learn(self, steps: int) -> int:
        learner = count_indices.new_index_learner(self.play.method.action_values(), self._hand_of_each_state, self.sums)
        kernel, taken = for_episode(count_indices.learn_indices, self.play.game.episode), 0
        while taken < steps:
            taken += kernel(self.env, learner, min(steps - taken, _STEPS_A_CALL))
        return taken

    def policy(self, game: Game) -> Policy:
        usual, moves = self.play.method.action_values().argmax(axis=1), count_indices.moves_by_count(self.sums)

        def function(observations: Array) -> Array:
            states, count = self.play.states.numbers(observations), game.columns(observations)["true_count"]
            return np.asarray(moves[self._hand_of_each_state[states], usual[states], count])

        return Policy(game, function, self.play.algo, self.play.states.ignores - {"true_count"})

    def arrays(self) -> dict[str, Array]:
        return {"sums": self.sums, "met": self.env.state_counts, "table": self.env.tables.view(np.uint8)}


class TabularLearner:
    """The `Learner` for the tabular algorithms. A game with bets has separate tasks for the play and the bets."""

    def __init__(self, env: CardEnv, config: RunConfig) -> None:
        self.env, self.config, self.steps, self.stage = env, config, 0, 0
        self.tasks: dict[str, _TabularTask] = {}
        to_learn: dict[str, tuple[Game, frozenset[str]]] = {"play": (env.game, frozenset())}
        if isinstance(env.game, Betting):
            to_learn = env.game.learning_tasks(config.settings)
        for name, (game, ignores) in to_learn.items():
            task_config = _config_for_bets(config) if self.tasks else config
            self.tasks[name] = _TabularTask(game, env.opponents, task_config, ignores)
        self._parts: dict[str, _TabularTask | _IndexTask] = dict(self.tasks)
        self.indices = None
        if config.settings.get("indices") and not config.settings["play_by_count"]:
            self.indices = self._parts["indices"] = _IndexTask(self.tasks["play"], config.seed ^ _INDICES_SEED_BIT)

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
        bets.set_opponents(self.env.opponents._replace(own=self._play().table.lookup))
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
        observations = np.vstack([bets.observations, play.observations[in_a_round]])
        return QValues(observations, np.vstack([bets.values, play.values[in_a_round]]))

    def set_opponents(self, opponents: Array) -> None:
        self.tasks["play"].set_opponents(opponents)

    def _arrays(self) -> dict[str, Array]:
        return {f"{name}_{key}": array for name, part in self._parts.items() for key, array in part.arrays().items()}

    def state(self) -> dict[str, Array]:
        return {"progress": np.array([self.steps, self.stage]), **self._arrays()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.steps, self.stage = state["progress"].tolist()
        for key, array in self._arrays().items():
            array[...] = state[key]


def _config_for_bets(config: RunConfig) -> RunConfig:
    """Return the config for the learner of bets, which trains alongside the learner of card play.

    It has another seed. Unless it is a textbook learner, it also explores all the time, with an epsilon of 1.
    """
    # A bet decides nothing but its own round's stake, so trying them all alike loses nothing.
    exploration = {} if config.textbook else {"epsilon_start": 1.0, "epsilon_end": 1.0}
    return replace(config, seed=config.seed ^ _BETS_SEED_BIT, settings=config.settings | exploration)
