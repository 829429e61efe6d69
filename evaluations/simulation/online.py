"""Simulating an agent that cannot be tabulated, by playing it on the user's own environment."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...agents.adapters.agent import Decision
from ...agents.adapters.wrappers.probing import RecordingEnv
from ...core.compiled import Array
from ...solvers.objective import Objective


class RealPlay:
    """A source of episodes for an agent that cannot be tabulated: one endless rollout in the user's own environment."""

    def __init__(
        self, recorder: RecordingEnv, decisions: Iterator[Decision], counts_moves: bool, objective: Objective
    ) -> None:
        self.recorder, self.decisions, self.counts_moves, self.objective = recorder, decisions, counts_moves, objective
        self.returns: Counter[float] = Counter()
        self._steps = 0
        self.move_counts: Counter[tuple[int, ...]] = Counter()
        """How often each move has been made at each observation, by `(*observation, move)`."""

    def sample(self, seed: int, first: int, count: int) -> Array:
        """Play `count` more episodes, ignoring `seed` and `first`. Each gives a column: its return, then statistics."""
        episodes = self.recorder.episodes
        if not count:  # to learn how many rows there are
            return np.zeros((1 + len(self.recorder.game.measures), 0))
        while len(episodes) < count:
            self._decide()
        if self.counts_moves:
            self.move_counts.update((*observation.tolist(), move) for observation, move in self.recorder.moves)
        self.recorder.moves.clear()
        columns = np.array(episodes[:count]).T
        del episodes[:count]
        self.returns.update(columns[0].tolist())
        columns[0] = self.objective.worth(columns[0])
        return columns

    def _decide(self) -> None:
        """Play one step, and discount a finished episode's return. Only single rounds, paid at the end, use `gamma`."""
        ended = len(self.recorder.episodes)
        next(self.decisions)
        self._steps += 1
        if len(self.recorder.episodes) > ended:
            self.recorder.episodes[ended][0] *= self.objective.gamma ** (self._steps - 1)
            self._steps = 0

    def moves(self) -> tuple[Array, Array]:
        """Return the decisions that were made, as two arrays with a row for each distinct observation and action.

        The first has the observation. The second has how many times the action was taken, in that action's column.
        """
        keys, times = np.array(list(self.move_counts)), np.array(list(self.move_counts.values()))
        return keys[:, :-1], np.eye(len(self.recorder.game.actions))[keys[:, -1]] * times[:, None]
