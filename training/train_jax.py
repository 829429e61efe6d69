"""Train entirely inside `jax.jit`, and score it exactly: python training/train_jax.py --help"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np

import twentyone
from twentyone.envs.functional import EnvParams, EnvState, FunctionalEnv, make

NUM_ENVS = 4096


def train(env: FunctionalEnv, params: EnvParams, key: jax.Array, steps: int) -> jax.Array:
    """Return a Q-table from Q-learning in thousands of environments at once, with a step size of 1 / visits ** 0.9."""
    reset, step = jax.vmap(env.reset, (0, None)), jax.vmap(env.step, (0, 0, 0, None))
    Carry = tuple[jax.Array, jax.Array, EnvState]

    def learn(carry: Carry, key: jax.Array) -> tuple[Carry, None]:
        q, visits, states = carry
        state = states.number
        # Exploring by an upper confidence bound, with noise so that the environments do not all choose alike.
        choosing, dealing = jax.random.split(key)
        noise = jax.random.uniform(choosing, (NUM_ENVS, env.num_actions))
        optimistic = q[state] + 16 * noise / jnp.sqrt(visits[state] + 1)
        action = jnp.where(params.action_mask[state], optimistic, -jnp.inf).argmax(1)
        _, states, reward, done, info = step(jax.random.split(dealing, NUM_ENVS), states, action, params)
        next_value = jnp.where(info["action_mask"], q[states.number], -jnp.inf).max(axis=1)
        target = reward + jnp.where(done, 0.0, next_value)
        visits = visits.at[state, action].add(1)
        alpha = 1 / visits[state, action] ** 0.9
        return (q.at[state, action].add(alpha * (target - q[state, action])), visits, states), None

    dealing, learning = jax.random.split(key)
    zeros = jnp.zeros((env.num_states, env.num_actions))
    _, states = reset(jax.random.split(dealing, NUM_ENVS), params)
    (q, _, _), _ = jax.lax.scan(learn, (zeros, zeros, states), jax.random.split(learning, -(-steps // NUM_ENVS)))
    return q


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="blackjack")
    parser.add_argument("--steps", type=float, default=5e7)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    try:
        env, params = make(given.game)
    except twentyone.InputError as error:
        parser.exit(2, f"error: {error}\n")
    print(f"Training for {given.steps:,.0f} steps on {jax.default_backend()}", flush=True)
    q = jax.jit(train, static_argnums=(0, 3))(env, params, jax.random.key(given.seed), int(given.steps))
    print(twentyone.evaluate(np.asarray(q), given.game, gives="q_values"))


if __name__ == "__main__":
    main()
