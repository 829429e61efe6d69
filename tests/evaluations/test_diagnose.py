"""`diagnose` names planted bugs, and never accuses a correct learner. `benchmarks/diagnosis.py` tries far more runs."""

import random
from collections import Counter, defaultdict

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import BLACKJACK, CLASSIC, ROOT, TWENTY_ONE, run_script, slow
from stable_baselines3 import DQN, PPO

import twentyone
from twentyone import InputError, diagnose


def backed_up(mdp, next_values):
    """One step of value iteration, with any junk at all as the value of an illegal action."""
    q = mdp.rewards + (mdp.transitions @ np.append(next_values[:-1], 0)).reshape(mdp.rewards.shape)
    return np.where(mdp.action_mask, q, np.random.default_rng(0).uniform(0, 1, q.shape))


def over_illegal_actions(mdp):
    q = np.zeros(mdp.rewards.shape)
    for _ in range(20):
        q = backed_up(mdp, q.max(axis=1))
    return q


FIXED_POINTS = {
    "max_over_illegal_actions": over_illegal_actions,
    "stale_target": lambda mdp: backed_up(mdp, np.full(len(mdp.observations), 0.1)),
    "wrong_discount": lambda mdp: mdp.q_values(gamma=0.7),
    "bootstraps_past_the_end": lambda mdp: mdp.q_values() - 2,
}


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize("cause", FIXED_POINTS)
def test_the_fixed_point_of_each_bug_is_named(cause, noise):
    q = FIXED_POINTS[cause](twentyone.mdp(BLACKJACK))
    found = diagnose(q + np.random.default_rng(0).normal(0, noise, q.shape), BLACKJACK, gives="q_values")
    assert found.causes == [cause] and not found.is_undertrained
    (finding,) = found.findings
    assert "residual" in finding.evidence and " ".join(finding.check.split()) in " ".join(str(found).split())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_minus_infinity_is_a_value_that_is_not_known():
    mdp = twentyone.mdp(CLASSIC)
    q = dict(zip(map(tuple, mdp.observations[:-1].tolist()), mdp.q_values()[:-1].tolist(), strict=True))
    busts = {(22, 10, 0): [-np.inf, -np.inf]}  # a final observation
    found = diagnose(q | {(20, 5, 0): [-np.inf, -0.85]} | busts, CLASSIC, gives="q_values")
    assert (found.causes, found.is_undertrained) == ([], False)


def test_a_run_that_may_have_ended_before_its_first_target_update_is_told_to_train_longer():
    mdp = twentyone.mdp(TWENTY_ONE, decks=None)
    q = FIXED_POINTS["stale_target"](mdp)
    rough = q + np.random.default_rng(0).normal(0, [0.07, 0.01], q.shape)
    assert diagnose(q, TWENTY_ONE, decks=None, gives="q_values").causes == ["stale_target"]
    found = diagnose(rough, TWENTY_ONE, decks=None, gives="q_values")
    assert (found.causes, found.is_undertrained) == ([], True) and "load_state_dict" in found.notes[0]


def test_a_stated_discount_is_no_bug_and_another_is_found():
    q = twentyone.mdp(TWENTY_ONE, decks=None).q_values(gamma=0.99)
    assert diagnose(q, TWENTY_ONE, decks=None, gives="q_values", gamma=0.99).causes == []
    assert "fits best, 0.99" in diagnose(q, TWENTY_ONE, decks=None, gives="q_values", gamma=0.9).findings[0].evidence


def exploring(mdp, epsilon=0.3):
    return (1 - epsilon) * mdp.probabilities() + epsilon * mdp.action_mask / mdp.action_mask.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("values", "is_undertrained", "note"),
    [
        (lambda mdp: mdp.q_values(), False, ""),
        (lambda mdp: 0.1 * mdp.q_values(), False, "times the true ones"),
        (lambda mdp: 1e30 * mdp.q_values(), False, "times the true ones"),
        (lambda mdp: 100 * mdp.q_values() + np.random.default_rng(0).normal(0, 20, (291, 2)), True, ""),
        (lambda mdp: mdp.q_values(exploring(mdp), gives="probabilities"), False, "SARSA"),
        (lambda mdp: mdp.q_values() + np.random.default_rng(0).normal(0, 0.3, (291, 2)), True, ""),
        (lambda mdp: np.random.default_rng(0).normal(0, 0.01, (291, 2)), True, ""),
        (lambda mdp: np.full((291, 2), 10.0), True, ""),
        (lambda mdp: np.zeros((291, 2)), True, ""),
    ],
)
def test_correct_values_are_not_accused(values, is_undertrained, note):
    found = diagnose(values(twentyone.mdp(CLASSIC)), CLASSIC, gives="q_values")
    assert (found.causes, found.is_undertrained) == ([], is_undertrained)
    assert ("train longer" in str(found)) == is_undertrained and note in " ".join(found.notes)


