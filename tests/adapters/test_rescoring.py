"""Scoring a network again and again: each score is of the network as it is then, and `exact` is checked anew."""

import itertools
import pickle
import threading
from dataclasses import asdict, replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import BLACKJACK, CLASSIC
from stable_baselines3 import DQN, PPO

import twentyone
from twentyone.agents.adapters.policy_reader import Reader
from twentyone.agents.adapters.wrappers.probing import fixed_observations
from twentyone.agents.adapters.wrappers.stack import UserEnv


def network(width=3):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(width, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2))


def method_of(agent, env=CLASSIC):
    return twentyone.evaluate(agent, env, gives="logits").method


def test_a_result_is_of_the_network_as_it_was_when_scored():
    net, mdp = network(), twentyone.mdp(CLASSIC)
    results, wanted = [], []
    for _ in range(2):
        q = net(torch.tensor(mdp.observations, dtype=torch.float32)).detach().numpy()
        wanted.append(mdp.accuracy(q, net).error)
        results.append(twentyone.evaluate(net, CLASSIC, gives="q_values"))
        net[2].weight.data.neg_()
    assert results[0].value != results[1].value
    results[1] = pickle.loads(pickle.dumps(results[1]))
    assert [result.accuracy.error for result in results] == pytest.approx(wanted, abs=1e-5)


def trained(kind, env):
    """An agent, its arguments for `evaluate`, and the module that holds its values."""
    if kind in (DQN, PPO):
        settings = {"n_steps": 64, "n_epochs": 1} if kind is PPO else {"buffer_size": 64, "learning_starts": 32}
        model = kind("MlpPolicy", env, gamma=0.9, seed=0, **settings).learn(64)
        return model, {}, model.policy
    if kind == "critic":
        critic = torch.nn.Sequential(torch.nn.Linear(45, 1), torch.nn.Dropout())
        return network(45), {"gives": "logits", "critic": critic}, critic
    return (net := network(45)), {"gives": "q_values"}, net


@pytest.mark.parametrize("kind", [DQN, PPO, "critic", "q_values"])
def test_a_stock_network_is_asked_for_its_values_only_when_they_are_read(kind):
    env = gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    agent, arguments, module = trained(kind, env)
    assert Reader(UserEnv(env), **arguments).read(agent).estimates.of_a_copy() is not None
    later = twentyone.evaluate(agent, env, **arguments)
    module.lock = threading.Lock()  # which cannot be copied, so the values are read at once
    assert Reader(UserEnv(env), **arguments).read(agent).estimates.of_a_copy() is None
    at_once = twentyone.evaluate(agent, env, **arguments)
    for weights in module.parameters():
        weights.data.neg_()
    assert later.accuracy == at_once.accuracy != twentyone.evaluate(agent, env, **arguments).accuracy


def test_accuracy_is_a_field_of_a_result():
    result = twentyone.evaluate(network(), CLASSIC, gives="q_values")
    assert "_measured" not in vars(result)
    assert replace(result, rules="other").accuracy == result.accuracy
    assert asdict(result)["accuracy"]["error"] == result.accuracy.error > 0
    assert replace(result, accuracy=None).accuracy is None


def late_by_one(calls):
    """A counter that no search of variables can see, and that tells only after many single calls."""
    return lambda module, inputs, output: output * 2 if len(output) == 1 and next(calls) > 80 else output


class Noisy(torch.nn.Tanh):
    def forward(self, x):
        return torch.nn.functional.dropout(x, training=True)


CHANGES = {
    "hook": lambda net: net[2].register_forward_hook(late_by_one(itertools.count())),
    "layer": lambda net: net.__setitem__(1, Noisy()),
    "method": lambda net: setattr(net[1], "forward", lambda x: x + torch.randn_like(x)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_network_that_gains_memory_or_chance_between_scores_is_caught(change):
    net = network()
    policy = twentyone.as_policy(net, CLASSIC, gives="logits")
    assert policy.agent.is_stock_network()
    CHANGES[change](net)
    assert not policy.agent.is_stock_network()
    assert method_of(net) == "simulated"


def test_a_patched_class_a_global_hook_and_a_replaced_predict_are_no_stock(monkeypatch):
    model = DQN("MlpPolicy", gym.wrappers.FlattenObservation(gym.make(CLASSIC)), buffer_size=1)
    agent = Reader(UserEnv(CLASSIC)).read(model).agent
    assert agent.is_stock_network()
    with torch.nn.modules.module.register_module_forward_hook(lambda *_: None):
        assert not agent.is_stock_network()
    for owner, name in ((torch.nn.ReLU, "forward"), (model.policy, "_predict"), (model, "predict")):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, lambda *_: None)
            assert not agent.is_stock_network()


def test_a_flattening_wrapper_that_gains_a_memory_is_caught():
    net, env = network(45), gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    assert method_of(net, env) == "exact"
    flatten, calls = env.func, itertools.count()
    env.func = lambda seen: flatten(seen) * (next(calls) % 50 > 0)
    assert method_of(net, env) == "simulated"


@pytest.mark.parametrize("env_id", [BLACKJACK, "Blackjack-v1", "twentyone/TwentyOne-v0"])
def test_a_batch_is_flattened_as_gymnasium_flattens_each(env_id):
    env = gym.wrappers.FlattenObservation(gym.make(env_id))
    user_env = UserEnv(env)
    observations = user_env.game.all_states().observations[::97].astype(np.int64)
    with fixed_observations(user_env) as fixed_env:
        batch = fixed_env.inputs_for(observations).native_batch
    np.testing.assert_array_equal(batch.shown, [env.observation(one) for one in observations], strict=True)


def test_a_module_that_differentiates_as_it_acts_keeps_its_gradients():
    class Slope(torch.nn.Module):
        def forward(self, x):
            x.requires_grad_()
            return torch.autograd.grad((x**2).sum(), x)[0][:, :2]

    assert method_of(Slope()) == "exact"


class OwnForward(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers, self.remembers, self.later = network(), False, late_by_one(itertools.count())

    def forward(self, x):
        return self.later(self, x, self.layers(x)) if self.remembers else self.layers(x)


def test_a_checked_module_is_checked_in_full_again_if_more_than_its_weights_change():
    net = OwnForward()
    agent = Reader(UserEnv(CLASSIC), gives="logits").read(net).agent
    assert not agent.is_pure_network()
    first = twentyone.evaluate(net, CLASSIC, gives="logits")
    net.layers[2].weight.data.neg_()
    assert agent.is_pure_network() and twentyone.evaluate(net, CLASSIC, gives="logits").value != first.value
    net.remembers = True
    assert not agent.is_pure_network() and method_of(net) == "simulated"
