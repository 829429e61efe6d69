"""What the learners reach: python benchmarks/learning.py [FOLDER] [PART ...]

It takes about an hour of one core. Runs are kept under runs/benchmarks, and a rerun skips them.
"""

import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
from measuring import peer_rate, report

import twentyone
from twentyone.agents.formats.run_folder import measure_of
from twentyone.agents.sb3 import ALGORITHMS
from twentyone.agents.tuned_learners import LEARNERS
from twentyone.training.settings import algorithms

OUT = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/benchmarks")
AT_THEIR_DEFAULTS: list[tuple[str, str, int, dict[str, Any]]] = [
    ("model-based", "blackjack", 10, {}),
    ("q-learning", "blackjack", 3, {}),
    ("q-learning", "classic", 1, {}),
    ("q-learning", "twenty-one", 3, {"self_play": True}),
]
GAMES: dict[str, tuple[str, dict[str, Any]]] = {
    "Blackjack": ("blackjack", {}),
    "Without the ledger": ("blackjack", {"rules": {"ledger": False}}),
    "Twenty-One": ("twenty-one", {}),
    "Infinite deck": ("twenty-one", {"rules": {"decks": None}}),
    "Self-play": ("twenty-one", {"self_play": True}),
}
NEED_A_MODEL = ("model-based", "fitted-q")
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


def every_learner() -> None:
    rows, peer = [], peer_rate()
    for algo in algorithms():
        results = {}
        for column, (game, arguments) in GAMES.items():
            if algo not in NEED_A_MODEL or column not in ("Twenty-One", "Self-play"):
                run(f"to-compile-{algo}-{game}", game, algo, steps=50_000, rules={"decks": None})
                results[column] = run(f"{algo}-{column}", game, algo, **arguments).result
        cells = {column: f"{one[measure_of(one)]:.1e} ({one['seconds']:.0f})" for column, one in results.items()}
        pace = results["Blackjack"]["steps"] / results["Blackjack"]["seconds"] / peer
        rows.append([f"`{algo}`", *(cells.get(column, "") for column in GAMES), f"{pace:,.0f}"])
    report(["Learner", *GAMES, "Steps for each of `Blackjack-v1`"], rows)


def regret_after(algo: str, hands: int, seed: int, ledger: bool) -> float:
    """Return the regret at the last point of the curve within `hands` hands, or else at the first point.

    Each number of hands has a run of its own, because a run's schedules stretch with its budget.
    """
    name, steps = f"{algo}-{hands}-{seed}-ledger={ledger}", int(hands * STEPS_A_HAND)
    settings: dict[str, Any] = {}  # every round must start from the deal
    if algo.endswith(" --textbook"):
        algo, settings["textbook"] = algo.removesuffix(" --textbook"), True
    elif algo in LEARNERS:
        settings["restarts"] = 0
    elif algo in NEED_A_MODEL:
        settings["chosen_starts"] = False
    curve = run(name, "blackjack", algo, steps=steps, seed=seed, rules={"ledger": ledger}, **settings).curve
    rounds = [point["rounds"] for point in curve]
    return float(curve[max(np.searchsorted(rounds, hands, "right") - 1, 0)]["regret"])


def ordinary_hands() -> None:
    for ledger in (False, True):
        rows = []
        for algo in ("q-learning --textbook", *algorithms()):
            seeds = range(1 if algo in ALGORITHMS else 5)
            regrets = [statistics.median(regret_after(algo, hands, seed, ledger) for seed in seeds) for hands in HANDS]
            rows.append([f"`{algo}`", *(f"{regret:.4f}" for regret in regrets)])
        report([f"`ledger={ledger}`", *(f"{hands:,} hands" for hands in HANDS)], rows)


def counters() -> None:
    rows = []
    for algo in ("q-learning", "maskable-ppo"):
        done = run(f"{algo}-shoe", "shoe", algo)
        result = twentyone.evaluate(done, "shoe", simulate=30_000_000, seed=2026)
        interval = " to ".join(f"{end:+.4f}" for end in result.shoe.interval_99)
        rows.append([f"`{algo}`", f"{done.result['steps']:,}", f"{result.value:+.4f}", interval])
    report(["Learner", "Steps", "Return a round", "99% interval"], rows)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("defaults", "every_learner", "ordinary_hands", "counters"):
        globals()[part]()
