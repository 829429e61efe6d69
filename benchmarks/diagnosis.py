"""How often `diagnose` names a planted bug, and whether it accuses a correct learner: python benchmarks/diagnosis.py

Each seed takes about ten minutes of one core. Set the limits in `diagnose` on other seeds than those that are reported.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass

import joblib
import torch
from measuring import report
from planted import built_in, dqn, ppo, sb3, tabular
from planted.common import Trained

LEARNERS = {
    "DQN": (dqn.train, dqn.BUGS, 4),
    "SB3's DQN": (sb3.train_dqn, sb3.DQN_BUGS, 2),
    "Tabular": (tabular.train, tabular.BUGS, 3),
    "PPO": (ppo.train, ppo.BUGS, 4),
    "SB3's PPO, A2C and MaskablePPO": (sb3.train_actor_critic, sb3.ACTOR_CRITIC_BUGS, 2),
    "`twentyone.train`": (built_in.train, (), 4),
}
"""For each kind of learner: how to train one, its bugs, and how many correct runs there are for each seed."""


@dataclass(frozen=True)
class Run:
    learner: str
    bug: str | None
    named: list[str | None]
    """What `diagnose` named at each budget."""
    rough: list[bool]

    def is_right(self, cause: str | None) -> bool:
        return self.bug is not None and cause in (self.bug, "critic_is_wrong")


def trained(learner: str, seed: int, bug: str | None) -> list[Trained]:
    return list(LEARNERS[learner][0](seed, bug))


def run(learner: str, seed: int, bug: str | None, memory: joblib.Memory) -> Run:
    torch.set_num_threads(1)
    can_be_kept = LEARNERS[learner][0] is not built_in.train  # whose runs are in temporary folders
    stages = memory.cache(trained)(learner, seed, bug) if can_be_kept else built_in.train(seed, bug)
    found = Run(learner, bug, [], [])
    for stage in stages:
        diagnosis = stage.diagnose()
        found.named.append(cause := next(iter(diagnosis.causes), None))
        found.rough.append(diagnosis.is_undertrained)
        if cause and not found.is_right(cause):
            print(
                f"{learner}, seed {seed}, bug {bug}, {stage.steps} steps, {stage.settings}\n{diagnosis}",
                file=sys.stderr,
            )
    return found


def print_tables(runs: list[Run]) -> None:
    groups = defaultdict(list)
    for one in runs:
        groups[one.learner, one.bug].append(one)
    correct, planted = [], []
    for (learner, bug), own in groups.items():
        named = [cause for one in own for cause in one.named]
        if bug is None:
            counts = len(own), len(named), sum(sum(one.rough) for one in own), sum(map(bool, named))
            correct.append([learner, *map(str, counts)])
        else:
            hits = sum(one.is_right(one.named[-1]) for one in own)
            wrong = sum(cause is not None and not own[0].is_right(cause) for cause in named)
            counts = len(own), hits, sum(one.rough[-1] for one in own), wrong
            planted.append([learner, bug.replace("_", " "), *map(str, counts)])
    report(["Correct learner", "Runs", "Diagnoses", "Told to train longer", "False alarms"], correct)
    report(["Learner", "Planted bug", "Runs", "Named", "Told to train longer", "Misnamed, at any budget"], planted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(107, 112), metavar=("FIRST", "END"))
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count(), help="worker processes (default: the cores)")
    parser.add_argument("--keep", help="a folder in which to keep the trained learners, to diagnose them again later")
    options = parser.parse_args()
    memory, jobs = joblib.Memory(options.keep, verbose=0), []
    for seed in range(*options.seeds):
        for learner, (_, bugs, correct) in LEARNERS.items():
            jobs += [joblib.delayed(run)(learner, correct * seed + one, None, memory) for one in range(correct)]
            jobs += [joblib.delayed(run)(learner, seed, bug, memory) for bug in bugs]
    runs = []
    for one in joblib.Parallel(options.jobs, return_as="generator")(jobs):
        runs.append(one)
        print(f"{len(runs)}/{len(jobs)} {one.learner}, {one.bug or 'correct'}: {one.named}", file=sys.stderr)
    print_tables(runs)


if __name__ == "__main__":
    main()
