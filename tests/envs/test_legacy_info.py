"""`legacy_info=True` in copies, sub-environments and `CardVecEnv`. `test_traces.py` pins the format itself."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, HIT, SPLIT, STAND

import twentyone
from twentyone.envs.blackjack import BlackjackEnv

LOW_HAND = {"hand": "2 3", "upcard": "5"}
CLONES = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_keeps_the_format_and_plays_its_own_cards(clone):
    env = BlackjackEnv(legacy_info=True)
    env.reset(seed=0, options=LOW_HAND)
    for one in (clone(env), env):
        assert type(one) is BlackjackEnv
        assert list(one.step(HIT)[4]) == ["action_mask", "illegal_action"]
        assert type(one.step(STAND)[4]["hands"]) is list


@pytest.mark.parametrize("clone", CLONES)
def test_a_vector_and_its_sub_environments_keep_the_format(clone):
    envs = clone(gym.make_vec(BLACKJACK, 2, autoreset_mode="SameStep", legacy_info=True))
    assert list(envs.reset(seed=0, options=LOW_HAND)[1]) == ["action_mask", "_action_mask"]
    assert not envs.step([HIT, HIT])[4]["final_obs"].any()
    assert list(envs.envs[0].reset(options=LOW_HAND)[1]) == ["action_mask"]
    assert len(envs.envs[1].step(STAND)[4]["hands"][0]) == 3


@pytest.mark.parametrize("clone", CLONES)
def test_stable_baselines3s_infos_have_only_what_happened(clone):
    envs = clone(twentyone.CardVecEnv(BLACKJACK, 3, legacy_info=True))
    envs.set_options(LOW_HAND), envs.reset()
    infos = envs.step(np.array([HIT, STAND, SPLIT]))[3]
    assert list(map(list, infos)) == [[], ["terminal_observation"], ["illegal_action", "terminal_observation"]]
    assert envs.reset_infos == [{}] * 3


@pytest.mark.parametrize("make", [gym.make, gym.make_vec, twentyone.CardVecEnv])
def test_evaluate_takes_such_an_environment(make):
    result = twentyone.evaluate(lambda observation: int(observation[0] < 17), make(CLASSIC, legacy_info=True))
    assert result.value == pytest.approx(twentyone.evaluate("dealer", CLASSIC).value)
