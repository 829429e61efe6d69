"""The optional peers: pip install ".[peers]". Each is None if it is not installed."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from measuring import Work


def stepping(envs: Any, tables: int, steps: int, actions: int, resets_take_a_step: bool) -> Work:
    """Steps that only reset a table are not counted."""
    drawn = np.random.default_rng(0).integers(actions, size=(steps, tables))
    ended = np.zeros(tables, bool)
    envs.reset()

    def work() -> int:
        nonlocal ended
        decisions = 0
        for row in drawn:
            decisions += tables - resets_take_a_step * int(np.count_nonzero(ended))
            ended = envs.step(row)[2]
        return decisions

    return work


def envpool_work(tables: int, steps: int) -> Work | None:
    if not find_spec("envpool"):
        return None
    import envpool

    return stepping(envpool.make("Blackjack-v1", "gymnasium", num_envs=tables, num_threads=1), tables, steps, 2, True)


def jax_work(tables: int, steps: int) -> Work | None:
    """Gymnasium's functional Blackjack under jit and vmap, dealing again within the step."""
    if not (find_spec("jax") and find_spec("flax")):
        return None
    import jax
    from gymnasium.envs.tabular.blackjack import BlackjackFunctional

    game = BlackjackFunctional()
    rules = game.get_default_params()

    def step_one(state: Any, action: Any, key: Any) -> Any:
        playing, dealing = jax.random.split(key)
        after = game.transition(state, action, playing, rules)
        ended, reward = (
            game.terminal(after, playing, rules),
            game.reward(state, action, after, playing, rules),
        )
        after = jax.tree.map(lambda new, old: jax.numpy.where(ended, new, old), game.initial(dealing, rules), after)
        return after, game.observation(after, playing, rules), reward, ended

    @jax.jit
    def step(states: Any, actions: Any, key: Any) -> Any:
        key, own = jax.random.split(key)
        return key, jax.vmap(step_one)(states, actions, jax.random.split(own, tables))

    drawn = np.random.default_rng(0).integers(2, size=(steps, tables), dtype=np.int32)
    first_key = jax.random.PRNGKey(0)
    first_states = jax.vmap(lambda key: game.initial(key, rules))(jax.random.split(first_key, tables))

    def work() -> int:
        key, states = first_key, first_states
        for row in drawn:
            key, (states, observations, _, _) = step(states, row, key)
        observations.block_until_ready()
        return drawn.size

    return work


def functional_work(env_id: str, tables: int, steps: int) -> Work | None:
    """Ours in JAX, driven just as `jax_work` drives Gymnasium's."""
    if not find_spec("jax"):
        return None
    import jax

    from twentyone.envs.functional import make

    env, params = make(env_id)

    @jax.jit
    def step(states: Any, actions: Any, key: Any) -> Any:
        key, own = jax.random.split(key)
        return key, jax.vmap(env.step, (0, 0, 0, None))(jax.random.split(own, tables), states, actions, params)

    drawn = np.random.default_rng(0).integers(env.num_actions, size=(steps, tables), dtype=np.int32)
    first_key = jax.random.PRNGKey(0)
    _, first_states = jax.vmap(env.reset, (0, None))(jax.random.split(first_key, tables), params)

    def work() -> int:
        key, states = first_key, first_states
        for row in drawn:
            key, (observations, states, *_) = step(states, row, key)
        observations.block_until_ready()
        return drawn.size

    return work
