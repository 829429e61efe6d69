"""PPO, correct or with one planted bug that spoils its critic."""

from collections.abc import Iterator
from copy import deepcopy

import torch
from torch.distributions import Categorical

from .common import AUTORESET, BUDGETS, PAST_THE_END, Trained, as_tensor, draw_settings, make_vector, network

DONE_EARLY, VALUE_LATE = "GAE takes the last step's done", "GAE takes this step's value for the next"
NORMALISED, BROADCAST = "returns from normalised advantages", "value loss broadcasts"
BUGS = (PAST_THE_END, AUTORESET, DONE_EARLY, VALUE_LATE, NORMALISED, BROADCAST)
NUM_ENVS, HORIZON, MINIBATCHES = 100, 16, 4


def advantages_of(rollout: list[torch.Tensor], last_value: torch.Tensor, settings: dict, bug: str | None):
    rewards, values, dones = rollout
    next_values = values if bug == VALUE_LATE else torch.cat([values[1:], last_value[None]])
    goes_on = ~(dones.roll(1, 0) if bug == DONE_EARLY else dones) | (bug == PAST_THE_END)
    advantages = torch.zeros(HORIZON + 1, NUM_ENVS)
    for step in reversed(range(HORIZON)):
        future = next_values[step] + settings["gae_lambda"] * advantages[step + 1]
        advantages[step] = rewards[step] + settings["gamma"] * goes_on[step] * future - values[step]
    return advantages[:-1]


def train(seed: int, bug: str | None) -> Iterator[Trained]:
    settings = draw_settings(
        seed,
        bug,
        encoding=("one-hot", "one-hot", "scaled", "raw"),
        hidden=(64, 128),
        activation=("Tanh", "ReLU"),
        shared=(False, True),
        autoreset=("NextStep", "SameStep"),
        learning_rate=(3e-4, 1e-3, 3e-3),
        decays=(False, True),
        epochs=(2, 4),
        gae_lambda=(0.5, 0.95, 0.95, 1.0),
        entropy=(0.0, 0.01, 0.05),
        reward_scale=(1.0, 1.0, 1.0, 0.25),
    )
    torch.manual_seed(seed)
    envs, activation = make_vector(settings, NUM_ENVS), getattr(torch.nn, settings["activation"])
    actor, critic = network(settings, envs.single_action_space.n, activation), network(settings, 1, activation)
    if settings["shared"]:
        critic = torch.nn.Sequential(actor[:-1], critic[-1])
    optimizer = torch.optim.Adam(torch.nn.ModuleList([actor, critic]).parameters(), fused=True)

    def policy(states: torch.Tensor, masks: torch.Tensor) -> Categorical:
        return Categorical(logits=actor(states).where(masks, -1e8), validate_args=False)

    observations, info = envs.reset(seed=seed)
    resets = torch.zeros(NUM_ENVS, dtype=torch.bool)
    for steps in range(NUM_ENVS * HORIZON, BUDGETS[-1] + 1, NUM_ENVS * HORIZON):
        rows = []
        with torch.no_grad():
            for _ in range(HORIZON):
                state, mask = as_tensor(observations), torch.tensor(info["action_mask"]).bool()
                distribution = policy(state, mask)
                action = distribution.sample()
                observations, rewards, terminated, _, info = envs.step(action.numpy())
                reward, done = settings["reward_scale"] * torch.tensor(rewards).float(), torch.tensor(terminated)
                rows.append(
                    (state, mask, action, distribution.log_prob(action), resets, reward, critic(state)[:, 0], done)
                )
                resets = done & (settings["autoreset"] == "NextStep")
            states, masks, actions, log_probs, were_resets, *rollout = map(torch.stack, zip(*rows, strict=True))
            advantages = advantages_of(rollout, critic(as_tensor(observations))[:, 0], settings, bug)
        normalised = (advantages - advantages.mean()) / advantages.std()
        returns = rollout[1] + (normalised if bug == NORMALISED else advantages)
        kept = ~were_resets | (bug == AUTORESET)
        data = [column[kept] for column in (states, masks, actions, log_probs, normalised, returns)]

        optimizer.param_groups[0]["lr"] = settings["learning_rate"] * (1 - settings["decays"] * steps / BUDGETS[-1])
        for _ in range(settings["epochs"]):
            for batch in torch.randperm(len(data[0])).chunk(MINIBATCHES):
                states, masks, actions, log_probs, advantages, returns = (column[batch] for column in data)
                distribution = policy(states, masks)
                ratio = (distribution.log_prob(actions) - log_probs).exp()
                gain = torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
                values = critic(states) if bug == BROADCAST else critic(states)[:, 0]
                loss = 0.5 * ((values - returns) ** 2).mean() - settings["entropy"] * distribution.entropy().mean()
                optimizer.zero_grad()
                (loss - gain).backward()
                optimizer.step()
        if steps in BUDGETS:
            arguments = {"gives": "logits", "critic": deepcopy(critic), "gamma": settings["stated"]}
            yield Trained(deepcopy(actor), settings["game"], steps, arguments, settings)
