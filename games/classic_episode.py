"""The textbook game (Sutton and Barto, Example 5.1), as Gymnasium's `Blackjack-v1` plays it."""

from ..core.compiled import Array, Record, inlined, table_record
from ..core.streams import STREAM
from .action_sets import only
from .blackjack.episode import BUST, NATURAL, measure_money
from .blackjack.rules import PUSHED, WON, dealer_draws, showdown
from .cards import HAND, add_card, clear, first_value, has_usable_ace, is_bust, is_two_card_21, total
from .fields import DEALER_UPCARD, TOTAL, USABLE_ACE
from .moves import STICK, TWIST
from .shoe import SHOE, draw

TABLE = table_record(
    winnings="f8", legal="i4", settled="?", done="?", player=HAND, dealer=HAND, choices=STREAM, shoe=SHOE
)
FEWEST_ACTIONS = 2
NATURAL_PAYS = 1.5


@inlined
def begin(table: Record, rules: Record, opponents: None) -> None:
    clear(table.player)
    clear(table.dealer)
    for _ in range(2):
        add_card(table.player, draw(table.shoe))
        add_card(table.dealer, draw(table.shoe))
    table.done = table.settled = False
    table.legal = only(STICK) | only(TWIST)


@inlined
def payout(rules: Record, player: Record, dealer: Record) -> float:
    """Return what the player wins on a finished hand, under `Blackjack-v1`'s options `sab` and `natural`."""
    result = showdown(player, dealer)
    if is_two_card_21(player):
        if rules.sab:  # in Sutton and Barto's rules, a natural beats every hand but a natural
            return PUSHED if is_two_card_21(dealer) else WON
        if rules.natural and result == WON:
            return NATURAL_PAYS
    return result


@inlined
def step(table: Record, rules: Record, opponents: None, action: int) -> float:
    if action == TWIST:
        add_card(table.player, draw(table.shoe))
        if not is_bust(table.player):
            return 0.0
    else:
        while dealer_draws(table.dealer, hit_soft_17=False):
            add_card(table.dealer, draw(table.shoe))
    table.done = table.settled = True
    table.winnings = payout(rules, table.player, table.dealer)
    return float(table.winnings)


@inlined
def observe(table: Record, rules: Record, observation: Array) -> None:
    observation[TOTAL] = total(table.player)
    observation[DEALER_UPCARD] = first_value(table.dealer)
    observation[USABLE_ACE] = has_usable_ace(table.player)


@inlined
def hand_in_play(table: Record) -> Record:
    return table.player


@inlined
def measure(table: Record, rules: Record, row: Array) -> None:
    measure_money(table.winnings, row)
    row[BUST] = is_bust(table.player)
    row[NATURAL] = is_two_card_21(table.player)
