"""The two families of tabular learner, tuned and textbook, behind one interface."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ...agents import textbook_learners, tuned_learners
from ...agents.common.tabular_env import TabularEnv
from ...core.compiled import Array, for_episode

STAGES = 200
"""The number of equal parts into which a run's steps are split. Exploration settings change only between parts."""


class TunedMethod:
    """A tuned tabular algorithm with its settings, and the values that it has learned so far."""

    def __init__(self, algo: str, masks: Array, settings: Mapping[str, Any]) -> None:
        self.algo, self.settings = algo, settings
        self.restarts: float = settings["restarts"]
        self.agent = tuned_learners.new_agent(algo, masks)

    def _scheduled(self, name: str, stage: int) -> float:
        return float(np.linspace(self.settings[f"{name}_start"], self.settings[f"{name}_end"], STAGES)[stage])

    def learn(self, game: ModuleType, env: TabularEnv, steps: int, stage: int) -> int:
        """Learn from whole rounds for at least `steps` steps, and return how many. `game` is the rules' module."""
        epsilon, optimism = self._scheduled("epsilon", stage), self._scheduled("optimism", stage)
        agent = self.agent._replace(epsilon=epsilon, optimism=optimism, recency=self.settings["recency"])
        return int(for_episode(tuned_learners.LEARNERS[self.algo], game)(env, agent, steps))

    def action_values(self) -> Array:
        """Return the Q-table, states by actions. The learned policy is greedy in it."""
        return tuned_learners.action_values(self.agent)

    def arrays(self) -> dict[str, Array]:
        """Return the learned arrays, not copies, by their names in a checkpoint. "doubt" is the exploration bonus."""
        return {"q": self.agent.q, "visits": self.agent.visits, "doubt": self.agent.bonus}


class TextbookMethod:
    """A textbook tabular algorithm, with the same methods as `TunedMethod`."""

    restarts = 0.0

    def __init__(self, algo: str, masks: Array, settings: Mapping[str, Any]) -> None:
        self.algo, self.masks = algo, masks
        self.agent = textbook_learners.new_agent(algo, masks, settings["alpha"], settings["gamma"], settings["epsilon"])

    def learn(self, game: ModuleType, env: TabularEnv, steps: int, stage: int) -> int:
        return int(for_episode(textbook_learners.LEARNERS[self.algo], game)(env, self.agent, steps))

    def action_values(self) -> Array:
        return textbook_learners.action_values(self.agent, self.masks)

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self.agent, name) for name in ("q", "visits", "q1", "q2", "visits1", "visits2")}
