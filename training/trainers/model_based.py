"""Running the model-based learner and fitted Q iteration in stages, between which the runner reports and saves."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from ...agents.common.simulator import Simulator
from ...agents.fitted_q import FittedSolution, tile_features
from ...agents.model_based import EmpiricalSolution, TransitionCounts, allocate_samples
from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.policies.estimates import Estimates, by_state
from ...games.policies.policy import Policy, table_policy
from ...games.states import UNKNOWN
from ..settings import RunConfig

# Stages are kept short because Python handles Ctrl-C only between them.
_LONGEST_STAGE_WITH_CHOSEN_STARTS = 1 << 27
_LONGEST_STAGE_OF_WHOLE_ROUNDS = 1 << 24
_SHARE_FOR_DEALS = 0.005
"""When the learner chooses which states to sample from, the share of the steps that go to sampling initial states."""
_SUMS = ("tries", "reward_sums", "square_sums", "first_states")


class ModelBasedLearner:
    """A `Learner` whose every stage samples transitions, and then finds action values from all the counts so far."""

    def __init__(self, env: CardEnv, config: RunConfig) -> None:
        self.game, self.config, self.simulator = env.game, config, Simulator(env)
        self.counts, self.steps = TransitionCounts(self.simulator.legal), 0
        self.solve: Callable[[TransitionCounts], EmpiricalSolution] = EmpiricalSolution
        if config.algo == "fitted-q":
            self.solve = partial(FittedSolution, features=tile_features(env.game, self.simulator.observations))
        self.solution = self.solve(self.counts)

    @property
    def rounds(self) -> int:
        return int(self.counts.first_states.sum())

    def train(self, pause: Callable[[], None]) -> None:
        budget, chosen_starts = self.config.settings["steps"], self.config.settings["chosen_starts"]
        longest = _LONGEST_STAGE_WITH_CHOSEN_STARTS if chosen_starts else _LONGEST_STAGE_OF_WHOLE_ROUNDS
        stage_steps = min(-(-budget // self.config.settings["plans"]), longest)
        while self.steps < budget:
            rng, steps = np.random.default_rng([self.config.seed, self.steps]), min(stage_steps, budget - self.steps)
            if chosen_starts:
                deals = int(_SHARE_FOR_DEALS * steps)
                samples = self.simulator.try_pairs(allocate_samples(self.solution, steps - deals, rng), deals, rng)
                self.steps += steps
            else:
                samples = self.simulator.play(self.solution.exploring_policy(), steps, rng)
                self.steps += int(samples.times.sum())
            self.counts.add(samples)
            self.solution = self.solve(self.counts)
            pause()

    def policy(self) -> Policy:
        """Return the greedy policy. Where states share an observation, the first one's action is used for all."""
        listed, observations = self.game.all_states(), self.simulator.observations[:-1]
        rows = np.full(len(listed), UNKNOWN)
        rows[listed.numbers(observations)[::-1]] = np.arange(len(observations))[::-1]
        policy = table_policy(self.game, listed, self.solution.best[rows], self.config.algo)
        policy.estimates = Estimates(by_state(listed, self.solution.q[rows]))
        return policy

    def state(self) -> dict[str, Array]:
        transitions = self.counts.transitions.tocoo()
        counted = {name: getattr(self.counts, name) for name in _SUMS}
        moves = np.array([transitions.data, transitions.row, transitions.col])
        return {"progress": np.array(self.steps), "moves": moves, **counted}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.steps = int(state["progress"])
        times, pairs, next_states = state["moves"]
        indices = pairs.astype(int), next_states.astype(int)
        self.counts.transitions = csr_matrix((times, indices), self.counts.transitions.shape)
        for name in _SUMS:
            getattr(self.counts, name)[...] = state[name]
        self.solution = self.solve(self.counts)
