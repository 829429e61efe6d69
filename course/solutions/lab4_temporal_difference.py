# %% [markdown]
# # Lab 4. SARSA, Q-learning and Double Q on the full game
#
# A temporal-difference learner does not wait for the round to end. It moves each value towards the reward plus
# its own estimate of what follows. That is efficient, and it relies on the state holding everything that
# matters to the rest of the round. Read Sections 6.4, 6.5 and 6.7.
#
# The full game has six actions, not all legal at once. `info["action_mask"]` says which are.

# %%
import random
from collections import defaultdict

import gymnasium as gym

import twentyone
from twentyone.course import budget, checks

RULES = {}  # if your instructor set a variant, put its rules here
env = gym.make("twentyone/Blackjack-v0", **RULES)
env.reset(seed=0)
random.seed(0)
print(env.unwrapped.game.actions, env.unwrapped.decode(env.reset()[0]), sep="\n")


def new_table():
    return defaultdict(lambda: [0.0] * 6)


def legal_actions(info):
    return [action for action, allowed in enumerate(info["action_mask"].tolist()) if allowed]


def epsilon_greedy(values, legal, epsilon):
    return random.choice(legal) if random.random() < epsilon else max(legal, key=values.__getitem__)


# %% [markdown]
# ## Exercise 1. Three targets
#
# Each function gives what follows a step that did not end the round. `own` is the next state's row in the table
# being updated, and `other` its row in a second table, which only Double Q uses. `legal` lists the actions open
# there, and `chosen` is the one that the agent will take.


# %%
def sarsa(own, other, legal, chosen):
    # BEGIN SOLUTION
    return own[chosen]
    # END SOLUTION


def q_learning(own, other, legal, chosen):
    # BEGIN SOLUTION
    return max(own[action] for action in legal)
    # END SOLUTION


def double_q(own, other, legal, chosen):
    # BEGIN SOLUTION
    return other[max(legal, key=own.__getitem__)]
    # END SOLUTION


checks.targets(sarsa, q_learning, double_q)

# %% [markdown]
# ## Exercise 2. The learning loop
#
# Finish the update. Count the visit in `seen`, and move `own[state][action]` towards the target with a step size
# of `2 / (n + 1)` on the n-th visit, which forgets the poor early targets sooner than a plain mean would.


# %%
def learn(env, follows, rounds, view=tuple, epsilon=0.2):
    """`view` turns an observation into a state. Returns the Q-values by state."""
    tables = [(new_table(), new_table()) for _ in range(2 if follows is double_q else 1)]
    for _ in range(rounds):
        observation, info = env.reset()
        state, terminated = view(observation.tolist()), False
        action = epsilon_greedy(tables[0][0][state], legal_actions(info), epsilon)
        while not terminated:
            random.shuffle(tables)
            (own, seen), (other, _) = tables[0], tables[-1]
            observation, reward, terminated, _, info = env.step(action)
            next_state, legal = view(observation.tolist()), legal_actions(info)
            chosen = None if terminated else epsilon_greedy(own[next_state], legal, epsilon)
            # BEGIN SOLUTION
            target = reward if terminated else reward + follows(own[next_state], other[next_state], legal, chosen)
            seen[state][action] += 1
            own[state][action] += 2 / (seen[state][action] + 1) * (target - own[state][action])
            # END SOLUTION
            state, action = next_state, chosen
    first, last = tables[0][0], tables[-1][0]
    return {state: [(a + b) / 2 for a, b in zip(first[state], last[state], strict=True)] for state in {**first, **last}}


checks.learning_loop(learn)
learned = {rule.__name__: learn(env, rule, budget(1_500_000)) for rule in (sarsa, q_learning, double_q)}
checks.regret(learned["q_learning"], env, below=0.028)
twentyone.save_policy(learned["q_learning"], "lab4.npz", env)
books = twentyone.train("blackjack", "q-learning", textbook=True, rules=RULES, steps=budget(3_000_000))
twentyone.compare({**learned, "the book's Q-learning": books, "dealer": "dealer", "optimal": "optimal"}, env)

# %% [markdown]
# ## Exercise 3. A state that is not Markov
#
# Money is settled when the round ends. So after a split, the second hand's observation carries the first hand's
# result, in `finished_1` and `doubled_1`. A designer who wanted a smaller table might drop those two, the last
# fields of the observation. Write that view.


# %%
def forgetful(observation):
    """The observation as a tuple, with its last two fields set to 0."""
    # BEGIN SOLUTION
    return (*observation[:-2], 0, 0)
    # END SOLUTION


checks.forgetful(forgetful)


# %% [markdown]
# Now deal 8,8 against a 6 every round, and look at one decision on the *first* hand: it has drawn a ten, for 18.
# Hitting that nearly always goes bust.


# %%
class EightsAgainstASix(gym.Wrapper):
    def reset(self, **_):
        return self.env.reset(options={"cards": "8 6 8 10"})


eights = EightsAgainstASix(gym.make("twentyone/Blackjack-v0"))
eights.env.reset(seed=0)
eights.reset()
first_hand = tuple(eights.step(3)[0].tolist())
for view in (tuple, forgetful):
    stand, hit, *_ = learn(eights, q_learning, budget(100_000), view, epsilon=0.5)[first_hand]
    print(f"{view.__name__:>9}: stand {stand:+.3f}, hit {hit:+.3f}")

# %% [markdown]
# ## Questions
#
# 1. Why does the forgetful learner think that hitting 18 is about as good as standing?
# 2. Would Monte Carlo control make the same mistake with that view?
# 3. Use `twentyone.evaluate` to list each learner's costliest mistakes. Which one splits too much, and why?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) Bust or not, the next state is the same second hand, and the reward so far is 0. The loss
# arrives later, and is charged to the second hand's moves. (2) No: it credits each move with the round's actual
# return. (3) Q-learning. A split leads to thousands of rarely seen states, and the maximum of noisy estimates is
# too high. Double Q removes that bias, and errs the other way while it still plays split hands badly.
# <!-- END SOLUTION -->
