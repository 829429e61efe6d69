"""The moves in which one policy differs from another, and what each gains.

A mistake is a difference from the optimal policy.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.compiled import Array
from ...games.game import Game
from ...solvers.analysis import TIE, Decisions
from ...solvers.hands import hand_name
from ..text_table import TextTable, around, interval_text, signed

THE_REST, LUCK = "the rest, which is ", "the luck of the simulated cards"
LUCK_OF_REAL_PLAY = f"{LUCK} (with anything that its moves alone do not show)"
"""In real play the user's wrappers may choose the starts, or cut a round short."""
TOO_SMALL = 5e-7
"""A gain or a cost no larger than this does not matter, and would be printed as 0.000000."""


@dataclass(frozen=True)
class Difference:
    """A hand on which the evaluated policy and another policy make different moves, and what the difference gains.

    The items of `Contrast.differences` and `Contrast.changes` have this type. The attributes below describe the former,
    and `Contrast.changes` says how the latter differ. An item whose `move` is empty is a remainder: a part of the gap
    that is put down to no single move.
    """

    hand: str
    """The hand in words, such as `soft 18 v 9`."""
    move: str
    """The name of the evaluated policy's action. Action 0 is `stand` even where it declines insurance or is a bet."""
    other: str
    """The other policy's move."""
    frequency: float
    """How many times a round, on average, the policy makes its move in place of the other."""
    gain: float
    """`frequency` times the advantage of `move` over `other`, under the other policy. Gains sum to the gap in value."""
    observation: tuple[int, ...] = ()
    """An observation of the hand."""
    interval: tuple[float, float] | None = None
    """The 95% confidence interval of a simulated gain, and otherwise None."""

    @property
    def gain_each_time(self) -> float:
        """The advantage of `move` over `other`: `gain` divided by `frequency`."""
        return self.gain / self.frequency

    def reversed(self) -> "Difference":
        """Return this difference from the other policy's side, with the moves exchanged and the gain negated."""
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return replace(self, move=self.other, other=self.move, gain=-self.gain, interval=interval)

    def __str__(self) -> str:
        if not self.move:
            return f"{self.hand}: {self.gain:+.6f} a round"
        effect = "gains" if self.gain > 0 else "loses"
        return f"{self.hand}: {self.move} instead of {self.other} {effect} {abs(self.gain):.6f} a round"


@dataclass(frozen=True)
class Mistake:
    """A hand on which a policy does not make the optimal move, and what that costs.

    The items of `Evaluation.mistakes` have this type. An item whose `move` is empty is the part of a simulated regret
    that the listed mistakes leave unexplained.

    Examples
    --------
    >>> worst = twentyone.evaluate("dealer", "classic").mistakes[0]
    >>> print(worst)
    hard 16 v 5: hit instead of stick costs 0.002780 a round
    """

    hand: str
    """The hand in words, such as `soft 18 v 9`."""
    move: str
    """The name of the policy's action. Action 0 is `stand` even where it declines insurance or is a bet."""
    best: str
    """The optimal move."""
    frequency: float
    """How many times a round, on average, the policy makes the mistake."""
    loss: float
    """What the mistake loses each time: the optimal action value of `best`, minus that of `move`."""
    cost: float
    """`frequency` times `loss`. The costs of all a policy's mistakes sum to its regret."""
    observation: tuple[int, ...] = ()
    """An observation of the hand."""

    @staticmethod
    def of(one: Difference) -> "Mistake":
        return Mistake(one.hand, one.move, one.other, one.frequency, -one.gain_each_time, -one.gain, one.observation)

    def __str__(self) -> str:
        if not self.move:
            return f"{self.hand}: {self.cost:+.6f} a round"
        return f"{self.hand}: {self.move} instead of {self.best} costs {self.cost:.6f} a round"


