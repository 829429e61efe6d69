"""The regret from the costs of real moves agrees with the solvers and with the returns, and its intervals hold."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, SPLIT, STAND, TWENTY_ONE, Z, arbitrary_policy, hits, slow
from scipy.stats import binom

import twentyone
from twentyone import RecordRegret


def watched(policy, env_id, num_envs, steps, seed=0, **options):
    envs = RecordRegret(gym.make_vec(env_id, num_envs, autoreset_mode="SameStep", independent_seeds=True, **options))
    play(envs, policy, steps, seed)
    return envs


def play(envs, policy, steps, seed):
    (observations, _), rng = envs.reset(seed=seed), np.random.default_rng(seed)
    for _ in range(steps):
        batch = np.stack(observations, axis=1) if isinstance(observations, tuple) else observations
        actions = (policy(batch).cumsum(axis=1)[:, :-1] <= rng.random((len(batch), 1))).sum(axis=1)
        observations = envs.step(actions)[0]


def error_of(summary):
    return (summary.regret_interval[1] - summary.regret) / 1.96


@pytest.mark.parametrize(
    ("env_id", "rules", "engine"),
    [
        (BLACKJACK, {}, "model"),
        (CLASSIC, {}, "cards"),
        (TWENTY_ONE, {}, "cards"),
        (BLACKJACK, {"decks": 1}, "cards"),
        slow(BLACKJACK, {"preset": "vegas"}, "cards"),
        slow(BLACKJACK, {"decks": 1, "peek": True, "wager_steps": 2}, "cards"),
        slow(TWENTY_ONE, {"decks": None, "players": 3, "reward": "signed"}, "cards"),
        slow(TWENTY_ONE, {"players": 3}, "cards"),
        slow(TWENTY_ONE, {"players": 4}, "cards"),
    ],
)
def test_it_agrees_with_the_solver(env_id, rules, engine, budget):
    env = gym.make(env_id, **rules)
    policy = arbitrary_policy(env, ignores=env.unwrapped.game.ledger_fields).snapshot()
    summary, result = (
        watched(policy, env_id, 2048, budget(600), engine=engine, **rules).summary(),
        twentyone.evaluate(policy, env),
    )
    assert abs(summary.regret - result.regret) < Z * error_of(summary)
    assert summary.value + summary.regret == pytest.approx(result.optimum)
    assert sum(one.cost for one in summary.mistakes) == pytest.approx(summary.regret)


def test_split_hands_from_a_small_shoe_are_unbiased_for_a_player_who_looks_at_the_other_hand(budget):
    """Half the deals are pairs, and each card that is gone matters, so one hand's values would not do."""
    rules = {"composition": [0, 0, 0, 0, 0, 0, 0, 8, 0, 8], "max_hands": 3}
    env = gym.make(BLACKJACK, **rules)
    game = env.unwrapped.game

    def function(observations):
        seen = game.columns(observations)
        return np.where(game.masks(observations)[:, SPLIT], SPLIT, (seen["finished_1"] > 4) * 2)

    policy = twentyone.Policy(game, function)
    summary = watched(policy, BLACKJACK, 2048, budget(600), **rules).summary()
    result = twentyone.evaluate(policy, env, simulate=budget(2_000_000))
    assert abs(summary.value - result.value) < Z * np.hypot(error_of(summary), result.margin / 1.96)


def test_a_wide_vector_that_has_just_begun_does_not_favour_short_rounds():
    policy = twentyone.as_policy("stick-21", CLASSIC).snapshot()
    summary = watched(policy, CLASSIC, 1 << 15, 11).summary()
    assert summary.rounds > 1 << 15
    assert abs(summary.regret - twentyone.evaluate(policy, CLASSIC).regret) < Z * error_of(summary)


def test_rounds_cut_short_by_a_time_limit_pay_nothing():
    """With one step, a hit that does not bust pays 0, so the value is the model's expected first reward."""
    mdp, policy = twentyone.mdp(CLASSIC), twentyone.as_policy("dealer", CLASSIC).snapshot()
    summary = watched(policy, CLASSIC, 2048, 30, max_episode_steps=1).summary()
    expected = mdp.initial_state_distrib @ (mdp.probabilities(policy) * mdp.rewards).sum(axis=1)
    assert abs(summary.value - expected) < Z * error_of(summary)


