"""The exact analysis of a Blackjack policy on any shoe, against the best chart."""

from collections.abc import Callable

import numpy as np

from ...core.compiled import Array
from ...games.blackjack.game import Blackjack
from ...games.cards import ACE, TEN
from ...games.moves import INSURE, SPLIT, STAND
from ...games.policies.policy import Policy
from ..analysis import TIE, Analysis, Decisions, Split
from ..hands import all_hands
from .charts import HandObservations, Solved, hand_observations, solve_blackjack
from .composition import MOVES, Plan, Upcard

Played = Callable[[Array], Array]


def split_play(game: Blackjack, policy: Policy) -> Played | None:
    """How the policy plays a split hand, if it does so without regard to the other hands."""
    if game.ledger <= policy.ignores:
        return policy.table.played_at
    if not policy.fits_a_table:
        return None
    alone, states = game.all_states(game.ledger), policy.table.states
    split = states.column("was_split") > 0
    places = states.column("insured")[split], alone.numbers(states.observations[split])
    shared = np.zeros((game.wager_steps + 1, len(alone), len(game.actions)))
    shared[places] = policy.table.played[split]
    if not np.allclose(shared[places], policy.table.played[split], rtol=0, atol=TIE):
        return None
    return lambda observations: shared[game.columns(observations)["insured"], alone.numbers(observations)]


def analyse_by_hands(game: Blackjack, played: Played, split_played: Played | None) -> Analysis:
    """Score a policy whose probabilities are `played` before a split and `split_played` after it.

    Both are asked about observations with no split hands in the ledger. Without `split_played` the chart
    plays the split hands, and `splits` says where, so that the caller can put that part right.
    """
    solved, observed = solve_blackjack(game), hand_observations(game)
    value, parts, splits = 0.0, [], []
    for against in solved.upcards:
        column = _Column(against, observed, solved)
        insuring = np.eye(len(game.meanings))[[STAND] * len(against.dealt)]
        if offered := game.insures(against.upcard):
            insuring = played(observed.offers(against.upcard))
            parts.append(column.insurance(insuring))
            value += against.chance * (against.dealt * against.insurance) @ insuring @ observed.as_moves[:, INSURE]
        for action in np.flatnonzero(insuring.any(axis=0)):
            insured = round(observed.as_moves[action, INSURE] * game.wager_steps)
            observations = observed.against(against.upcard, insured=insured)
            was_split = game.columns(observations)["was_split"] > 0
            probabilities = column.charted.copy()
            probabilities[~was_split] = played(observations[~was_split])
            if split_played is not None and was_split.any():
                probabilities[was_split] = split_played(observations[was_split])
            plan, start = observed.plan(probabilities), against.chance * against.dealt * insuring[:, action]
            value += start @ against.opening_values(against.follow(plan)[1])
            splitting = start[against.pairs] * plan.weights[against.pairs, SPLIT]
            decisions = column.play(observations, probabilities, plan, start)
            if split_played is None:
                parts.append(decisions.where(game.columns(decisions.observations)["was_split"] == 0))
                by_chart = column.q[against.pairs, SPLIT]
                splits += [
                    Split(
                        int(i) + 1,
                        against.upcard,
                        int(action) if offered else None,
                        splitting[i],
                        by_chart[i],
                    )
                    for i in np.flatnonzero(splitting)
                ]
            else:
                parts += column.with_resplits(decisions, observations, probabilities, plan, splitting)
    return Analysis(float(value), solved.value, Decisions.joined(parts), splits=splits)


class _Column:
    """The chart's values against one upcard, and the policy's decisions measured by them."""

    def __init__(self, against: Upcard, observed: HandObservations, solved: Solved) -> None:
        self.against, self.observed, self.chart = against, observed, solved.chart
        self.charted = observed.charted(solved.chart, observed.against(against.upcard))
        self.plan = observed.plan(self.charted)
        self.q, self.values = against.follow(self.plan)

    def insurance(self, played: Array) -> Decisions:
        against, offers = self.against, self.observed.offers(self.against.upcard)
        best = self.observed.charted(self.chart, offers).argmax(axis=1)
        frequency = against.chance * against.dealt
        worth = (frequency * against.insurance)[:, None] * self.observed.as_moves[:, INSURE]
        losses = np.take_along_axis(worth, best[:, None], axis=1) - worth
        return Decisions(offers, all_hands().counts[against.opening], frequency, played, best, losses)

    def play(self, observations: Array, probabilities: Array, plan: Plan, start: Array) -> Decisions:
        """One row for each true hand that comes up. Split hands are summed over the powers."""
        against, observed, trees = self.against, self.observed, self.against.forest
        reach = against.reach(plan, start)
        met = np.flatnonzero((reach != 0) & observed.decides)
        keys = (trees.split_card[met] * len(reach) + trees.hand[met]) * 2 + trees.may_split[met]
        _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        loss_each_time = self.values[met, None] - self.q[met] @ observed.as_moves[:, :MOVES].T
        losses = np.stack([np.bincount(rows, reach[met] * loss, len(firsts)) for loss in loss_each_time.T], axis=1)
        frequency = np.bincount(rows, (reach * against.in_play)[met], len(firsts))
        hands, seen = met[firsts], observed.row[met[firsts]]
        played = observed.without_resplits(probabilities)[0][seen]
        best = self.plan.weights[hands].argmax(axis=1)
        return Decisions(observations[seen], all_hands().counts[trees.hand[hands]], frequency, played, best, losses)

    def with_resplits(
        self, decisions: Decisions, observations: Array, probabilities: Array, plan: Plan, splitting: Array
    ) -> list[Decisions]:
        """`play` takes it that no hand is split again. Here the rows of the hands that may be get that choice too."""
        against = self.against
        if against.game.max_hands <= 2:
            return [decisions]
        seen = against.game.columns(decisions.observations)
        resplit_card = seen["pair"] * seen["was_split"]
        parts = [decisions.where(resplit_card == 0)]
        values = [against.split_values(self.values, chosen) for chosen in (self.plan.resplit, plan.resplit)]
        for index in (index for index in range(ACE, TEN) if splitting[index]):
            root = against.forest.roots[index, 0, TEN]
            row = self.observed.row[root]
            played, best = probabilities[row], self.charted[row].argmax()
            splits = np.arange(len(played)) == SPLIT
            wrong = splits != (best == SPLIT)
            losses = np.zeros(len(played))
            if played @ wrong > 0:
                losses[wrong] = splitting[index] * (values[0][index] - values[1][index]) / (played @ wrong)
            if played[SPLIT] < 1:
                if_not_split = decisions.losses[resplit_card == index + 1].sum(axis=0)
                losses[~splits] += if_not_split[~splits] / (1 - played[SPLIT])
            frequency = splitting[index] * against.chances_to_resplit(index, plan.resplit[index])
            hand = all_hands().counts[against.forest.hand[root]]
            parts.append(
                Decisions(*(np.array([one]) for one in (observations[row], hand, frequency, played, best, losses)))
            )
        return parts
