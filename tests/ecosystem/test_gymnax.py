"""gymnax's own wrappers take the environments. Run these with `make test-ecosystem`."""

import jax
import numpy as np
import pytest
from gymnax.wrappers.gym import GymnaxToGymWrapper
from gymnax.wrappers.purerl import FlattenObservationWrapper, LogWrapper

import twentyone

GAMES = [("blackjack", {}), ("classic", {}), ("twenty-one", {"decks": None})]
NUM_ENVS, STEPS = 2000, 50


@pytest.mark.parametrize(("game", "options"), GAMES)
def test_logged_returns_are_the_exact_value(game, options):
    bare, params = twentyone.envs.gymnax.make(game, **options)
    env = LogWrapper(FlattenObservationWrapper(bare))

    def step(carry, key):
        seen, states = carry
        actions = (seen[:, 0] < 17).astype(int)
        seen, states, _, _, truncated, info = jax.vmap(env.step, (0, 0, 0, None))(
            jax.random.split(key, NUM_ENVS), states, actions, params
        )
        return (seen, states), (seen, truncated, info)

    first = jax.vmap(env.reset, (0, None))(jax.random.split(jax.random.key(0), NUM_ENVS), params)
    seen, truncated, info = jax.lax.scan(step, first, jax.random.split(jax.random.key(1), STEPS))[1]
    ended = np.asarray(info["returned_episode"])
    returns = np.asarray(info["returned_episode_returns"])[ended & (ended.cumsum(axis=0) <= 10)]
    exact = twentyone.evaluate("dealer", game, **options).value
    assert len(returns) == 10 * NUM_ENVS and abs(returns.mean() - exact) < 4 * returns.std() / len(returns) ** 0.5
    assert env.observation_space(params).contains(seen) and not truncated.any()
    assert np.array_equal(info["action_mask"], bare.functional.game.masks(np.asarray(seen)))
    assert not info["final_observation"][ended].any()


def test_the_gymnasium_wrapper_with_a_time_limit():
    bare, params = twentyone.envs.gymnax.make("classic")
    env = GymnaxToGymWrapper(bare, params.replace(max_steps_in_episode=1))
    observation, _ = env.reset(seed=0)
    assert np.asarray(observation) in env.observation_space and env.action_space.n == 2
    steps = [env.step(1) for _ in range(20)]
    assert all(step[3] for step in steps) and {bool(step[2]) for step in steps} == {True, False}


def test_rules_are_the_same_as_keywords():
    by_rules, _ = twentyone.envs.gymnax.make("classic", rules={"sab": False}, natural=True)
    assert by_rules.functional.game.options() == {"natural": True, "sab": False}
