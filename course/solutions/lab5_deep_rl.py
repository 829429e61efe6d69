# %% [markdown]
# # Lab 5. Deep RL with masks, and why 1,000 test rounds cannot rank agents
#
# A network shares what it learns among similar states, which a table cannot. Here you write a policy gradient
# that respects the rules, set it beside a library's, and then find out how little the usual test tells you.
# Read Sections 13.1 to 13.4. This lab needs the `sb3` extra, which brings PyTorch.

# %%
import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO

import twentyone
from twentyone.course import budget, checks

RULES = {}  # if your instructor set a variant, put its rules here
TABLES = 2048
torch.manual_seed(0)
torch.set_num_threads(1)
env = gym.make("twentyone/Blackjack-v0", **RULES)
sizes = env.observation_space.nvec


def one_hot(observations):
    places = torch.as_tensor(observations + np.cumsum(sizes) - sizes)
    return torch.zeros(len(observations), int(sizes.sum())).scatter_(1, places, 1.0)


def network(outputs):
    return torch.nn.Sequential(torch.nn.Linear(sizes.sum(), 64), torch.nn.ReLU(), torch.nn.Linear(64, outputs))


# %% [markdown]
# ## Exercise 1. Masking
#
# Turn a batch of logits into log-probabilities that give illegal actions no weight. `masks` is True where an
# action is legal. Use a large negative number, not minus infinity, so that `0 * log 0` stays finite.


# %%
def masked_log_softmax(logits, masks):
    # BEGIN SOLUTION
    return torch.log_softmax(logits.masked_fill(~masks, -1e9), dim=1)
    # END SOLUTION


checks.masked_log_softmax(masked_log_softmax)

# %% [markdown]
# ## Exercise 2. One-step actor-critic
#
# The TD error is `reward + next_value - value`, with no next value after a round ends. Return one loss, the sum
# of two means over the batch: the squared TD error for the critic, and minus the log-probability times the TD
# error for the actor. No gradient may flow through `next_values`, nor through the TD error in the actor's part.


# %%
def actor_critic_loss(log_probabilities, values, rewards, next_values, terminated):
    # BEGIN SOLUTION
    errors = rewards + ~terminated * next_values.detach() - values
    return (errors**2).mean() - (log_probabilities * errors.detach()).mean()
    # END SOLUTION


checks.actor_critic_loss(actor_critic_loss)

actor, critic = network(env.action_space.n), network(1)
updates = max(budget(2_500), 1_000)  # at first it learns only to stand, and it takes a while to get past that
optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=0.01)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, updates)
tables = gym.make_vec("twentyone/Blackjack-v0", TABLES, autoreset_mode="SameStep", **RULES)
seen = one_hot(tables.reset(seed=0)[0])
for _ in range(updates):
    logs = masked_log_softmax(actor(seen), torch.as_tensor(tables.action_masks()))
    actions = torch.multinomial(logs.exp(), 1)
    observations, rewards, terminated, _, _ = tables.step(actions[:, 0].numpy())
    values, seen = critic(seen)[:, 0], one_hot(observations)
    results = torch.as_tensor(rewards).float(), critic(seen)[:, 0], torch.as_tensor(terminated)
    entropy = -(logs.exp() * logs).sum(dim=1).mean()  # rewarding it keeps rare moves in play
    optimiser.zero_grad()
    (actor_critic_loss(logs.gather(1, actions)[:, 0], values, *results) - 0.08 * entropy).backward()
    optimiser.step()
    schedule.step()


def your_agent(observations):
    masks = torch.as_tensor(env.unwrapped.game.masks(observations))
    return masked_log_softmax(actor(one_hot(observations)), masks).argmax(dim=1).numpy()


checks.regret(your_agent, env, below=0.01)
twentyone.save_policy(your_agent, "lab5.npz", env)

# %% [markdown]
# ## A library's agent, with masks and without
#
# Without masks, an illegal move is played as standing, and the agent has to find that out.

# %%
agents = {"yours": your_agent, "dealer": "dealer", "optimal": "optimal"}
for name, use_masking in (("PPO, masked", True), ("PPO, unmasked", False)):
    settings = {
        "n_steps": 8,
        "batch_size": 2048,
        "n_epochs": 1,
        "gamma": 1.0,
        "gae_lambda": 0.2,
        "ent_coef": 0.1,
    }
    model = MaskablePPO("MlpPolicy", twentyone.CardVecEnv(env, TABLES), 0.005, seed=0, device="cpu", **settings)
    model.learn(budget(1_000_000), use_masking=use_masking)
    agents[name] = model if use_masking else lambda batch, model=model: model.predict(batch, deterministic=True)[0]
twentyone.compare(agents, env)

# %% [markdown]
# ## Exercise 3. What a test of 1,000 rounds can say
#
# Return half the width of the 95% interval for a mean of `rounds` returns with standard deviation `std`. Then
# return how many rounds bring that half-width down to `margin`.


# %%
def half_width(std, rounds):
    # BEGIN SOLUTION
    return 1.96 * std / rounds**0.5
    # END SOLUTION


def rounds_needed(std, margin):
    # BEGIN SOLUTION
    return (1.96 * std / margin) ** 2
    # END SOLUTION


checks.intervals(half_width, rounds_needed)
best, dealer = (twentyone.as_policy(name, env) for name in ("optimal", "dealer"))
std = twentyone.evaluate(dealer, env).std
print(f"1,000 rounds give plus or minus {half_width(std, 1000):.2f}. For 0.001, play {rounds_needed(std, 0.001):,.0f}.")


def test_score(policy, seed):
    return twentyone.evaluate(policy, env, simulate=1000, seed=seed).value


tests = budget(400)
upsets = sum(test_score(dealer, 2 * seed) > test_score(best, 2 * seed + 1) for seed in range(tests))
print(f"The dealer's rule beat perfect play in {upsets} of {tests} tests.")

# %% [markdown]
# ## Questions
#
# 1. The dealer's rule is 0.053 a round worse than perfect play, more than ten times the house edge. From your
#    half-width, how often should it win a test of 1,000 rounds each?
# 2. Give both policies the same seed. Why are there fewer upsets?
#
# <!-- BEGIN SOLUTION -->
# **Answers.** (1) The difference has a standard error of sqrt((0.98² + 1.11²) / 1000) = 0.047, so the gap is 1.1
# of those: about one test in eight. (2) They get the same cards, so most of the luck cancels in the difference.
# <!-- END SOLUTION -->
