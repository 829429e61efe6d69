"""A whole shoe of Blackjack, as an episode. `Game` describes `begin`, `step`, `observe` and `measure`.

Between rounds the phase is OVER, and the player's action is a bet.
"""

from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, Record, inlined, not_inlined, record
from ..action_sets import consecutive, only
from ..cards import PACK, PACK_COUNTS, TEN
from ..moves import MOVES
from ..states import MOST_FIELDS, Lookup, choose
from .dealing import reset_count
from .observations import act, action_count, field_count, legal_actions, observe_seat
from .rules import deal, finish
from .table import MAX_SEATS, OVER, SHOWDOWN, table_fields

FEWEST_ACTIONS = len(MOVES)
MAX_COUNT = 10
COUNTS = 2 * MAX_COUNT + 1
MAX_BETS = 8
SMALLEST_BET = 0
"""The smallest bet's index in `rules.bets`, which is also the action that makes it."""
OBSERVE = ("hi-lo", "composition", "none")
SEE_COUNT, SEE_COMPOSITION, SEE_NEW_CARDS = range(len(OBSERVE))
BETTING, BET, COUNTING = range(3)
"""The indices of the shoe's own observation fields, counted from the end of a round's fields."""
ROUNDS, WAGERED, SQUARES, ROUNDS_AT, WON_AT = 0, 1, 2, 3, 3 + COUNTS
MEASURES = WON_AT + COUNTS

TABLE = record(
    **table_fields(MAX_SEATS),
    bet="i1",  # an index of `rules.bets`
    count_at_bet="i1",  # the true count plus MAX_COUNT
    scratch=("i8", MOST_FIELDS),  # room for an opponent's observation
    totals=("f8", MEASURES),  # the episode's measures so far
)


class Opponents(NamedTuple):
    """The policies for the hands that the agent does not play: the other seats', and with `bets_only` its own."""

    others: Lookup
    own: Lookup


@inlined
def true_count(table: Record) -> int:
    """Return the Hi-Lo running count per unseen pack, rounded down and clipped to MAX_COUNT either way."""
    running, unseen = int(table.running), int(table.shoe.full) - int(table.seen)
    return min(max(int(np.floor(running * PACK / max(unseen, 1))), -MAX_COUNT), MAX_COUNT)


@inlined
def observe_at(table: Record, rules: Record, seat: Record, bet: int, observation: Array) -> None:
    """Write what `seat` sees into `observation`. `bet` is the index of the bet that the seat is shown."""
    start = field_count(rules)
    if table.phase == OVER:
        for field in range(start):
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


@inlined
def _held(rules: Record, value: int) -> int:
    """Return the number of cards of a value in the full shoe."""
    return int(rules.decks * PACK_COUNTS[value - 1])


@inlined
def observe(table: Record, rules: Record, observation: Array) -> None:
    observe_at(table, rules, table.seats[rules.seat], table.bet, observation)


@inlined
def betting_actions(rules: Record) -> int:
    """Return the bit mask of the betting actions: 0 for the smallest bet, and the others after the playing actions."""
    return only(SMALLEST_BET) | consecutive(action_count(rules), int(rules.bet_count) - 1)


@inlined
def clear_counts(counts: Array) -> None:
    for value in range(len(counts)):
        counts[value] = 0


@inlined
def begin(table: Record, rules: Record, opponents: Opponents) -> None:
    reset_count(table)
    clear_counts(table.fresh)
    clear_counts(table.totals)
    table.dealer.held = 0
    table.phase = OVER
    table.done = table.settled = table.ran_out = False
    table.legal = betting_actions(rules)


@inlined
def is_cut(table: Record, rules: Record) -> bool:
    """Return whether the shoe is over, because the cut card was reached or the cards ran out."""
    return bool(table.ran_out or table.shoe.left + table.shoe.stacked <= rules.cut)


@inlined
def _place_bet(table: Record, rules: Record, action: int) -> None:
    table.bet = SMALLEST_BET if action == SMALLEST_BET else action - action_count(rules) + 1
    table.count_at_bet = true_count(table) + MAX_COUNT


@inlined
def _plays_own_seat(table: Record, rules: Record) -> bool:
    """Return whether the turn is the agent's. If the agent bets 0, another player takes its seat for the round."""
    return bool(table.turn == rules.seat and rules.bets[table.bet] > 0)


@inlined
def _agent_decides(table: Record, rules: Record) -> bool:
    return _plays_own_seat(table, rules) and not rules.bets_only


@not_inlined
def _play_for_opponent(table: Record, rules: Record, opponents: Opponents) -> None:
    """Make one move for a seat that the agent does not play.

    Other players place no bets of their own, so the field `bet` of their observations is the smallest bet.
    """
    if _plays_own_seat(table, rules):
        policy, bet = opponents.own, table.bet
    else:
        policy, bet = opponents.others, SMALLEST_BET
    observe_at(table, rules, table.seats[table.turn], bet, table.scratch)
    act(table, rules, choose(policy, table.scratch, table.choices))


@inlined
def _settle(table: Record, rules: Record) -> float:
    """Finish the round, add it to the episode's statistics, and return the agent's reward."""
    finish(table, rules)
    bet, won = rules.bets[table.bet], table.seats[rules.seat].winnings
    table.totals[ROUNDS] += 1
    table.totals[WAGERED] += bet
    table.totals[SQUARES] += (bet * won) ** 2
    table.totals[ROUNDS_AT + table.count_at_bet] += 1
    table.totals[WON_AT + table.count_at_bet] += won
    table.settled = True
    table.done = is_cut(table, rules)
    table.legal = only(SMALLEST_BET) if table.done else betting_actions(rules)
    return float(bet * won) if bet > 0 else 0.0


@inlined
def step(table: Record, rules: Record, opponents: Opponents, action: int) -> float:
    if rules.observe == SEE_NEW_CARDS:
        clear_counts(table.fresh)
    if table.phase == OVER:
        _place_bet(table, rules, action)
        table.gathered = 0
        deal(table, rules)
    else:
        act(table, rules, action)
    while table.phase != SHOWDOWN and not _agent_decides(table, rules):
        _play_for_opponent(table, rules, opponents)
    if table.phase == SHOWDOWN:
        return _settle(table, rules)
    table.settled = False
    table.legal = legal_actions(table, rules, table.seats[rules.seat])
    return 0.0


@inlined
def measure(table: Record, rules: Record, row: Array) -> None:
    for index in range(MEASURES):
        row[index] = table.totals[index]
