"""How hard the students' variants are, and how badly a copied policy does: python benchmarks/variants.py

With `choose` as its argument, it picks the variants afresh. That changes every student's game.
"""

import json
import math
import statistics
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from measuring import report

import twentyone
from twentyone.evaluations.grading.variants import CHOSEN, variant_rules

CANDIDATES, WANTED, STUDENTS = 600, 14, 40
LIKE_LAB_4 = {"recency": 2, "epsilon_start": 0.2, "epsilon_end": 0.2, "optimism_start": 0, "optimism_end": 0}
LEARNED_REGRET, LEAST_COPIED_REGRET = (0.006, 0.02), 0.04


def learned_regret(rules: dict[str, Any], seed: int) -> float:
    """Return the regret that Lab 4's Q-learning reaches under these rules, in about as many rounds as the lab plays."""
    with tempfile.TemporaryDirectory() as out:
        settings = LIKE_LAB_4 | {"steps": 3_000_000, "restarts": 0}
        return twentyone.train("blackjack", "q-learning", rules=rules, seed=seed, out=out, **settings).result["regret"]


def regret(policy: Any, env: gym.Env) -> float:
    return twentyone.compare([policy], env).evaluations[0].regret


def candidates() -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(21)
    for _ in range(CANDIDATES):
        weights = rng.permutation([0, 0, 0, 0.5, 0.5, 1, 3, 8]).tolist()
        yield {
            "card_weights": [float(rng.choice([0.5, 1, 3])), *weights, float(rng.choice([0.5, 1, 2, 4, 12, 16]))],
            "hit_soft_17": bool(rng.integers(2)),
            "peek": bool(rng.integers(2)),
            "double_on": str(rng.choice(["any", "9-11"])),
            "surrender": str(rng.choice(["none", "any", "not_vs_ace"])),
        }


class Solved:
    def __init__(self, rules: dict[str, Any]) -> None:
        self.rules, self.best, self.mdp = rules, twentyone.solve(**rules).policy, twentyone.mdp(**rules)

    def punishes(self, other: "Solved") -> bool:
        """Return whether the other variant's optimal policy has a large regret under these rules."""
        regrets = self.mdp.state_values() - self.mdp.state_values(other.best)
        return self.mdp.initial_state_distrib @ regrets > LEAST_COPIED_REGRET


def choose() -> None:
    """Write `variants.json`.

    A candidate is kept if its learned regret is within `LEARNED_REGRET`, the usual chart does badly in it, and its
    optimal policy and that of each variant already kept do badly under each other's rules.
    """
    usual, chosen = Solved({}), []
    for one in map(Solved, candidates()):
        others = sorted(chosen, key=lambda other: math.dist(*(each.rules["card_weights"] for each in (one, other))))
        is_apart = all(one.punishes(other) and other.punishes(one) for other in others) and one.punishes(usual)
        if is_apart and all(
            LEARNED_REGRET[0] < learned_regret(one.rules, seed) < LEARNED_REGRET[1] for seed in (2, 3, 4)
        ):
            chosen.append(one)
            print(len(chosen), one.rules, file=sys.stderr)
        if len(chosen) == WANTED:
            break
    CHOSEN.write_text("[\n" + ",\n".join(json.dumps(one.rules) for one in chosen) + "\n]\n")


def measure() -> None:
    variants = [variant_rules("blackjack", "a course key", str(number)) for number in range(STUDENTS)]
    known, best = twentyone.solve().policy, [twentyone.solve(**rules).policy for rules in variants]
    found: dict[str, list[float]] = {"Lab 4's learner": [], "The usual chart": [], "A classmate's best chart": []}
    for number, rules in enumerate(variants):
        env = gym.make("twentyone/Blackjack-v0", **rules)
        own, usual, copied = found.values()
        own.append(learned_regret(rules, seed=1))
        usual.append(regret(known, env))
        copied += [regret(best[number - back], env) for back in range(1, 4)]
    rows = []
    for name, regrets in found.items():
        summary = min(regrets), statistics.quantiles(regrets, n=10)[0], statistics.median(regrets), max(regrets)
        rows.append([name, *(f"{one:.3f}" for one in summary)])
    report(["Regret of", "Least", "Lowest tenth", "Median", "Most"], rows)


if __name__ == "__main__":
    choose() if sys.argv[1:] == ["choose"] else measure()
