"""Simulating an agent that cannot be tabulated, by playing it on the user's own environment.

Where the best play is known, an episode counts as the best value less what its moves cost. That has the mean of its
return, with little of the cards' luck.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...agents.adapters.agent import Decision
from ...agents.adapters.wrappers.probing import RecordingEnv
from ...core.compiled import Array
from ...solvers.objective import Objective
from ..watching.history import History
from ..watching.prices import Prices
from ..watching.single import MoveTap, SingleWatcher


class NotPriced(Exception):
    """The wrappers choose or skip deals, or under a discount repeat moves, so that only the returns give the value."""


class RealPlay:
    """A source of episodes for an agent that cannot be tabulated: one endless rollout in the user's own environment.

    With `prices`, each episode is valued by its moves, and otherwise by its return.
    """

    def __init__(
        self,
        recorder: RecordingEnv,
        decisions: Iterator[Decision],
        counts_moves: bool,
        objective: Objective,
        prices: Prices | None,
    ) -> None:
        self.recorder, self.decisions, self.counts_moves, self.objective = recorder, decisions, counts_moves, objective
        self.returns: Counter[float] = Counter()
        self.move_counts: Counter[tuple[int, ...]] = Counter()
        """How often each move has been made at each observation, by `(*observation, move)`."""
        self._steps, self._regret = 0, 0.0
        self._paid, self._discounted = 0.0, 0.0
        """The sum of this episode's rewards so far, and their discounted sum."""
        self._priced: list[float] = []
        """For each of the recorder's episodes, the best value less the costs of its moves."""
        self._watcher = None if prices is None else SingleWatcher(recorder.env, History(prices, 1))
        self._episodes = 0
        if self._watcher:
            self._watcher.is_on, recorder.env = True, MoveTap(self._watcher)

    def sample(self, seed: int, first: int, count: int) -> Array:
        """Play `count` more episodes, ignoring `seed` and `first`. Each gives a column: its worth, then statistics."""
        episodes = self.recorder.episodes
        if not count:  # to learn how many rows there are
            return np.zeros((1 + len(self.recorder.game.measures), 0))
        while len(episodes) < count:
            self._decide()
        if self.counts_moves:
            self.move_counts.update((*observation.tolist(), move) for observation, move in self.recorder.moves)
        self.recorder.moves.clear()
        columns = np.array(episodes[:count]).T
        self.returns.update(columns[0].tolist())
        columns[0] = self._priced[:count] if self._watcher else self.objective.worth(columns[0])
        del episodes[:count], self._priced[:count]
        return columns

    def _decide(self) -> None:
        """Play one step, and discount its reward."""
        recorder, discount = self.recorder, self.objective.gamma**self._steps
        ended, moves = len(recorder.episodes), len(recorder.moves)
        next(self.decisions)
        self._steps += 1
        if self._watcher:
            if self.objective.gamma != 1 and len(recorder.moves) != moves + 1:
                raise NotPriced
            self._regret += discount * self._watcher.take_cost()
        has_ended = len(recorder.episodes) > ended
        paid = recorder.episodes[ended][0] if has_ended else recorder.paid
        self._paid, self._discounted = paid, self._discounted + discount * (paid - self._paid)
        if has_ended:
            if self.objective.gamma != 1:
                recorder.episodes[ended][0] = self._discounted
            if self._watcher:
                self._price_the_episode(self._watcher)
            self._steps, self._paid, self._discounted = 0, 0.0, 0.0

    def _price_the_episode(self, watcher: SingleWatcher) -> None:
        history = watcher.history
        if (forfeit := watcher.cut_short()) is not None:
            self._regret += self.objective.gamma**self._steps * forfeit - self.objective.worth(np.zeros(1)).item()
        self._priced.append(history.prices.optimum - self._regret)
        self._regret, self._episodes = 0.0, self._episodes + 1
        if history.chosen_until or history.unplayed or history.begun != self._episodes:
            raise NotPriced

    def moves(self) -> tuple[Array, Array]:
        """Return the decisions that were made, as two arrays with a row for each distinct observation and action.

        The first has the observation. The second has how many times the action was taken, in that action's column.
        """
        keys, times = np.array(list(self.move_counts)), np.array(list(self.move_counts.values()))
        return keys[:, :-1], np.eye(len(self.recorder.game.actions))[keys[:, -1]] * times[:, None]
