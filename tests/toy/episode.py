"""Eleven: take cards, with an Ace as 1, and be paid a tenth of your total unless it passes 11."""

from twentyone.core.compiled import inlined, table_record
from twentyone.core.streams import STREAM
from twentyone.games.action_sets import only
from twentyone.games.cards import value_of
from twentyone.games.moves import HIT, STAND
from twentyone.games.shoe import SHOE, draw

TABLE = table_record(total="i8", legal="i4", settled="?", done="?", choices=STREAM, shoe=SHOE)
FEWEST_ACTIONS = 2


@inlined
def begin(table, rules, opponents):
    table.total = value_of(draw(table.shoe))
    table.legal = only(STAND) | only(HIT)
    table.done = table.settled = False


@inlined
def step(table, rules, opponents, action):
    if action == HIT:
        table.total += value_of(draw(table.shoe))
    table.done = table.settled = action == STAND or table.total > rules.limit
    return table.total / 10 if action == STAND else 0.0


@inlined
def observe(table, rules, observation):
    observation[0] = table.total
    observation[1] = observation[2] = 0


@inlined
def measure(table, rules, row):
    row[0] = table.total > rules.limit
