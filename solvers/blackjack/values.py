"""The values of Blackjack's hands and moves, by hand and by cell of the strategy chart."""

import numpy as np

from ...core.errors import InputError
from ...games.blackjack.game import Blackjack
from ...games.cards import value_name
from ...games.chart import cell_of
from ...games.moves import MOVES
from ...games.policies.policy import Policy
from ..cells import CellSums
from ..hands import CARD_VALUES, all_hands, value_counts
from .charts import hand_observations, solve_blackjack
from .composition import Upcard


def cell_sums(game: Blackjack, policy: Policy | None) -> list[CellSums]:
    """Return the hands' weighted values for each upcard: under `policy`, or for None by action under the best chart.

    The hands are the unsplit two-card ones, weighted by the deal, and three-card ones for hard 20 and for 21.
    """
    solved, observed, hands = solve_blackjack(game), hand_observations(game), all_hands()
    listed = np.flatnonzero(
        observed.decides[: len(hands.total)] & ((hands.cards == 2) | ((hands.cards == 3) & (hands.total >= 20)))
    )
    sums = []
    for against in solved.upcards:
        observations = observed.against(against.upcard)
        played = observed.charted(solved.chart, observations)
        if policy is not None:
            unsplit = game.columns(observations)["was_split"] == 0
            played[unsplit] = policy.played(observations[unsplit])
        q, values = against.follow(observed.plan(played))
        seen = game.columns(observations[observed.row[listed]])
        weight = np.append(against.dealt, np.zeros(len(hands.total)))[listed]
        weight += (
            (hands.cards[listed] == 3) & ((seen["total"] == 21) | (seen["usable_ace"] == 0)) & (against.chance > 0)
        )
        worth = np.where(against.legal[listed], q[listed], np.nan) if policy is None else values[listed, None]
        sums.append(CellSums(cell_of(seen), weight * against.in_play[listed], weight[:, None] * worth))
    return sums


def named_values(against: Upcard, hand: int) -> dict[str, float]:
    """Return each legal move's value, by the move's name, on the hand whose index is `hand`."""
    if hand == against.natural:  # it takes no card
        push = 0.0 if against.game.peek else float(against.dealer_natural[hand])
        return {"stand": against.game.natural_pays * (1 - push)}
    return {MOVES[move]: value for move, value in against.move_values(hand).items()}


def hand_values(game: Blackjack, hand: list[int], upcard: int) -> dict[str, float]:
    """Return each legal move's value on a hand of ranks. With a peek, it is given that the dealer has no natural."""
    counts = value_counts(hand)
    if game.counts is not None:
        too_few = counts + (upcard == CARD_VALUES) > game.counts
        if too_few.any():
            index = int(too_few.argmax())
            raise InputError(f"the shoe has only {game.counts[index]} cards of value {value_name(index + 1)}")
    return named_values(Upcard(game, upcard), all_hands().find(counts))
