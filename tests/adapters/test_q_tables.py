"""Reading dicts and arrays: their keys, their values, and what is refused."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, PLAIN, TWENTY_ONE, hits, plain_value

import twentyone
from twentyone import InputError

EVERY_KEY = list(itertools.product(range(32), range(11), range(2)))
FLAT = np.array([np.eye(2)[hits(*key)] - 2 for key in EVERY_KEY])


def nested(aces=(False, True)):
    table = defaultdict(lambda: defaultdict(dict))
    for (total, upcard, soft), action in PLAIN.items():
        table[total][upcard][aces[soft]] = action
    return table


def with_a_high_ace():
    array = np.zeros((22, 12, 2, 2))
    for (total, upcard, soft), action in PLAIN.items():
        array[total, 11 if upcard == 1 else upcard, soft, action] = 5
    return array


TABLES = {
    "the flat index": FLAT,
    "the flat index, as far as it was met": {22 * t + 2 * u + s: action for (t, u, s), action in PLAIN.items()},
    "every key, met or not": dict(zip(EVERY_KEY, FLAT, strict=True)),
    "the Ace first": {(s, t, u): action for (t, u, s), action in PLAIN.items()},
    "another order and a high Ace": {(11 if u == 1 else u, bool(s), t): a for (t, u, s), a in PLAIN.items()},
    "an array with a high Ace": with_a_high_ace(),
    "keys as JSON has them": {str((t, u, bool(s))): action for (t, u, s), action in PLAIN.items()},
    "nested": nested(),
    "the action last in the key": {(*state, a): 0.5 - (a != best) for state, best in PLAIN.items() for a in (0, 1)},
    "a default for untried actions": defaultdict(float, {(state, 1 - best): -1.0 for state, best in PLAIN.items()}),
    "letters": {state: "SH"[action] for state, action in PLAIN.items()},
}


@pytest.mark.parametrize("layout", TABLES)
@pytest.mark.parametrize("env_id", [CLASSIC, BLACKJACK])
def test_layouts(layout, env_id):
    result = twentyone.evaluate(TABLES[layout], env_id)
    assert (result.value, result.missing_states) == (pytest.approx(plain_value(env_id), abs=1e-12), 0)


def test_takes_names_the_axes_of_an_array():
    turned = FLAT.reshape(32, 11, 2, 2).transpose(2, 1, 0, 3)
    with pytest.raises(InputError, match=r"\(2, 11, 32, 2\).*takes="):
        twentyone.evaluate(turned, CLASSIC)
    assert twentyone.evaluate(turned, CLASSIC, takes="usable_ace,upcard,total").value == plain_value(CLASSIC)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({(t - 12, u, s): a for (t, u, s), a in PLAIN.items() if t >= 12}, "totals run from 0 to 9"),
        ({(t, u - 1, s): a for (t, u, s), a in PLAIN.items()}, "upcards start at 0"),
        ({(t - 10 * s, u, s): a for (t, u, s), a in PLAIN.items()}, "as if a usable Ace counted 1"),
        ({(t, u, 1 - s): a for (t, u, s), a in PLAIN.items()}, "as if the flag meant a hard hand"),
        ({(1, 5, 6): 1, (0, 7, 6): 1, (0, 9, 4): 0}, "more than one order: say takes="),
        (PLAIN | {(16, 11, 0): 0}, "upcard of 1, and another against 11"),
        ({total: int(total < 17) for total in range(4, 22)}, 'takes="total"'),
        (dict.fromkeys(range(200), 0), "numbered up to 199"),
        (nested(aces=(0, 1)), "usable Ace or the action"),
        ({state: [0.3, 0.7] for state in PLAIN} | {(4, 1, 0): [0, 0]}, 'gives="q_values"'),
        ({state: {"hit": 1, "fold": 0} for state in PLAIN}, "'fold' is not an action"),
    ],
)
def test_keys_that_make_no_sense_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        twentyone.evaluate(table, CLASSIC)


@pytest.mark.parametrize("table", [PLAIN, FLAT.max(axis=1), FLAT.argmax(axis=1).reshape(32, 11, 2)])
def test_one_number_for_each_state_is_no_q_table(table):
    with pytest.raises(InputError, match="one number for each state, so it holds no Q-values"):
        twentyone.evaluate(table, CLASSIC, gives="q_values")


def test_the_numbers_of_p():
    env = gym.make(CLASSIC).unwrapped
    table = {state: hits(*seen) for state, seen in enumerate(env.state_observations)}
    assert twentyone.evaluate(table, env).value == plain_value(CLASSIC)
    del table[290]  # which leaves as many as another library has
    with pytest.raises(InputError, match='takes="state"'):
        twentyone.evaluate(table, env)
    assert twentyone.evaluate(table, env, takes="state").value == plain_value(CLASSIC)


def test_tables_that_read_less_than_the_three_fields():
    by_total = {total: int(total < 17) for total in range(4, 22)}
    for env_id in (BLACKJACK, TWENTY_ONE):
        wanted = twentyone.evaluate("stick-17", env_id).value
        assert twentyone.evaluate(by_total, env_id, takes="total").value == wanted
        assert twentyone.evaluate({(t, s): a for t, a in by_total.items() for s in (0, 1)}, env_id).value == wanted
    with pytest.raises(InputError, match="face down"):
        twentyone.evaluate(PLAIN, TWENTY_ONE)


def test_a_value_for_every_action_plays_the_best_legal_one():
    prefers_doubling = {
        state: [0, action - 0.5, 1 if state[0] == 11 else -1, -9, -9, -9] for state, action in PLAIN.items()
    }
    wanted = twentyone.evaluate(lambda seen: 2 if seen[0] == 11 and seen[3] and not seen[6] else hits(*seen[:3]))
    assert twentyone.evaluate(prefers_doubling).value == pytest.approx(wanted.value, abs=1e-12)


def test_a_legend_renumbers_the_actions_of_a_dict_and_not_of_an_array():
    flipped = {state: {action: 1.0, 1 - action: 2.0} for state, action in PLAIN.items()}
    assert twentyone.evaluate(flipped, CLASSIC, legend="0=hit,1=stand").value == plain_value(CLASSIC)
    with pytest.raises(InputError, match="cannot be numbered anew"):
        twentyone.evaluate(FLAT, CLASSIC, legend="0=hit,1=stand")


def test_rounded_probabilities_are_probabilities():
    third = twentyone.evaluate(lambda seen: [1 / 3, 2 / 3], CLASSIC).value
    assert twentyone.evaluate(dict.fromkeys(PLAIN, (0.333, 0.666)), CLASSIC).value == pytest.approx(third)


def values(state):
    return [-0.5, -0.25] if PLAIN[state] else [-0.25, -0.5]


def padded(row=values):
    array = np.zeros((32, 11, 2, 2))
    for state in PLAIN:
        array[state] = row(state)
    return array


@dataclass(frozen=True)
class Hand:
    total: int
    upcard: int
    soft: bool


BY_ACTION = {(state, action): values(state)[action] for state in PLAIN for action in (0, 1)}
HOME_MADE = {
    "the action first": {action: {state: values(state)[action] for state in PLAIN} for action in (0, 1)},
    "its name first": {name: {s: values(s)[a] for s in PLAIN} for a, name in enumerate(("stick", "hit"))},
    "(action, state)": {(action, state): value for (state, action), value in BY_ACTION.items()},
    "true for hit": {state: {True: values(state)[1], False: values(state)[0]} for state in PLAIN},
    "true for hit, in the key": {(*state, bool(action)): value for (state, action), value in BY_ACTION.items()},
    "whole values": {(*state, action): int(action == PLAIN[state]) for state, action in BY_ACTION},
    "a Counter": Counter({(state, 1 - action): -0.5 for state, action in PLAIN.items()}),
    "words": {(("hard", "soft")[soft], t, "A" if u == 1 else u): move for (t, u, soft), move in PLAIN.items()},
    "a dataclass": {Hand(*state): move for state, move in PLAIN.items()},
    **{
        f"flattened from the axes {axes}": padded().transpose(*axes, 3).reshape(704, 2)
        for axes in itertools.permutations(range(3))
    },
}


@pytest.mark.parametrize("layout", HOME_MADE)
def test_a_home_made_layout_is_read(layout):
    assert twentyone.evaluate(HOME_MADE[layout], CLASSIC).value == pytest.approx(plain_value(CLASSIC), abs=1e-9)


BY_HARD_AND_SOFT = {(total, upcard): [hits(total, upcard, 0), hits(total, upcard, 1)] for total, upcard, _ in PLAIN}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({state: max(values(state)) for state in PLAIN}, "one number for each state"),
        (padded().max(axis=-1), "one number for each state"),
        (BY_HARD_AND_SOFT, "may be the usable Ace or the action"),
        (np.roll(padded(), -1, axis=0), "hard totals start at 3"),
        (np.roll(padded(), -4, axis=0), "hard totals start at 0"),
        (dict(enumerate(map(values, PLAIN))), "numbered up to 279"),
    ],
)
def test_a_table_that_only_looks_like_one_of_ours_is_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        twentyone.evaluate(table, CLASSIC)


def test_takes_settles_whether_the_last_part_is_the_ace():
    by_ace = twentyone.evaluate(BY_HARD_AND_SOFT, CLASSIC, takes="total,dealer_upcard,usable_ace")
    assert by_ace.value == pytest.approx(plain_value(CLASSIC), abs=1e-9)
    moves = {(total, upcard): move for (total, upcard, soft), move in PLAIN.items() if total >= 12 and not soft}
    q = {(*key, action): 0.5 if action == move else -0.5 for key, move in moves.items() for action in (0, 1)}
    assert twentyone.evaluate(q, CLASSIC, takes="total,dealer_upcard").value == twentyone.evaluate(moves, CLASSIC).value


def test_probabilities_may_be_padded_with_zeros():
    array = padded(lambda state: [0.2, 0.8] if PLAIN[state] else [0.8, 0.2])
    policy = twentyone.Policy(twentyone.as_policy("dealer", CLASSIC).game, lambda seen: array[tuple(seen.T)])
    assert twentyone.evaluate(array, CLASSIC).value == pytest.approx(twentyone.evaluate(policy, CLASSIC).value)


def test_a_pandas_table_is_read_by_its_labels():
    pd = pytest.importorskip("pandas")
    names = ["dealer_card", "player_sum", "usable_ace"]
    rows = [(upcard, total, bool(soft), *values((total, upcard, soft))[::-1]) for total, upcard, soft in PLAIN]
    frame = pd.DataFrame(rows, columns=[*names, "hit", "stick"])
    indexed, moves = frame.set_index(names), frame.set_index(names).idxmax(axis=1)
    by_column = pd.DataFrame({state: values(state) for state in PLAIN})
    flat = pd.DataFrame(FLAT[:, ::-1], columns=["hit", "stand"])
    layouts = (frame, indexed, moves, moves.reset_index(), moves.unstack(0), by_column, by_column.T, flat)
    for table in (*layouts, pd.DataFrame(FLAT), lambda seen: moves[seen[1], seen[0], bool(seen[2])]):
        assert twentyone.evaluate(table, CLASSIC).value == pytest.approx(plain_value(CLASSIC), abs=1e-9)
    with pytest.raises(InputError, match="twice"):
        twentyone.evaluate(pd.concat([frame, frame]), CLASSIC)
