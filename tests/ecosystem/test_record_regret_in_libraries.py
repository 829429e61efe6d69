"""`RecordRegret` sees the play of Tianshou's and TorchRL's collectors. Run these with `make test-ecosystem`."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from tianshou.algorithm.algorithm_base import Policy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from torchrl.envs import GymWrapper

import twentyone

ENV_ID = "twentyone/Blackjack-v0"
STEPS = 4000


@pytest.fixture(scope="module")
def exact_regret():
    """The regret of drawing from all six actions, legal or not, as both libraries' random play does."""
    return twentyone.evaluate(lambda observation: np.full(6, 1 / 6), ENV_ID, gives="probabilities").regret


def assert_agrees(summary, exact_regret, rounds_played, num_envs=1):
    low, high = summary.regret_interval
    standard_error = (high - low) / (2 * 1.96)
    assert summary.regret == pytest.approx(exact_regret, abs=4 * standard_error)
    # A vector's summary stops at the oldest round in play, and the other tables may have ended a few since.
    assert 0 <= rounds_played - summary.rounds <= 10 * (num_envs - 1)


def test_tianshou_collects_from_watched_environments(exact_regret):
    watched = [twentyone.RecordRegret(gym.wrappers.FlattenObservation(gym.make(ENV_ID))) for _ in range(2)]
    envs, buffer = DummyVectorEnv([lambda env=env: env for env in watched]), VectorReplayBuffer(STEPS, 2)
    envs.seed(0)
    collector = Collector(Policy(action_space=envs.action_space[0]), envs, buffer)
    collector.collect(n_step=STEPS, random=True, reset_before_collect=True)

    assert not buffer.hasnull()  # Tianshou's trainers refuse a buffer with NaN, even in an info
    for env, its_buffer in zip(watched, buffer.buffers, strict=True):
        steps, summary = its_buffer[:], env.summary()
        assert_agrees(summary, exact_regret, steps.terminated.sum())
        in_complete_rounds = steps.info.regret[: np.flatnonzero(steps.terminated)[-1] + 1]
        assert in_complete_rounds.sum() == pytest.approx(summary.regret * summary.rounds)


def test_tianshou_vector_is_refused():
    with pytest.raises(twentyone.InputError, match="around each environment"):
        twentyone.RecordRegret(DummyVectorEnv([lambda: gym.make(ENV_ID)]))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: gym.make(ENV_ID), id="single"),
        pytest.param(lambda: gym.make_vec(ENV_ID, 20, autoreset_mode="SameStep"), id="SameStep"),
        pytest.param(lambda: gym.make_vec(ENV_ID, 20, autoreset_mode="Disabled"), id="Disabled"),
    ],
)
def test_torchrl_rolls_out_a_watched_environment(make, exact_regret):
    watched = twentyone.RecordRegret(make())
    num_envs = getattr(watched, "num_envs", 1)
    env = GymWrapper(watched, categorical_action_encoding=True)
    env.set_seed(0)
    torch.manual_seed(0)
    rounds = watched.summary().rounds  # with SameStep, GymWrapper plays a few steps of its own to find the info's keys
    steps = env.rollout(STEPS // num_envs, break_when_any_done=False)
    rounds += steps["next", "terminated"].sum().item()
    assert_agrees(watched.summary(), exact_regret, rounds, num_envs)
