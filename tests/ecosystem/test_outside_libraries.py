"""Tianshou, TorchRL and Minari take the environments as they are. Run these with `make test-ecosystem`."""

import json

import gymnasium as gym
import minari
import numpy as np
import pytest
import torch
from tianshou.algorithm.algorithm_base import Policy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, SubprocVectorEnv
from torchrl.envs import GymEnv, GymWrapper, check_env_specs

import twentyone

CLASSIC = "twentyone/BlackjackClassic-v0"
# Tianshou and TorchRL take no Tuple observation, not even Blackjack-v1's.
ARRAY_IDS = [f"twentyone/{name}-v0" for name in ("Blackjack", "TwentyOne", "TwentyOneMatch", "BlackjackShoe")]


@pytest.mark.parametrize("env_id", ARRAY_IDS)
@pytest.mark.parametrize(("kind", "count"), [(DummyVectorEnv, 1), (DummyVectorEnv, 4), (SubprocVectorEnv, 2)])
def test_tianshou_collects(env_id, kind, count):
    envs, buffer = kind([lambda: gym.make(f"twentyone:{env_id}")] * count), VectorReplayBuffer(400, count)
    envs.seed(0)
    collector = Collector(Policy(action_space=envs.action_space[0]), envs, buffer)
    assert collector.collect(n_step=400, random=True, reset_before_collect=True).n_collected_steps == 400
    batch = buffer[:]
    assert batch.info.action_mask.shape == (400, envs.action_space[0].n)
    assert all(batch.info.outcome[batch.terminated])
    envs.close()


@pytest.mark.filterwarnings("ignore:.*is set to None")
@pytest.mark.parametrize("env_id", [CLASSIC, *ARRAY_IDS])
def test_minari_records_infos(env_id, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, last_infos = minari.DataCollector(gym.make(env_id), record_infos=True), []
    env.action_space.seed(0)
    for seed in [*range(8), None]:
        env.reset(seed=seed, options=None if seed is not None else {"minari_autoseed": False})
        while not (step := env.step(env.action_space.sample()))[2]:
            pass
        last_infos.append(step[4])
    dataset = env.create_dataset("cards-v0")
    for episode, info in zip(dataset.iterate_episodes(), last_infos, strict=True):
        assert len(episode.infos["action_mask"]) == len(episode.actions) + 1
        assert json.loads(episode.infos["hands"][-1].item()) == info["hands"]
        assert json.loads(episode.infos["hands"][0].item()) == []
    assert dataset.recover_environment().spec.id == env_id


@pytest.mark.parametrize("env_id", ARRAY_IDS)
@pytest.mark.parametrize("keywords", [{}, {"frame_skip": 1, "categorical_action_encoding": True}], ids=str)
def test_torchrl_makes_the_environment(env_id, keywords):
    env = GymEnv(env_id, **keywords)
    check_env_specs(env)
    assert len(env.rollout(20, break_when_any_done=False)) == 20


@pytest.mark.parametrize("env_id", ARRAY_IDS)
def test_torchrl_takes_many_tables(env_id):
    in_workers = GymEnv(f"twentyone:{env_id}", num_envs=2, reveal=False)
    for env in (in_workers, GymWrapper(gym.make_vec(env_id, 2, autoreset_mode="SameStep"))):
        assert env.rollout(20, break_when_any_done=False).shape == (2, 20)
        env.close()


@pytest.mark.parametrize("env_id", [CLASSIC, ARRAY_IDS[0]])
def test_numpy_to_torch_with_same_step(env_id):
    def make():
        envs = gym.make_vec(env_id, 2, autoreset_mode="SameStep")
        envs.reset(seed=0, options={"hand": "2 3", "upcard": "5"})
        return envs

    final = gym.wrappers.vector.NumpyToTorch(make()).step(torch.tensor([0, 1]))[4]["final_obs"]
    assert np.array_equal(final[0], make().step([0, 1])[4]["final_obs"][0])
    assert not final[1].any()


@pytest.mark.parametrize("env_id", [CLASSIC, *ARRAY_IDS])
def test_numpy_to_torch_on_one_table(env_id):
    env = gym.wrappers.NumpyToTorch(gym.make(env_id))
    env.reset(seed=0)
    while not (step := env.step(torch.tensor(0)))[2]:
        pass
    assert isinstance(step[4]["action_mask"], torch.Tensor)


@pytest.mark.parametrize("env_id", [CLASSIC, *ARRAY_IDS])
def test_collected_steps_go_to_minari_and_back(env_id, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data = twentyone.collect("random", env_id, episodes=20)
    data.to_minari("cards/random-v0")
    dataset = minari.load_dataset("cards/random-v0")
    episodes = list(dataset.iterate_episodes())
    assert np.concatenate([one.actions for one in episodes]).tolist() == data.actions.tolist()
    assert [one.rewards.sum() for one in episodes] == pytest.approx(data.returns)
    assert np.concatenate([one.infos["probability"][1:] for one in episodes]).tolist() == data.probabilities.tolist()
    assert (np.concatenate([one.infos["action_mask"][:-1] for one in episodes]) == data.masks).all()
    assert dataset.recover_environment().unwrapped.game == data.env.game
    with pytest.raises(twentyone.InputError, match="already exists"):
        data.to_minari("cards/random-v0")
