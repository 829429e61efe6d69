"""Converting Blackjack's observations for a policy that was made under other options.

A batch of observations, `seen`, is a dict of arrays by field name.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.compiled import Array
from ..cards import LIMIT
from ..protocols import ObservationAdapter
from .observations import FINISHED_LOW
from .options import BlackjackOptions

Seen = dict[str, Array]
Change = Callable[[Seen], Seen]


def _past_fields(seen: Seen) -> list[str]:
    """Return the fields for what `ledger=False` would have paid already."""
    return [field for field in seen if field == "insured" or field.startswith(("finished_", "doubled_"))]


def _hands_waiting(seen: Seen) -> Array:
    return seen.get("hands_waiting", np.minimum(seen["waiting_card"], 1))


def with_ledger(game: BlackjackOptions, seen: Seen) -> Seen:
    """Add a ledger to observations of `game` that have none: no insurance, and finished hands of 16 or less.

    That result is one that any split hand can have, even a split Ace.
    """
    no = np.zeros_like(seen["total"])
    finished = seen["was_split"] * (game.max_hands - seen.get("splits_left", no) - _hands_waiting(seen) - 1)
    ledger = {"insured": no}
    for hand in range(1, max(game.max_hands, 2)):
        ledger |= {f"finished_{hand}": FINISHED_LOW * (hand <= finished), f"doubled_{hand}": no}
    return {field: column for field, column in seen.items() if field != "splits_left"} | ledger


def without_ledger(game: BlackjackOptions, seen: Seen) -> Seen:
    """Convert observations that have a ledger to those that `game` shows with `ledger=False`."""
    kept = {field: column for field, column in seen.items() if field not in _past_fields(seen)}
    if game.max_hands <= 2:
        return kept
    finished = sum(column > 0 for field, column in seen.items() if field.startswith("finished_"))
    return kept | {"splits_left": seen["was_split"] * (game.max_hands - finished - _hands_waiting(seen) - 1)}


def _in_wager_steps(game: BlackjackOptions, source: BlackjackOptions, seen: Seen) -> Seen:
    """Convert the stakes in observations of `game` to `source`'s `wager_steps`, rounding up."""
    stakes = [field for field in seen if field == "insured" or field.startswith("doubled_")]
    return seen | {field: -(-seen[field] * source.wager_steps // game.wager_steps) for field in stakes}


def _as_one_of_two_hands(seen: Seen) -> Seen:
    """Convert observations from a game with resplits, for a policy that knows only two split hands.

    The hand in play is shown as the first of the two if another hand is waiting. Otherwise it is shown as the second,
    and the lowest finished hand as the first.
    """
    is_first = seen["waiting_card"] > 0
    finished = [field for field in seen if field.startswith(("finished_", "doubled_"))]
    kept = {field: seen[field] * (~is_first & field.endswith("_1")) for field in finished}
    return seen | kept | {"hands_waiting": is_first.astype(int)}


def _as_unsplit(seen: Seen) -> Seen:
    """Disguise observations of split hands as unsplit ones. A 21 shows more than two cards, as it is no natural."""
    of_the_split = {"was_split", "waiting_card", "hands_waiting", *_past_fields(seen)} - {"insured"}
    two_cards = seen["two_cards"] * (seen["total"] < LIMIT)
    return seen | dict.fromkeys(of_the_split, np.zeros_like(seen["total"])) | {"two_cards": two_cards}


def _convert(game: BlackjackOptions, source: BlackjackOptions, change: Change, seen: Seen) -> Seen:
    """Convert observations of `game` to those of `source`. `change` is given them with a ledger, whichever has one."""
    seen = change(_in_wager_steps(game, source, seen if game.ledger else with_ledger(game, seen)))
    return seen if source.ledger else without_ledger(source, seen)


def adapters_between(game: BlackjackOptions, source: BlackjackOptions) -> list[ObservationAdapter]:
    """Return the adapters with which a policy for `source` plays `game`, in the order in which to try them."""

    def convert(change: Change) -> Change:
        return partial(_convert, game, source, change)

    plain = ObservationAdapter("", convert(dict), game.ledger_fields | source.ledger_fields)
    if source.ledger and not game.ledger:
        how = "there is no ledger here, so it is shown no insurance, and each finished hand as an undoubled 16 or less"
        plain = replace(plain, how=how, made_up=source.ledger_fields - game.ledger_fields)
    elif source.ledger and game.wager_steps != source.wager_steps:
        plain = replace(plain, how="stakes are rounded up to the steps that it knows")
    adapters = [plain]
    if game.max_hands != source.max_hands:
        how = "a split hand is shown as the first of two if others are waiting, and otherwise as the second"
        adapters.append(ObservationAdapter(how, convert(_as_one_of_two_hands)))
    if game.split_rules != source.split_rules:
        how = "a split hand of a kind that it never met, such as a pair that may split again, is shown as a fresh hand"
        adapters.append(ObservationAdapter(how, convert(_as_unsplit)))
    return adapters
