"""Self-play at Twenty-One by policy gradient, with its NashConv curve: python training/train_self_play.py --help"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

import twentyone
from twentyone.envs import multiagent

NUM_ENVS, UPDATES, LEARNING_RATE = 4096, 2000, 0.01
FIRST_ENTROPY_WEIGHT, LAST_ENTROPY_WEIGHT = 0.05, 0.005


class ActorCritic(torch.nn.Module):
    """Maps observations to the actions' logits and the state's value. Each field is one-hot encoded.

    The seat is one of the fields, so one network can play each seat in its own way.
    """

    def __init__(self, sizes: list[int], actions: int) -> None:
        super().__init__()
        self.width, self.offsets = sum(sizes), torch.tensor(np.cumsum([0, *sizes[:-1]]))
        self.body = torch.nn.Sequential(
            torch.nn.Linear(self.width, 64),
            torch.nn.ReLU(),
            torch.nn.Linear(64, 64),
            torch.nn.ReLU(),
        )
        self.actor, self.critic = torch.nn.Linear(64, actions), torch.nn.Linear(64, 1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        codes = torch.zeros(len(observations), self.width).scatter(1, observations.long() + self.offsets, 1.0)
        features = self.body(codes)
        return self.actor(features), self.critic(features).squeeze(1)


def rollout(envs: Any, network: ActorCritic) -> tuple[torch.Tensor, ...]:
    """Play one round at every table. Return each decision's log-probability, entropy, value and return.

    Every round is played to its end, since leaving out the long ones would bias the returns.
    """
    observations, info = envs.reset()
    playing, payoffs = np.ones(envs.num_envs, bool), np.zeros((envs.num_envs, envs.game.players))
    decisions = []
    while playing.any():
        tables = np.flatnonzero(playing & info["action_mask"].all(axis=1))  # a forced step is no decision
        logits, values = network(torch.tensor(observations[tables]))
        log_policy = logits.log_softmax(dim=1)
        chosen = torch.bernoulli(log_policy[:, 1].exp()).long()  # 0 sticks, and 1 twists
        log_probabilities = log_policy[torch.arange(len(tables)), chosen]
        entropies = -(log_policy.exp() * log_policy).sum(dim=1)
        seats = info["seat"][tables]
        decisions.append((torch.tensor(tables), torch.tensor(seats), log_probabilities, entropies, values))

        actions = np.zeros(envs.num_envs, int)
        actions[tables] = chosen.numpy()
        observations, rewards, terminated, _, info = envs.step(actions)
        payoffs[playing] += rewards[playing]
        playing &= ~terminated

    at_table, in_seat, log_probabilities, entropies, values = map(torch.cat, zip(*decisions, strict=True))
    returns = torch.tensor(payoffs).float()[at_table, in_seat]  # what the seat that made the decision was paid
    return log_probabilities, entropies, values, returns


def train(envs: Any, updates: int = UPDATES, seed: int = 0) -> Iterator[ActorCritic]:
    """Train one network in every seat of `envs`, by REINFORCE with a baseline. Yield it after each update.

    The entropy bonus keeps both actions in play while the other seats change. It also holds the policy away from an
    equilibrium, so its weight decays.
    """
    torch.manual_seed(seed)
    envs.reset(seed=seed)
    network = ActorCritic(envs.single_observation_space.nvec.tolist(), int(envs.single_action_space.n))
    optimizer = torch.optim.Adam(network.parameters())
    for update, entropy_weight in enumerate(np.geomspace(FIRST_ENTROPY_WEIGHT, LAST_ENTROPY_WEIGHT, updates)):
        log_probabilities, entropies, values, returns = rollout(envs, network)
        advantages = returns - values.detach()
        actor_loss = -(advantages * log_probabilities + entropy_weight * entropies).mean()
        critic_loss = 0.5 * torch.nn.functional.mse_loss(values, returns)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        optimizer.zero_grad()
        (actor_loss + critic_loss).backward()
        optimizer.step()
        yield network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--updates", type=int, default=UPDATES, help=f"each is on {NUM_ENVS} new rounds")
    parser.add_argument("--points", type=int, default=10, help="how many times NashConv is measured")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a file for the final policy, such as self-play.npz")
    given = parser.parse_args()
    if min(given.updates, given.points) < 1 or given.seed < 0:
        parser.error("--updates and --points must be at least 1, and --seed at least 0")
    torch.set_num_threads(1)
    try:
        envs = multiagent.make_vec("twenty-one", NUM_ENVS, players=given.players, independent_seeds=True)
        measured = {given.updates * point // given.points for point in range(1, given.points + 1)}
        print("rounds,nash_conv,method", flush=True)
        for update, network in enumerate(train(envs, given.updates, given.seed), start=1):
            if update in measured:  # the solver only watches: nothing here reaches the learner
                result = twentyone.evaluate(network, envs, gives="logits")
                print(f"{update * NUM_ENVS},{result.nash_conv:.6f},{result.method}", flush=True)
        if given.out:
            twentyone.save_policy(result.policy, given.out)
    except (twentyone.InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