def q_learning(steps, bug=None, initial=0.0):
    """The loop of Gymnasium's tutorial, with a step size of 1/N."""
    env, rng = gym.make(CLASSIC, reveal=False), random.Random(0)
    q, visits = defaultdict(lambda: [initial, initial]), Counter()

    def learn(state, target):
        visits[state, action] += 1
        q[state][action] += (target - q[state][action]) / visits[state, action] ** 0.8

    def choose(state):
        return rng.randrange(2) if rng.random() < 0.3 else int(q[state][1] > q[state][0])

    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = choose(state)
        next_state, reward, done, _, _ = env.step(action)
        learn(state, reward + (0 if done and bug != "bootstraps_past_the_end" else max(q[next_state])))
        state = env.reset()[0] if done else next_state
        if done and bug == "autoreset_steps":
            action = choose(next_state)
            learn(next_state, max(q[state]))
    return dict(q)


@pytest.mark.parametrize("bug", [None, "bootstraps_past_the_end", "autoreset_steps"])
def test_a_real_tabular_learner(bug):
    assert diagnose(q_learning(60_000, bug), CLASSIC).causes == ([bug] if bug else [])


@pytest.mark.parametrize(("steps", "initial"), [(5, 0.0), (2000, 0.0), (2000, 5.0)])
def test_a_real_learner_that_has_just_begun_is_told_to_train_longer(steps, initial):
    found = diagnose(q_learning(steps, initial=initial), CLASSIC, gives="q_values")
    assert found.causes == [] and "train longer" in found.verdict


def test_rewards_that_a_wrapper_shifts_are_not_taken_for_a_bug():
    env = gym.wrappers.TransformReward(gym.make(CLASSIC), lambda reward: reward + 2)
    found = diagnose(twentyone.mdp(CLASSIC).q_values() + 2, env, gives="q_values")
    assert found.causes == [] and "TransformReward may shift" in found.notes[0]


class ActorCritic(torch.nn.Module):
    """Looks up its logits and its values."""

    def __init__(self, mdp, logits, values):
        super().__init__()
        self.rows = {tuple(row): state for state, row in reversed(list(enumerate(mdp.observations.tolist())))}
        self.logits, self.values = torch.tensor(logits), torch.tensor(values)

    def forward(self, observations):
        states = [self.rows.get(tuple(row), -1) for row in observations.tolist()]
        return self.logits[states], self.values[states]


def blurred(mdp, policy, values):
    """Each state has the mean value of those with its total, as in a critic that has not learned the upcards."""
    visits, totals = mdp.occupancy(policy).sum(axis=1), mdp.observations[:, 0]
    return (np.bincount(totals, visits * values) / np.maximum(np.bincount(totals, visits), 1e-9))[totals]


CRITICS = {
    "right": (lambda mdp, policy, values: values, False),
    "blurred": (blurred, False),
    "far off": (lambda mdp, policy, values: values + 20, True),
    "shifted": (lambda mdp, policy, values: values + 0.3, True),
    "never bootstraps": (lambda mdp, policy, values: mdp.state_values(policy, gamma=0), True),
    "constant": (lambda mdp, policy, values: np.full(len(values), -0.05), True),
}


@pytest.mark.parametrize("kind", CRITICS)
def test_a_critic_is_held_to_its_own_policy(kind):
    (change, is_wrong), mdp = CRITICS[kind], twentyone.mdp(TWENTY_ONE, decks=None)
    policy = exploring(mdp, 0.05)
    agent = ActorCritic(mdp, np.log(policy + 1e-12), change(mdp, policy, mdp.state_values(policy)))
    found = diagnose(agent, TWENTY_ONE, decks=None, gives="logits")
    assert found.causes == (["critic_is_wrong"] if is_wrong else [])
    assert ("index slip in GAE" in " ".join(str(found).split())) == (kind != "right")


