"""Showing a hand to a policy that was made for other rules of Blackjack."""

from functools import partial

import numpy as np

from ...core.compiled import Array
from ..cards import LIMIT
from ..protocols import ObservationAdapter
from .options import BlackjackOptions

Seen = dict[str, Array]


def _in_steps(game: BlackjackOptions, source: BlackjackOptions, seen: Seen) -> Seen:
    stakes = [field for field in seen if field == "insured" or field.startswith("doubled_")]
    return seen | {field: -(-seen[field] * source.wager_steps // game.wager_steps) for field in stakes}


def _among_fewer_hands(seen: Seen) -> Seen:
    """A hand with others waiting is the first of two, and any other has only its lowest finished hand beside it."""
    is_first = seen["waiting_card"] > 0
    finished = [field for field in seen if field.startswith(("finished_", "doubled_"))]
    kept = {field: seen[field] * (~is_first & field.endswith("_1")) for field in finished}
    return seen | kept | {"hands_waiting": is_first.astype(int)}


def _unsplit(game: BlackjackOptions, seen: Seen) -> Seen:
    """A 21 is shown with more than two cards, since it is no natural."""
    of_the_split = {"was_split", "hands_waiting", *game.ledger_fields} - {"insured"}
    two_cards = seen["two_cards"] * (seen["total"] < LIMIT)
    return seen | dict.fromkeys(of_the_split, np.zeros_like(seen["total"])) | {"two_cards": two_cards}


def observation_adapters(game: BlackjackOptions, source: BlackjackOptions) -> list[ObservationAdapter]:
    in_steps, ledger = partial(_in_steps, game, source), game.ledger_fields | source.ledger_fields
    rounded = "stakes are rounded up to the steps that it knows" if game.wager_steps != source.wager_steps else ""
    found = [ObservationAdapter(rounded, in_steps, ledger)]
    if game.max_hands != source.max_hands:
        how = "a split hand is shown as the first of two if others are waiting, and otherwise as the second"
        found.append(ObservationAdapter(how, lambda seen: _among_fewer_hands(in_steps(seen))))
    if game.split_rules != source.split_rules:
        how = "a split hand of a kind that it never met, such as a pair that may split again, is shown as a fresh hand"
        found.append(ObservationAdapter(how, lambda seen: _unsplit(game, in_steps(seen))))
    return found
