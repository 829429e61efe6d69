import copy
import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import BLACKJACK, MATCH, TWENTY_ONE, agrees, python
from hypothesis import assume, given
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test

import twentyone
from twentyone.envs import multiagent
from twentyone.games.cards import RANKS

TABLES = [
    *((make, players) for make in (multiagent.twenty_one, multiagent.twenty_one_match) for players in range(2, 6)),
    *((multiagent.blackjack, players) for players in range(1, 8)),
]
pytestmark = pytest.mark.filterwarnings("ignore:Observation", "ignore:Action mask")


def reseeded(env, offset):
    """PettingZoo's tests always use the same seed, so this moves it."""
    reset = env.reset
    env.reset = lambda seed=None, options=None: reset(None if seed is None else seed + offset, options)
    return env


@pytest.mark.parametrize(("make", "players"), TABLES)
def test_pettingzoos_own_tests_over_many_seeds(make, players, budget):
    for offset in range(0, budget(2500), 100):
        api_test(reseeded(make(players=players), offset), num_cycles=60)
        seed_test(lambda offset=offset: reseeded(make(players=players), offset), num_cycles=60)


def play(env, policy, **start):
    env.reset(**start)
    paid = dict.fromkeys(env.possible_agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, done, _, _ = env.last()
        paid[agent] += reward
        env.step(None if done else policy(observation))
    return list(paid.values())


def stick_17(observation):
    return int(observation["observation"][0] < 17 and observation["action_mask"][1])


def test_players_who_never_get_a_turn_are_still_paid():
    env = multiagent.twenty_one(players=3)
    env.reset(options={"cards": "5 A 6 5 K 6", "unknown": 1})
    assert not any(env.terminations.values())
    assert env.last()[0]["action_mask"].tolist() == [1, 0]
    assert play(env, stick_17, options={"cards": "5 A 6 5 K 6"}) == [0, 1, 0]
    assert play(multiagent.blackjack(players=2), stick_17, options={"cards": "A A 5 K K 9"}) == [1.5, 1.5]
    assert play(multiagent.blackjack(players=2), stick_17, options={"cards": "A 9 5 K K 9 6"}) == [1.5, -1]


def test_a_match_is_the_single_agent_one():
    table, single = multiagent.twenty_one_match(players=3), gym.make(MATCH, players=3, seat=1)
    for seed in range(10):
        observation, info = single.reset(seed=seed)
        done = False
        while not done:
            observation, _, done, _, info = single.step(int(observation[0] < 17))
        assert play(table, stick_17, seed=seed) == info["tally"]


def test_each_blackjack_seat_has_the_solvers_value(budget):
    env = multiagent.blackjack(players=7, decks=1)
    env.reset(seed=0)
    means = [np.mean(play(env, stick_17)) for _ in range(budget(1500))]
    assert agrees(means, twentyone.evaluate("dealer", decks=1).value)


plain_cards = st.sampled_from(RANKS[1:])  # with no Aces there is no natural to call


@given(st.integers(2, 5), st.booleans(), st.data())
def test_changing_only_hidden_cards_changes_nothing_in_twenty_one(players, dealer_upcard, data):
    viewer = data.draw(st.integers(0, players - 1))
    deals = [data.draw(st.lists(plain_cards, min_size=2 * players, max_size=2 * players)) for _ in range(2)]
    for place in [viewer, viewer + players] + [players - 1] * dealer_upcard:
        deals[1][place] = deals[0][place]
    views = []
    for cards in deals:
        options = {"players": players, "decks": None, "dealer_upcard": dealer_upcard}
        env, view = multiagent.twenty_one_match(render_mode="ansi", **options), []
        env.reset(seed=0, options={"cards": cards})
        for _ in range(players):
            view.append((env.observe(f"player_{viewer}"), copy.deepcopy(env.infos), env.render()))
            env.step(0)
        for env_id in (TWENTY_ONE, MATCH):
            single = gym.make(env_id, seat=viewer, opponents="stick-2", render_mode="rgb_array", **options)
            view.append((single.reset(seed=0, options={"cards": cards}), single.render()))
        views.append(tuple(view))
    assert data_equivalence(*views)


@given(st.lists(plain_cards, min_size=7, max_size=7), st.integers(0, 99))
def test_changing_only_the_hole_card_changes_nothing_in_blackjack(cards, seed):
    assume(cards[-1] != cards[-2])
    views = []
    for hole in cards[-2:]:
        env, view = multiagent.blackjack(players=2, peek=True, render_mode="ansi"), []
        env.reset(seed=seed, options={"cards": [*cards[:5], hole]})
        while not any(env.terminations.values()):
            view.append((*map(env.observe, env.agents), copy.deepcopy(env.infos), env.render()))
            env.step(0)
        single = gym.make(BLACKJACK, peek=True, decks=1, render_mode="rgb_array")
        assume(max(map([*cards[:3], hole].count, cards)) <= 3)
        views.append((*view, single.reset(seed=seed, options={"cards": [*cards[:3], hole]}), single.render()))
    assert data_equivalence(*views)


def test_a_table_pickles_in_mid_round_and_refuses_single_agent_options():
    env = multiagent.twenty_one_match(players=3, render_mode="ansi")
    env.reset(seed=1), env.step(1), env.render()
    twin = pickle.loads(pickle.dumps(env))
    assert (twin.render(), play(twin, stick_17)) == (env.render(), play(env, stick_17))
    with pytest.raises(twentyone.InputError, match="no seat option"):
        multiagent.twenty_one(seat=0)


@pytest.mark.parametrize("make", [multiagent.blackjack, multiagent.twenty_one, multiagent.twenty_one_match])
@pytest.mark.parametrize("cut", [["player_0", "player_1", "player_2"], ["player_0"]])
def test_truncated_agents_leave_by_stepping_with_none(make, cut):
    table = make(players=3)
    table.reset(seed=0, options={"cards": "2 3 4 5 6 7 8"})
    table.truncations |= dict.fromkeys(cut, True)
    for _ in table.agent_iter(3):
        seen, _, terminated, truncated, _ = table.last()
        assert (terminated, truncated, seen["action_mask"].any()) == (False, True, False)
        table.step(None)
    assert not table.agents


@pytest.mark.skipif(not hasattr(pettingzoo, "register"), reason="this PettingZoo has no registry")
@pytest.mark.parametrize("name", ["twenty_one", "twenty_one_match", "blackjack"])
def test_pettingzoos_registry_makes_each_environment(name):
    env = pettingzoo.make("aec", f"twentyone/{name}-v0", players=3)
    assert (env.metadata["name"], len(env.possible_agents)) == (f"{name}_v0", 3)


@pytest.mark.integration
def test_pettingzoo_is_imported_only_on_demand_and_need_have_no_registry():
    program = """
import sys, twentyone
twentyone.evaluate(["dealer", "random"], "twenty-one")
assert "pettingzoo" not in sys.modules
import pettingzoo
for name in ("register", "aec_registry"):
    vars(pettingzoo).pop(name, None)
print(twentyone.envs.multiagent.twenty_one().possible_agents)
"""
    assert python("-c", program).stdout == "['player_0', 'player_1']\n"
