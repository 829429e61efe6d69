"""The best strategy chart for a shoe, and the mapping from a hand's exact cards to its observation."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.compiled import Array, read_only
from ...games.blackjack.game import Blackjack
from ...games.cards import ACE, LIMIT, TEN
from ...games.chart import HARD, PAIR, SOFT, Chart, cell_of
from ...games.moves import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from ..analysis import TIE
from ..hands import all_hands
from .composition import NUM_MOVES, Plan, UpcardValues
from .splits import hand_graph

ROWS = LIMIT + 1
_MOST_PASSES = 20
_FAINT = 1e-9
"""The small weight given to a hand that the chart never reaches, so that its chart entry still gets the right move."""


class HandObservations:
    """The observation for each hand that the solver values (see `HandGraph`): hand `i` gives `observations[row[i]]`."""

    def __init__(self, game: Blackjack) -> None:
        hands, graph = all_hands(), hand_graph(game)
        self.game, self.graph = game, graph
        seen = {
            "total": hands.total[graph.hand],
            "usable_ace": hands.soft[graph.hand],
            "two_cards": hands.cards[graph.hand] == 2,
            "pair": graph.may_split * (hands.counts.argmax(axis=1) + 1)[graph.hand],
            "was_split": graph.split_card > 0,
        }
        natural = (seen["total"] == LIMIT) & seen["two_cards"] & ~seen["was_split"]
        self.decides = ~natural & ((graph.split_card != ACE) | game.hit_split_aces | graph.may_split)
        """A mask of the hands on which the player has a choice."""
        keys = np.ravel_multi_index(list(seen.values()), [game.sizes[name] for name in seen])
        _, firsts, rows = np.unique(keys[self.decides], return_index=True, return_inverse=True)
        self.observations = game.rows(**{name: seen[name][self.decides][firsts] for name in seen})
        self.row = np.full(len(keys), len(firsts))  # one more row, for the hands that can only stand
        self.row[self.decides] = rows
        self.may_resplit = graph.may_split[graph.roots[:, 0, TEN]] if game.max_hands > 1 else np.zeros(TEN, bool)
        """By the pair's card, whether a split hand may be split again."""
        self.dealt = game.rows(**{name: column[: int((hands.cards == 2).sum())] for name, column in seen.items()})
        """The observation of each unsplit two-card hand."""
        self.as_moves = np.zeros((len(game.meanings), NUM_MOVES + 1))
        """A matrix of each action's weight on each move. A partial wager counts as its share of the full stake."""
        for action, (move, share) in enumerate(game.meanings):
            self.as_moves[action, move] = (1 + share) / 2 if move == DOUBLE else share

    def against(self, upcard: int, **fields: int) -> Array:
        """Return `observations` with the dealer's `upcard` and any other `fields` filled in."""
        return (self.observations + self.game.rows(dealer_upcard=upcard, **fields)).astype(np.int64)

    def offers(self, upcard: int) -> Array:
        """Return the observation of each two-card hand when insurance is offered against `upcard`."""
        return (self.dealt + self.game.rows(dealer_upcard=upcard, insurance_offered=1)).astype(np.int64)

    def without_resplits(self, played: Array) -> tuple[Array, Array]:
        """Return the action probabilities given that no hand is split again, and each pair's resplit probability."""
        played = np.vstack([played, np.eye(played.shape[1])[STAND]])
        resplit = np.zeros(TEN)
        for index in np.flatnonzero(self.may_resplit).tolist():
            free, at_limit = self.row[self.graph.roots[index, 0, [TEN, index]]]
            resplit[index], played[free, SPLIT] = played[free, SPLIT], 0
            rest = played[free].sum()
            played[free] = played[free] / rest if rest > 0 else played[at_limit]
        return played, resplit

    def plan(self, played: Array) -> Plan:
        """Convert a policy's action probabilities, a row for each observation, to move probabilities by exact hand."""
        played, resplit = self.without_resplits(played)
        return Plan(np.take(played @ self.as_moves[:, :NUM_MOVES], self.row, axis=0), resplit)

    def charted(self, chart: Chart, observations: Array) -> Array:
        """Return a strategy chart's moves at `observations`, as one-hot action probabilities."""
        moves = chart.play(self.game.columns(observations), self.game.masks(observations))
        return np.eye(len(self.game.meanings))[moves]


