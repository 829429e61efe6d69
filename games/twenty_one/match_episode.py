"""A match of Twenty-One, as an episode. `Game` describes `begin`, `step`, `observe` and `measure`.

Players are numbered by their seats in the first round.
"""

from ...core.compiled import Array, Record, inlined, record
from ..cards import HAND
from ..shoe import shuffle
from .episode import SHOWS, legal_actions, measure_result, observe_seat, play, play_opponents, take_seat
from .rules import MAX_PLAYERS, TABLE_FIELDS, deal, score

FEWEST_ACTIONS = 2
TABLE = record(
    **TABLE_FIELDS,
    player="i1",  # the agent's number as a player
    played="i2",  # the number of finished rounds
    tally=("i2", MAX_PLAYERS),
    last_won=("i1", MAX_PLAYERS),  # by player, like `last_hands`
    last_hands=(HAND, MAX_PLAYERS),
)


@inlined
def seat_of(table: Record, rules: Record, player: int) -> int:
    """Return a player's seat in this round. After each round the first player deals, and the others move up a seat."""
    deals_moved = min(int(table.played), int(rules.rounds) - 1)  # the deal stays put after the last round
    return (int(player) - deals_moved) % int(rules.players)


@inlined
def open_match(table: Record, rules: Record) -> None:
    """Clear the tallies, and deal the first round."""
    table.played = 0
    for player in range(rules.players):
        table.tally[player] = 0
    deal(table, rules)


@inlined
def close_round(table: Record, rules: Record) -> None:
    """Add a finished round to the tallies, and deal the next round unless the match is over."""
    for player in range(rules.players):
        seat = seat_of(table, rules, player)
        if table.won[seat]:
            table.tally[player] += 1
        table.last_won[player] = table.won[seat]
        table.last_hands[player] = table.hands[seat]
    table.played += 1
    table.done = table.played == rules.rounds
    if not table.done:
        shuffle(table.shoe)
        deal(table, rules)


@inlined
def standing(table: Record, rules: Record, player: int) -> tuple[bool, int]:
    """Return whether a player has the highest tally, and how many players have that tally."""
    best, leaders = 0, 0
    for other in range(rules.players):
        best = max(best, int(table.tally[other]))
    for other in range(rules.players):
        if table.tally[other] == best:
            leaders += 1
    return table.tally[player] == best, leaders


@inlined
def reward_of(table: Record, rules: Record, player: int) -> float:
    """Return a player's reward for the round that has just been closed."""
    if not rules.paid_for_match:
        return score(rules.reward, table.last_won[player], table.winners)
    leads, leaders = standing(table, rules, player)
    return score(rules.reward, leads, leaders) if table.done else 0.0


@inlined
def begin(table: Record, rules: Record, opponents: Array) -> None:
    take_seat(table, rules)
    table.player = table.seat
    open_match(table, rules)
    play_opponents(table, rules, opponents, table.player)
    table.legal = legal_actions(table, rules)


@inlined
def step(table: Record, rules: Record, opponents: Array, action: int) -> float:
    reward = 0.0
    play(table, rules, opponents, table.player, action)
    if table.settled:
        close_round(table, rules)
        reward = reward_of(table, rules, table.player)
        table.seat = seat_of(table, rules, table.player)
        play_opponents(table, rules, opponents, table.player)
    table.legal = legal_actions(table, rules)
    return reward


@inlined
def observe_player(table: Record, rules: Record, player: int, observation: Array) -> None:
    """Write what a player sees into `observation`: the round's fields, the rounds played and the tallies."""
    observe_seat(table, rules, seat_of(table, rules, player), observation)
    start = SHOWS + rules.players - 1
    observation[start] = table.played
    for places_left in range(rules.players):
        observation[start + 1 + places_left] = table.tally[(player + places_left) % rules.players]


@inlined
def observe(table: Record, rules: Record, observation: Array) -> None:
    observe_player(table, rules, table.player, observation)


@inlined
def measure(table: Record, rules: Record, row: Array) -> None:
    leads, leaders = standing(table, rules, table.player)
    measure_result(leads, leaders, row)
    row[len(row) - 1] = table.tally[table.player]