@dataclass(frozen=True)
class Swaps:
    """Where a policy differs from a reference policy, as arrays with an entry for each action played for another.

    Each entry is a "swap". Two actions of equal value make none.
    """

    rows: Array
    """For each entry, the row of its decision point in the `Decisions` that it was found in."""
    actions: Array
    others: Array
    frequency: Array
    gain: Array
    margin: Array
    """Half the width of the gain's 95% interval, or NaN if the gain is exact."""

    @staticmethod
    def of(decisions: Decisions) -> "Swaps":
        """Find each action that the policy of `decisions` plays in place of one of the reference policy's.

        If the policies are stochastic, an action's excess probability is shared out among the actions that the other
        policy takes more often, in proportion to how much more often.
        """
        surplus = decisions.played - decisions.other
        rows = np.flatnonzero((surplus > TIE).any(axis=1) & (decisions.frequency > 0))
        over, under = np.maximum(surplus[rows], 0), np.maximum(-surplus[rows], 0)
        place, actions, others = np.nonzero((over[:, :, None] > 0) & (under[:, None, :] > 0))
        rows, share = rows[place], over[place, actions] * under[place, others] / under.sum(axis=1)[place]
        if_always = decisions.losses[rows, others] - decisions.losses[rows, actions]
        matters = np.abs(if_always) > 10 * TIE * decisions.frequency[rows]
        margins = np.nan if decisions.margins is None else decisions.margins[rows]
        columns = rows, actions, others, share * decisions.frequency[rows], share * if_always, share * margins
        return Swaps(*(column[matters] for column in columns))

    def listed(self, game: Game, decisions: Decisions, order: Array) -> list[Difference]:
        """Return the entries whose indices are in `order` as `Difference`s, with their hands and moves in words."""
        names, found = game.actions, []
        columns = (column[order].tolist() for column in vars(self).values())
        for row, action, other, frequency, gain, margin in zip(*columns, strict=True):
            observation = tuple(decisions.observations[row].tolist())
            cards = f" ({hand_name(decisions.hands[row])})" if decisions.hands[row].any() else ""
            hand = game.describe(observation) + cards
            interval = None if decisions.margins is None else around(gain, margin)
            found.append(Difference(hand, names[action], names[other], frequency, gain, observation, interval))
        return found


def list_differences(game: Game, decisions: Decisions) -> list[Difference]:
    """Return where the policy of `decisions` differs from its reference policy, the largest gain or loss first."""
    swaps = Swaps.of(decisions)
    return swaps.listed(game, decisions, np.argsort(-np.abs(swaps.gain), kind="stable"))


def remainder(gap: float, accounted_for: float, what: str) -> Difference:
    """Return the part of a gap that the listed differences leave unexplained, put down to `what`."""
    return Difference(THE_REST + what, "", "", 1.0, gap - accounted_for)


def list_losses(
    game: Game, decisions: Decisions, most: int | None, simulated_regret: float | None, cause_of_the_rest: str
) -> list[Difference]:
    """Return the `most` costliest differences from the best play.

    Where the exact cards in a hand matter, a departure from the best chart may gain. With a simulated regret, the full
    list ends with the part that the differences leave unexplained, put down to `cause_of_the_rest`.
    """
    swaps = Swaps.of(decisions)
    found = swaps.listed(game, decisions, np.argsort(swaps.gain, kind="stable")[:most])
    if simulated_regret is not None:
        found.append(remainder(-simulated_regret, float(swaps.gain.sum()), cause_of_the_rest))
    return found[:most]


def agreement(game: Game, decisions: Decisions) -> dict[str, float]:
    """Return the fractions of unforced decisions that are "optimal", and that are "documented" (hit below 17)."""
    met = decisions.where(decisions.frequency > 0)
    weights = met.frequency * (game.masks(met.observations).sum(axis=1) > 1)
    documented = met.played[np.arange(len(weights)), game.documented_actions(met.observations)]
    wrong = Swaps.of(met).frequency.sum() / weights.sum()
    return {"optimal": float(1 - wrong), "documented": float(weights @ documented / weights.sum())}


def _text_table(
    game: Game, title: str, header: list[str], differences: list[Difference], amount: Callable[[float, int], str]
) -> TextTable:
    """Lay out differences, with as many columns as `header` has. `amount` writes a gain to some decimal places."""
    rows = []
    for one in differences:
        if abs(one.gain) > TOO_SMALL:
            moves, each = ["", ""], ["", ""]
            if one.move:
                moves = [game.move_name(one.observation, action) for action in (one.move, one.other)]
                each = [f"{1000 * one.frequency:.3g}", amount(one.gain_each_time, 4)]
            rows.append([one.hand, *moves, *each, amount(one.gain, 6), interval_text(one.interval)])
    if any(one.move and abs(one.gain) <= TOO_SMALL for one in differences):
        rows.append(["others, each too small to matter", *[""] * 6])
    return TextTable(title, header, [row[: len(header)] for row in rows])


def differences_table(game: Game, differences: list[Difference], title: str) -> TextTable:
    header = ["Hand", "Played", "Other", "Per 1,000", "Each time", "Gain"]
    if any(one.interval for one in differences):
        header.append("95% interval")
    return _text_table(game, title, header, differences, signed)


def mistakes_table(game: Game, losses: list[Difference]) -> TextTable:
    header = ["Hand", "Played", "Best", "Per 1,000", "Loses", "Cost"]
    return _text_table(game, "Costliest mistakes", header, losses, lambda gain, places: f"{-gain:.{places}f}")
