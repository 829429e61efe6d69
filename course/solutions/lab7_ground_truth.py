# %% [markdown]
# # Lab 7. Bias and variance, measured against the truth
#
# Every learner estimates something: a value, or a gradient. Elsewhere nobody knows the right answer, so bias and
# variance are matters for argument. Here `twentyone.mdp` computes it, and you can measure both. Read Sutton and
# Barto, Sections 6.7, 13.3 and 13.4.
#
# The game is Blackjack with no splits and no insurance. Its arrays have a row for each state, and a column for each
# action. An illegal action's value is NaN.

# %%
import gymnasium as gym
import numpy as np

import twentyone
from twentyone.course import budget, checks, lines

RULES = {"max_hands": 1, "insurance": "none"}  # if your instructor set a variant, put its rules here
env = gym.make("twentyone/Blackjack-v0", **RULES)
mdp = twentyone.mdp(env)
SEED = 0
print(mdp)

# %% [markdown]
# ## Exercise 1. Bias and variance
#
# `estimates[run]` is one run's estimate of the array `truth`. Return two arrays of the shape of `truth`: the mean
# error over the runs, and the sample variance over the runs, which divides by one less than their number.


# %%
def bias_and_variance(estimates, truth):
    # BEGIN SOLUTION
    return estimates.mean(axis=0) - truth, estimates.var(axis=0, ddof=1)
    # END SOLUTION


checks.bias_and_variance(bias_and_variance)

# %% [markdown]
# ## Exercise 2. Maximisation bias
#
# `first` and `second` are two independent tables of Q-values. Estimate each state's best value in two ways. The
# *single* estimate is the largest entry of their mean. The *double* estimate lets `first` pick the action, and
# `second` value it.


# %%
def single_estimate(first, second):
    # BEGIN SOLUTION
    return np.nanmax((first + second) / 2, axis=1)
    # END SOLUTION


def double_estimate(first, second):
    # BEGIN SOLUTION
    return second[np.arange(len(first)), np.nanargmax(first, axis=1)]
    # END SOLUTION


checks.estimates_of_the_best(single_estimate, double_estimate)

# %% [markdown]
# Give both of them tables that are right on average: the true values, with the noise of a mean of 25 returns.

# %%
rng, true_q = np.random.default_rng(SEED), mdp.q_values()
noisy = true_q + rng.normal(0, 25**-0.5, (budget(400), 2, *true_q.shape))
for estimate in (single_estimate, double_estimate):
    bias, variance = bias_and_variance(np.array([estimate(*tables) for tables in noisy]), mdp.state_values())
    start = mdp.initial_state_distrib
    print(f"{estimate.__name__}: bias {start @ bias:+.4f}, variance {start @ variance:.4f}")

# %% [markdown]
# The same happens inside Q-learning, whose target is a maximum. Here are the book's two learners, with a step
# size that keeps their tables noisy. The bias is that of the Q-values, weighted by how often the policy uses each.

# %%
for algo in ("q-learning", "double-q"):
    run = twentyone.train("blackjack", algo, textbook=True, alpha=0.1, rules=RULES, seed=SEED, steps=budget(2_000_000))
    print(f"{algo}: bias {mdp.accuracy(run.q_values, 'random').bias:+.4f}")

# %% [markdown]
# ## Exercise 3. REINFORCE
#
# The policy is a softmax of a table of logits. For one step, the gradient of the log-probability of its action, in
# its state's row of logits, is 1 at that action, less the row's probabilities. Weight that by the round's return
# less the state's baseline, sum over all the steps, and divide by the number of rounds.
#
# `states`, `actions` and `returns` have an entry for each step. Return an array of the shape of `probabilities`.


# %%
def reinforce(states, actions, returns, probabilities, baseline, rounds):
    # BEGIN SOLUTION
    scores = np.eye(probabilities.shape[1])[actions] - probabilities[states]
    gradient = np.zeros(probabilities.shape)
    np.add.at(gradient, states, (returns - baseline[states])[:, None] * scores)
    return gradient / rounds
    # END SOLUTION


checks.reinforce(reinforce)


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=1, keepdims=True)) * mdp.action_mask
    return weights / weights.sum(axis=1, keepdims=True)


def play(probabilities, rounds):
    """The states, actions and returns of every step of some rounds."""
    policy = twentyone.as_policy(probabilities, env, gives="probabilities")
    steps = twentyone.collect(policy, env, episodes=rounds, seed=int(rng.integers(2**62)))
    return mdp.states_of(steps.observations), steps.actions, steps.returns[steps.episodes]


# %% [markdown]
# Estimate the gradient at the random policy many times, with no baseline and with the true state values as one.
# A baseline adds no bias, so with either the squared bias should be about the variance divided by the runs.

# %%
logits, runs = np.zeros(mdp.action_mask.shape), budget(200)
probabilities, batches = softmax(logits), [play(softmax(logits), 1000) for _ in range(runs)]
baselines = {"none": np.zeros(len(logits)), "true values": mdp.state_values(probabilities, gives="probabilities")}
for name, baseline in baselines.items():
    estimates = np.array([reinforce(*steps, probabilities, baseline, 1000) for steps in batches])
    bias, variance = bias_and_variance(estimates, mdp.gradient(logits))
    print(
        f"{name:>11}: variance {variance.sum():.2e}, over runs {variance.sum() / runs:.2e}, bias² {(bias**2).sum():.2e}"
    )

# %% [markdown]
# ## Climbing the gradient
#
# Now learn, with no help from the truth. The baseline is each state's mean return so far. Each state's step is
# divided by how often the state comes up, so that the rare ones learn too.

# %%
logits, baseline, regrets = np.zeros(mdp.action_mask.shape), np.zeros(len(mdp.action_mask)), []
updates, ROUNDS = max(budget(200), 50), 20_000
for _ in range(updates):
    states, actions, returns = play(softmax(logits), ROUNDS)
    visits = np.bincount(states, minlength=len(logits)) + 10
    logits += 3 * reinforce(states, actions, returns, softmax(logits), baseline, ROUNDS) * ROUNDS / visits[:, None]
    baseline += 0.3 * np.bincount(states, returns - baseline[states], len(logits)) / visits
    greedy = softmax(logits).argmax(axis=1)
    regrets.append(mdp.initial_state_distrib @ (mdp.state_values() - mdp.state_values(greedy)) + 1e-9)
checks.regret(greedy, env, below=0.006)
twentyone.save_policy(greedy, "lab7.npz", env)
lines({"REINFORCE with a baseline": regrets}, "updates", "exact regret of the greedy policy", log=True)

# %% [markdown]
# ## Questions
#
# 1. The double estimate is biased too. Which way, and why?
# 2. The baseline takes away only part of the variance. What is left that no baseline can remove?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) Downwards. `second` values the chosen action without bias, but `first` sometimes chooses an action
# that is not the best. (2) The luck of the cards after the move. A baseline removes only what is known in the state,
# and most of a round's variance comes from the dealer's draws. A critic of the next state removes more, and adds bias.
# <!-- END SOLUTION -->
