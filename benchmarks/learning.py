"""What the learners reach: python benchmarks/learning.py [FOLDER] [PART ...]

It takes about half an hour of one core. Runs are kept under runs/benchmarks, and a rerun skips them.
"""

import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
from measuring import peer_rate, report

import twentyone
from twentyone.agents.formats.run_folder import measure_of
from twentyone.agents.tuned_learners import LEARNERS
from twentyone.training.settings import algorithms

OUT = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/benchmarks")
AT_THEIR_DEFAULTS: list[tuple[str, str, int, dict[str, Any]]] = [
    ("model-based", "blackjack", 10, {}),
    ("q-learning", "blackjack", 3, {}),
    ("double-q", "blackjack", 1, {}),
    ("maskable-ppo", "blackjack", 1, {}),
    ("q-learning", "classic", 1, {}),
    ("q-learning", "twenty-one", 3, {"self_play": True}),
]
HANDS = (10**5, 10**6, 10**7)
STEPS_A_HAND = 2.4
"""An upper bound on any learner's mean steps in a hand, so that each run passes its number of hands."""


def run(name: str, game: str, algo: str, **arguments: Any) -> twentyone.Run:
    print("training", name, file=sys.stderr)
    if twentyone.Run(OUT / name).is_run:
        return twentyone.resume(OUT / name)
    return twentyone.train(game, algo, out=OUT / name, **arguments)


def defaults() -> None:
    rows, peer = [], peer_rate()
    for algo, game, seeds, arguments in AT_THEIR_DEFAULTS:
        run(f"to-compile-{algo}-{game}", game, algo, steps=50_000)
        results = [run(f"{algo}-{game}-{seed}", game, algo, seed=seed, **arguments).result for seed in range(seeds)]
        scores = sorted(result[measure_of(result)] for result in results)
        seconds = max(result["seconds"] for result in results)
        spread = f" ({scores[0]:.1e} to {scores[-1]:.1e})" if seeds > 1 else ""
        learner = f"`{algo}`, {game}" + (", self-play" if arguments else "")
        pace = results[0]["steps"] / seconds / peer
        rows.append([learner, str(seeds), f"{statistics.median(scores):.1e}{spread}", f"{seconds:.0f}", f"{pace:,.0f}"])
    report(["Learner", "Seeds", "Median score (range)", "Most seconds", "Steps for each of `Blackjack-v1`"], rows)


def regret_after(algo: str, hands: int) -> float:
    """Return the regret at the last point of the curve within `hands` hands, or else at the first point.

    Each number of hands has a run of its own, because a run's schedules stretch with its budget.
    """
    settings: dict[str, Any] = {}  # every round must start from the deal
    if algo in LEARNERS:
        settings["restarts"] = 0
    elif algo == "model-based":
        settings["chosen_starts"] = False
    curve = run(f"{algo}-{hands}", "blackjack", algo, steps=int(hands * STEPS_A_HAND), **settings).curve
    rounds = [point["rounds"] for point in curve]
    return float(curve[max(np.searchsorted(rounds, hands, "right") - 1, 0)]["regret"])


def ordinary_hands() -> None:
    rows = [[f"`{algo}`", *(f"{regret_after(algo, hands):.4f}" for hands in HANDS)] for algo in algorithms()]
    report(["Learner", *(f"{hands:,} hands" for hands in HANDS)], rows)


def counters() -> None:
    rows = []
    for algo in ("q-learning", "maskable-ppo"):
        done = run(f"{algo}-shoe", "shoe", algo)
        result = twentyone.evaluate(done, "shoe", simulate=30_000_000, seed=2026)
        interval = " to ".join(f"{end:+.4f}" for end in result.shoe.interval_99)
        rows.append([f"`{algo}`", f"{done.result['steps']:,}", f"{result.value:+.4f}", interval])
    report(["Learner", "Steps", "Return a round", "99% interval"], rows)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("defaults", "ordinary_hands", "counters"):
        globals()[part]()
