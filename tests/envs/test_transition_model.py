from collections import Counter, defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, OPTIMUM, SPLIT, TWENTY_ONE, Z, slow

import twentyone


def value_iteration(transitions, policy=None):
    rows = [(s, a, *one) for s, actions in transitions.items() for a, ones in actions.items() for one in ones]
    state, action, chance, after, reward, done = map(np.array, zip(*rows, strict=True))
    shape = len(transitions), len(transitions[0])
    assert np.bincount(state * shape[1] + action, chance) == pytest.approx(1)
    values, before = np.zeros(shape[0]), None
    while not np.array_equal(values, before):
        q = np.bincount(state * shape[1] + action, chance * (reward + ~done * values[after])).reshape(shape)
        values, before = q.max(axis=1) if policy is None else q[np.arange(shape[0]), policy], values
    return values, q


@pytest.mark.parametrize(
    ("env_id", "options", "optimum"),
    [
        (BLACKJACK, {}, OPTIMUM),
        slow(BLACKJACK, {"peek": True, "surrender": "none"}, -0.005703880),
        (CLASSIC, {}, -0.0431131054),
        (TWENTY_ONE, {"decks": None, "players": 4, "seat": 3}, 0.345290179),
        (TWENTY_ONE, {"decks": None}, (0.512754312 + 0.592995054) / 2),
        (TWENTY_ONE, {"decks": None, "seat": 0, "dealer_upcard": True}, 0.521267619),
    ],
)
def test_value_iteration_reaches_the_optimum(env_id, options, optimum):
    env = gym.make(env_id, **options).unwrapped
    values, q = value_iteration(env.P)
    assert env.initial_state_distrib @ values == pytest.approx(optimum, abs=1e-9)
    assert list(env.states) == list(env.P)
    for policy in (q.argmax(axis=1), dict(enumerate(q))):
        assert twentyone.evaluate(policy, env).regret == pytest.approx(0, abs=1e-12)


def test_the_textbooks_example_5_4_and_the_naturals_own_state():
    env = gym.make(CLASSIC).unwrapped
    values, _ = value_iteration(env.P, (env.state_observations[:, 0] < 20).astype(int))
    assert values[env.state_of((13, 2, 1))] == pytest.approx(-0.277204, abs=1e-6)
    natural = (env.reset(options={"hand": "A K", "upcard": "5"})[0], env.state)
    drawn = (env.reset(options={"hand": "A 4 6", "upcard": "5"})[0], env.state)
    assert natural[0] == drawn[0]
    assert values[natural[1]] == pytest.approx(1)
    assert values[drawn[1]] < 0.9


@pytest.mark.parametrize(
    ("env_id", "options"), [slow(BLACKJACK, {"peek": True}), (TWENTY_ONE, {"decks": None, "players": 3})]
)
def test_the_observation_is_markov(env_id, options):
    """However a state was reached, what follows it is what `P` says: a chi-square test over true histories."""
    env, rng, met = gym.make(env_id, **options).unwrapped, np.random.default_rng(0), defaultdict(Counter)
    numbers = {tuple(row): state for state, row in enumerate(env.state_observations.tolist())}
    openings = ["8 6 8", "9 10 9", "2 5 3", "3 5 2", "A 5 4"] if env_id == BLACKJACK else ["", "5 5 5", "2 10 3"]
    env.reset(seed=0)
    for episode in range(40_000):
        opening = openings[episode % len(openings)] if env_id == BLACKJACK else ""
        observation, info = env.reset(options={"cards": opening} if opening else None)
        history, done = (opening,), False
        while not done:
            action = SPLIT if info["action_mask"][SPLIT:][:1].any() else int(rng.integers(env.action_space.n))
            state = numbers[tuple(observation.tolist())]
            observation, reward, done, _, info = env.step(action)
            met[history, state, action][env.states[-1] if done else numbers[tuple(observation.tolist())], reward] += 1
            history += (state, action)
    chi_square = freedom = 0
    for (_, state, action), counts in met.items():
        expected = {(after, reward): chance * counts.total() for chance, after, reward, _ in env.P[state][action]}
        assert set(counts) <= set(expected)
        if min(expected.values()) > 2:
            chi_square += sum((counts[key] - mean) ** 2 / mean for key, mean in expected.items())
            freedom += len(expected) - 1
    assert freedom > 500
    assert abs(chi_square - freedom) < Z * (2 * freedom) ** 0.5


@pytest.mark.parametrize(
    ("env_id", "options"), [(BLACKJACK, {"decks": 6}), (BLACKJACK, {"max_hands": 3}), (TWENTY_ONE, {})]
)
def test_rules_without_a_model_say_so(env_id, options):
    with pytest.raises(twentyone.InputError, match="ledger=False" if "max_hands" in options else "decks=None"):
        _ = gym.make(env_id, **options).unwrapped.P
