"""One round of Twenty-One from one seat, as an episode. `Game` describes `begin`, `step`, `observe` and `measure`.

`opponents` is an array of probabilities of twisting (hitting), by opponent and information set: see `situation`.
"""

from typing import Any

from ...core.compiled import Array, Record, inlined
from ...core.streams import below, uniform
from ..action_sets import only
from ..blackjack.episode import BUST, LOSS, NATURAL, PUSH, WIN
from ..cards import LIMIT, TEN, first_value, has_usable_ace, is_bust, is_two_card_21, total
from ..fields import DEALER_UPCARD, TOTAL, USABLE_ACE
from ..moves import STICK, TWIST
from .rules import TRICK, deal, finish, is_over, is_trick, move, score

CARDS, SEAT, FORCED, SHOWS = range(3, 7)
"""The indices of Twenty-One's own observation fields, which follow the total, the upcard and the usable Ace.

SHOWS is the first of several fields, one for each seat but the dealer's, which say how that seat's turn ended.
"""
FEWEST_ACTIONS = 2
ANY_SEAT = -1
TRICKS = NATURAL + 1


@inlined
def situation(history: Any, upcard: Any, cards: Any, soft: Any, total: Any) -> Any:
    """Return one index for all that a seat knows on its turn: the flat index into an array with these five axes.

    The arguments are integers, or arrays of them. A seat decides on two, three or four cards.
    """
    number = history * (TEN + 1) + upcard
    number = number * (TRICK - 2) + (cards - 2)
    number = number * 2 + soft
    return number * (LIMIT + 1) + total


@inlined
def opponent_row(rows: int, players: int, own: int, other: int) -> int:
    """Return the row of `opponents` that plays seat `other`, when the agent has seat `own`.

    There may be one row for all, a row for each seat, or a row for each seat but the agent's.
    """
    if rows == 1:
        return 0
    if rows == players or other <= own:
        return int(other)
    return int(other) - 1  # the agent's seat has no row


@inlined
def upcard(table: Record, rules: Record) -> int:
    """Return the value of the dealer's first card, or 0 if the rules keep it face down."""
    return first_value(table.hands[rules.players - 1]) if rules.dealer_upcard else 0


@inlined
def _opponent_twists(table: Record, rules: Record, opponents: Array, own_start: int) -> bool:
    """Return whether the opponent whose turn it is twists. A deterministic choice draws no random number."""
    row = 0
    if len(opponents) > 1:
        start = (int(table.turn) - int(table.seat) + int(own_start)) % int(rules.players)
        row = opponent_row(len(opponents), rules.players, own_start, start)
    hand = table.hands[table.turn]
    soft = int(has_usable_ace(hand))
    chance = opponents[row, situation(int(table.history), upcard(table, rules), int(hand.held), soft, total(hand))]
    if 0 < chance < 1:
        return bool(uniform(table.choices) < chance)
    return bool(chance > 0)


@inlined
def play_opponents(table: Record, rules: Record, opponents: Array, own_start: int) -> None:
    """Play the opponents' turns until it is the agent's turn, or the round is over.

    Opponents are identified by their seats in the first round, in which the agent had seat `own_start`. If `opponents`
    is empty, nothing happens, and the caller must move for them.
    """
    while len(opponents) > 0 and not is_over(table, rules) and table.turn != table.seat:
        move(table, rules, TWIST if _opponent_twists(table, rules, opponents, own_start) else STICK)


@inlined
def legal_actions(table: Record, rules: Record) -> int:
    if is_over(table, rules):
        return only(STICK)
    return only(STICK) | only(TWIST)


@inlined
def take_seat(table: Record, rules: Record) -> None:
    """Seat the agent for a new episode, at random unless the rules fix its seat."""
    table.seat = below(table.choices, rules.players) if rules.seat == ANY_SEAT else rules.seat
    table.done = table.settled = False


@inlined
def begin(table: Record, rules: Record, opponents: Array) -> None:
    take_seat(table, rules)
    deal(table, rules)
    play_opponents(table, rules, opponents, table.seat)
    table.legal = legal_actions(table, rules)


@inlined
def play(table: Record, rules: Record, opponents: Array, own_start: int, action: int) -> None:
    """Play the agent's action, and the opponents' turns that follow. If the round ends, find the winners."""
    if not is_over(table, rules):  # otherwise this is the forced step of a round with no decision
        move(table, rules, action)
        play_opponents(table, rules, opponents, own_start)
    table.settled = is_over(table, rules)
    if table.settled:
        finish(table, rules)


@inlined
def step(table: Record, rules: Record, opponents: Array, action: int) -> float:
    play(table, rules, opponents, table.seat, action)
    table.done = table.settled
    table.legal = legal_actions(table, rules)
    return score(rules.reward, table.won[table.seat], table.winners) if table.done else 0.0


@inlined
def observe_seat(table: Record, rules: Record, seat: int, observation: Array) -> None:
    """Write what the player at `seat` sees into `observation`."""
    hand = table.hands[seat]
    observation[TOTAL] = total(hand)
    observation[DEALER_UPCARD] = upcard(table, rules)
    observation[USABLE_ACE] = has_usable_ace(hand)
    observation[CARDS] = hand.held
    observation[SEAT] = seat
    observation[FORCED] = is_over(table, rules) and not table.done
    for other in range(rules.players - 1):
        observation[SHOWS + other] = table.shows[other] if other < seat else 0


@inlined
def observe(table: Record, rules: Record, observation: Array) -> None:
    observe_seat(table, rules, table.seat, observation)


@inlined
def hand_in_play(table: Record) -> Record:
    return table.hands[table.seat]


@inlined
def measure_result(won: bool, winners: int, row: Array) -> None:
    """Set the flags in `row`, an episode's statistics, for whether the player won alone, shared the win or lost."""
    row[WIN] = won and winners == 1
    row[PUSH] = won and winners > 1
    row[LOSS] = not won


@inlined
def measure(table: Record, rules: Record, row: Array) -> None:
    hand = table.hands[table.seat]
    measure_result(table.won[table.seat], table.winners, row)
    row[BUST] = is_bust(hand)
    row[NATURAL] = is_two_card_21(hand)
    row[TRICKS] = is_trick(hand)
