"""The best play in a match, which adapts to the score, by backward induction over the rounds.

All that matters of the score is each opponent's *lead* over the player, in order from the player's left.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...core.compiled import Array
from ...core.progress import Progress
from ...games.twenty_one.match_game import Match
from ...games.twenty_one.rules import REWARDS, TRICK, score
from ..analysis import TIE
from .best_response import factored_seat, opponent_rows
from .best_turn import quick_best_twist
from .winners import OWN, Winners, winners_of

MOST_WORK = 40_000_000
"""The most cases to solve, each a score, a seat, an upcard and the earlier seats' results. That many take a minute."""
_SITUATIONS_AT_ONCE = 2_000
RoundValues = Callable[[Winners, Array], Array]
"""A function that gives a round's value at each of a batch of scores, from the value of each set of winners."""


def _is_settled(worth: Array) -> Array:
    """Return, for each score, whether the match's value is the same whoever wins the round.

    Someone always wins, so the empty set of winners is left out.
    """
    return np.asarray(np.ptp(worth[:, 1:], axis=1) < TIE)


def with_the_best_play(winners: Winners, worth: Array) -> Array:
    """Return a round's value under the best play at each score, from the value (`worth`) of each set of winners."""
    turn, showdown, seat = winners.seat.turn, winners.seat.showdown, winners.seat.seat
    values = np.where(_is_settled(worth), worth[:, OWN], worth @ winners.if_bust)
    matters = np.flatnonzero(~_is_settled(worth))
    at_once = max(_SITUATIONS_AT_ONCE // winners.gain_by_sticking[0, ..., 0].size, 1)
    for start in range(0, len(matters), at_once):
        rows = matters[start : start + at_once]
        sticking = np.tensordot(worth[rows], winners.gain_by_sticking, 1)
        twist = np.full((*sticking.shape[:-1], turn.choices), np.nan)
        if showdown.game.decks is not None:
            twist = quick_best_twist(turn, showdown.dealt(seat), sticking)
        by_hand = turn.back_up(sticking, turn.by_hand(showdown.allowed(seat, twist)))[0]
        values[rows] += (showdown.dealt(seat) * by_hand).sum(axis=(1, 2, 3))
    return np.asarray(values)


class MatchInduction:
    """The solver of a match against fixed opponents, by backward induction over the scores.

    With three or more players the match is solved on the infinite deck, whatever deck it uses.
    """

    def __init__(self, match: Match, opponents: Array) -> None:
        self.match, self.opponents, self.players, self.rounds = match, opponents, match.players, match.rounds
        self.game = match.round if self.players == 2 else replace(match.round, decks=None)
        self.starts = match.each_round.seats
        has_won = np.arange(2**self.players)[:, None] >> np.arange(self.players) & 1
        self._changes = has_won[:, 1:] - has_won[:, :1]
        """For each set of a round's winners, the change in each opponent's lead."""
        self._winners: dict[tuple[int, ...], Winners] = {}
        self._best: dict[int, list[Array]] = {}

    def _reach(self, played: int) -> int:
        """Return the largest lead to track after `played` rounds: a larger one is impossible, or changes nothing."""
        return min(played, self.rounds - played + 1)

    def _scores(self, played: int) -> Array:
        """Return every score after `played` rounds, as a row of the opponents' leads."""
        leads = range(-self._reach(played), self._reach(played) + 1)
        return np.array(list(itertools.product(leads, repeat=self.players - 1)))

    @property
    def work(self) -> int:
        """The size of the problem, to refuse a match that would take too long.

        It counts each combination of score, seat, upcard and earlier seats' results. With a finite pack each takes
        about 100 times as long, and so counts as 100.
        """
        scores = sum((2 * self._reach(played) + 1) ** (self.players - 1) for played in range(self.rounds))
        situations = len(self.game.upcards) * sum(TRICK**seat for seat in range(self.players))
        return scores * situations * (1 if self.game.decks is None else 100)

    def winners(self, start: int, played: int) -> Winners:
        """Return the model of who wins the round after `played` rounds, for a player who began in seat `start`."""
        seat = (start - played) % self.players
        at_the_start = opponent_rows(self.game, start, self.opponents)
        rows = [at_the_start[(other + played) % self.players] for other in range(self.players)]
        if (seat, *rows) not in self._winners:
            self._winners[seat, *rows] = winners_of(factored_seat(self.game, seat, self.opponents[rows]))
        return self._winners[seat, *rows]

    def _worth(self, later: Array, played: int, leads: Array) -> Array:
        """Return the match's value by score and set of the round's winners, from the values `later` after the round."""
        reach = self._reach(played + 1)
        after = np.clip(leads[:, None] + self._changes, -reach, reach) + reach
        return np.asarray(later[np.ravel_multi_index(tuple(after.T), [2 * reach + 1] * (self.players - 1)).T])

    def _induction(self, start: int, of_a_round: RoundValues, done: Callable[[], None] = lambda: None) -> list[Array]:
        """Return the value of each score after 0, 1, 2... rounds, by backward induction. Each round calls `done`."""
        reward, final_scores = REWARDS.index(self.game.reward), self._scores(self.rounds).tolist()
        values = [np.array([score(reward, max(leads) <= 0, 1 + leads.count(0)) for leads in final_scores])]
        for played in reversed(range(self.rounds)):
            worth, which = np.unique(self._worth(values[0], played, self._scores(played)), axis=0, return_inverse=True)
            values.insert(0, of_a_round(self.winners(start, played), worth)[which.ravel()])
            done()
        return values

    def best_values(self, start: int, done: Callable[[], None] = lambda: None) -> list[Array]:
        """Return the optimal value of each score after 0, 1, 2... rounds, for the player who began in seat `start`."""
        if start not in self._best:
            self._best[start] = self._induction(start, with_the_best_play, done)
        return self._best[start]

    def best_value(self, progress: Progress | None = None) -> float:
        """Return the match's value under the best play, averaged over the starting seats."""
        count = itertools.count(1)

        def done() -> None:
            if progress:
                progress(next(count), len(self.starts) * self.rounds)

        return float(np.mean([self.best_values(start, done)[0][0] for start in self.starts]))

    def value_of(self, table: Array) -> float:
        """Return the match's value under `table`, a tabular policy for one round that never looks at the score."""

        def of_a_round(winners: Winners, worth: Array) -> Array:
            return np.asarray(worth @ winners.chances(winners.seat.twist_of(table)))

        return float(np.mean([self._induction(start, of_a_round)[0][0] for start in self.starts]))

    def twists(self, observations: Array) -> Array:
        """Return the best action for a batch of observations. Once the match is settled, play is to win the round."""
        seen, twists = self.match.columns(observations), np.zeros(len(observations), np.int64)
        leads = np.column_stack([seen[field] - seen["tally"] for field in self.match.score_fields[2:]])
        is_free = (seen["forced"] == 0) & (seen["round"] < self.rounds)
        for seat, played in np.unique(np.column_stack([seen["seat"], seen["round"]])[is_free], axis=0).tolist():
            rows = np.flatnonzero(is_free & (seen["seat"] == seat) & (seen["round"] == played))
            twists[rows] = self._twists((seat + played) % self.players, played, leads[rows], observations[rows])
        return twists

    def _twists(self, start: int, played: int, leads: Array, observations: Array) -> Array:
        winners = self.winners(start, played)
        seat, situations = winners.seat, winners.seat.showdown.situations[winners.seat.seat]
        place = np.zeros(self.game.situation_count, np.int64)
        place[situations.ravel()] = np.arange(situations.size)
        met = self.game.situations(self.match.in_round(observations))
        upcard, history, kind = np.unravel_index(place[met], situations.shape)
        cases, which = np.unique(np.column_stack([upcard, history, leads]), axis=0, return_inverse=True)
        worth = self._worth(self.best_values(start)[played + 1], played, cases[:, 2:])
        worth[_is_settled(worth)] = np.arange(worth.shape[1]) & OWN
        sticking = np.einsum("cs,sch->ch", worth, winners.gain_by_sticking[:, cases[:, 0], cases[:, 1]])
        twist = quick_best_twist(seat.turn, seat.showdown.dealt(seat.seat)[cases[:, 0], 0], sticking)
        return np.asarray(twist[which.ravel(), kind])
