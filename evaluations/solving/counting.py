"""Reports on card counting: each card's effect of removal, and index plays (counts at which the best move changes)."""

from typing import Any

import numpy as np

from ...agents.formats.charts.hands import row_name
from ...core.errors import InputError
from ...core.progress import Progress
from ...games.blackjack.shoe_game import TRUE_COUNTS
from ...games.cards import value_name
from ...games.chart import PAIR, UPCARD_ORDER, total_row
from ...games.moves import INSURE, MOVES
from ...games.policies.policy import Policy
from ...solvers.analysis import ANY_HAND
from ...solvers.protocols import CountsCards, IndexPlay
from ...solvers.solver import solver_for
from ..text_table import Printout, TextTable, signed

_HEADER = ("Hand", "Upcard", "Below", "Above")


def counting_guide(solver: CountsCards, progress: Progress | None = None) -> Printout:
    """Return a card counter's guide: each card's effect of removal, and the counts at which the best play changes."""
    effects, plays = solver.removal_effects(), _index_plays(solver, progress)
    removals = [(card, signed(effect)) for card, effect in effects.items()]
    tables = [
        TextTable("The effect of removing one card", ("Card", "Change in value"), removals),
        TextTable("Where the best play changes", (*_HEADER, "True count"), list(map(_row, plays))),
    ]
    return Printout({"removal_effects": effects, "index_plays": list(map(_in_words, plays))}, tables)


def _index_plays(solver: CountsCards, progress: Progress | None) -> list[IndexPlay]:
    return sorted(solver.index_plays(progress), key=lambda play: (play.hand, UPCARD_ORDER.index(play.upcard)))


def _in_words(play: IndexPlay) -> dict[str, Any]:
    """Return a change of best move at some true count as a dict, with its hand, upcard and moves given by name."""
    return {
        "hand": "any" if play.hand == ANY_HAND else row_name(*play.hand),
        "upcard": value_name(play.upcard),
        "below": "decline" if play.above == INSURE else MOVES[play.below],
        "above": MOVES[play.above],
        "true_count": play.true_count,
    }


def _row(play: IndexPlay) -> list[str]:
    *words, true_count = _in_words(play).values()
    return [*words, signed(true_count, 1)]


def _own_index(policy: Policy, play: IndexPlay) -> int | None:
    """Return the true count, nearest to the computed one, at which `policy` makes this change of play, or None."""
    game, (kind, row) = policy.game, play.hand
    hand = {"total": row, "usable_ace": kind}
    if play.hand == ANY_HAND:
        hand = {"total": 16, "insurance_offered": 1}
    elif kind == PAIR:
        usable_ace, total = total_row(kind, row)
        hand = {"total": total, "usable_ace": usable_ace, "pair": row}
    seen = game.rows(**hand, two_cards=1, dealer_upcard=play.upcard, true_count=np.arange(len(TRUE_COUNTS)))
    moves = policy.played(seen.astype(np.int64)).argmax(axis=1)
    changes = TRUE_COUNTS[1:][(moves[:-1] == play.below) & (moves[1:] == play.above)]
    return int(changes[np.abs(changes - play.true_count).argmin()]) if len(changes) else None


def learned_indices(policy: Policy, progress: Progress | None = None) -> Printout:
    """Compare the true counts at which a card-counting policy changes its moves with those at which it should."""
    solver = solver_for(policy.game)
    if not isinstance(solver, CountsCards) or "true_count" not in policy.game.fields:
        raise InputError("indices are for the shoe, with an observation that has the true count")
    own = {play: _own_index(policy, play) for play in _index_plays(solver, progress)}
    rows = [[*_row(play), f"{count:+d}"] for play, count in own.items() if count is not None]
    title = f"It makes {len(rows)} of the {len(own)} changes of play that pay"
    table = TextTable(title, (*_HEADER, "Computed true count", "Its own, rounded down"), rows)
    return Printout({"indices": [_in_words(play) | {"own": count} for play, count in own.items()]}, [table])
