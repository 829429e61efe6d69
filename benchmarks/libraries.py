"""Where the DQN and PPO of SB3, Tianshou and TorchRL land: .venv/ecosystem/bin/python benchmarks/libraries.py

`make .venv/ecosystem/.installed` installs the libraries. It takes about a quarter of an hour of one core.
"""

import argparse
import sys
import time
from dataclasses import dataclass

import joblib
import torch
from libraries_shared import LAST_ROUNDS, NUM_ENVS, SETTINGS
from libraries_trainers import TRAINERS
from measuring import report
from stable_baselines3.common.utils import set_random_seed

import twentyone


@dataclass(frozen=True)
class Score:
    learner: tuple[str, str]
    """The library and the algorithm."""
    seed: int
    regret: float
    watched_regret: float
    error: float
    bias: float
    causes: list[str]
    seconds: float


def train_and_score(learner: tuple[str, str], seed: int) -> Score:
    start = time.process_time()
    torch.set_num_threads(1)
    set_random_seed(seed)  # the global generators of Python, NumPy and Torch, which all three libraries draw from
    # Environment i is seeded with the run's seed plus i, so runs whose seeds are any closer would share their cards.
    trained = TRAINERS[learner](seed * NUM_ENVS)
    result = twentyone.evaluate(trained.agent, **trained.keywords)
    accuracy, seconds = result.accuracy, time.process_time() - start
    causes = twentyone.diagnose(trained.agent, **trained.keywords).causes
    return Score(learner, seed, result.regret, trained.watched_regret, accuracy.error, accuracy.bias, causes, seconds)


def band(values: list[float], style: str) -> str:
    return f"{min(values):{style}} to {max(values):{style}}"


def row(learner: tuple[str, str], scores: list[Score]) -> list[str]:
    return [
        *learner,
        band([score.regret for score in scores], ".4f"),
        band([score.watched_regret for score in scores], ".4f"),
        band([score.error for score in scores], ".3f"),
        band([score.bias for score in scores], "+.3f"),
        ", ".join(cause for score in scores for cause in score.causes) or "none",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count(), help="worker processes (default: the cores)")
    parser.add_argument("--seeds", type=int, default=5, help="trainings of each learner (default: 5)")
    options = parser.parse_args()
    if min(options.jobs, options.seeds) < 1:
        parser.error("--jobs and --seeds must be at least 1")

    report(["Algorithm", "Setting", "Value"], SETTINGS)
    runs = [joblib.delayed(train_and_score)(learner, seed) for seed in range(options.seeds) for learner in TRAINERS]
    scores: dict[tuple[str, str], list[Score]] = {learner: [] for learner in TRAINERS}
    for done, score in enumerate(joblib.Parallel(options.jobs, return_as="generator_unordered")(runs), start=1):
        scores[score.learner].append(score)
        name = f"{' '.join(score.learner)}, seed {score.seed}"
        print(f"{done}/{len(runs)} {name}: regret {score.regret:.4f}, {score.seconds:.0f} s", file=sys.stderr)
    header = ["Library", "Algorithm", "Regret", f"Watched regret, last {LAST_ROUNDS:,} rounds", "Error", "Bias"]
    header.append("Bugs named")
    report(header, [row(learner, scores[learner]) for learner in TRAINERS])


if __name__ == "__main__":
    main()
