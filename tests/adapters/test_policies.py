"""What people bring from Python, and the files that `save_policy` writes."""

import pickle
import zipfile
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, DATA, SHOE, STATES, TWENTY_ONE, arbitrary_policy
from hypothesis import given
from hypothesis import strategies as st

import twentyone
from twentyone import InputError


def unpacking(observation):
    total, _, _ = observation
    return int(total < 17)


def q_table():
    table = defaultdict(lambda: np.zeros(2))
    for total, upcard, ace in STATES:
        table[total, upcard, bool(ace)][:] = -0.3, -0.1 if total < 17 else -0.9
    return table


DEALERS_RULE = {
    "one observation": lambda seen: int(seen[0] < 17),
    "a bool": lambda seen: seen[0] < 17,
    "a batch": lambda seen: seen[:, 0] < 17,
    "either": lambda seen: seen[..., 0] < 17,
    "two probabilities": lambda seen: [0.0, 1.0] if seen[0] < 17 else [1.0, 0.0],
    "a batch of probabilities": lambda seen: np.eye(2)[(seen[:, 0] < 17) * 1],
    "unpacking three": unpacking,
    "three arguments": lambda total, upcard, ace: total < 17,
    "a look-up": lambda seen: int(q_table_once[seen].argmax()),
    "a dict": {state: int(state[0] < 17) for state in STATES},
    "a dict of words": {state: "hit" if state[0] < 17 else "stick" for state in STATES},
    "Q-values": q_table(),
    "Q-values by pair": {(state, action): action * (16.5 - state[0]) for state in STATES for action in (0, 1)},
    "an array": np.broadcast_to((np.arange(32) < 17)[:, None, None], (32, 11, 2)),
}
q_table_once = dict(q_table())


@pytest.mark.parametrize("form", DEALERS_RULE)
@pytest.mark.parametrize("env_id", [BLACKJACK, CLASSIC])
def test_every_form_of_the_dealers_rule(form, env_id, tmp_path):
    wanted = twentyone.evaluate("dealer", env_id).value
    assert twentyone.evaluate(DEALERS_RULE[form], env_id).value == pytest.approx(wanted, abs=1e-12)
    path = twentyone.save_policy(DEALERS_RULE[form], tmp_path / "saved.npz", env_id)
    assert twentyone.evaluate(path, env_id).value == pytest.approx(wanted, abs=1e-12)


def test_missing_states_are_counted_get_the_default_and_add_no_keys(tmp_path):
    table = q_table()
    del table[16, 10, False], table[20, 5, True]
    for policy in (table, twentyone.save_policy(table, tmp_path / "q.npz")):
        for env_id in (BLACKJACK, CLASSIC):
            result = twentyone.evaluate(policy, env_id)
            assert (result.missing_states, len(table)) == (2, len(STATES) - 2)
            assert result.value == pytest.approx(twentyone.evaluate("dealer", env_id).value)
            assert "no move for 2 states" in result.all_notes()[0]


def wrong_on_16(answer, otherwise):
    return lambda seen: answer if tuple(seen[:3]) == (16, 10, 0) else otherwise


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (wrong_on_16(float("nan"), 0), r"NaN.*\[16, 10, 0"),
        (wrong_on_16([np.nan] * 6, np.eye(6)[0]), r"NaN.*\[16, 10, 0"),
        (wrong_on_16([0.1] * 6, np.eye(6)[0]), r"do not sum to 1.*\[16, 10, 0.*hard 16 v 10"),
        (wrong_on_16([2, -1, 0, 0, 0, 0], np.eye(6)[0]), r"negative.*\[16, 10, 0"),
        (wrong_on_16([0.5, 0.25, 0.25], np.eye(6)[0]), r"shape \(3,\).*\[16, 10, 0"),
        (wrong_on_16(7, 0), r"not an action.*\[16, 10, 0"),
        (wrong_on_16(None, 0), r"None.*\[16, 10, 0"),
        (lambda seen: [0.25] * 4, "shape.*at the observation"),
        (lambda seen: 1 / 0, "ZeroDivisionError.*at the observation"),
        ({(1, 2, 3, 4, 5): 0}, "keys of 5 parts"),
        ({(1, 2, 3, 4): 0}, "not true or false"),
        ({}, "empty"),
        (np.zeros(17), "17 rows"),
        (3, "not int"),
        ("optimul", "did you mean 'optimal'"),
        ("stick-99", "2 to 22"),
        ("hi-lo", "for shoe"),
    ],
)
def test_a_bad_policy_gets_an_error_that_says_where(policy, message):
    with pytest.raises(InputError, match=message):
        twentyone.evaluate(policy)