@lru_cache(maxsize=8)
def hand_observations(game: Blackjack) -> HandObservations:
    return HandObservations(game)


def _improve(chart: Chart, against: UpcardValues, observed: HandObservations, plan: Plan, q: Array) -> None:
    """Do one step of policy improvement on the chart's totals, weighting each hand by how often `plan` reaches it."""
    weight = against.reach(plan, against.dealt)
    weight += _FAINT * 0.1 ** np.minimum(all_hands().cards, 4)[against.graph.hand]
    observations = observed.against(against.upcard)
    seen, legal = against.game.columns(observations), against.game.masks(observations)
    sums = np.stack([np.bincount(observed.row, weight * column, len(legal) + 1)[:-1] for column in q.T], axis=1)

    # A total's cell is a move for two cards, with standing or hitting for when that is not legal.
    cells = [[*first, rest] for first in ([], [DOUBLE], [SURRENDER]) for rest in (STAND, HIT)]
    place = np.where(seen["pair"] > 0, 0, seen["usable_ace"] * ROWS + seen["total"])
    by_row = [np.where(legal[:, cell[0]], sums[:, cell[0]], sums[:, cell[-1]]) for cell in cells]
    worth = np.stack([np.bincount(place, amounts, 2 * ROWS) for amounts in by_row])
    best = (worth >= worth.max(axis=0) - TIE * np.abs(worth).max(axis=0)).argmax(axis=0).reshape(2, ROWS)
    for kind, lowest in ((HARD, 4), (SOFT, 12)):
        for total in range(lowest, ROWS):
            only_a_pair_makes_it = not (place == kind * ROWS + total).any()
            chart.write(kind, total, against.upcard, [HIT] if only_a_pair_makes_it else cells[best[kind, total]])


def _improve_pairs(chart: Chart, against: UpcardValues, q: Array, values: Array) -> None:
    """Do one step of policy improvement on the chart's pairs, against one upcard."""
    worth = np.where(against.legal[against.pairs], q[against.pairs], -np.inf)
    worth[:, SPLIT] = against.split_values(values, np.ones(TEN))
    for card, row in enumerate(worth, start=ACE):
        best = int(row.argmax())
        fallback = [STAND if row[STAND] >= row[HIT] else HIT] if best in (DOUBLE, SURRENDER) else []
        chart.write(PAIR, card, against.upcard, [best, *fallback])


def _fill_column(chart: Chart, against: UpcardValues, observed: HandObservations) -> float:
    """Fill in one upcard's column by policy iteration from composition-dependent play, and return its value."""
    plan, q, values = against.by_cards
    column = chart.moves[:, :, against.upcard]
    tried: dict[bytes, tuple[float, Array]] = {}
    for _ in range(_MOST_PASSES):
        _improve(chart, against, observed, plan, q)
        if against.game.max_hands > 1:
            _improve_pairs(chart, against, q, values)
        if column.tobytes() in tried:
            break
        plan = observed.plan(observed.charted(chart, observed.against(against.upcard)))
        q, values = against.follow(plan)
        tried[column.tobytes()] = float(against.dealt @ against.opening_values(values)), column.copy()
    value, column[:] = max(reversed(tried.values()), key=lambda entry: round(entry[0], 14))
    if against.game.insures(against.upcard):
        gains, offers = np.zeros(chart.insures.shape), against.game.columns(observed.offers(against.upcard))
        np.add.at(gains, cell_of(offers), against.dealt * against.insurance)
        chart.insures[gains > TIE] = True
        value += float(gains[gains > TIE].sum())
    return value


@dataclass(frozen=True)
class Solved:
    """The best strategy chart with its value, the value of composition-dependent play, and each upcard's values."""

    chart: Chart
    value: float
    composition_value: float
    upcards: tuple[UpcardValues, ...]


@lru_cache(maxsize=2)
def solve_blackjack(game: Blackjack) -> Solved:
    """Find a chart that no change to one cell improves. On the infinite deck that chart is the optimal policy."""
    chart, upcards = Chart(), tuple(UpcardValues(game, upcard) for upcard in range(ACE, TEN + 1))
    value = sum(against.chance * _fill_column(chart, against, hand_observations(game)) for against in upcards)
    by_cards = sum(against.chance * against.composition_value() for against in upcards)
    return Solved(Chart(read_only(chart.moves), read_only(chart.insures)), value, by_cards, upcards)
