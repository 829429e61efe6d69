# %% [markdown]
# # Lab 3. Off-policy learning
#
# Can we value one policy from rounds played by another? Yes, if we weight each return by how much likelier the
# *target* policy was to make those moves than the *behaviour* policy. Read Section 5.5.
#
# As in Example 5.4, the player has an Ace and a 2 against a 2. The target sticks on 20 and 21, and the behaviour
# tosses a coin. The book simulated 100 million rounds to get -0.27726. The exact value is -0.277204, and you
# could check that with your code from Lab 1.

# %%
from collections import defaultdict

import gymnasium as gym
import numpy as np

import twentyone
from twentyone.course import budget, checks, lines

TRUE_VALUE = -0.277204
env = gym.make("twentyone/BlackjackClassic-v0")
env.reset(seed=0)
rng = np.random.default_rng(0)


def target(state, action):
    """The chance that the target policy takes `action` in `state`."""
    return float(action == (state[0] < 20))


def behaviour(state, action):
    return 0.5


def play_round(anywhere=False):
    state, _ = env.reset(options=None if anywhere else {"hand": "A 2", "upcard": "2"})
    steps, terminated = [], False
    while not terminated:
        action = int(rng.random() < 0.5)
        next_state, reward, terminated, _, _ = env.step(action)
        steps.append((state, action, reward))
        state = next_state
    return steps


# %% [markdown]
# ## Exercise 1. The importance-sampling ratio
#
# Return the product, over a round's steps, of the target's chance of the action divided by the behaviour's.


# %%
def ratio(steps, target, behaviour):
    # BEGIN SOLUTION
    product = 1.0
    for state, action, _ in steps:
        product *= target(state, action) / behaviour(state, action)
    return product
    # END SOLUTION


checks.ratio(ratio)

# %% [markdown]
# ## Exercise 2. Two estimators
#
# Both take arrays with an entry for each round, and return the estimate after 1, 2, 3... rounds. The *ordinary*
# one divides the sum of the weighted returns by the number of rounds. The *weighted* one divides it by the sum
# of the ratios, and is 0 while that sum is.


# %%
def ordinary(ratios, returns):
    # BEGIN SOLUTION
    return np.cumsum(ratios * returns) / np.arange(1, len(ratios) + 1)
    # END SOLUTION


def weighted(ratios, returns):
    # BEGIN SOLUTION
    weights = np.cumsum(ratios)
    return np.cumsum(ratios * returns) / np.where(weights > 0, weights, 1)
    # END SOLUTION


checks.estimators(ordinary, weighted)

# %% [markdown]
# ## Exercise 3. Figure 5.3
#
# For each of `runs` independent runs, call `play_round` `rounds` times and form both estimates. Return each
# estimator's squared error against `TRUE_VALUE`, averaged over the runs: two arrays of length `rounds`.


# %%
def mean_squared_errors(runs, rounds):
    # BEGIN SOLUTION
    errors = np.zeros((2, rounds))
    for _ in range(runs):
        played = [play_round() for _ in range(rounds)]
        ratios = np.array([ratio(steps, target, behaviour) for steps in played])
        returns = np.array([steps[-1][2] for steps in played])
        errors += (np.array([ordinary(ratios, returns), weighted(ratios, returns)]) - TRUE_VALUE) ** 2 / runs
    return errors[0], errors[1]
    # END SOLUTION


checks.mean_squared_errors(mean_squared_errors)
ordinary_error, weighted_error = mean_squared_errors(runs=100, rounds=budget(10_000))
lines({"ordinary": ordinary_error, "weighted": weighted_error}, "rounds", "mean squared error")

# %% [markdown]
# ## Exercise 4. Learning to play from coin tosses
#
# Now the target is whatever is greedy in `q`, as in Section 5.7. Go through a round backwards, with a weight that
# starts at 1. At each step, add the weight to `weights[state][action]`, and move `q[state][action]` towards the
# round's return by the weight's share of that sum. Then stop if the action is not `q[state].argmax()`. Otherwise
# divide the weight by the behaviour's chance of the action.


# %%
def update(q, weights, steps):
    """Change `q` and `weights` in place."""
    # BEGIN SOLUTION
    following, weight = steps[-1][2], 1.0
    for state, action, _ in reversed(steps):
        weights[state][action] += weight
        q[state][action] += weight / weights[state][action] * (following - q[state][action])
        if action != q[state].argmax():
            break
        weight /= behaviour(state, action)
    # END SOLUTION


checks.off_policy_update(update)
q, weights = defaultdict(lambda: np.zeros(2)), defaultdict(lambda: np.zeros(2))
for _ in range(budget(400_000)):
    update(q, weights, play_round(anywhere=True))
checks.regret(q, env, below=0.006)
twentyone.save_policy(q, "lab3.npz", env)

# %% [markdown]
# ## Questions
#
# 1. After one round, what values can each estimator take? Which is unbiased?
# 2. Why does the weighted estimator's error *rise* over the first few rounds?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) The ordinary one is 0 or plus or minus a power of 2, and is unbiased. The weighted one is -1, 0
# or 1: it is biased, but bounded. (2) Until a round follows the target, the estimate is 0, which happens to be
# near the truth. The first round that counts moves it all the way to 1 or -1.
# <!-- END SOLUTION -->
