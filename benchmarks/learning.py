"""What the learners reach with their default budgets: python benchmarks/learning.py

It takes about an hour of one core. Runs are kept under runs/benchmarks, and a rerun skips them.
"""

import statistics
import sys
from pathlib import Path
from typing import Any

from measuring import peer_rate, report, verdict

import twentyone
from twentyone.agents.run_folder import measure_of
from twentyone.agents.tabular import LEARNERS
from twentyone.training.run import Run
from twentyone.training.settings import algorithms

OUT = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/benchmarks")
GAMES: dict[str, tuple[str, dict[str, Any]]] = {
    "blackjack": ("blackjack", {}),
    "classic": ("classic", {}),
    "twenty-one": ("twenty-one", {}),
    "self-play": ("twenty-one", {"self_play": True}),
    "match": ("match", {}),
    "shoe": ("shoe", {}),
    "shoe-bets": ("shoe", {"rules": {"play": "hi-lo"}}),
}
TARGETS = [  # the column, the algorithm, how many seeds, the most regret or NashConv, and the most seconds
    ("blackjack", "double-q", 5, 0.0002, 30),
    ("blackjack", "q-learning", 5, 0.0005, 30),
    ("blackjack", "maskable-ppo", 5, 0.001, 120),
    ("blackjack", "dqn", 1, 0.005, 300),
    ("classic", "q-learning", 5, 0, 30),
    ("self-play", "q-learning", 5, 0.005, 60),
]


def runs(column: str, algos: list[str], seeds: int = 1) -> list[Run]:
    game, options = GAMES[column]
    print(f"training {', '.join(algos)} on {column}", file=sys.stderr)
    failed = twentyone.sweep(game, algos, OUT / column, seeds=range(seeds), **options).failed
    assert not failed, failed
    return [Run(OUT / column / f"{algo}_seed={seed}") for algo in algos for seed in range(seeds)]


def score_of(run: Run) -> float:
    return run.result[measure_of(run.result)]


def targets() -> None:
    rows, peer = [], peer_rate()
    for column, algo, seeds, most, most_seconds in TARGETS:
        done = runs(column, [algo], seeds)
        scores, seconds = (
            sorted(map(score_of, done)),
            statistics.median(run.result["seconds"] for run in done),
        )
        pace = done[0].result["steps"] / seconds / peer
        spread = f" ({scores[0]:.6f} to {scores[-1]:.6f})" * (seeds > 1)
        median = statistics.median(scores)
        reached = f"{median:.6f}{spread}", verdict(median, most=most)
        rows.append(
            [
                f"`{algo}`, {column}",
                str(seeds),
                *reached,
                f"{seconds:.0f}",
                verdict(seconds, most=most_seconds),
                f"{pace:.0f}",
            ]
        )
    report(
        [
            "Learner",
            "Seeds",
            "Median (range)",
            "Target",
            "Seconds",
            "Target",
            "Steps for each of `Blackjack-v1`",
        ],
        rows,
    )


def table() -> None:
    cells: dict[str, dict[str, str]] = {}
    for column in GAMES:
        algos = [algo for algo in algorithms() if column != "match" or algo not in LEARNERS]
        for algo, run in zip(algos, runs(column, algos), strict=True):
            result = run.result
            score = (
                f"{score_of(run):.5f}"
                if result["method"] == "exact"
                else f"{result['value']:+.3f} ± {result['margin']:.3f}"
            )
            cells.setdefault(algo, {})[column] = f"{score} ({result['seconds']:.0f} s)"
    report(
        ["Algorithm", *GAMES],
        [[f"`{algo}`", *(cells[algo].get(column, "") for column in GAMES)] for algo in algorithms()],
    )


def counters() -> None:
    rows = []
    for column in ("shoe", "shoe-bets"):
        (run,) = runs(column, ["q-learning"])
        shoe = twentyone.evaluate(run, "shoe", simulate=100_000_000, seed=2026).shoe
        interval = " to ".join(f"{end:+.4f}" for end in shoe.interval_99)
        met = "met" if shoe.interval_99[0] > 0 and run.result["seconds"] <= 300 else "**missed**"
        rows.append(
            [
                f"`q-learning`, {column}",
                f"{run.result['seconds']:.0f}",
                f"{shoe.per_round:+.4f}",
                interval,
                f"above 0, within 300 s: {met}",
            ]
        )
    report(["Learner", "Seconds", "Return a round", "99% interval", "Target"], rows)


if __name__ == "__main__":
    targets()
    table()
    counters()
