"""One round of Blackjack for one player, as an episode. `Game` describes `begin`, `step`, `observe` and `measure`."""

from ...core.compiled import Array, Record, inlined
from ..action_sets import only
from ..cards import is_bust
from ..moves import MOVES, STAND
from .observations import act, legal_actions, observe_seat
from .paying_early import pay_finished_bets
from .rules import deal, finish, has_natural
from .table import SHOWDOWN

FEWEST_ACTIONS = len(MOVES)
WIN, PUSH, LOSS, BUST, NATURAL = range(5)


@inlined
def begin(table: Record, rules: Record, opponents: None) -> None:
    deal(table, rules)
    table.seats[0].winnings = 0.0
    table.done = table.settled = False
    table.legal = legal_actions(table, rules, table.seats[0])


@inlined
def step(table: Record, rules: Record, opponents: None, action: int) -> float:
    seat, reward, earlier = table.seats[0], 0.0, 0.0
    if table.phase != SHOWDOWN:  # otherwise this is the forced step of a round with no decision
        act(table, rules, action)
    if not rules.ledger:
        reward = pay_finished_bets(table, rules, seat)
        earlier = float(seat.winnings)
    if table.phase == SHOWDOWN:
        finish(table, rules)
        reward += float(seat.winnings)
        table.done = table.settled = True
        table.legal = only(STAND)
    else:
        table.legal = legal_actions(table, rules, seat)
    seat.winnings = earlier + reward
    return reward


@inlined
def observe(table: Record, rules: Record, observation: Array) -> None:
    observe_seat(table, rules, table.seats[0], observation)


@inlined
def hand_in_play(table: Record) -> Record:
    seat = table.seats[0]
    return seat.hands[seat.playing]


@inlined
def measure_money(won: float, row: Array) -> None:
    """Set the win, push and loss flags in `row`, an episode's statistics, from the amount `won`."""
    row[WIN] = won > 0
    row[PUSH] = won == 0
    row[LOSS] = won < 0


@inlined
def measure(table: Record, rules: Record, row: Array) -> None:
    seat = table.seats[0]
    measure_money(seat.winnings, row)
    row[BUST] = False
    for place in range(seat.hand_count):
        if is_bust(seat.hands[place]):
            row[BUST] = True
    row[NATURAL] = has_natural(seat)
