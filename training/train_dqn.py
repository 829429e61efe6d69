"""A whole DQN in one file, watched as it learns and diagnosed at the end: python training/train_dqn.py --help"""

import argparse
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
import torch

import twentyone

NUM_ENVS, BATCH_SIZE, LEARNING_RATE, GAMMA = 64, 256, 0.002, 1.0
UPDATES_A_TARGET, FINAL_EPSILON = 50, 0.1


class QNetwork(torch.nn.Module):
    """Maps observations to a value for each action. Each field is one-hot encoded."""

    def __init__(self, sizes: list[int], actions: int) -> None:
        super().__init__()
        self.sizes = sizes
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(sum(sizes), 64),
            torch.nn.ReLU(),
            torch.nn.Linear(64, 64),
            torch.nn.ReLU(),
            torch.nn.Linear(64, actions),
        )

    def forward(self, observations: torch.Tensor) -> Any:
        codes = map(torch.nn.functional.one_hot, observations.long().unbind(-1), self.sizes)
        return self.layers(torch.cat(list(codes), dim=-1).float())


def td_targets(
    rewards: torch.Tensor, terminated: torch.Tensor, next_q: torch.Tensor, next_masks: torch.Tensor
) -> torch.Tensor:
    next_values = next_q.masked_fill(~next_masks, -torch.inf).amax(dim=1)
    return rewards + GAMMA * ~terminated * next_values


def train(envs: Any, steps: int, seed: int = 0, targets_of: Any = td_targets) -> QNetwork:
    """Return a Q-network that is trained on `envs`, a vector with Gymnasium's usual next-step autoreset."""
    torch.manual_seed(seed)
    q_net = QNetwork(envs.single_observation_space.nvec.tolist(), int(envs.single_action_space.n))
    target_net, optimizer = deepcopy(q_net), torch.optim.Adam(q_net.parameters())
    observations, info = envs.reset(seed=seed)
    states, masks = torch.tensor(observations), torch.tensor(info["action_mask"]).bool()
    resetting = torch.zeros(envs.num_envs, dtype=torch.bool)
    replay: list[torch.Tensor] = []
    stored = update = 0
    while stored < steps:
        epsilon = max(1 - 4 * stored / steps, FINAL_EPSILON)
        with torch.no_grad():
            scores = torch.where(torch.rand(envs.num_envs, 1) < epsilon, torch.rand(masks.shape), q_net(states))
        actions = scores.masked_fill(~masks, -torch.inf).argmax(dim=1)
        observations, rewards, terminated, _, info = envs.step(actions.numpy())
        next_states, next_masks = torch.tensor(observations), torch.tensor(info["action_mask"]).bool()

        # The step after an episode's end only resets, so it is no transition.
        transitions = states, actions, torch.tensor(rewards).float(), torch.tensor(terminated), next_states, next_masks
        replay = replay or [part.new_empty(steps + envs.num_envs, *part.shape[1:]) for part in transitions]
        first, stored = stored, stored + int((~resetting).sum())
        for column, part in zip(replay, transitions, strict=True):
            column[first:stored] = part[~resetting]
        states, masks, resetting = next_states, next_masks, torch.tensor(terminated)

        batch = torch.randint(stored, (BATCH_SIZE,))
        state, action, reward, ended, next_state, next_mask = (column[batch] for column in replay)
        with torch.no_grad():
            targets = targets_of(reward, ended, target_net(next_state), next_mask)
        loss = torch.nn.functional.mse_loss(q_net(state)[np.arange(BATCH_SIZE), action], targets)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * max(1 - stored / steps, 0)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        update += 1
        if update % UPDATES_A_TARGET == 0:
            target_net.load_state_dict(q_net.state_dict())
    return q_net


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=float, default=4e5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", help="a CSV file for the learning curve, which `twentyone report` reads")
    given = parser.parse_args()
    if given.steps < 1:
        parser.error("--steps must be at least 1")
    torch.set_num_threads(1)
    try:
        envs = gym.make_vec("twentyone/Blackjack-v0", NUM_ENVS, independent_seeds=True)
        watched = twentyone.RecordRegret(envs, log=given.log)
    except twentyone.InputError as error:
        parser.exit(2, f"error: {error}\n")
    print(f"Training for {given.steps:,.0f} steps", flush=True)
    q_net = train(watched, int(given.steps), given.seed)
    print(watched.summary(last=20_000))
    print(twentyone.diagnose(q_net, watched, gives="q_values", gamma=GAMMA))
    watched.close()


if __name__ == "__main__":
    main()
