"""The self-play vector beside PettingZoo, and what `train_self_play.py` learns on it: python benchmarks/self_play.py"""

import statistics
import time

import numpy as np
import torch
from measuring import Work, one_core, rates, ratio, report
from peers import stepping

import twentyone
from twentyone.envs import multiagent
from twentyone.training.train_self_play import NUM_ENVS, train

SEEDS = range(3)


def pettingzoo_work(players: int, decisions: int) -> Work:
    """It is dealt again as a round ends, without the steps in which each agent leaves, which would only slow it."""
    env = multiagent.twenty_one(players=players)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(2, size=decisions).tolist()

    def work() -> int:
        for action in actions:
            env.last()
            env.step(action)
            if env.terminations[env.agent_selection]:
                env.reset()
        return decisions

    return work


def speed() -> None:
    rows = []
    for players in range(2, 6):
        envs = multiagent.make_vec("twenty-one", NUM_ENVS, players=players)
        works = {"vector": stepping(envs, NUM_ENVS, 300, 2, False), "PettingZoo": pettingzoo_work(players, 1000)}
        vector, pettingzoo = rates(works).values()
        medians = (f"{statistics.median(found):,.0f}" for found in (pettingzoo, vector))
        rows.append([str(players), *medians, f"{ratio(vector, pettingzoo):,.0f}"])
    report(["Players", "PettingZoo, decisions a second", f"Vector of {NUM_ENVS:,}", "Times"], rows)


def learning() -> None:
    rows = []
    for players in (2, 3):
        envs = multiagent.make_vec("twenty-one", NUM_ENVS, players=players, independent_seeds=True)
        rows.append([str(players), "`stick-17`", "", f"{twentyone.evaluate('stick-17', envs).nash_conv:.5f}"])
        for seed in SEEDS:
            start = time.perf_counter()
            *_, network = train(envs, seed=seed)
            seconds = time.perf_counter() - start
            nash_conv = twentyone.evaluate(network, envs, gives="logits").nash_conv
            rows.append([str(players), f"self-play, seed {seed}", f"{seconds:.0f}", f"{nash_conv:.5f}"])
    report(["Players, from the pack", "Policy", "Seconds of training", "Exact NashConv"], rows)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with one_core():
        speed()
        learning()
