"""Inferring what a Q-table's keys mean: which observation field each part is, or how the states are numbered."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....envs.common.card_env import CardEnv
from ....games.cards import ACE, LIMIT, TEN
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ....games.protocols import Betting
from ...formats.parsing.labels import LOWEST_HARD, LOWEST_SOFT
from ...formats.q_tables.saved_table import MOST
from ..input_output_hints import STATE, Hints
from .layouts import HIGH_ACE, PAST_ANY_TOTAL, FlatTable

FLAT_STATES = int(np.prod(list(FIRST_FIELDS.values())))
"""The size of the usual flat index of `Blackjack-v1`, which is 22 * total + 2 * upcard + usable_ace."""
_FEWEST_FLAT_STATES = 100
"""A partial table is read by the index 22 * total + 2 * upcard + usable_ace only if it fills more states than this."""


@dataclass(frozen=True)
class ParsedKeys:
    """A Q-table's keys, read as observation fields: `values` has a row for each key and a column for each field.

    `rows` has each key's row in the table. For the user, `evidence` says why the keys were read in this way, and
    `doubts` says what may be misread.
    """

    fields: tuple[str, ...]
    values: Array
    rows: Array
    evidence: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


def parse_keys(table: FlatTable, env: CardEnv, hints: Hints) -> ParsedKeys:
    """Return a table's keys as observation fields. Keys may be fields, a flat index, or state numbers of `env.P`."""
    if (table.keys % 1).any():
        odd = table.keys[(table.keys % 1).any(axis=1)][0]
        raise InputError(f"{table.name} has the key {tuple(odd.tolist())}, which is not in whole numbers")
    table = replace(table, keys=np.clip(table.keys, -(2**40), 2**40).astype(np.int64))  # clipped to fit the type
    if table.keys.shape[1] > 1 or hints.fields:
        return _as_fields(table, env.game, hints.fields)
    if STATE not in hints.words and _is_flat_index(table, env):
        return _as_flat_index(table, env.game)
    return _as_state_numbers(table, env, is_said=STATE in hints.words)


def _as_fields(table: FlatTable, game: Game, fields: tuple[str, ...] | None) -> ParsedKeys:
    """Read each part of the keys as a field, in the order of `fields`, or else in the order that makes sense.

    Only the keys whose rows are filled in count as evidence, since the others may be padding.
    """
    name, keys = table.name, table.keys
    if fields is not None and len(fields) != keys.shape[1]:
        raise InputError(f"{name} has keys of {keys.shape[1]} parts, and takes= names {len(fields)} fields")
    orders = [fields] if fields else _possible_orders(name, keys.shape[1], game)
    problems = [_problem(order, keys, table.used, game) for order in orders]
    fitting = [order for order, problem in zip(orders, problems, strict=True) if problem is None]
    if not fitting:
        hint = "" if fields else ": if its parts are other fields, name them with takes="
        raise InputError(f"{name} cannot be read by ({', '.join(orders[0])}), because {problems[0]}{hint}")
    if problems[0] and len(fitting) > 1:
        choices = " or ".join(f'takes="{",".join(order)}"' for order in fitting[:2])
        raise InputError(f"{name} has keys that make sense in more than one order: say {choices}")
    evidence = ("its keys make sense in no other order",) if problems[0] else ()
    found = _with_low_aces(ParsedKeys(fitting[0], keys, np.arange(len(keys)), evidence), table)
    fits = ((found.values >= 0) & (found.values < [game.sizes[field] for field in found.fields])).all(axis=1)
    return replace(found, values=found.values[fits], rows=found.rows[fits])


def _possible_orders(name: str, parts: int, game: Game) -> list[tuple[str, ...]]:
    """Return the orders of fields that keys of this length may have, with the environment's own order first."""
    if parts == 2:
        pairs = (("total", "dealer_upcard"), ("total", "usable_ace"))
        return [order for pair in pairs for order in itertools.permutations(pair)]
    if parts not in (len(FIRST_FIELDS), len(game.fields)):
        sizes = " or ".join(map(str, sorted({len(FIRST_FIELDS), len(game.fields)})))
        raise InputError(f"{name} has keys of {parts} parts, not {sizes}: name their fields with takes=")
    return [(*order, *game.fields[len(FIRST_FIELDS) : parts]) for order in itertools.permutations(FIRST_FIELDS)]