@pytest.mark.parametrize(("now", "before"), [(0.4, 0.7), (0.4, 1.0), (0.05, 0.7)])
def test_a_critic_that_lags_behind_its_policy_is_not_accused(now, before):
    mdp = twentyone.mdp(CLASSIC)
    policy, earlier = exploring(mdp, now), exploring(mdp, before)
    found = diagnose(ActorCritic(mdp, np.log(policy + 1e-12), mdp.state_values(earlier)), CLASSIC, gives="logits")
    assert found.causes == []


@pytest.mark.slow
def test_ppo_after_its_first_few_updates_is_told_to_train_longer(tmp_path):
    found = diagnose(twentyone.train(CLASSIC, "ppo", steps=100_000, seed=0, out=tmp_path / "run"), CLASSIC)
    assert found.causes == [] and found.is_undertrained


def test_a_network_that_a_wrong_input_has_saturated_is_not_accused():
    mdp = twentyone.mdp(CLASSIC)
    found = diagnose(
        ActorCritic(mdp, np.tile([9.0, 0], (291, 1)), np.random.default_rng(0).normal(3, 0.001, 291)),
        CLASSIC,
        gives="logits",
    )
    assert found.causes == [] and "same input as in your own loop" in found.notes[0]


def test_an_actor_that_was_trained_without_a_mask_is_not_accused():
    """Its way to stand is an illegal action, so that its masked policy hits on everything."""
    mdp = twentyone.mdp(BLACKJACK)
    stands = mdp.probabilities("dealer")[:, 0] > 0
    logits = np.where(stands[:, None], [0.0, 5, 0, 0, 0, 20], [0.0, 20, 0, 0, 0, 0])
    logits[mdp.action_mask[:, 5]] = [20, 0, 0, 0, 0, 0]
    found = diagnose(ActorCritic(mdp, logits, mdp.state_values("dealer")), BLACKJACK, gives="logits")
    assert (found.causes, found.is_undertrained) == ([], False) and "no action mask" in found.notes[0]


@pytest.mark.parametrize("algorithm", [DQN, PPO])
def test_an_untrained_sb3_model_has_its_own_discount(algorithm):
    env = gym.wrappers.FlattenObservation(gym.make("Blackjack-v1"))
    found = diagnose(algorithm("MlpPolicy", env, gamma=0.9, seed=0), twentyone.RecordRegret(env))
    assert (found.causes, found.is_undertrained, found.accuracy.gamma) == ([], True, 0.9)


@pytest.mark.parametrize(
    ("agent", "env", "words"),
    [
        ("dealer", BLACKJACK, "neither Q-values nor a critic"),
        ("dealer", TWENTY_ONE, "use decks=None"),
        (lambda observation: random.randrange(2), CLASSIC, "give the network or the table"),
    ],
)
def test_refusals(agent, env, words):
    with pytest.raises(InputError, match=words):
        diagnose(agent, env)


def test_the_dqn_script(tmp_path):
    printed = run_script("training/train_dqn.py", "--steps", "2000", "--log", str(tmp_path / "dqn.csv"))
    assert "Costliest mistakes" in printed and "train longer" in printed and (tmp_path / "dqn.csv").exists()


@pytest.mark.parametrize(
    ("cause", "right", "wrong"),
    [
        slow(None, "", ""),
        slow("bootstraps_past_the_end", "GAMMA * ~terminated *", "GAMMA *"),
        slow("max_over_illegal_actions", "next_q.masked_fill(~next_masks, -torch.inf)", "next_q"),
        slow("stale_target", "update % UPDATES_A_TARGET == 0", "False"),
        slow("autoreset_steps", "next_masks, torch.tensor(terminated)\n", "next_masks, resetting\n"),
        slow("wrong_discount", "GAMMA * ~", "0.8 * ~"),
    ],
)
def test_bugs_planted_in_the_dqn_script(cause, right, wrong):
    assert causes_in_the_script({right: wrong}, 300_000) == ([cause] if cause else [])


@pytest.mark.slow
def test_values_that_grow_in_step_with_the_rewards_are_not_taken_for_scaled_ones():
    changes = {"GAMMA * ~terminated *": "GAMMA *", "mse_loss": "smooth_l1_loss"}
    assert causes_in_the_script(changes, 100_000) == ["bootstraps_past_the_end"]


def causes_in_the_script(changes, steps):
    source, script = (ROOT / "training" / "train_dqn.py").read_text(), {"__name__": "planted"}
    for right, wrong in changes.items():
        assert right in source
        source = source.replace(right, wrong)
    exec(source, script)
    q_net = script["train"](gym.make_vec(BLACKJACK, 64, independent_seeds=True), steps)
    return diagnose(q_net, BLACKJACK, gives="q_values").causes