def test_a_saved_policy_keeps_its_probabilities_and_holds_no_pickle(tmp_path):
    policy = arbitrary_policy(gym.make(TWENTY_ONE, players=3))
    path = twentyone.save_policy(policy, tmp_path / "mixed")
    assert all(array.dtype != object for array in np.load(path, allow_pickle=False).values())
    assert twentyone.as_policy(path, policy.game).table.probabilities == pytest.approx(
        policy.table.probabilities, abs=1e-15
    )


def test_a_policy_is_scored_under_other_rules_if_its_observations_fit(tmp_path):
    path = twentyone.save_policy(arbitrary_policy(gym.make(BLACKJACK)), tmp_path / "full.npz")
    assert twentyone.evaluate(path, hit_soft_17=True).value != twentyone.evaluate(path).value
    assert twentyone.evaluate(path, SHOE, simulate=1000).shoe.mean_bet == 1
    with pytest.raises(InputError, match="for blackjack, not for twenty-one"):
        twentyone.evaluate(path, TWENTY_ONE)
    chart = twentyone.save_policy("optimal", tmp_path / "chart.npz")
    assert 0 < twentyone.evaluate(chart, preset="vegas").regret < 0.01


@pytest.mark.parametrize("given", [{"rules": {"natural": True, "sab": False}}, {"natural": True, "sab": False}])
def test_rules_are_given_in_a_dict_or_as_keywords(given, tmp_path):
    game = gym.make(CLASSIC, natural=True, sab=False).unwrapped.game
    assert twentyone.as_policy(unpacking, CLASSIC, **given).game == game
    path = twentyone.save_policy(unpacking, tmp_path / "saved.npz", CLASSIC, **given)
    assert not twentyone.as_policy(path, game).other_rules_note
    assert "natural=True" in twentyone.as_policy(path, CLASSIC).other_rules_note


def test_rules_that_cannot_be_set_are_refused(tmp_path):
    env, rules = gym.make(CLASSIC), {"natural": True}
    with pytest.raises(InputError, match="natural cannot be set on an environment that is already made"):
        twentyone.as_policy("dealer", env, rules=rules)
    with pytest.raises(InputError, match="natural cannot be set on an environment that is already made"):
        twentyone.save_policy("dealer", tmp_path / "never.npz", env, rules=rules)
    with pytest.raises(InputError, match="natural cannot be set on a game that is already made"):
        twentyone.as_policy("dealer", env.unwrapped.game, natural=True)
    with pytest.raises(InputError, match="both in rules and as a keyword"):
        twentyone.as_policy("dealer", CLASSIC, rules=rules, natural=True)
    with pytest.raises(InputError, match="did you mean 'natural'"):
        twentyone.as_policy("dealer", CLASSIC, naturl=True)


def test_files_that_are_not_policies(tmp_path):
    np.savez(tmp_path / "objects.npz", header=np.array({"a": 1}))
    np.savez(tmp_path / "other.npz", q=np.zeros(3))
    np.savez(tmp_path / "future.npz", header=np.array('{"format_version": 99}'))
    (tmp_path / "q.pkl").write_bytes(pickle.dumps({}))
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("cat.jpg", "purr")
    reasons = {
        "objects.npz": "pickled",
        "other.npz": "not a policy file",
        "future.npz": "version 99",
        "q.pkl": "is a pickle",
        "photos.zip": "zip archive, but not",
    }
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            twentyone.as_policy(tmp_path / name)


@given(st.data())
def test_a_damaged_policy_file_is_refused_or_read_right(tmp_path, data):
    whole = bytearray((DATA / "formats" / "policy-1.npz").read_bytes())
    place = data.draw(st.integers(0, len(whole) - 1))
    whole[place] ^= data.draw(st.integers(0, 255))
    (tmp_path / "damaged.npz").write_bytes(whole[:place] if data.draw(st.booleans()) else whole)
    try:
        value = twentyone.evaluate(tmp_path / "damaged.npz").value
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert value == pytest.approx(-0.056746302, abs=1e-9)


def test_files_of_every_format_version_still_open():
    assert twentyone.evaluate(DATA / "formats" / "policy-1.npz").value == pytest.approx(-0.056746302, abs=1e-9)
    run = twentyone.resume(DATA / "formats" / "run-1")
    assert twentyone.evaluate(run, CLASSIC).value == pytest.approx(run.curve[-1]["value"], abs=1e-12)
    assert run.recipe.algo == "q-learning"
