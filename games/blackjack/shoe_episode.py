"""A whole shoe of Blackjack, as an episode. See `Game` for what these functions are.

Between rounds the phase is OVER, and the player's action is a bet.
"""

from typing import NamedTuple

import numpy as np

from ..cards import PACK, PACK_COUNTS, TEN
from ..compiled import Array, Record, rare_rule, record, rule
from ..states import MOST_FIELDS, Lookup, choose
from .dealing import forget
from .rules import deal, finish
from .table import MAX_SEATS, MOVES, OVER, RULE_FIELDS, SHOWDOWN, table_fields
from .view import FINISHED, act, action_count, field_count, legal_actions, observe_seat

FEWEST_ACTIONS = len(MOVES)
MAX_COUNT = 10
COUNTS = 2 * MAX_COUNT + 1
MAX_BETS = 8
OBSERVE = ("hi-lo", "composition", "none")
SEE_COUNT, SEE_COMPOSITION, SEE_NEW_CARDS = range(len(OBSERVE))
BETTING, BET, COUNTING = range(3)
"""Where the shoe's fields are, after those of a round."""
ROUNDS, WAGERED, SQUARES, ROUNDS_AT, WON_AT = 0, 1, 2, 3, 3 + COUNTS
MEASURES = WON_AT + COUNTS

RULES = record(
    **RULE_FIELDS,
    seat="i1",
    observe="i1",
    bets_only="?",
    bet_count="i1",
    decks="i2",
    cut="i2",  # the round in which this many cards or fewer are left is the last
    bets=("f8", MAX_BETS),
)
TABLE = record(
    **table_fields(MAX_SEATS),
    bet="i1",
    count_at_bet="i1",
    scratch=("i8", MOST_FIELDS),
    totals=("f8", MEASURES),
)


class Rivals(NamedTuple):
    """Who plays the hands that the agent does not."""

    others: Lookup
    own: Lookup  # used only with `bets_only`


@rule
def true_count(table: Record) -> int:
    """The Hi-Lo running count for each pack still unseen, rounded down, and kept within the limits."""
    running, unseen = int(table.running), int(table.shoe.full) - int(table.seen)
    return min(max(int(np.floor(running * PACK / max(unseen, 1))), -MAX_COUNT), MAX_COUNT)


@rule
def observe_at(table: Record, rules: Record, seat: Record, bet: int, observation: Array) -> None:
    start = field_count(rules)
    if table.phase == OVER:
        for field in range(FINISHED + 2):  # a length that the compiler knows, and then any more
            observation[field] = 0
        for field in range(FINISHED + 2, start):
            observation[field] = 0
    else:
        observe_seat(table, rules, seat, observation)
    observation[start + BETTING] = table.phase == OVER
    observation[start + BET] = 0 if table.phase == OVER else bet
    if rules.observe == SEE_NEW_CARDS:
        for value in range(1, TEN + 1):
            observation[start + COUNTING + value - 1] = min(table.fresh[value], _held(rules, value))
        return
    observation[start + COUNTING] = true_count(table) + MAX_COUNT
    if rules.observe == SEE_COMPOSITION:
        for value in range(1, TEN + 1):
            observation[start + COUNTING + value] = _held(rules, value) - table.shown[value]


@rule
def _held(rules: Record, value: int) -> int:
    return int(rules.decks * PACK_COUNTS[value - 1])


@rule
def observe(table: Record, rules: Record, observation: Array) -> None:
    observe_at(table, rules, table.seats[rules.seat], table.bet, observation)


@rule
def betting_actions(rules: Record) -> int:
    """A bit for each bet. Action 0 is the smallest, and the others follow the moves."""
    return 1 | ((1 << (int(rules.bet_count) - 1)) - 1) << action_count(rules)


@rule
def clear_counts(counts: Array) -> None:
    for value in range(len(counts)):
        counts[value] = 0


@rule
def begin(table: Record, rules: Record, rivals: Rivals) -> None:
    forget(table)
    clear_counts(table.fresh)
    clear_counts(table.totals)
    table.dealer.held = 0
    table.phase = OVER
    table.done = table.settled = table.ran_out = False
    table.legal = betting_actions(rules)


@rule
def is_cut(table: Record, rules: Record) -> bool:
    return bool(table.ran_out or table.shoe.left + table.shoe.stacked <= rules.cut)


@rare_rule
def _rival_action(table: Record, rules: Record, rivals: Rivals) -> int:
    observe_at(table, rules, table.seats[table.turn], table.bet * (table.turn == rules.seat), table.scratch)
    return choose(rivals.own if table.turn == rules.seat else rivals.others, table.scratch, table.choices)


@rule
def _settle(table: Record, rules: Record) -> float:
    finish(table, rules)
    bet, won = rules.bets[table.bet], table.seats[rules.seat].winnings
    table.totals[ROUNDS] += 1
    table.totals[WAGERED] += bet
    table.totals[SQUARES] += (bet * won) ** 2
    table.totals[ROUNDS_AT + table.count_at_bet] += 1
    table.totals[WON_AT + table.count_at_bet] += won
    table.done = is_cut(table, rules)
    table.legal = 1 if table.done else betting_actions(rules)
    return float(bet * won)


@rule
def step(table: Record, rules: Record, rivals: Rivals, action: int) -> float:
    if rules.observe == SEE_NEW_CARDS:
        clear_counts(table.fresh)
    chosen = table.phase != OVER
    if not chosen:
        table.bet = action - action_count(rules) + 1 if action else 0
        table.count_at_bet = true_count(table) + MAX_COUNT
        table.gathered = 0
        deal(table, rules)
    while table.phase != SHOWDOWN:
        if not chosen:
            if table.turn == rules.seat and not rules.bets_only:
                table.settled = False
                table.legal = legal_actions(table, rules, table.seats[rules.seat])
                return 0.0
            action = _rival_action(table, rules, rivals)
        act(table, rules, action)
        chosen = False
    table.settled = True
    return _settle(table, rules)


@rule
def measure(table: Record, rules: Record, row: Array) -> None:
    for index in range(MEASURES):
        row[index] = table.totals[index]