def test_the_best_play_costs_nothing_but_its_interval_is_not_empty():
    summary = watched(twentyone.as_policy("optimal", BLACKJACK).snapshot(), BLACKJACK, 100, 50).summary()
    assert summary.regret == 0 and summary.mistakes == [] and summary.regret_interval[0] == 0
    assert 0 < summary.regret_interval[1] < 20 / summary.rounds


@pytest.mark.parametrize("epsilon", [0.0, 0.001, 0.01, 0.3])
def test_intervals_cover_the_regret(epsilon, budget):
    """At 0.001, a sample of 1,000 rounds has one random move or so. At 0, one hand alone is played wrong."""
    mdp = twentyone.mdp(BLACKJACK)
    table = mdp.probabilities() * (1 - epsilon) + epsilon * mdp.action_mask / mdp.action_mask.sum(axis=1, keepdims=True)
    table[mdp.state_of([11, 6, 0, 1, *[0] * 8])] = np.eye(6)[STAND]
    policy = twentyone.as_policy(table, BLACKJACK, gives="probabilities").snapshot()
    regret, envs = twentyone.evaluate(policy, BLACKJACK).regret, watched(policy, BLACKJACK, 256, 0)
    observations, _ = envs.reset(seed=1)
    rng, covered, trials = np.random.default_rng(0), 0, budget(1500)
    for _ in range(trials):
        for _ in range(7):
            actions = (policy(observations).cumsum(axis=1)[:, :-1] <= rng.random((256, 1))).sum(axis=1)
            observations = envs.step(actions)[0]
        low, high = envs.summary(last=1000).regret_interval
        covered += low <= regret <= high
    assert covered >= binom.ppf(0.001, trials, 0.95)


# Agents that are played for real


class Explores:
    def __init__(self, epsilon=0.1):
        self.epsilon, self.rng = epsilon, np.random.default_rng(0)

    def get_action(self, observation):
        return int(self.rng.integers(2)) if self.rng.random() < self.epsilon else hits(*observation[:3])

    def as_probabilities(self, observation):
        return np.eye(2)[hits(*observation[:3])] * (1 - self.epsilon) + self.epsilon / 2


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("Blackjack-v1", {}), (TWENTY_ONE, {}), (CLASSIC, {"gamma": 0.5}), (CLASSIC, {"utility": np.exp})],
)
def test_real_play_has_a_narrow_interval_around_the_exact_value(env_id, options):
    agent, env = Explores(), gym.make(env_id)
    played = twentyone.evaluate(agent, env, simulate=2000, **options)
    exact = twentyone.evaluate(agent.as_probabilities, env, **options)
    assert played.method == "simulated" and abs(played.value - exact.value) < Z * played.margin / 1.96
    assert played.margin < 0.014  # the mean return would give 0.02 or more
    if not options:
        assert played.std == pytest.approx(exact.std, rel=0.05)


@pytest.mark.usual_budgets
def test_an_exploring_agent_is_scored_to_three_thousandths():
    result = twentyone.evaluate(Explores(), CLASSIC)
    assert result.rounds == 20_000 and result.margin <= 0.003


class Redeals(gym.Wrapper):
    def reset(self, **keywords):
        observation, info = self.env.reset(**keywords)
        return (observation, info) if observation[0] >= 19 else self.reset()


class StartsOn20(gym.Wrapper):
    def reset(self, **keywords):
        return self.env.reset(options={"hand": "10 10"})


@pytest.mark.parametrize("wrapper", [Redeals, StartsOn20])
def test_chosen_starts_are_scored_by_their_returns(wrapper):
    result = twentyone.evaluate(lambda observation: STAND, wrapper(gym.make(CLASSIC)), simulate=500)
    assert result.value > 0.35
    (rest,) = result.mistakes  # the good starts, which are no luck
    assert rest.cost < -0.35 and rest.hand.endswith("(with anything that its moves alone do not show)")


class ChangesRules(gym.Wrapper):
    resets = 0

    def reset(self, **keywords):
        self.resets += 1
        self.unwrapped.sab = self.resets < 100
        return self.env.reset(**keywords)


def test_rules_that_change_in_play_are_scored_by_their_returns():
    played = twentyone.evaluate(Explores(), ChangesRules(gym.make(CLASSIC)), simulate=500)
    assert played.margin == pytest.approx(1.96 * played.std / 500**0.5, rel=0.05)
