"""Reports on card counting in the shoe: effects of removal, and index plays both computed and learned."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.formats.charts.hands import row_name
from ...core.errors import InputError
from ...core.progress import Progress
from ...games.blackjack.shoe_game import TRUE_COUNTS
from ...games.cards import ACE, value_name
from ...games.chart import PAIR, UPCARD_ORDER
from ...games.moves import INSURE, MOVES
from ...games.policies.policy import Policy
from ...solvers.analysis import ANY_HAND
from ...solvers.protocols import CountsCards, IndexPlay
from ...solvers.solver import solver_for
from ..text_table import TextTable, signed


@dataclass(frozen=True)
class CountingGuide:
    """A card counter's guide to one rule set: each card's effect of removal, and the counts at which plays change."""

    removal_effects: dict[str, float]
    index_plays: list[dict[str, Any]]

    @property
    def notes(self) -> list[str]:
        return []

    def to_dict(self) -> dict[str, Any]:
        return vars(self)

    def tables(self) -> list[TextTable]:
        removals = [(card, signed(effect)) for card, effect in self.removal_effects.items()]
        plays = [
            (one["hand"], one["upcard"], one["below"], one["above"], signed(one["true_count"], 1))
            for one in self.index_plays
        ]
        return [
            TextTable("The effect of removing one card", ("Card", "Change in value"), removals),
            TextTable("Where the best play changes", ("Hand", "Upcard", "Below", "Above", "True count"), plays),
        ]


def counting_guide(solver: CountsCards, progress: Progress | None = None) -> CountingGuide:
    return CountingGuide(solver.removal_effects(), list(map(_in_words, _in_order(solver.index_plays(progress)))))


def _in_order(plays: list[IndexPlay]) -> list[IndexPlay]:
    return sorted(plays, key=lambda play: (play.hand, UPCARD_ORDER.index(play.upcard)))


def _in_words(play: IndexPlay) -> dict[str, Any]:
    """Return an index play as a dict, with its hand, upcard and moves given by name."""
    return {
        "hand": "any" if play.hand == ANY_HAND else row_name(*play.hand),
        "upcard": value_name(play.upcard),
        "below": "decline" if play.above == INSURE else MOVES[play.below],
        "above": MOVES[play.above],
        "true_count": play.true_count,
    }


@dataclass(frozen=True)
class LearnedIndices:
    """Each computed index play, with the true count at which a policy makes that change, or None if it never does."""

    plays: list[dict[str, Any]]

    def table(self) -> TextTable:
        rows = [
            (
                *(one[key] for key in ("hand", "upcard", "below", "above")),
                signed(one["true_count"], 1),
                f"{one['own']:+d}",
            )
            for one in self.plays
            if one["own"] is not None
        ]
        title = f"It makes {len(rows)} of the {len(self.plays)} changes of play that pay"
        header = ("Hand", "Upcard", "Below", "Above", "Computed true count", "Its own, rounded down")
        return TextTable(title, header, rows)


def _own_index(policy: Policy, play: IndexPlay) -> int | None:
    """Return the true count, nearest to the computed one, at which `policy` makes this change of play, or None."""
    game, (kind, row) = policy.game, play.hand
    hand = {"total": row, "usable_ace": kind}
    if play.hand == ANY_HAND:
        hand = {"total": 16, "insurance_offered": 1}
    elif kind == PAIR:
        hand = {"total": 12 if row == ACE else 2 * row, "usable_ace": row == ACE, "pair": row}
    seen = game.rows(**hand, two_cards=1, dealer_upcard=play.upcard, true_count=np.arange(len(TRUE_COUNTS)))
    moves = policy.played(seen.astype(np.int64)).argmax(axis=1)
    changes = TRUE_COUNTS[1:][(moves[:-1] == play.below) & (moves[1:] == play.above)]
    return int(changes[np.abs(changes - play.true_count).argmin()]) if len(changes) else None


def learned_indices(policy: Policy, progress: Progress | None = None) -> LearnedIndices:
    """Compare the true counts at which a shoe policy changes its play with the computed index plays."""
    solver = solver_for(policy.game)
    if not isinstance(solver, CountsCards) or "true_count" not in policy.game.fields:
        raise InputError("indices are for the shoe, with an observation that has the true count")
    plays = _in_order(solver.index_plays(progress))
    return LearnedIndices([_in_words(play) | {"own": _own_index(policy, play)} for play in plays])
