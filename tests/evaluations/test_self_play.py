"""`evaluate` with a policy in every seat, and the script that learns by self-play."""

import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import TWENTY_ONE, agrees, arbitrary_policy, run_script, slow
from pettingzoo.utils import wrappers

import twentyone
from twentyone import InputError, evaluate
from twentyone.envs import multiagent
from twentyone.training import train_self_play


def vector(tables=1, **rules):
    return multiagent.make_vec("twenty-one", tables, **rules)


def payoffs(envs, policies):
    """Each seat's reward in the first round at each table, with no part of the simulator."""
    (observations, info), rng = envs.reset(seed=0), np.random.default_rng(0)
    playing, paid, tables = np.ones(envs.num_envs, bool), 0, np.arange(envs.num_envs)
    while playing.any():
        twisting = np.stack([policy(observations)[:, 1] for policy in policies])[info["seat"], tables]
        observations, rewards, terminated, _, info = envs.step(rng.random(envs.num_envs) < twisting)
        paid += rewards * playing[:, None]
        playing &= ~terminated
    return paid


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"players": 3, "decks": None, "reward": "signed"},
        slow({"players": 3, "reward": "share"}),
        slow({"dealer_upcard": True}),
        slow({"players": 5, "decks": None}),
    ],
)
def test_each_seats_exact_value_is_what_the_vector_pays_it(rules, budget):
    envs, single = vector(budget(500_000), **rules), gym.make(TWENTY_ONE, **rules)
    names = ["stick-14", "four-lines", "stick-19", "never-bust"][: envs.game.players - 1]
    policies = [arbitrary_policy(single), *(twentyone.as_policy(name, single) for name in names)]
    result, paid = evaluate(policies, envs), payoffs(envs, policies)
    assert (result.method, result.seats) == ("exact", ("arbitrary", *names))
    assert all(map(agrees, paid.T, result.exploitability.values))
    assert result.value == pytest.approx(np.mean(result.exploitability.values))


def test_each_seats_gain_is_its_regret_against_the_others():
    names = ["stick-15", "random", "stick-18"]
    result = evaluate(names, "twenty-one", players=3, decks=None)
    alone = [
        evaluate(names[seat], "twenty-one", players=3, decks=None, seat=seat, opponents=names) for seat in range(3)
    ]
    assert result.exploitability.gains == pytest.approx([one.regret for one in alone])
    assert result.regret == pytest.approx(result.nash_conv / 3)
    assert f"stick-18 {alone[2].value:+.6f}" in str(result) and result.to_dict(0)["seats"] == names


def in_harmless_wrappers():
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(multiagent.twenty_one()))


@pytest.mark.parametrize("make", [vector, multiagent.twenty_one, in_harmless_wrappers])
def test_one_policy_plays_every_seat_and_not_against_the_default_opponents(make):
    result, against_itself = evaluate("stick-13", make()), evaluate("stick-13", "twenty-one", opponents="stick-13")
    assert (result.value, result.regret) == pytest.approx((against_itself.value, against_itself.regret))
    assert result.seats == ("stick-13", "stick-13") and str(result).startswith("Self-play of stick-13")
    assert not against_itself.seats


def of_the_dict(seen):
    return int(seen["action_mask"][1] and seen["observation"][0] < 14 + 4 * seen["observation"][4])


def of_the_dict_or_else_sticks(seen):
    return of_the_dict(seen) if isinstance(seen, dict) else 0


def of_the_array(observation):
    return int(observation[0] < 14 + 4 * observation[4])


@pytest.mark.parametrize("agent", [of_the_dict, of_the_dict_or_else_sticks, of_the_array])
def test_an_agent_may_take_pettingzoos_dict_or_the_array_in_it(agent):
    expected = evaluate(["stick-14", "stick-18"], "twenty-one").exploitability.values
    assert evaluate(agent, multiagent.twenty_one()).exploitability.values == pytest.approx(expected)


def test_a_look_up_that_would_miss_on_the_dict_is_given_the_array():
    states = multiagent.twenty_one().game.all_states().observations.tolist()
    moves = {tuple(state): int(state[0] < 18) for state in states if state[4] == 1}
    result = evaluate(lambda observation: moves.get(tuple(observation), 0), multiagent.twenty_one())
    assert result.value == pytest.approx(evaluate(["stick-4", "stick-18"], "twenty-one").value)


@pytest.mark.slow
def test_the_values_are_what_pettingzoo_pays_an_agent_of_its_dicts():
    env, paid = multiagent.twenty_one(players=3, decks=None), []
    for seed in range(30_000):
        env.reset(seed=seed)
        while not any(env.terminations.values()):
            env.step(of_the_dict(env.last()[0]))
        paid.append(list(env.rewards.values()))
    assert all(map(agrees, np.transpose(paid), evaluate(of_the_dict, env).exploitability.values))


