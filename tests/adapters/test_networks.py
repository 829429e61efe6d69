"""Torch modules and Stable-Baselines3 models, with the wrappers that they were trained under."""

from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import BLACKJACK, CLASSIC, STATES
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

import twentyone
from twentyone import InputError
from twentyone.training.callbacks import RegretCallback


def flattened():
    return gym.wrappers.FlattenObservation(gym.make(f"twentyone:{CLASSIC}"))


ONE_HOT = np.array([flattened().observation(state) for state in STATES], np.float32)


def value_of(answers):
    return pytest.approx(twentyone.evaluate(dict(zip(STATES, answers.tolist(), strict=True)), CLASSIC).value, abs=1e-6)


def network(*layers):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(45, 16), *layers, torch.nn.Linear(16, 2))


def test_a_module_is_scored_in_eval_mode_and_left_in_its_own():
    net = network(torch.nn.BatchNorm1d(16), torch.nn.Dropout(0.5), torch.nn.ReLU())
    before = deepcopy(net.state_dict())
    outputs = deepcopy(net).eval()(torch.from_numpy(ONE_HOT))
    for env in (flattened(), CLASSIC):
        assert twentyone.evaluate(net, env).value == value_of(outputs.argmax(1))
    assert twentyone.evaluate(net, flattened(), gives="logits").value == value_of(outputs.softmax(1))
    assert all(module.training for module in net.modules())
    torch.testing.assert_close(net.state_dict(), before)


@pytest.mark.parametrize("last", [torch.nn.Softmax(-1), torch.nn.LogSoftmax(-1)])
def test_a_module_that_ends_in_a_distribution_is_sampled_from(last):
    wanted = network()(torch.from_numpy(ONE_HOT)).softmax(1)
    assert twentyone.evaluate(torch.nn.Sequential(network(), last), flattened()).value == value_of(wanted)


def test_functions_and_methods_around_a_module():
    net = network(torch.nn.Tanh()).double()
    outputs = net(torch.from_numpy(ONE_HOT).double())

    class Agent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.actor = net

        def get_action_and_value(self, x, action=None):
            distribution = torch.distributions.Categorical(logits=self.actor(x))
            action = distribution.sample()
            return action, distribution.log_prob(action), distribution.entropy(), torch.zeros(len(x))

    assert twentyone.evaluate(lambda x: net(x.double()).argmax(-1), flattened()).value == value_of(outputs.argmax(1))
    sampled = twentyone.evaluate(Agent(), flattened(), simulate=1000)
    assert sampled.method == "simulated"
    assert abs(sampled.value - value_of(outputs.softmax(1)).expected) < 2 * sampled.margin


def test_a_module_whose_best_output_may_be_illegal_has_to_say_what_it_gives():
    torch.manual_seed(0)
    net = torch.nn.Linear(12, 6)
    with pytest.raises(InputError, match=r'illegal move.*gives="q_values"'):
        twentyone.evaluate(net, BLACKJACK)
    assert twentyone.evaluate(net, BLACKJACK, gives="q_values").illegal_moves == 0


def test_a_recurrent_module_gets_its_state_back():
    class Recurrent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.cell, self.head = torch.nn.GRUCell(45, 4), torch.nn.Linear(4, 2)

        def forward(self, x, hidden=None):
            hidden = self.cell(x, hidden)
            return self.head(hidden), hidden

    assert "carries a memory" in twentyone.evaluate(Recurrent(), flattened(), simulate=50).read_as


@pytest.fixture(scope="module")
def normalised():
    env = VecNormalize(make_vec_env(flattened, 2))
    callback = RegretCallback(CLASSIC, every=10**6)
    model = PPO("MlpPolicy", env, n_steps=128, n_epochs=2, seed=0).learn(512, callback)
    return model, env, callback, value_of(model.predict(env.normalize_obs(ONE_HOT), deterministic=True)[0])


