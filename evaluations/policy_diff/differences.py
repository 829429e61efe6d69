"""Where one policy's moves are not another's, and what each such move gains. Mistakes are those from the best play."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.compiled import Array
from ...games.game import Game
from ...solvers.analysis import TIE, Decisions
from ...solvers.hands import hand_name
from ..text_table import TextTable, around, interval_text, signed

THE_REST, LUCK = "the rest, which is ", "the luck of the simulated cards"
TOO_SMALL = 5e-7
"""A gain or a cost no larger than this does not matter, and would be printed as 0.000000."""


@dataclass(frozen=True)
class Difference:
    hand: str
    move: str
    other: str
    """The other policy's move."""
    frequency: float
    """How many times a round, on average, the policy makes its move in place of the other."""
    gain: float
    """What that adds to a round's value, if the other policy plays on. The gains sum to the gap in value."""
    observation: tuple[int, ...] = ()
    interval: tuple[float, float] | None = None
    """The gain's 95% interval, where it is simulated."""

    @property
    def gain_each_time(self) -> float:
        return self.gain / self.frequency

    def reversed(self) -> "Difference":
        """The same difference, as the other policy has it."""
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return replace(self, move=self.other, other=self.move, gain=-self.gain, interval=interval)

    def __str__(self) -> str:
        if not self.move:
            return f"{self.hand}: {self.gain:+.6f} a round"
        effect = "gains" if self.gain > 0 else "loses"
        return f"{self.hand}: {self.move} instead of {self.other} {effect} {abs(self.gain):.6f} a round"


@dataclass(frozen=True)
class Swaps:
    """Each time that one action is played in place of another, in a row of some `Decisions`. Ties are left out."""

    rows: Array
    actions: Array
    others: Array
    frequency: Array
    gain: Array
    margin: Array
    """NaN unless the gain is sampled."""

    @staticmethod
    def of(decisions: Decisions) -> "Swaps":
        """Where the policies are mixed, the weight that one has over goes to the other's moves in proportion."""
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
    """Those that matter most come first, whether they gain or lose."""
    swaps = Swaps.of(decisions)
    return swaps.listed(game, decisions, np.argsort(-np.abs(swaps.gain), kind="stable"))


def remainder(gap: float, accounted_for: float, what: str = LUCK) -> Difference:
    """The part of a simulated gap that is left over."""
    return Difference(THE_REST + what, "", "", 1.0, gap - accounted_for)


def differences_table(differences: list[Difference], title: str) -> TextTable:
    """`differences` have the largest first."""
    header = ["Hand", "Played", "Other", "Per 1,000", "Each time", "Gain", "95% interval"]
    rows = []
    for one in differences:
        if abs(one.gain) > TOO_SMALL:
            each = [f"{1000 * one.frequency:.3g}", signed(one.gain_each_time, 4)] if one.move else ["", ""]
            rows.append([one.hand, one.move, one.other, *each, signed(one.gain), interval_text(one.interval)])
    if any(one.move and abs(one.gain) <= TOO_SMALL for one in differences):
        rows.append(["others, each too small to matter", *[""] * 6])
    width = len(header) if any(one.interval for one in differences) else len(header) - 1
    return TextTable(title, header[:width], [row[:width] for row in rows])
