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
NO_ROUND = 2**63 - 1
"""The round of a table at which no move has been made since the deal. All its bits are set."""
NO_MOVE = -1
"""The move of a charge that is no move's cost: a playout's correction, or the value of a round that was cut short."""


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
    which: Array,
    actions: Array,
    spare: Array,
    seen: Array,
    returns: Array,
) -> None:
    """Play `actions[i]` at a copy of `tables[which[i]]`, then `policy` to the end, and put the return in `returns`."""
    for place in range(len(which)):
        spare[0] = tables[which[place]]
        action = actions[place] if contains(spare[0].legal, actions[place]) else 0
        returns[place] = episode.step(spare[0], rules[0], opponents, action)
        returns[place] += play_out(episode, spare[0], rules[0], opponents, policy, seen)


@compiled
def renumber(states_of_p: Array, numbers: Array, states: Array) -> None:
    """Write `numbers[states_of_p]` into `states`, which NumPy does slowly for unsigned indices."""
    for place in range(len(states)):
        states[place] = numbers[states_of_p[place]]


@compiled
def find_playouts(needs_playout: Array, states: Array, actions: Array, owed: Array, which: Array) -> int:
    """List in `which` the tables whose move needs a playout and whose round has had none, and return their number."""
    found = 0
    for place in range(len(states)):
        state, action = states[place], actions[place]
        which[found] = place
        if state != OVER and 0 <= action < needs_playout.shape[1]:  # the step itself refuses any other action
            found += needs_playout[state, action] & np.isnan(owed[place])
    return found


@compiled
def price_moves(
    costs: Array,
    states: Array,
    actions: Array,
    rewards: Array,
    terminated: Array,
    open_rounds: Array,
    owed: Array,
    step_costs: Array,
    charged_rounds: Array,
    charged_moves: Array,
    charged_costs: Array,
    begun: int,
    size: int,
) -> tuple[int, int, int]:
    """Write the cost of each table's move into `step_costs`, and add the mistakes to the first `size` charges.

    A round gets the next number, from `begun`, at its first move. `owed` is as for `SingleWatcher`, with NaN for None,
    and is empty in a game with no playouts. Return how many rounds have begun, charges there are, and moves were made.
    Short loops without branches are several times faster than one long one.
    """
    moves, width = 0, costs.shape[1]
    for place in range(len(states)):
        moved = states[place] != OVER
        step_costs[place] = costs[np.uint64(max(states[place], 0)), np.uint64(actions[place])] * moved
        is_new = (open_rounds[place] == NO_ROUND) & moved
        open_rounds[place] = begun if is_new else open_rounds[place]
        begun += is_new
        moves += moved
    for place in range(len(states)):
        at = np.uint64(size)
        charged_rounds[at], charged_costs[at] = open_rounds[place], step_costs[place]
        charged_moves[at] = states[place] * width + actions[place]
        size += step_costs[place] != 0
    for place in range(len(owed)):
        owed[place] -= step_costs[place] + rewards[place]
        if terminated[place] & (not np.isnan(owed[place])):
            charged_rounds[size], charged_moves[size], charged_costs[size] = open_rounds[place], NO_MOVE, owed[place]
            step_costs[place] += owed[place]
            size, owed[place] = size + 1, np.nan
    for place in range(len(states)):
        open_rounds[place] |= NO_ROUND * terminated[place]
    return begun, size, moves


@compiled
def add_up(rounds: Array, moves: Array, costs: Array, first: int, regrets: Array, counts: Array) -> None:
    """Add the charges of the rounds from `first` on to their `regrets`, and count their moves if `counts` has room."""
    for place in range(len(rounds)):
        if 0 <= rounds[place] - first < len(regrets):
            regrets[np.uint64(rounds[place] - first)] += costs[place]
            if len(counts):
                counts[moves[place]] += 1
