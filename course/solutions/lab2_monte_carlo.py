# %% [markdown]
# # Lab 2. Monte Carlo prediction and control
#
# Without `P`, a state's value can still be estimated: play many rounds, and average the returns that followed
# it. Here you draw Sutton and Barto's Figures 5.1 and 5.2, and measure how far each is from the truth.
# Read Sections 5.1 to 5.3.

# %%
from collections import defaultdict

import gymnasium as gym
import numpy as np

import twentyone
from twentyone.course import budget, checks, surfaces

STICK, HIT = 0, 1
env = gym.make("twentyone/BlackjackClassic-v0")
env.reset(seed=0)
rng = np.random.default_rng(0)


def stick_on_20(state):
    total, _upcard, _usable_ace = state
    return STICK if total >= 20 else HIT


# %% [markdown]
# ## Exercise 1. Play a round
#
# Return the round as a list of `(state, action, reward)`. Pass `options` on to `env.reset`. If `first_action`
# is given, play it in place of the policy's first move.


# %%
def play_round(env, policy, options=None, first_action=None):
    # BEGIN SOLUTION
    state, _ = env.reset(options=options)
    steps, terminated = [], False
    while not terminated:
        action = policy(state) if steps or first_action is None else first_action
        next_state, reward, terminated, _, _ = env.step(action)
        steps.append((state, action, reward))
        state = next_state
    return steps
    # END SOLUTION


checks.play_round(play_round)

# %% [markdown]
# ## Exercise 2. Prediction: Figure 5.1
#
# Given some rounds, which come from a generator, return a dict from each state to the mean of the returns that
# followed it. A state never recurs within a round, so first-visit and every-visit are the same here.


# %%
def predict(rounds):
    # BEGIN SOLUTION
    totals, visits = defaultdict(float), defaultdict(int)
    for steps in rounds:
        following = 0.0
        for state, _, reward in reversed(steps):
            following += reward
            totals[state] += following
            visits[state] += 1
    return {state: totals[state] / visits[state] for state in totals}
    # END SOLUTION


checks.prediction(predict)
sizes = budget(10_000), budget(500_000)
surfaces({f"{size:,} rounds": predict(play_round(env, stick_on_20) for _ in range(size)) for size in sizes})

# %% [markdown]
# ## Exercise 3. Control with exploring starts: Figure 5.2
#
# Begin each round in a random state with a random action, and then act greedily. Move `q[state][action]` to
# the mean of the returns that followed the pair. `random_start` gives the options for `env.reset`.


# %%
def random_start(rng):
    """One of the textbook's 200 states. Below 12 there is nothing to decide."""
    total, upcard, soft = int(rng.integers(12, 22)), int(rng.integers(1, 11)), rng.random() < 0.5
    hand = [1, total - 11] if soft else [10, total - 10] if total < 21 else [10, 5, 6]
    return {"hand": hand, "upcard": upcard}


def exploring_starts(env, rounds, rng):
    q, visits = defaultdict(lambda: np.zeros(2)), defaultdict(lambda: np.zeros(2))
    # BEGIN SOLUTION
    for _ in range(rounds):
        steps = play_round(env, lambda state: int(q[state].argmax()), random_start(rng), int(rng.integers(2)))
        following = 0.0
        for state, action, reward in reversed(steps):
            following += reward
            visits[state][action] += 1
            q[state][action] += (following - q[state][action]) / visits[state][action]
    # END SOLUTION
    return q


checks.exploring_starts(exploring_starts)
q = exploring_starts(env, budget(500_000), rng)
checks.regret(q, env, below=0.003)
twentyone.save_policy(q, "lab2.npz", env)
twentyone.plot_chart(q, env, title="Monte Carlo ES")

# %% [markdown]
# Boxed cells differ from Figure 5.2. See what each costs. The states below 12 were never visited, so they are
# reported as missing, and are played by hitting.

# %%
twentyone.evaluate(q, env)

# %% [markdown]
# Beside it, the book's on-policy Monte Carlo (Section 5.4), which explores by epsilon and not by its starts.

# %%
books = twentyone.train("classic", "mc", textbook=True, epsilon=0.2, steps=budget(750_000))
twentyone.compare({"yours": q, "on-policy": books, "dealer": "dealer"}, env)

# %% [markdown]
# ## Questions
#
# 1. Why is the surface for a usable Ace rougher after 10,000 rounds?
# 2. In hard 12 against a 4, the two actions differ by 0.0025, and a return has a standard deviation of about 1.
#    Roughly how many visits does each action need before you can tell them apart?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) Those states come up about a seventh as often. (2) The difference of two means of n returns
# has a standard error of about sqrt(2/n). For 0.0025 to be two of those, n is over a million. The mistake is
# as cheap as it is hard to find, which is why regret is a better measure than a count of wrong cells.
# <!-- END SOLUTION -->
