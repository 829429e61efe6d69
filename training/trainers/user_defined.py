"""Running a learner that a user wrote. docs/training.md has the protocol."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from ...agents.adapters.policies import StatefulAgent, tabulate
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.wrappers.stack import UserEnv
from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv, Step
from ...games.catalogue import GAMES
from ...games.multi_round import Series
from ...games.policies.policy import Policy
from ..settings import RunConfig
from ..user_code import UserCode

PARTS = 100
"""A user's learner class spends its budget of steps over this many calls of its `learn`."""
_MOST_IDLE_YIELDS = 10_000


class StepCounts:
    """The steps and episodes of every environment that a learner was given."""

    steps = episodes = 0


class _Counted(gym.Wrapper[Any, Any, Any, Any]):
    """A wrapper that adds an environment's steps and episodes to a `StepCounts`."""

    def __init__(self, env: gym.Env[Any, Any], counts: StepCounts) -> None:
        super().__init__(env)
        self.counts = counts

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.counts.steps += 1
        self.counts.episodes += terminated
        return observation, float(reward), terminated, truncated, info

    def action_masks(self) -> Array:
        return np.asarray(self.env.get_wrapper_attr("action_masks")())


class _CountedVector(VectorWrapper):
    """A wrapper that adds a vector environment's steps and episodes to a `StepCounts`. An autoreset is not a step."""

    def __init__(self, envs: VectorEnv[Any, Any, Any], counts: StepCounts) -> None:
        super().__init__(envs)
        self.counts, self._dealing = counts, 0

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self._dealing = 0
        return self.env.reset(**arguments)

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        ended = int(np.count_nonzero(stepped[2] | stepped[3]))
        self.counts.steps += self.num_envs - self._dealing
        self.counts.episodes += ended
        self._dealing = ended if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP else 0
        return stepped


class UserLearner:
    """The `Learner` for a user's class, generator or function, whose steps are counted by its environments."""

    def __init__(self, env: CardEnv, config: RunConfig, own: UserCode) -> None:
        self.config, self.own, self.reader, self.counts = config, own, Reader(UserEnv(env)), StepCounts()
        self.budget, self._counts_rounds = config.settings["steps"], not isinstance(env.game, Series)
        self._latest: Any = None
        self._env = _Counted(gym.make(GAMES[config.game].env_id, **config.rules), self.counts)
        self._seed_from(0)
        self._instance: Any = self._call() if inspect.isclass(own.code) else None

    def _seed_from(self, steps: int) -> None:
        self._rng = np.random.default_rng([self.config.seed, steps])
        self._env.reset(seed=int(self._rng.integers(2**62)))
        self._env.action_space.seed(int(self._rng.integers(2**62)))

    def _make_vec(self, num_envs: int, **options: Any) -> VectorEnv[Any, Any, Any]:
        options = {"independent_seeds": True, **self.config.rules, **options}
        envs = gym.make_vec(GAMES[self.config.game].env_id, num_envs, **options)
        envs.reset(seed=int(self._rng.integers(2**62)))
        envs.action_space.seed(int(self._rng.integers(2**62)))
        return _CountedVector(envs, self.counts)

    def _call(self) -> Any:
        offered = {"seed": self.config.seed, "steps": self.budget, "make_vec": self._make_vec}
        supplied = {one.name: offered[one.name] for one in self.own.parameters[1:] if one.name in offered}
        arguments = {name: value for name, value in self.config.settings.items() if name != "steps"}
        with self.own.blamed():
            return self.own.code(self._env, **arguments, **supplied)

    @property
    def steps(self) -> int:
        return self.counts.steps

    @property
    def rounds(self) -> int | None:
        return self.counts.episodes if self._counts_rounds and self.counts.episodes else None

    def train(self, pause: Callable[[], None]) -> None:
        if self._instance is not None:
            self._train_instance(pause)
        elif inspect.isgenerator(outcome := self._call()):
            self._train_generator(outcome, pause)
        else:
            self._latest = outcome
            self.counts.steps = self.steps or self.budget

    def _train_instance(self, pause: Callable[[], None]) -> None:
        """Train a user's class in parts. If no step is counted, it is taken to have made the steps asked for."""
        while (before := self.steps) < self.budget:
            asked = min(-(-self.budget // PARTS), self.budget - before)
            with self.own.blamed():
                self._instance.learn(asked)
            if self.steps == before:
                self.counts.steps += asked
            pause()

    def _train_generator(self, policies: Any, pause: Callable[[], None]) -> None:
        paused_at, idle = 0, 0
        while self.steps < self.budget:
            before = self.steps
            with self.own.blamed():
                latest = next(policies, StopIteration)
            if latest is StopIteration:
                return
            self._latest, idle = latest, idle + 1 if self.steps == before else 0
            if idle > _MOST_IDLE_YIELDS:
                raise InputError(f"{self.own.name} never steps the environment that it is given, so it would never end")
            if self.steps * PARTS // self.budget > paused_at * PARTS // self.budget:
                paused_at = self.steps
                pause()
        policies.close()

    def policy(self) -> Policy:
        with self.own.blamed():
            thing = self._latest if self._instance is None else self._instance.policy()
        if thing is None:
            raise InputError(f"{self.own.name} gave no policy: it must yield or return one, such as its Q-table")
        as_read = self.reader.read(thing, self.own.name)
        policy = tabulate(as_read)
        if isinstance(policy, StatefulAgent):
            raise InputError(f"the policy of {self.own.name} is no table, because {policy.reason}: give its greedy one")
        gamma = self.config.settings.get("gamma")
        policy.estimates = as_read.estimates
        if as_read.estimates and isinstance(gamma, int | float) and 0 <= gamma <= 1:
            policy.estimates = replace(as_read.estimates, gamma=gamma)
        return policy

    def state(self) -> dict[str, Array]:
        """Return a checkpoint's arrays, or none unless the user's class has `state` and `restore`."""
        if not (hasattr(self._instance, "state") and hasattr(self._instance, "restore")):
            return {}
        with self.own.blamed():
            arrays = {f"own_{name}": np.asarray(one) for name, one in self._instance.state().items()}
        if any(array.dtype == object for array in arrays.values()):
            raise InputError(f"the state() of {self.own.name} must be arrays of numbers by name, with no objects")
        return {"progress": np.array([self.counts.steps, self.counts.episodes]), **arrays}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.counts.steps, self.counts.episodes = state["progress"].tolist()
        self._seed_from(self.steps)
        new_seed = int(self._rng.integers(2**32))  # or the learner might deal its first cards again
        self.config = replace(self.config, seed=new_seed)
        self._instance = self._call()
        with self.own.blamed():
            self._instance.restore({name[4:]: array for name, array in state.items() if name.startswith("own_")})
