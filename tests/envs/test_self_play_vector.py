import copy
import pickle

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from helpers import TWENTY_ONE, python, slow

from twentyone import InputError
from twentyone.envs import multiagent
from twentyone.envs.vectorized import self_play

NATURAL = {"cards": "5 A 5 K"}
RULE_SETS = [
    {},
    {"players": 3, "decks": None, "reward": "share"},
    {"players": 4, "dealer_upcard": True, "reward": "signed"},
    {"players": 5, "decks": None, "card_weights": [5, 1, 1, 1, 1, 1, 1, 9, 1, 2]},
]


def make(tables=3, **options):
    return multiagent.make_vec("twenty-one", tables, **options)


def play(envs, steps=20):
    """What each step returns, under random actions."""
    return [envs.step(actions) for actions in np.random.default_rng(0).integers(2, size=(steps, envs.num_envs))]


@pytest.mark.parametrize("steps", [100, slow(5000)])
@pytest.mark.parametrize("rules", RULE_SETS)
def test_each_table_plays_as_pettingzoos_does_from_its_seed(rules, steps):
    envs, tables, rng = make(**rules), [multiagent.twenty_one(**rules) for _ in range(3)], np.random.default_rng(0)
    observations, info = envs.reset(seed=7)
    for index, table in enumerate(tables):
        table.reset(seed=7 + index)
    for actions in rng.integers(2, size=(steps, 3)):
        assert observations in envs.observation_space
        for index, table in enumerate(tables):
            assert table.agent_selection == f"player_{info['seat'][index]}"
            shown = {"observation": observations[index], "action_mask": info["action_mask"][index]}
            np.testing.assert_equal(table.last()[0], shown)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        for index, table in enumerate(tables):
            mover = table.agent_selection
            table.step(actions[index])
            assert rewards[index].tolist() == list(table.rewards.values())
            assert (terminated[index], truncated[index]) == (table.terminations[mover], False)
            assert info["illegal_action"][index] == table.infos[mover]["illegal_action"]
            if terminated[index]:
                table.reset()


def test_plain_python_and_machine_code_play_alike(monkeypatch):
    def play_with(choose):
        monkeypatch.setattr(self_play, "jit_or_python", choose)
        envs = make(players=3)
        envs.reset(seed=0)
        return play(envs)

    np.testing.assert_equal(play_with(lambda kernel, _: kernel.py_func), play_with(lambda kernel, _: kernel))


def test_a_natural_has_one_forced_step_that_pays_its_holder():
    envs = make(2)
    _, info = envs.reset(options=NATURAL)
    assert (info["seat"].tolist(), envs.action_masks().tolist()) == ([0, 0], [[True, False]] * 2)
    _, rewards, terminated, _, info = envs.step([0, 1])
    assert rewards.tolist() == [[0, 1]] * 2 and terminated.all()
    assert info["illegal_action"].tolist() == [False, True]


def test_no_seat_is_shown_another_seats_cards():
    def shown_to_seat_1(cards):
        envs = make(1, players=3)
        envs.reset(seed=0, options={"cards": cards})
        envs.step([1])
        return envs.step([0])

    np.testing.assert_equal(shown_to_seat_1("2 9 5 3 7 5 4"), shown_to_seat_1("K 9 A 8 7 6 3"))


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([0, 2, 0], "action 2 is not"),
        ([0, 0, -1], "action -1 is not"),
        ([0, 0], "takes 3 whole numbers"),
        ([0.0, 1.0, 0.0], "not float64"),
        ([0, 1, 0], "twist .* is not legal"),
    ],
)
def test_a_refused_step_changes_nothing(actions, words):
    envs = make(illegal="raise")
    envs.reset(seed=0, options=NATURAL)
    twin = copy.deepcopy(envs)
    with pytest.raises(InputError, match=words):
        envs.step(actions)
    np.testing.assert_equal(envs.step([0] * 3), twin.step([0] * 3))


def test_seeds_may_be_a_list_or_independent():
    def dealt(seed, **options):
        return make(20, **options).reset(seed=seed)[0].tolist()

    assert dealt(5) == dealt(list(range(5, 25))) and dealt(5)[1:] == dealt(6)[:-1]
    assert dealt(5, independent_seeds=True)[1:] != dealt(6, independent_seeds=True)[:-1]


def test_reset_can_start_seat_0_on_a_hand_at_some_tables():
    envs = make(2, players=3)
    envs.reset(seed=0, options={"cards": "2 3 4 5 6 7"})
    before, *_ = envs.step([0, 0])
    observations, info = envs.reset(options={"hand": "10 2 4", "reset_mask": np.array([True, False])})
    assert envs.game.describe(observations[0]) == "hard 16, 3 cards, seat 0"
    assert observations[1].tolist() == before[1].tolist() and info["seat"].tolist() == [0, 1]
    assert info["action_mask"].all() and envs.step([0, 0])[4]["seat"].tolist() == [1, 2]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_plays_on_alike_and_no_step_overwrites_an_earlier_one(duplicate):
    envs = make(players=3)
    envs.reset(seed=1)
    first = envs.step([0] * 3)
    kept, twin = copy.deepcopy(first), duplicate(envs)
    np.testing.assert_equal(play(envs), play(twin))
    np.testing.assert_equal(first, kept)


def test_what_is_refused():
    assert multiagent.make_vec(TWENTY_ONE).game == make().game
    with pytest.raises(ResetNeeded):
        make().step([0] * 3)
    for call, words in [
        (lambda: multiagent.make_vec("blackjack"), "only twenty-one has"),
        (lambda: multiagent.make_vec("match"), "for one seat of match"),
        (lambda: multiagent.make_vec("twentyone"), "did you mean 'twenty-one'"),
        (lambda: make(0), "num_envs must be"),
        (lambda: make(opponents="random"), "no opponents option"),
        (lambda: make(render_mode="ansi"), "unknown twenty-one option 'render_mode'"),
        (lambda: make().reset(options={"card": "A"}), "unknown reset option"),
    ]:
        with pytest.raises(InputError, match=words):
            call()


@pytest.mark.integration
def test_the_vector_needs_no_pettingzoo():
    program = """
import sys, twentyone
sys.modules["pettingzoo"] = None
envs = twentyone.envs.multiagent.make_vec("twenty-one", 2)
envs.reset()
print(envs.step([0, 0])[1].shape)
twentyone.envs.multiagent.twenty_one()
"""
    done = python("-c", program, status=1)
    assert done.stdout == "(2, 2)\n" and 'pip install ".[multiagent]"' in done.stderr