@pytest.mark.parametrize("is_scored_on_its_own", [True, False])
def test_an_agent_that_asks_an_environment_whose_turn_it_is_is_refused_and_play_goes_on(is_scored_on_its_own):
    def agent(observation):
        return observation[0] < (14 if env.agent_selection == "player_0" else 18)

    env = in_harmless_wrappers()
    env.reset(options={"cards": "10 10 9 8"})
    with pytest.raises(InputError, match="cannot look at the environment"):
        evaluate(agent, env if is_scored_on_its_own else vector())
    env.step(0)
    assert env.agent_selection == "player_1"


def test_only_a_seats_own_gaps_count_as_missing_states():
    states = vector().game.all_states().observations.tolist()
    own = [{tuple(state): int(state[0] < 15) for state in states if state[4] == seat} for seat in range(2)]
    result = evaluate(own, vector())
    assert (result.missing_states, result.value) == (0, pytest.approx(evaluate("stick-15", vector()).value))
    assert evaluate([own[0], own[0]], vector()).missing_states


def test_a_list_of_lists_is_still_one_q_table():
    q = [[[0.0, float(total < 15)] for total in range(32)] for _ in range(2)]
    result = evaluate(q, "twenty-one", takes="usable_ace,total", gives="q_values")
    assert (result.seats, result.value) == ((), pytest.approx(evaluate("stick-15", "twenty-one").value))
    with pytest.raises(InputError, match="may be one Q-table, or a Q-table for each seat"):
        evaluate(q, vector(), takes="usable_ace,total", gives="q_values")


def test_optimal_says_whom_it_answers():
    assert "optimal is the best response to stick-17" in evaluate(["optimal", "random"], vector()).all_notes()[0]


TWO = ["dealer", "random"]
REFUSED = {
    "a policy for each of the 3 seats, not 2": lambda: evaluate(TWO, vector(players=3)),
    "a list of policies is for the seats": lambda: evaluate(TWO, "blackjack"),
    "with no seat or": lambda: evaluate(TWO, "twenty-one", seat=0),
    "or opponents option": lambda: evaluate(TWO, gym.make(TWENTY_ONE, opponents="stick-12")),
    "one seat of blackjack": lambda: evaluate("dealer", multiagent.blackjack()),
    "one seat of match": lambda: evaluate(TWO, multiagent.twenty_one_match()),
    "TerminateIllegalWrapper may change": lambda: evaluate(
        "dealer", wrappers.OrderEnforcingWrapper(wrappers.TerminateIllegalWrapper(multiagent.twenty_one(), -1))
    ),
    "players cannot be set": lambda: evaluate("dealer", vector(), players=3),
    "without against": lambda: evaluate("dealer", vector(), against="random"),
    "without gamma": lambda: evaluate("dealer", vector(), gamma=0.9),
    "a critic goes with one policy": lambda: evaluate(TWO, vector(), critic=len),
    "give its probabilities": lambda: evaluate(lambda observation: random.random() < 0.5, vector()),
    "does not take it as it is": lambda: evaluate(torch.nn.Linear(9, 2), multiagent.twenty_one()),
    "which only evaluate takes": lambda: twentyone.compare(TWO, multiagent.twenty_one()),
    "the caller plays every seat": lambda: twentyone.mdp(vector(decks=None)),
    "RecordRegret needs fixed opponents": lambda: twentyone.RecordRegret(vector()),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_has_no_one_meaning_is_refused(words):
    with pytest.raises(InputError, match=words):
        REFUSED[words]()


def test_an_agent_that_fails_where_only_other_opponents_lead_is_refused():
    rules = {"decks": None, "card_weights": [0] * 8 + [1, 1]}  # with only nines and tens, stick-17 is never bust
    known = set(map(tuple, gym.make(TWENTY_ONE, **rules).unwrapped.state_observations.tolist()))

    def agent(observation):
        assert tuple(observation) in known
        return int(observation[0] < 19)

    with pytest.raises(InputError, match="fails on states that other players can lead to"):
        evaluate(agent, vector(**rules), takes="observation")


def test_the_script_learns_and_saves_the_policy_that_it_last_measured(tmp_path):
    out = str(tmp_path / "policy.npz")
    printed = run_script("training/train_self_play.py", "--updates", "80", "--points", "2", "--out", out)
    rounds, nash_conv, method = printed.splitlines()[-1].split(",")
    assert (int(rounds), method) == (80 * train_self_play.NUM_ENVS, "exact")
    assert float(nash_conv) == pytest.approx(evaluate(out, vector()).nash_conv, abs=1e-6)
    assert float(nash_conv) < evaluate("random", vector()).nash_conv / 2


@pytest.mark.slow
def test_self_play_comes_near_an_equilibrium():
    envs = vector(train_self_play.NUM_ENVS, independent_seeds=True)
    *_, network = train_self_play.train(envs, seed=7)
    assert evaluate(network, envs, gives="logits").nash_conv < 0.003