def _problem(fields: tuple[str, ...], keys: Array, used: Array, game: Game) -> str | None:
    """Return why the keys in the rows that the mask `used` marks make no sense as these fields, or None if they do."""
    columns = dict(zip(fields, keys.T, strict=True))
    limits = game.sizes | {"total": PAST_ANY_TOTAL, "dealer_upcard": HIGH_ACE + 1}
    wrong = np.column_stack([used & ((column < 0) | (column >= limits[field])) for field, column in columns.items()])
    if wrong.any():
        row, part = np.argwhere(wrong)[0]
        field = fields[part]
        expected = "true or false, as usable_ace is" if field == "usable_ace" else f"a value that {field} takes"
        return f"in the key {tuple(keys[row].tolist())}, {keys[row, part]} is not {expected}"
    upcards = set(columns["dealer_upcard"][used].tolist()) if "dealer_upcard" in columns else set()
    if "dealer_upcard" in game.hidden_fields and upcards and 0 not in upcards:
        return "the dealer's card is face down here, which is 0"
    if isinstance(game, Betting) and game.betting_field in columns:
        return None  # a bet is made with no hand and no upcard
    if "dealer_upcard" not in game.hidden_fields and 0 in upcards and TEN not in upcards:
        return "its upcards start at 0 and never come to 10"
    return _problem_with_totals(columns, used) if "total" in columns else None


def _problem_with_totals(columns: dict[str, Array], used: Array) -> str | None:
    """Return why the totals look shifted, or the usable Ace miscounted or inverted, or None."""
    totals = columns["total"]
    if used.any() and totals[used].min() < LOWEST_HARD and totals.max() < LIMIT:
        return f"its totals run from {totals.min()} to {totals.max()}, and a hand's run from 4 to 21"
    is_soft = columns.get("usable_ace", np.zeros_like(totals)) > 0
    soft, hard = totals[used & is_soft], totals[used & ~is_soft]
    if len(soft) and len(hard) and LOWEST_HARD - hard.min() == LOWEST_SOFT - soft.min() > 0:
        return f"its hard totals start at {hard.min()} and its soft ones at {soft.min()}, and a hand's at 4 and 12"
    if len(soft) and soft.min() < LOWEST_SOFT - 1 and set(soft.tolist()) != set(hard.tolist()):
        if soft.max() < LOWEST_SOFT and hard.max(initial=0) >= LOWEST_SOFT:
            return "its soft totals stop below 12, as if a usable Ace counted 1"
        if hard.min(initial=LOWEST_SOFT) >= LOWEST_SOFT - 1:
            return "only its soft totals go below 12, as if the flag meant a hard hand"
    return None


def _with_low_aces(keys: ParsedKeys, table: FlatTable) -> ParsedKeys:
    """Return the keys with an upcard of 11 as the Ace, 1. A table that plays 1 and 11 differently is refused."""
    if "dealer_upcard" not in keys.fields:
        return keys
    part, answers, used = keys.fields.index("dealer_upcard"), table.answers, table.used
    is_high, is_low = keys.values[:, part] == HIGH_ACE, keys.values[:, part] == ACE
    if not (is_high & used).any():
        return keys
    values = keys.values.copy()
    values[is_high, part] = ACE
    low_rows = {tuple(values[row]): row for row in np.flatnonzero(is_low)}
    has_both, kept = (is_low & used).any(), np.ones(len(values), bool)
    for row in np.flatnonzero(is_high):
        if (low_row := low_rows.get(tuple(values[row]))) is not None:
            kept[low_row] = False
            if has_both and (answers[row] != answers[low_row]).any():
                problem = "plays one way against an upcard of 1, and another against 11"
                raise InputError(f"{table.name} {problem}: keep one Ace")
    return ParsedKeys(keys.fields, values[kept], keys.rows[kept], (*keys.evidence, "an upcard of 11 is the Ace"))


def _flat_keys(numbers: Array, order: tuple[str, ...]) -> Array:
    """Return the total, upcard and usable Ace of each number in a flat index, where `order[0]` changes slowest."""
    columns = dict(zip(order, np.unravel_index(numbers, [FIRST_FIELDS[field] for field in order]), strict=True))
    return np.column_stack([columns[field] for field in FIRST_FIELDS])


def _can_all_occur(numbers: Array, order: tuple[str, ...] = tuple(FIRST_FIELDS)) -> bool:
    """Return whether every number is a real hand and upcard, in a flat index with its fields in `order`."""
    total, upcard, soft = _flat_keys(numbers, order).T
    return bool(((upcard > 0) & (total >= np.where(soft, LOWEST_SOFT, LOWEST_HARD))).all())


