"""Matches of Twenty-One among several policies, over every seating."""

import itertools
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.policies import tabulate_or_refuse
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...core.compiled import Array, for_episode, inlined
from ...core.errors import InputError
from ...core.files import csv_text
from ...envs.common.opponents import opponent_tables
from ...envs.match import MatchEnv
from ...games.twenty_one import match_episode
from ...games.twenty_one.episode import play_opponents
from ...games.twenty_one.match_game import Match
from ...games.twenty_one.rules import MAX_PLAYERS, finish
from ..simulation.episodes import prepare
from ..simulation.sampling import SimulationBudget, run
from ..text_table import TextTable, notes_text, percent
from .compare import Policies, named_apart, with_names

MATCHES = 200_000
"""The number of matches over all seatings, unless the caller says how many rounds to play."""
MAX_SEATINGS = 5040


@inlined
def _matches(episode: Any, tables: Array, rules: Array, players: Array, seed: int, first: int, tallies: Array) -> None:
    table, options = tables[0], rules[0]
    table.seat = options.players  # a seat that is never reached, so that the opponents play them all
    for index in range(len(tallies)):
        prepare(table, seed, first + index)
        table.done = False
        episode.open_match(table, options)
        while not table.done:
            play_opponents(table, options, players, table.played)
            finish(table, options)
            episode.close_round(table, options)
        for player in range(options.players):
            tallies[index, player] = table.tally[player]


def play_matches(game: Match, players: Array, seed: int, first: int, count: int) -> Array:
    """Return the final scores of `count` matches, by match and player. `players` stacks their tabular policies."""
    tallies = np.zeros((count, game.players), np.int64)
    for_episode(_matches, match_episode)(game.tables(1), game.rules(), players, seed, first, tallies)
    return tallies


class _Seatings:
    """Every way to seat the entrants. One sample is one deal of the cards, played out under every seating."""

    def __init__(self, game: Match, policies: Array) -> None:
        self.game, self.policies, entrants = game, policies, range(len(policies))
        if len(policies) >= game.players:
            seatings: Any = itertools.permutations(entrants, game.players)
        else:
            seatings = (one for one in itertools.product(entrants, repeat=game.players) if set(one) == set(entrants))
        self.seatings = np.array(list(itertools.islice(seatings, MAX_SEATINGS + 1)))
        if len(self.seatings) > MAX_SEATINGS:
            raise InputError(f"that makes more than the limit of {MAX_SEATINGS:,} seatings: enter fewer policies")
        self.results = lru_cache(1)(self._play)  # every entrant asks in turn for the same deals

    def _play(self, seed: int, first: int, count: int) -> Array:
        """Return each entrant's mean share of the win and final score, in `count` deals: shape (entrants, 2, count)."""
        sums = np.zeros((len(self.policies), 2, count))
        for seating in self.seatings:
            tallies = play_matches(self.game, self.policies[seating], seed, first, count)
            leads = tallies == tallies.max(axis=1, keepdims=True)
            np.add.at(sums, seating, np.stack([(leads / leads.sum(axis=1, keepdims=True)).T, tallies.T], axis=1))
        return sums / np.bincount(self.seatings.ravel())[:, None, None]


@dataclass(frozen=True)
class _Entrant:
    seatings: _Seatings
    index: int

    def sample(self, seed: int, first: int, count: int) -> Array:
        return np.asarray(self.seatings.results(seed, first, count)[self.index])


@dataclass(frozen=True, repr=False)
class Tournament:
    """The result of a tournament, as `twentyone compare --tournament` prints it."""

    game: Match
    seatings: int
    matches: int
    standings: list[dict[str, Any]]
    """A dict of results for each entrant, the best first. Players who tie for the top score share a match's win."""
    notes: list[str]

    def all_notes(self) -> list[str]:
        return self.notes

    def to_dict(self) -> dict[str, Any]:
        totals = {"seatings": self.seatings, "matches": self.matches, "rounds": self.matches * self.game.rounds}
        played = {"game": self.game.name, "rules": self.game.options(), "method": "simulated"}
        return {**played, **totals, "ranking": self.standings}

    def csv(self) -> str:
        rows = [(one["policy"], one["match_win_rate"], *one["interval"], one["tally"]) for one in self.standings]
        return csv_text([("policy", "match_win_rate", "interval_low", "interval_high", "tally"), *rows])

    def table(self) -> TextTable:
        header, rows = ("Policy", "Matches won", "95% interval", "Mean tally"), []
        for one in self.standings:
            interval = " to ".join(map(percent, one["interval"]))
            rows.append((one["policy"], percent(one["match_win_rate"]), interval, f"{one['tally']:.3f}"))
        title = f"{self.matches:,} simulated matches of {self.game.rounds} rounds, over {self.seatings} seatings"
        return TextTable(f"{title} ({self.game.describe_options()})", header, rows)

    def readings(self) -> TextTable:
        return TextTable("Read as", (), [(one["policy"], one["read_as"]) for one in self.standings])

    def __repr__(self) -> str:
        return f"{self.table()}\n{self.readings()}{notes_text(self.notes)}"


def tournament(
    policies: Policies,
    budget: SimulationBudget | None = None,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    **rules: Any,
) -> Tournament:
    """Play matches in every seating, on the same cards. By default there is a seat for each policy, up to five.

    `legend`, `takes` and `gives` say how to read the policies, as in `evaluate`.
    """
    if len(policies) < 2:
        raise InputError("a tournament needs at least two policies")
    game = MatchEnv(**{"players": min(len(policies), MAX_PLAYERS), **rules}).game
    reader = Reader(UserEnv(game.round.name, **game.round.options()), takes, gives, legend)
    read = named_apart([reader.to_score(one, name) for name, one in with_names(policies)])
    entrants = list(map(tabulate_or_refuse, read))
    seatings = _Seatings(game, opponent_tables(entrants))
    each = game.rounds * len(seatings.seatings)
    samplers = [_Entrant(seatings, index) for index in range(len(entrants))]
    moments = run(samplers, budget or SimulationBudget(), max(MATCHES * game.rounds, 200 * each), each, in_python=True)
    standings: list[dict[str, Any]] = []
    for index, entrant in enumerate(entrants):
        rate, gradient = moments.estimate(index)
        wins = {"match_win_rate": rate, "interval": moments.interval(rate, gradient)}
        standings.append({"policy": entrant.name, **wins, "tally": moments.mean(index, 1), "read_as": entrant.read_as})
    standings.sort(key=lambda one: -one["match_win_rate"])
    notes = [note for entrant in entrants for note in entrant.all_notes()]
    return Tournament(game, len(seatings.seatings), moments.episodes * len(seatings.seatings), standings, notes)
