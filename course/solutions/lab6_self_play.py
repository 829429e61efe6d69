# %% [markdown]
# # Lab 6. Twenty-One: best responses, self-play and exploitability
#
# In Twenty-One the other player chooses too, so there is no best policy, only a best *response*. Against a fixed
# rival, though, the game is an MDP again, and Lab 1 solves it. A policy is judged by how much a best response
# gains against it. The sum of those gains over the seats is **NashConv**, and it is 0 at a Nash equilibrium.
#
# Here a policy is a dict from an observation to `[chance of sticking, chance of twisting]`.

# %%
from collections import defaultdict

import gymnasium as gym

import twentyone
from twentyone.course import budget, checks, lines

RULES = {"players": 2, "decks": None}  # if your instructor set a variant, add its rules here
STICK, TWIST = 0, 1


def against(rival):
    """The game from a random seat, with `rival` in the others."""
    return gym.make("twentyone/TwentyOne-v0", opponents=rival, **RULES).unwrapped


def observations_of(env):
    return [tuple(row) for row in env.state_observations.tolist()]


env = against("stick-17")
every_state = [tuple(row) for row in env.game.states().observations.tolist()]
stick_17 = {seen: [0.0, 1.0] if seen[0] < 17 and not env.decode(seen)["forced"] else [1.0, 0.0] for seen in every_state}
print(env.decode(every_state[0]))

# %% [markdown]
# ## Exercise 1. A best response
#
# Return the best policy against `rival`, and its value. Every twist adds a card, so a recursion over `env.P`
# ends within three steps. Some states never come up against a given rival: leave `stick_17`'s move in those.


# %%
def best_response(rival):
    env, policy = against(rival), dict(stick_17)
    observations = observations_of(env)
    # BEGIN SOLUTION
    values = {}

    def value(state):
        if state not in values:
            stick, twist = (
                sum(p * (reward if ended else value(after)) for p, after, reward, ended in env.P[state][action])
                for action in (STICK, TWIST)
            )
            values[state] = max(stick, twist)
            policy[observations[state]] = [0.0, 1.0] if twist > stick else [1.0, 0.0]
        return values[state]

    return policy, sum(env.initial_state_distrib[state] * value(state) for state in env.states[:-1])
    # END SOLUTION


checks.best_response(best_response, stick_17, RULES)

# %% [markdown]
# ## Exercise 2. NashConv
#
# `twentyone.evaluate(policy, against(policy)).value` is what a policy gets against itself. Both that and your
# best response's value are means over the seats, and NashConv is a sum over them.


# %%
def nash_conv(policy):
    # BEGIN SOLUTION
    return RULES["players"] * (best_response(policy)[1] - twentyone.evaluate(policy, against(policy)).value)
    # END SOLUTION


checks.nash_conv(nash_conv, stick_17, RULES)
print("Sticking at 17 has a NashConv of", nash_conv(stick_17))

# %% [markdown]
# ## Exercise 3. Fictitious play
#
# The simplest self-play responds to the latest policy, again and again. *Fictitious play* responds to the average
# of all the responses so far. That average must weight each policy, in each state, by how often that policy's own
# moves lead there: a policy that sticks on two cards has no say in how three are played.
#
# `own_reach` gives those weights. Add `policy` to `sums`, which holds the weighted totals for each observation,
# and return the average. Where every weight so far is 0, use `policy`'s own move.


# %%
def own_reach(policy):
    """The chance of each hand, by `policy`'s own twists, up to a factor that is the same for every policy."""
    env, reach = anyone, defaultdict(float)
    for state in sorted(env.states[:-1], key=lambda state: env.state_observations[state][3]):  # by cards held
        seen = anyone_sees[state]
        reach[seen] += env.initial_state_distrib[state]
        for chance, after, _, ended in env.P[state][TWIST]:
            if not ended:
                reach[anyone_sees[after]] += reach[seen] * policy[seen][TWIST] * chance
    return reach


anyone = against("random")  # against whom every state comes up
anyone_sees = observations_of(anyone)


def add_to_average(sums, policy, reach):
    # BEGIN SOLUTION
    average = {}
    for seen, chances in policy.items():
        sums[seen] = [old + reach[seen] * new for old, new in zip(sums.get(seen, [0.0, 0.0]), chances, strict=True)]
        weight = sum(sums[seen])
        average[seen] = [total / weight for total in sums[seen]] if weight else chances
    return average
    # END SOLUTION


checks.average(add_to_average)

latest, average, sums = stick_17, stick_17, {}
curves = {"respond to the latest": [], "fictitious play": []}
for _ in range(budget(300)):
    latest, response = best_response(latest)[0], best_response(average)[0]
    average = add_to_average(sums, response, own_reach(response))
    curves["respond to the latest"].append(nash_conv(latest))
    curves["fictitious play"].append(nash_conv(average))
checks.exploitability(average, RULES, below=1e-3)
twentyone.save_policy(average, "lab6.npz", env)
lines(curves, "iterations", "NashConv", log=True)

# %% [markdown]
# ## Questions
#
# 1. Why does responding to the latest policy never settle?
# 2. Compare `average`, `"equilibrium"` and `"optimal"` against `stick-17`, with `twentyone.compare`. Why does the
#    unexploitable policy not come first?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) A best response is deterministic, and the equilibrium is mixed. If the first seat always sticks
# on some total, the dealer reads the number of cards and adjusts, which makes twisting better, and so on round.
# (2) An equilibrium guards against every rival, and so gives up what could be won from this one's faults.
# <!-- END SOLUTION -->
