"""DQN, correct or with one planted bug."""

from collections.abc import Iterator
from copy import deepcopy

import torch
from torch.nn.functional import mse_loss, smooth_l1_loss

from .common import (
    AUTORESET,
    BUDGETS,
    DISCOUNT,
    ILLEGAL,
    PAST_THE_END,
    STALE,
    Trained,
    as_tensor,
    draw_settings,
    make_vector,
    network,
)

BUGS = (PAST_THE_END, ILLEGAL, STALE, AUTORESET, DISCOUNT)
NUM_ENVS = 64


def train(seed: int, bug: str | None) -> Iterator[Trained]:
    settings = draw_settings(
        seed,
        bug,
        encoding=("one-hot", "one-hot", "scaled", "raw"),
        hidden=(64, 128),
        masked=(True, True, False),
        autoreset=("NextStep", "SameStep"),
        loss=("squared", "squared", "huber"),
        double=(False, True),
        learning_rate=(3e-4, 1e-3, 3e-3),
        decays=(False, True),
        batch=(64, 256),
        target_every=(20, 100, 300),
        epsilon=(0.05, 0.1, 0.3),
        reward_scale=(1.0, 1.0, 1.0, 0.25),
    )
    torch.manual_seed(seed)
    envs = make_vector(settings, NUM_ENVS)
    q_net = network(settings, envs.single_action_space.n, torch.nn.ReLU)
    target_net, optimizer = deepcopy(q_net), torch.optim.Adam(q_net.parameters(), settings["learning_rate"], fused=True)
    loss_of = mse_loss if settings["loss"] == "squared" else smooth_l1_loss

    def mask_of(info: dict) -> torch.Tensor:
        return torch.tensor(info["action_mask"]).bool() | (not settings["masked"])

    observations, info = envs.reset(seed=seed)
    state, mask, resets = as_tensor(observations), mask_of(info), torch.zeros(NUM_ENVS, dtype=torch.bool)
    replay, stored = [], 0
    for update, steps in enumerate(range(NUM_ENVS, BUDGETS[-1] + 1, NUM_ENVS)):
        explores = torch.rand(NUM_ENVS, 1) < max(1 - steps / 50_000, settings["epsilon"])
        with torch.no_grad():
            action = torch.where(explores, torch.rand(mask.shape), q_net(state)).where(mask, -torch.inf).argmax(1)
        observations, rewards, terminated, _, info = envs.step(action.numpy())
        next_state, mask, done = as_tensor(observations), mask_of(info), torch.tensor(terminated)
        reward = settings["reward_scale"] * torch.tensor(rewards, dtype=torch.float32)
        transitions = state, action, reward, next_state, mask, done
        replay = replay or [torch.zeros(BUDGETS[-1], *one.shape[1:], dtype=one.dtype) for one in transitions]
        kept = ~resets | (bug == AUTORESET)
        first, stored = stored, stored + int(kept.sum())
        for column, new in zip(replay, transitions, strict=True):
            column[first:stored] = new[kept]
        state, resets = next_state, done & (settings["autoreset"] == "NextStep")

        batch = torch.randint(stored, (settings["batch"],))
        states, actions, rewards, next_states, next_masks, dones = (column[batch] for column in replay)
        with torch.no_grad():
            next_q = target_net(next_states)
            choosing = q_net(next_states) if settings["double"] else next_q
            best = choosing.where(next_masks | (bug == ILLEGAL), -torch.inf).argmax(1, keepdim=True)
            goes_on = ~dones | (bug == PAST_THE_END)
            targets = rewards + settings["gamma"] * goes_on * next_q.gather(1, best)[:, 0]
        optimizer.zero_grad()
        loss_of(q_net(states).gather(1, actions[:, None])[:, 0], targets).backward()
        if settings["decays"]:
            optimizer.param_groups[0]["lr"] = settings["learning_rate"] * (1 - steps / BUDGETS[-1])
        optimizer.step()
        if update % settings["target_every"] == 0 and bug != STALE:
            target_net.load_state_dict(q_net.state_dict())
        if steps in BUDGETS:
            arguments = {"gives": "q_values", "gamma": settings["stated"]}
            yield Trained(deepcopy(q_net), settings["game"], steps, arguments, settings)
