"""Exact policy evaluation for Blackjack on any shoe, against the best strategy chart or another policy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.compiled import Array
from ...games.blackjack.game import Blackjack
from ...games.cards import TEN
from ...games.chart import Chart
from ...games.moves import INSURE, SPLIT, STAND
from ...games.policies.policy import Policy
from ..analysis import TIE, Analysis, Decisions, Split
from ..hands import all_hands
from .charts import hand_observations, solve_blackjack
from .composition import NUM_MOVES, UpcardValues

Played = Callable[[Array], Array]
"""A function from a batch of observations to action probabilities."""


def _split_play(game: Blackjack, policy: Policy) -> Played | None:
    """Return how `policy` plays a split hand, or None if that may depend on the player's other split hands."""
    if game.ledger_fields <= policy.ignores:
        return policy.table.played_at
    if not policy.fits_a_table:
        return None
    alone, states = game.all_states(game.ledger_fields), policy.table.states
    split = states.column("was_split") > 0
    places = states.column("insured")[split], alone.numbers(states.observations[split])
    shared = np.zeros((game.wager_steps + 1, len(alone), len(game.actions)))
    shared[places] = policy.table.played[split]
    if not np.allclose(shared[places], policy.table.played[split], rtol=0, atol=TIE):
        return None
    return lambda observations: shared[game.columns(observations)["insured"], alone.numbers(observations)]


@dataclass(frozen=True)
class Play:
    """A policy as two functions, for unsplit and for split hands, neither of which is shown the other split hands."""

    on_whole_hands: Played
    on_split_hands: Played | None
    """The policy on split hands, or None if its play of one may depend on its other hands."""

    @staticmethod
    def of(game: Blackjack, policy: Policy) -> "Play":
        return Play(policy.table.played_at if policy.fits_a_table else policy.played, _split_play(game, policy))


class _EvaluatedPlan:
    """One policy's moves and values on every exact hand against one upcard, after one choice on insurance.

    If the policy's play of a split hand may depend on its other hands, `chart` plays the split hands in its place.
    """

    def __init__(self, against: UpcardValues, observations: Array, play: Play, chart: Chart) -> None:
        observed = hand_observations(against.game)
        was_split = against.game.columns(observations)["was_split"] > 0
        self.played = observed.charted(chart, observations)
        self.played[~was_split] = play.on_whole_hands(observations[~was_split])
        if play.on_split_hands is not None and was_split.any():
            self.played[was_split] = play.on_split_hands(observations[was_split])
        self.plan = observed.plan(self.played)
        self.q, self.values = against.follow(self.plan)
        self.opening_values = against.opening_values(self.values)


def analyse_by_hands(game: Blackjack, own: Play, other: Play | None = None) -> Analysis:
    """Evaluate the policy `own` by recursion over exact hands, comparing it with `other` or else the best chart.

    If the policy looks at its other split hands, the chart plays the split hands in its place. The result's `splits`
    says where, so that the caller can correct that part by simulation.
    """
    solved, observed = solve_blackjack(game), hand_observations(game)
    by_chart = partial(observed.charted, solved.chart)
    value, others_value, parts, splits = 0.0, 0.0, [], []
    for against in solved.upcards:
        column = _Column(against, solved.chart, own, other or Play(by_chart, by_chart))
        value += column.value(column.insuring, column.own_by_insurance)
        others_value += column.value(column.others_insuring, column.other_by_insurance)
        parts += column.decisions()
        splits += column.splits() if own.on_split_hands is None else []
    return Analysis(value, others_value if other else solved.value, Decisions.joined(parts), splits=splits)