def test_a_model_under_vec_normalize(normalised, tmp_path):
    model, env, callback, wanted = normalised
    before = deepcopy(vars(env.obs_rms))
    assert twentyone.evaluate(model, CLASSIC).value == wanted  # through the wrappers that it still has
    assert callback.curve[-1]["value"] == wanted
    assert "training=False" in twentyone.evaluate(model, env, simulate=50).read_as
    np.testing.assert_equal(vars(env.obs_rms), before)
    assert env.training

    model.save(tmp_path / "model.zip")
    env.save(tmp_path / "statistics.pkl")
    frozen = VecNormalize.load(tmp_path / "statistics.pkl", DummyVecEnv([flattened]))
    frozen.training = False
    result = twentyone.evaluate(tmp_path / "model.zip", frozen)
    assert (result.method, result.value) == ("exact", wanted)
    assert "done to them by VecNormalize" in result.read_as


def test_a_model_without_its_normaliser_is_refused(normalised, tmp_path):
    model = normalised[0]
    model.save(tmp_path / "model.zip")
    for agent, env in ((model, flattened()), (tmp_path / "model.zip", flattened()), (tmp_path / "model.zip", CLASSIC)):
        with pytest.raises(InputError, match="give the environment that it was trained on"):
            twentyone.evaluate(agent, env)


@pytest.mark.slow
def test_tables_in_other_processes():
    env = make_vec_env(flattened, 1, vec_env_cls=SubprocVecEnv)
    model = PPO("MlpPolicy", env, seed=0)
    assert twentyone.evaluate(model, env).value == value_of(model.predict(ONE_HOT, deterministic=True)[0])
    assert env.reset().shape == (1, 45)
    env.close()


def test_stacked_frames_and_recurrent_models_are_played_for_real(tmp_path):
    env = VecFrameStack(DummyVecEnv([flattened] * 2), 2)
    assert "VecFrameStack remembers" in twentyone.evaluate(PPO("MlpPolicy", env), env, simulate=50).read_as
    RecurrentPPO("MlpLstmPolicy", flattened(), policy_kwargs={"lstm_hidden_size": 4}).save(tmp_path / "lstm.zip")
    assert "carries a memory" in twentyone.evaluate(tmp_path / "lstm.zip", CLASSIC, simulate=50).read_as


def test_a_wrapper_that_gives_masks_of_its_own():
    env = ActionMasker(gym.make(BLACKJACK), lambda inner: inner.unwrapped.action_masks() & (np.arange(6) < 1))
    result = twentyone.evaluate(MaskablePPO("MlpPolicy", env, seed=0), env)
    assert (result.method, result.value) == ("exact", twentyone.evaluate("stick-2").value)


def test_a_module_that_was_written_for_one_observation_is_given_one():
    wanted = network()(torch.from_numpy(ONE_HOT)).softmax(1)
    result = twentyone.evaluate(torch.nn.Sequential(network(), torch.nn.Softmax(dim=0)), flattened())
    assert result.method == "exact" and result.value == value_of(wanted)


def test_the_agent_of_pytorchs_tutorial_is_given_a_batch_of_one():
    net = network()

    def select_action(state):
        return net(state).max(1).indices.view(1, 1)

    assert twentyone.evaluate(select_action, flattened()).value == value_of(net(torch.from_numpy(ONE_HOT)).argmax(1))
    with pytest.raises(InputError, match="shapes cannot be multiplied"):
        twentyone.evaluate(select_action, CLASSIC)


def scaled():
    space = gym.spaces.Box(0, 1, (3,))
    return gym.wrappers.TransformObservation(gym.make(CLASSIC), lambda seen: np.float32(seen) / 32, space)


def test_a_normaliser_over_scaled_observations_is_not_lost(tmp_path):
    envs = VecNormalize(DummyVecEnv([scaled] * 8))
    model = PPO("MlpPolicy", envs, n_steps=8, n_epochs=1, seed=0).learn(64)
    wanted = model.predict(envs.normalize_obs(np.float32(STATES) / 32), deterministic=True)[0]
    assert twentyone.evaluate(model.predict, CLASSIC).value == value_of(wanted)
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="normalised observations"):
        twentyone.evaluate(tmp_path / "model.zip", scaled())
