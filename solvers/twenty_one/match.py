"""The solver of a match of Twenty-One."""

from functools import lru_cache

import numpy as np

from ...core.errors import InputError
from ...core.progress import Progress
from ...games.policies.built_in import baseline
from ...games.policies.policy import Policy
from ...games.twenty_one.match_game import Match
from ..protocols import MatchPlay
from ..solver import SeriesSolver
from .best_response import best_response
from .match_induction import MOST_WORK, MatchInduction
from .solver import RoundSolver

TO_THE_TALLY = "to-the-tally"
_TOO_LARGE = "this match has too many scores to solve: use fewer rounds or players, or no upcard"


@lru_cache(maxsize=2)
def _induction_of(match: Match, opponents: bytes) -> MatchInduction:
    return MatchInduction(match, np.frombuffer(opponents).reshape(-1, match.round.situation_count))


class MatchSolver(SeriesSolver):
    """The solver of a match, which adds the policy that adapts its play to the score, and that policy's value."""

    game: Match
    policy_names = (*RoundSolver.policy_names, TO_THE_TALLY)

    @property
    def induction(self) -> MatchInduction:
        return _induction_of(self.game, self.of_a_round.opponents.astype(float).tobytes())

    @property
    def _notes(self) -> list[str]:
        if self.induction.game == self.game.round:
            return []
        return ["for three or more players, play to the tally is solved on the infinite deck"]

    def policy_named(self, name: str) -> Policy:
        if name != TO_THE_TALLY:
            return super().policy_named(name)
        if self.induction.work > MOST_WORK:
            raise InputError(_TOO_LARGE)
        return Policy(self.game, self.induction.twists, name, notes=self._notes)

    def match_play(self, progress: Progress | None = None) -> MatchPlay:
        induction = self.induction
        if induction.work > MOST_WORK:
            return MatchPlay(induction.game, {}, [_TOO_LARGE])
        values = {
            TO_THE_TALLY: induction.best_value(progress),
            "optimal": induction.value_of(best_response(induction.game, induction.opponents)),
            "dealer": induction.value_of(baseline("dealer", induction.game).as_opponent()),
        }
        return MatchPlay(induction.game, values, self._notes)