class _Column:
    """The comparison of two policies against one upcard, which is one column of a strategy chart.

    A policy may play differently once it has insured, so it is evaluated separately for each answer to the offer.
    """

    def __init__(self, against: UpcardValues, chart: Chart, own: Play, other: Play) -> None:
        self.against, self.game, self.observed = against, against.game, hand_observations(against.game)
        self.follows_splits, self.is_offered = own.on_split_hands is not None, self.game.insures(against.upcard)
        self.dealt = against.chance * against.dealt
        self.insuring, self.others_insuring = self._insuring(own), self._insuring(other)
        self.own_by_insurance = self._evaluated(own, chart, self.insuring)
        self.other_by_insurance = self._evaluated(other, chart, self.insuring + self.others_insuring)

    def _evaluated(self, play: Play, chart: Chart, insuring: Array) -> dict[int, _EvaluatedPlan]:
        """Evaluate a policy once for each answer to the insurance offer that has any probability in `insuring`."""
        actions = np.flatnonzero(insuring.any(axis=0)).tolist()
        return {action: _EvaluatedPlan(self.against, self._seen(action), play, chart) for action in actions}

    def _insuring(self, play: Play) -> Array:
        """Return a policy's probabilities on the insurance offer, by two-card hand. Without an offer it is action 0."""
        if self.is_offered:
            return play.on_whole_hands(self.observed.offers(self.against.upcard))
        return np.asarray(np.eye(len(self.game.meanings))[[STAND] * len(self.dealt)])

    def _seen(self, action: int) -> Array:
        """Return the observations against this upcard, after `action` is taken on insurance."""
        insured = round(self.observed.as_moves[action, INSURE] * self.game.wager_steps)
        return self.observed.against(self.against.upcard, insured=insured)

    def _worth(self, by_insurance: dict[int, _EvaluatedPlan]) -> Array:
        """Return, by two-card hand and action on insurance, the probability of the deal times the round's value."""
        worth = np.zeros(self.insuring.shape)
        for action, evaluated in by_insurance.items():
            side_bet = self.against.insurance * self.observed.as_moves[action, INSURE]
            worth[:, action] = self.dealt * (side_bet + evaluated.opening_values)
        return worth

    def value(self, insuring: Array, by_insurance: dict[int, _EvaluatedPlan]) -> float:
        """Return this upcard's part of a policy's value, from its play on insurance and its values after that."""
        return float((insuring * self._worth(by_insurance)).sum())

    def _splitting(self, action: int) -> Array:
        """Return, by pair, the probability of being dealt the pair, taking `action` on insurance, and splitting."""
        pairs, plan = self.against.pairs, self.own_by_insurance[action].plan
        return np.asarray((self.dealt * self.insuring[:, action])[pairs] * plan.weights[pairs, SPLIT])

    def splits(self) -> list[Split]:
        found = []
        for action in self.own_by_insurance:
            chances, by_chart = self._splitting(action), self.own_by_insurance[action].q[self.against.pairs, SPLIT]
            insuring = action if self.is_offered else None
            for index in np.flatnonzero(chances).tolist():
                found.append(Split(index + 1, self.against.upcard, insuring, chances[index], by_chart[index]))
        return found

    def decisions(self) -> list[Decisions]:
        parts = [self._on_insurance()] if self.is_offered else []
        for action in self.own_by_insurance:
            in_play = self._in_play(action)
            if self.follows_splits:
                parts += self._with_resplits(in_play, action)
            else:
                parts.append(in_play.where(self.game.columns(in_play.observations)["was_split"] == 0))
        return parts

    def _on_insurance(self) -> Decisions:
        worth, hands = self._worth(self.other_by_insurance), all_hands().counts[self.against.opening]
        losses = (self.others_insuring * worth).sum(axis=1, keepdims=True) - worth
        offers = self.observed.offers(self.against.upcard)
        return Decisions(offers, hands, self.dealt, self.insuring, self.others_insuring, losses)

    def _in_play(self, action: int) -> Decisions:
        """Return the decisions after `action` on insurance: a row for each exact hand reached, assuming no resplits.

        A split hand's row sums over its copies in the `HandGraph`: one for each number of the pair's cards removed.
        """
        against, observed, graph = self.against, self.observed, self.against.graph
        own, other = self.own_by_insurance[action], self.other_by_insurance[action]
        reach = against.reach(own.plan, self.dealt * self.insuring[:, action])
        met = np.flatnonzero((reach != 0) & observed.decides)
        keys = (graph.split_card[met] * len(reach) + graph.hand[met]) * 2 + graph.may_split[met]
        _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        loss_each_time = other.values[met, None] - other.q[met] @ observed.as_moves[:, :NUM_MOVES].T
        losses = np.stack([np.bincount(rows, reach[met] * loss, len(firsts)) for loss in loss_each_time.T], axis=1)
        frequency = np.bincount(rows, (reach * against.in_play)[met], len(firsts))
        hands, seen = all_hands().counts[graph.hand[met[firsts]]], observed.row[met[firsts]]
        played, others = (observed.without_resplits(evaluated.played)[0][seen] for evaluated in (own, other))
        return Decisions(self._seen(action)[seen], hands, frequency, played, others, losses)

    def _with_resplits(self, in_play: Decisions, action: int) -> list[Decisions]:
        """Return the decisions of `in_play`, which assumes no resplits, with the choice to split again put back."""
        against, own, other = self.against, self.own_by_insurance[action], self.other_by_insurance[action]
        if self.game.max_hands <= 2:
            return [in_play]
        seen, splitting = self.game.columns(in_play.observations), self._splitting(action)
        resplit_card = seen["pair"] * seen["was_split"]
        parts = [in_play.where(resplit_card == 0)]
        theirs, ours = (against.split_values(other.values, evaluated.plan.resplit) for evaluated in (other, own))
        for index in np.flatnonzero(splitting * self.observed.may_resplit).tolist():
            root = against.graph.roots[index, 0, TEN]
            row = self.observed.row[root]
            played, others = own.played[row], other.played[row]
            losses = np.zeros(len(played))
            if played[SPLIT] < 1:
                losses = in_play.losses[resplit_card == index + 1].sum(axis=0) / (1 - played[SPLIT])
            losses[SPLIT] = 0
            if played[SPLIT] != others[SPLIT]:
                losses[SPLIT] = splitting[index] * (theirs[index] - ours[index]) / (played[SPLIT] - others[SPLIT])
            frequency = splitting[index] * against.chances_to_resplit(index, own.plan.resplit[index])
            columns = self._seen(action)[row], all_hands().counts[against.graph.hand[root]], frequency
            parts.append(Decisions(*(np.array([one]) for one in (*columns, played, others, losses))))
        return parts
