"""The compiled loops that find the states of tables, price their moves, and play copies of them to the end."""

from typing import Any

import numpy as np

from ...core.compiled import Array, compiled, inlined
from ...games.action_sets import contains
from ...games.cards import ACE, TEN, value_of
from ...games.states import UNKNOWN, Index, Lookup, key_of, number_of_key
from ..simulation.episodes import play_out

OVER = -2
"""The state of a table whose round is over, and whose next step only deals again."""
NO_ROUND = np.iinfo(np.int64).max
"""The round of a table at which no move has been made since the deal."""


@inlined
def find_states(
    episode: Any, tables: Array, rules: Array, weights: Array, keys: Array, slots: Array, seen: Array, states: Array
) -> int:
    """Write each table's state into `states`, by its observation, and return the least. `seen` is a buffer."""
    index, least = Index(weights, keys, slots), len(keys)
    for place in range(len(tables)):
        state = OVER
        if not tables[place].done:
            episode.observe(tables[place], rules[0], seen)
            state = number_of_key(index, key_of(weights[:-TEN], seen))
            least = min(least, state)
        states[place] = state
    return least


@inlined
def find_states_by_cards(
    episode: Any, tables: Array, rules: Array, weights: Array, keys: Array, slots: Array, seen: Array, states: Array
) -> int:
    """Do as `find_states` does, but prefer a state that has the very cards of the hand."""
    index, least = Index(weights, keys, slots), len(keys)
    for place in range(len(tables)):
        state = OVER
        if not tables[place].done:
            episode.observe(tables[place], rules[0], seen)
            hand = episode.hand_in_play(tables[place])
            key, of_the_cards = key_of(weights[:-TEN], seen), 0
            for card in range(hand.held):
                of_the_cards += int(weights[len(seen) + value_of(hand.cards[card]) - ACE])
            state = number_of_key(index, key + of_the_cards)
            if state == UNKNOWN:
                state = number_of_key(index, key)
            least = min(least, state)
        states[place] = state
    return least


@inlined
def play_copies(
    episode: Any,
    tables: Array,
    rules: Array,
    opponents: Any,
    policy: Lookup,
    actions: Array,
    seen: Array,
    returns: Array,
) -> None:
    """Play `actions[i]` at `tables[i]`, then `policy` to the end of the round, and write the return into `returns`."""
    for place in range(len(tables)):
        table = tables[place]
        action = actions[place] if contains(table.legal, actions[place]) else 0
        returns[place] = episode.step(table, rules[0], opponents, action)
        returns[place] += play_out(episode, table, rules[0], opponents, policy, seen)


@compiled
def price_moves(
    costs: Array,
    states: Array,
    actions: Array,
    terminated: Array,
    open_rounds: Array,
    begun: int,
    rounds: Array,
    step_costs: Array,
    mistake_rounds: Array,
    mistake_moves: Array,
    mistake_costs: Array,
) -> tuple[int, int, int]:
    """Write the round and the cost of each table's move into `rounds` and `step_costs`, and list the mistakes.

    A round gets the next number, from `begun`, at its first move. Return how many rounds have then begun, how many
    moves were made, and how many were mistakes. The loop has no branch, which the processor would often mispredict.
    """
    moves = found = 0
    for place in range(len(states)):
        moved = states[place] != OVER
        move = max(states[place], 0) * costs.shape[1] + actions[place]
        cost = costs.ravel()[np.uint64(move)] * moved
        is_new = open_rounds[place] == NO_ROUND
        number = min(open_rounds[place], begun)
        open_rounds[place] = number if moved > terminated[place] else NO_ROUND
        rounds[place], step_costs[place] = number, cost
        mistake_rounds[found], mistake_moves[found], mistake_costs[found] = number, move, cost
        begun += is_new & moved
        moves += moved
        found += cost != 0
    return begun, moves, found
