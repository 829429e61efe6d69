"""What the benchmarks share: timing in turns, the peer that all are measured against, and the report."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import gymnasium as gym
import numpy as np

from twentyone.evaluations.text_table import TextTable

Work = Callable[[], int]
"""Does a batch of work, and returns how many decisions or rounds that was."""


def single(env_id: str, decisions: int) -> Work:
    """A random policy's actions are drawn beforehand, here and for every peer."""
    env = gym.make(env_id)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=decisions).tolist()

    def work() -> int:
        for action in actions:
            if env.step(action)[2]:
                env.reset()
        return decisions

    return work


def rates(works: Mapping[str, Work], turns: int = 15) -> dict[str, list[float]]:
    """Each one's rate in each turn. Taking turns gives them all the same share of a noisy machine."""
    found: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(turns + 1):
        for name, work in works.items():
            start = time.perf_counter()
            found[name].append(work() / (time.perf_counter() - start))
    return {name: values[1:] for name, values in found.items()}  # the first turn compiles


def ratio(ours: list[float], theirs: list[float]) -> float:
    return statistics.median(one / other for one, other in zip(ours, theirs, strict=True))


def peer_rate() -> float:
    """Decisions a second of `Blackjack-v1`: the yardstick for work that no peer does."""
    return statistics.median(rates({"peer": single("Blackjack-v1", 5000)}, turns=5)["peer"])


@contextmanager
def one_core() -> Iterator[None]:
    """Where the system allows, keep this thread and any that it starts on one core."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {min(cores)})
    yield
    if cores:
        os.sched_setaffinity(0, cores)


def in_a_process(*arguments: str, **variables: str) -> tuple[float, str]:
    """The seconds from launch to exit, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, done.stdout


PEAK_MEGABYTES = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1e3)"
"""Linux only. The portable `ru_maxrss` starts from the parent's peak, which would hide a smaller one."""


def report(header: list[str], rows: list[list[str]]) -> None:
    print(TextTable("", header, rows).markdown(), end="\n\n", flush=True)
