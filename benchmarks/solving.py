"""The solvers and the grader: python benchmarks/solving.py

Each case has a process of its own, in which a smaller one first loads the compiled code.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measuring import PEAK_MEGABYTES, in_a_process, peer_rate, report, verdict

import twentyone
from twentyone.evaluations.charting import write_chart
from twentyone.games.blackjack.game import Blackjack
from twentyone.games.twenty_one.game import TwentyOne
from twentyone.solvers.twenty_one.equilibrium import find_equilibrium


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def mixed_policy(seed: int) -> twentyone.Policy:
    states = Blackjack().all_states()
    table = np.random.default_rng(seed).dirichlet(np.ones(6), len(states))
    return twentyone.Policy(Blackjack(), lambda seen: table[states.numbers(seen)])


def scoring() -> float:
    return float(np.median([timed(partial(twentyone.evaluate, mixed_policy(seed))) for seed in range(21)]))


def a_function() -> float:
    """This includes playing it for real, to check its table."""
    return float(np.median([timed(partial(twentyone.evaluate, lambda seen: seen[0] < 17)) for _ in range(21)]))


def first_scoring() -> float:
    twentyone.evaluate("dealer", max_hands=1)
    return timed(partial(twentyone.evaluate, mixed_policy(0)))


def six_packs(max_hands: int) -> float:
    twentyone.solve(max_hands=1)
    return timed(lambda: twentyone.solve(decks=6, max_hands=max_hands).composition_value)


def two_players() -> float:
    twentyone.solve("twenty-one", decks=None)
    return timed(lambda: twentyone.evaluate("random", "twenty-one", opponents="optimal"))


def equilibrium(**rules: object) -> float:
    start = time.perf_counter()
    found = find_equilibrium(TwentyOne.from_options(**rules))
    print(f"(NashConv {found.exploitability.nash_conv:.1e})", end="")
    return time.perf_counter() - start


def grading() -> float:
    with tempfile.TemporaryDirectory() as folder:
        for student in range(0, 300, 3):
            twentyone.save_policy(mixed_policy(student), Path(folder, f"{student}.npz"))
            for kind in ("csv", "xlsx"):
                write_chart(mixed_policy(student + len(kind)), Path(folder, f"{student}-{kind}.{kind}"))
        seconds, printed = in_a_process(
            "-m", "twentyone", "grade", "blackjack", folder, "--out", f"{folder}/out", "--json"
        )
    assert printed.count('"status": "graded"') == 300
    return seconds


CASES: dict[str, tuple[Callable[[], float], float | None]] = {
    "Score a mixed policy on the infinite deck": (scoring, 0.02),
    "Read, check and score a plain function": (a_function, 0.2),
    "The first one under new rules, which builds the model": (first_scoring, None),
    "Solve six packs": (partial(six_packs, 2), 0.5),
    "Solve six packs with resplits": (partial(six_packs, 4), 2),
    "Two-player Twenty-One from the pack: value and best responses": (two_players, 5),
    **{
        f"Equilibrium, {n} players, infinite deck": (partial(equilibrium, players=n, decks=None), 60)
        for n in range(2, 6)
    },
    "Equilibrium, 5 players, infinite deck, face up": (
        partial(equilibrium, players=5, decks=None, dealer_upcard=True),
        60,
    ),
    "Equilibrium, 2 players, one pack": (equilibrium, 60),
    "`grade`, from launch, on 100 each of policy files, CSV and xlsx": (grading, 30),
}


def main() -> None:
    rows, peer = [], peer_rate()
    for name, (_, most) in CASES.items():
        remark, seconds, megabytes = in_a_process(__file__, name)[1].split("\n")[:3]
        target = "" if most is None else verdict(float(seconds), most=most)
        rows.append(
            [
                f"{name} {remark}".strip(),
                f"{float(seconds):.3g}",
                f"{float(seconds) * peer:,.0f}",
                f"{float(megabytes):.0f}",
                target,
            ]
        )
    report(["Work", "Seconds", "Decisions of `Blackjack-v1` in that time", "Peak MB", "Target"], rows)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        print("", CASES[sys.argv[1]][0](), sep="\n")
        exec(PEAK_MEGABYTES)
