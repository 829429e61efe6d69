# %% [markdown]
# # Lab 1. The games as MDPs, and value iteration
#
# A Markov decision process is a set of states, the actions open in each, and for every state and action the
# chances of what comes next. On the infinite deck our games publish all that as `P`:
# `P[state][action]` is a list of `(probability, next_state, reward, terminated)`.
#
# With `P` in hand nothing needs to be learned: the best policy can be computed. That gives you the yardstick
# for every later lab. Read Sutton and Barto, Sections 3.5, 3.6, 4.1 and 4.4.

# %%
import gymnasium as gym
import numpy as np

import twentyone
from twentyone.course import checks

textbook = gym.make("twentyone/BlackjackClassic-v0").unwrapped
state = textbook.state_of((16, 10, 0))  # a total of 16 against a ten, with no usable Ace
for probability, next_state, reward, terminated in textbook.P[state][1]:  # action 1 is to hit
    after = "the round ends" if terminated else textbook.state_observations[next_state]
    print(f"{probability:.4f}  reward {reward:+}  then {after}")

# %% [markdown]
# ## Exercise 1. One step of look-ahead
#
# Given a value for each state, the value of an action is the expected reward plus the value of the next state.
# A round is short, so we do not discount. Nothing follows a transition that terminates.


# %%
def action_value(P, values, state, action):
    # BEGIN SOLUTION
    return sum(
        probability * (reward + (0.0 if terminated else values[next_state]))
        for probability, next_state, reward, terminated in P[state][action]
    )
    # END SOLUTION


checks.action_value(action_value)

# %% [markdown]
# ## Exercise 2. Policy evaluation
#
# `policy[state]` is an action. Start with a value of 0 everywhere. Sweep over the states, giving each the value
# of its policy's action, until a whole sweep changes no value by more than 1e-12. Return the values.


# %%
def evaluate_policy(P, policy):
    # BEGIN SOLUTION
    values, change = np.zeros(len(P)), np.inf
    while change > 1e-12:
        before = values.copy()
        for state in reversed(P):
            values[state] = action_value(P, values, state, policy[state])
        change = np.abs(values - before).max()
    return values
    # END SOLUTION


checks.policy_evaluation(evaluate_policy)
dealers_rule = (textbook.state_observations[:, 0] < 17).astype(int)
print("Sticking at 17 is worth", textbook.initial_state_distrib @ evaluate_policy(textbook.P, dealers_rule))

# %% [markdown]
# ## Exercise 3. Value iteration
#
# Now give each state the value of its *best* action. Return the values, and an array of the best action in
# each state.


# %%
def value_iteration(P):
    # BEGIN SOLUTION
    values, policy, change = np.zeros(len(P)), np.zeros(len(P), int), np.inf
    while change > 1e-12:
        before = values.copy()
        for state in reversed(P):
            q = [action_value(P, values, state, action) for action in P[state]]
            values[state], policy[state] = max(q), q.index(max(q))
        change = np.abs(values - before).max()
    return values, policy
    # END SOLUTION


checks.value_iteration(value_iteration)
values, policy = value_iteration(textbook.P)
twentyone.plot_chart(policy, textbook, title="Your policy")

# %% [markdown]
# ## The whole game
#
# The same function solves casino Blackjack, with its doubles, splits, surrender and insurance. If your
# instructor set a variant, put its rules in `RULES`.

# %%
RULES = {}
casino = gym.make("twentyone/Blackjack-v0", **RULES).unwrapped
values, policy = value_iteration(casino.P)
print(f"{len(casino.P):,} states. The best play is worth {casino.initial_state_distrib @ values:+.6f} a round.")
checks.regret(policy, casino, below=1e-9)
twentyone.save_policy(policy, "lab1.npz", casino)
twentyone.plot_chart(policy, casino, title="Your policy")

# %% [markdown]
# ## Questions
#
# 1. No state can recur within a round. In what order would a single sweep be exact?
# 2. The textbook game has 280 observations, and `P` has 291 states. Which are the other eleven, and why?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) Each state after all those that it can lead to: high hard totals first, then soft ones, then
# low hard ones. (2) One is where rounds end. Ten are naturals, one for each upcard: a natural looks like any
# other soft 21, but beats a dealer's drawn 21, so the observation alone is not a Markov state.
# <!-- END SOLUTION -->