def _as_flat_index(table: FlatTable, game: Game) -> ParsedKeys:
    """Read keys as 22 * total + 2 * upcard + usable_ace, unless only another order of fields gives real hands."""
    usual, numbers = tuple(FIRST_FIELDS), table.keys[:, 0]
    fitting = [order for order in itertools.permutations(usual) if _can_all_occur(numbers[table.used], order)]
    order = fitting[0] if fitting else usual  # permutations() begins with the usual order
    if order != usual and len(fitting) > 1:
        raise InputError(
            f"{table.name} numbers its states in another way than 22 * total + 2 * upcard + usable_ace: "
            "index it [total, upcard, usable_ace], as (32, 11, 2)"
        )
    found = _as_fields(replace(table, keys=_flat_keys(numbers, order)), game, usual)
    slow, middle, fast = (field.removeprefix("dealer_") for field in order)
    step = FIRST_FIELDS[order[2]]
    formula = f"{step * FIRST_FIELDS[order[1]]} * {slow} + {step} * {middle} + {fast}"
    doubt = (
        f"does not show how its {FLAT_STATES} states are numbered, and is read by {formula}: if your order is another, "
        'reshape it and name its axes, as in reshape(2, 11, 32) with takes="usable_ace,dealer_upcard,total"'
    )
    return replace(found, evidence=(f"a state's number is {formula}",), doubts=() if fitting == [order] else (doubt,))


def _is_flat_index(table: FlatTable, env: CardEnv) -> bool:
    """Return whether the keys look like 22 * total + 2 * upcard + usable_ace, for all states or only those visited."""
    numbers, used = table.keys[:, 0], table.used
    if numbers.min() < 0 or numbers.max() >= FLAT_STATES:
        return False
    if len(numbers) == FLAT_STATES:
        return True
    could_be_ours = env.has_model and numbers.max() < len(env.states) <= FLAT_STATES
    return bool(used.sum() > _FEWEST_FLAT_STATES and _can_all_occur(numbers[used]) and not could_be_ours)


def _as_state_numbers(table: FlatTable, env: CardEnv, is_said: bool) -> ParsedKeys:
    """Read keys as state numbers of the transition model `env.P`, or an array's rows as the game's listed states.

    Other libraries number the states too, so the numbers must look like ours, unless `is_said`: the user gave
    `takes="state"`.
    """
    name, numbers, is_array = table.name, table.keys[:, 0], table.is_array
    game, listed = env.game, env.game.states()
    if is_array and listed is not None and len(numbers) == len(listed):
        clause = "it has a row for each state that the game lists"
        return ParsedKeys(game.fields, listed.observations, numbers, (clause,))
    found = f"{len(numbers)} rows" if is_array else f"states numbered up to {numbers.max()}"
    if not env.has_model:
        raise InputError(f"{name} has {found}, and the states of {game.name} have no numbers under these rules")
    observations, end = env.state_observations[:-1], env.states[-1]
    if is_array and len(numbers) not in (end, end + 1):
        raise InputError(f"{name} has {found}, and P has {end + 1} states")
    is_a_shorter_list = len(numbers) == numbers.max() + 1 < end  # as when users number the states themselves
    if not is_said and (is_a_shorter_list or not MOST * end < numbers.max() <= end):
        advice = 'say takes="state" if they are those of P, takes="total" if totals, or else key it by its fields'
        raise InputError(f"{name} has {found}, and P has {end + 1} states: {advice}")
    if game.fields == tuple(FIRST_FIELDS) and len(numbers) == end == numbers.max() + 1 and not is_said:
        _check_upcard_order_does_not_matter(name, table.answers[np.argsort(numbers)])
    rows = np.flatnonzero((numbers >= 0) & (numbers < end))
    rows = rows[np.argsort(numbers[rows])]
    evidence = ["its states are numbered as those of P are"]
    # In the classic `P` a natural comes after the soft 21 that looks the same.
    firsts = np.unique(game.all_states().numbers(observations[numbers[rows]]), return_index=True)[1]
    if len(firsts) < len(rows):
        evidence.append("a natural is played as the soft 21 that it looks like")
    return ParsedKeys(game.fields, observations[numbers[rows[firsts]]], rows[firsts], tuple(evidence))


def _check_upcard_order_does_not_matter(name: str, answers: Array) -> None:
    """Refuse a policy indexed by 290 state numbers, unless it plays alike against every upcard.

    Our transition model, `env.P`, and the bettermdptools library both number 290 states. We put the Ace first among the
    upcards and it puts the Ace last, so the numbers alone do not say which upcard is meant.
    """
    by_hand = answers.reshape(-1, TEN, *answers.shape[1:])
    if not np.array_equal(by_hand, np.roll(by_hand, 1, axis=1)):
        raise InputError(
            f"{name} has 290 numbered states, as both our P and bettermdptools have, in different orders: "
            'say takes="state" if they are ours, or key it by (total, upcard, usable_ace)'
        )
