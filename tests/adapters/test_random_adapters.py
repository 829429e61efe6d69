"""A random policy, in a random disguise, gets its own value or a refusal, and never another number."""

import json

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, STATES
from hypothesis import event, given
from hypothesis import strategies as st

import twentyone

NAMES = (("total", "player_sum", "mySum"), ("dealer_upcard", "dealer", "up_card"), ("usable_ace", "usable", "has_ace"))
ANSWERS = {
    "action": lambda action, rng: action,
    "word": lambda action, rng: ("stand", "HIT")[action],
    "probabilities": lambda action, rng: [1.0 - action, float(action)],
    "q_values": lambda action, rng: (np.eye(2)[action] * rng.random() - rng.random()).tolist(),
    "named values": lambda action, rng: {"hit": action - 0.6, "stick": -action - 0.1},
}


def as_dict(table, names, folder):
    return table


def as_pairs(table, names, folder):
    if not isinstance(next(iter(table.values())), list):
        return table
    return {(key, action): value for key, row in table.items() for action, value in enumerate(row)}


def as_array(table, names, folder):
    first = np.asarray(next(iter(table.values())))
    if first.dtype.kind not in "if":
        return table
    array = np.zeros((*(np.max(list(table), axis=0) + 1), *first.shape))
    for key, answer in table.items():
        array[key] = answer
    return array


def as_npy(table, names, folder):
    array = as_array(table, names, folder)
    if array is table:
        return table
    np.save(folder / "q.npy", array)
    return folder / "q.npy"


def as_json(table, names, folder):
    (folder / "q.json").write_text(json.dumps({str(key): answer for key, answer in table.items()}))
    return folder / "q.json"


def as_csv(table, names, folder):
    is_move = np.isscalar(next(iter(table.values())))
    rows = [[*names, *(["action"] if is_move else ["stick", "hit"])]]
    for key, answer in table.items():
        cells = [answer] if is_move else [answer["stick"], answer["hit"]] if isinstance(answer, dict) else answer
        rows.append([*key, *cells])
    (folder / "q.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    return folder / "q.csv"


def as_named_parameters(table, names, folder):
    return eval(f"lambda {', '.join(names)}: table[{', '.join(names)}]", {"table": table})


def as_look_up(table, names, folder):
    return lambda seen: table[tuple(seen)]


def as_batch(table, names, folder):
    return lambda batch: [table[tuple(seen)] for seen in batch.tolist()]


def as_agent(table, names, folder):
    class Agent:
        def act(self, seen):
            return table[tuple(seen)]

    return Agent()


TABLES = (as_dict, as_pairs, as_array, as_npy, as_json, as_csv)
FUNCTIONS = (as_look_up, as_batch, as_agent)


@given(
    seed=st.integers(0, 2**32),
    env_id=st.sampled_from([CLASSIC, CLASSIC, BLACKJACK]),
    form=st.sampled_from([*TABLES, as_named_parameters, *FUNCTIONS]),
    answer=st.sampled_from(list(ANSWERS)),
    order=st.permutations(range(3)),
    high_ace=st.booleans(),
    shown_by_a_wrapper=st.booleans(),
    flipped=st.booleans(),
    is_told=st.booleans(),
)
def test_the_same_value_or_a_refusal(
    tmp_path, seed, env_id, form, answer, order, high_ace, shown_by_a_wrapper, flipped, is_told
):
    rng = np.random.default_rng(seed)
    policy = dict(zip(STATES, rng.integers(2, size=len(STATES)).tolist(), strict=True))
    game = gym.make(env_id).unwrapped.game
    by_hand = twentyone.Policy(game, lambda batch: [policy[tuple(seen[:3])] for seen in batch.tolist()])
    wanted = twentyone.evaluate(by_hand, env_id).value

    # Only a wrapper can tell a function of one observation of another order, or any function of a high Ace.
    shown_by_a_wrapper &= env_id == CLASSIC
    if not shown_by_a_wrapper and form not in TABLES:
        high_ace, order = False, order if form is as_named_parameters or is_told else range(3)
    flipped &= env_id == CLASSIC and answer not in ("word", "named values") and form is not as_csv

    def key(seen):
        parts = (seen[0], 11 if high_ace and seen[1] == 1 else seen[1], seen[2])
        return tuple(parts[index] for index in order)

    names = [NAMES[index][seed % 3] for index in order]
    table = {key(state): ANSWERS[answer](action ^ flipped, rng) for state, action in policy.items()}
    env = gym.make(env_id)
    if shown_by_a_wrapper:
        env = gym.wrappers.TransformObservation(env, key, gym.spaces.Tuple([gym.spaces.Discrete(32)] * 3))
    if flipped:
        env = gym.wrappers.TransformAction(env, lambda action: 1 - action, env.action_space)
    hints = {}
    if is_told:
        hints = {"gives": {"word": "action", "named values": "q_values"}.get(answer, answer)}
        hints |= {} if shown_by_a_wrapper else {"takes": names}

    try:
        result = twentyone.evaluate(form(table, names, tmp_path), env, **hints)
    except twentyone.InputError as error:
        event("refused")
        assert not is_told, error
        assert "takes" in str(error) or "gives" in str(error)
    else:
        assert (result.method, result.value) == ("exact", pytest.approx(wanted, abs=1e-12))
