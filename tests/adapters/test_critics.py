"""The critic of an agent that returns `(logits, value)`, and the reasons that a result has no accuracy."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import BLACKJACK, CLASSIC, PLAIN
from torch.distributions import Categorical

import twentyone
from twentyone.agents.adapters.policy_reader import Reader
from twentyone.agents.adapters.wrappers.stack import UserEnv


class TwoHeads(torch.nn.Module):
    def __init__(self, pack=lambda logits, value: (logits, value)):
        super().__init__()
        torch.manual_seed(0)
        self.actor, self.critic, self.pack = torch.nn.Linear(3, 2), torch.nn.Linear(3, 1), pack

    def forward(self, x):
        return self.pack(self.actor(x / 10), self.critic(x / 10))


def read(agent, env=CLASSIC, **options):
    return Reader(UserEnv(env), **options).read(agent)


@pytest.fixture(scope="module")
def wanted():
    net, mdp = TwoHeads(), twentyone.mdp(CLASSIC)
    with torch.no_grad():
        logits, values = net(torch.tensor(mdp.observations, dtype=torch.float32))
    return mdp.accuracy(values[:, 0].numpy(), logits.double().softmax(1).numpy())


def for_one_observation(observation, net=TwoHeads()):  # noqa: B008
    logits, value = net(torch.tensor(observation, dtype=torch.float32))
    return logits.detach().numpy(), value.item()


@pytest.mark.parametrize(
    ("agent", "gives"),
    [
        (TwoHeads(), "logits"),
        (TwoHeads(lambda logits, value: (logits.softmax(-1), value.squeeze())), None),
        (TwoHeads(lambda logits, value: (Categorical(logits=logits), value[:, 0])), None),
        (TwoHeads(lambda logits, value: (Categorical(logits=logits), value)), "logits"),
        (for_one_observation, "logits"),
    ],
)
def test_the_second_of_a_pair_is_the_critic(agent, gives, wanted):
    result = twentyone.evaluate(agent, CLASSIC, gives=gives)
    assert (result.accuracy.of, result.why_no_accuracy) == ("critic", None)
    assert (result.accuracy.error, result.accuracy.bias) == pytest.approx((wanted.error, wanted.bias), abs=1e-5)


@pytest.mark.parametrize(
    ("extras", "why"),
    [
        (lambda moves, value: [moves.sample()], "neither"),
        (lambda moves, value: [moves.sample().float()], "an action"),
        (lambda moves, value: [moves.log_prob(moves.sample())], "a log-probability"),
        (lambda moves, value: [moves.entropy()], "an entropy"),
        (lambda moves, value: [value.expand(-1, 4)], "neither"),
        (lambda moves, value: [value, value], "3 things"),
    ],
)
def test_nothing_else_is_taken_for_a_critic(extras, why):
    net = TwoHeads(lambda logits, value: (logits, *extras(Categorical(logits=logits), value)))
    policy = read(net, gives="logits")
    assert policy.estimates is None and why in policy.unmeasured.why


def test_a_recurrent_state_of_one_number_is_no_critic():
    class Named(TwoHeads):
        def forward(self, x, hidden=None):
            return super().forward(x)

    class Unnamed(TwoHeads):
        def forward(self, x, carry=None):
            return super().forward(x)

    assert [read(kind(), gives="logits").estimates for kind in (Named, Unnamed)] == [None, None]


def test_a_pair_without_gives_is_played_greedily_and_says_what_settles_its_accuracy():
    unsaid, said = (twentyone.evaluate(TwoHeads(), CLASSIC, gives=gives) for gives in (None, "q_values"))
    assert (unsaid.value, unsaid.accuracy, said.accuracy.of) == (said.value, None, "q_values")
    assert 'gives="logits"' in unsaid.why_no_accuracy and unsaid.why_no_accuracy in str(unsaid)


def test_a_given_critic_wins_and_either_answers_for_a_bust_hand():
    net, bust = TwoHeads(), np.array([[25, 10, 0]])
    assert read(net, gives="logits", critic=lambda x: x[:, 0]).estimates.values(bust) == [25]
    value = net(torch.tensor(bust, dtype=torch.float32))[1].item()
    assert read(net, gives="logits").estimates.values(bust) == pytest.approx([value])
    full_bust = np.pad(bust, ((0, 0), (0, 9)))
    assert read(net, BLACKJACK, gives="logits").estimates.values(full_bust).shape == (1,)


Q = {state: np.eye(2)[move] - 0.5 for state, move in PLAIN.items()}


def swapped():
    env = gym.make(CLASSIC)
    return gym.wrappers.TransformAction(env, lambda action: 1 - action, env.action_space)


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: (torch.nn.Linear(7, 2), "twenty-one"), "no transition model"),
        (lambda: (TwoHeads(), swapped()), "TransformAction"),
        (lambda: (TwoHeads(lambda q, _: q + torch.randn_like(q)), CLASSIC), "played for real"),
        (lambda: (twentyone.as_policy(Q, CLASSIC), BLACKJACK), "other rules"),
    ],
)
def test_an_agent_with_values_is_told_why_they_are_not_measured(make, why):
    result = twentyone.evaluate(*make(), gives="q_values")
    assert result.accuracy is None and why in result.why_no_accuracy
    assert sum(result.why_no_accuracy in note for note in result.all_notes()) == 1


def test_a_policy_without_values_has_a_reason_but_no_note():
    result = twentyone.evaluate("dealer", CLASSIC)
    assert "neither" in result.to_dict()["why_no_accuracy"] and not result.all_notes()
