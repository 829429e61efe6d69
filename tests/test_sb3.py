import warnings

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, IDS, SHOE, TWENTY_ONE
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

import twentyone
from twentyone.training.callbacks import RegretCallback


def make_strict():
    return gym.make(f"twentyone:{BLACKJACK}", illegal="raise")


@pytest.mark.parametrize("env_id", IDS)
def test_sb3s_checker_warns_only_of_the_classic_tuple(env_id):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gym.make(env_id))
    assert ["Tuple" in str(warning.message) for warning in caught] == [True] * (env_id == CLASSIC)


@pytest.mark.parametrize("env_id", [BLACKJACK, TWENTY_ONE])
@pytest.mark.parametrize(("algorithm", "settings"), [(PPO, {"n_steps": 64}), (DQN, {"buffer_size": 500}), (A2C, {})])
def test_plain_algorithms_need_no_wrapper_and_their_zips_are_policies(env_id, algorithm, settings, tmp_path):
    model = algorithm("MlpPolicy", gym.make(env_id), seed=0, **settings).learn(128)
    model.save(tmp_path / "model.zip")
    assert twentyone.evaluate(tmp_path / "model.zip", env_id).value == twentyone.evaluate(model, env_id).value


@pytest.mark.parametrize("kind", [DummyVecEnv, SubprocVecEnv, None])
def test_maskable_ppo_gets_its_masks(kind):
    envs = kind([make_strict] * 2) if kind else VecMonitor(twentyone.CardVecEnv(make_strict(), 2))
    callback = RegretCallback(BLACKJACK, every=100)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, seed=0).learn(256, callback)
    envs.close()
    result = twentyone.evaluate(model)
    assert result.illegal_moves == 0
    assert [point["steps"] for point in callback.curve] == [100, 200, 256]
    assert callback.curve[-1]["regret"] == result.regret


@pytest.mark.parametrize("env_id", [BLACKJACK, TWENTY_ONE, SHOE])
def test_the_native_vec_env_plays_as_sb3s_own(env_id):
    ours, theirs = twentyone.CardVecEnv(env_id, 5), DummyVecEnv([lambda: gym.make(env_id)] * 5)
    for envs in (ours, theirs):
        envs.seed(9)
        envs.set_options([{}, {"cards": "8 6 8"}, {}, {}, {}])
    assert (ours.reset() == theirs.reset()).all()
    for actions in np.random.default_rng(0).integers(ours.action_space.n, size=(200, 5)):
        (*got, infos), (*wanted, their_infos) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, got, wanted))
        assert (np.stack(ours.env_method("action_masks")) == np.stack(theirs.env_method("action_masks"))).all()
        for info, other in zip(infos, their_infos, strict=True):
            assert np.array_equal(info.get("terminal_observation"), other.get("terminal_observation"))


def test_the_classic_vec_env_is_multidiscrete():
    envs = twentyone.CardVecEnv(CLASSIC, 4)
    assert envs.observation_space.nvec.tolist() == [32, 11, 2]
    assert envs.reset().shape == (4, 3)


def test_a_model_from_flattened_blackjack_v1_plays_both_games(tmp_path):
    peer = gym.wrappers.FlattenObservation(gym.make("Blackjack-v1"))
    model = PPO("MlpPolicy", peer, n_steps=64, seed=1).learn(128)
    model.save(tmp_path / "v1.zip")

    def by_hand(state):
        return int(model.predict(peer.observation(state), deterministic=True)[0])

    for env_id in (CLASSIC, BLACKJACK):
        assert twentyone.evaluate(tmp_path / "v1.zip", env_id).value == twentyone.evaluate(by_hand, env_id).value
    with pytest.raises(twentyone.InputError, match="not for twenty-one"):
        twentyone.evaluate(model, TWENTY_ONE)
