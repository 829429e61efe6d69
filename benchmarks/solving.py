"""The solvers and the grader: python benchmarks/solving.py

Each case has a process of its own, in which a smaller one first loads the compiled code.
"""

import itertools
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from measuring import PEAK_MEGABYTES, in_a_process, peer_rate, report

import twentyone
from twentyone.evaluations.solving.chart_export import write_chart
from twentyone.games.blackjack.game import Blackjack
from twentyone.games.twenty_one.game import TwentyOne
from twentyone.solvers.twenty_one.equilibrium import find_equilibrium

BLACKJACK = "twentyone/Blackjack-v0"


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
    """Time the evaluation of a plain function, which includes checking its tabular policy against real play."""
    return float(np.median([timed(partial(twentyone.evaluate, lambda seen: seen[0] < 17)) for _ in range(21)]))


def rescoring(agent: Any, network: Any, env: Any, gives: str | None = None) -> float:
    """Time the evaluation of an agent that has been scored before, and whose `network` has changed since."""
    times = []
    for _ in range(21):
        for weights in network.parameters():
            weights.data.add_(weights.data.clone().normal_(std=0.01))
        times.append(timed(partial(twentyone.evaluate, agent, env, gives=gives)))
    return float(np.median(times[1:]))


def flattened(env_id: str) -> gym.Env[Any, Any]:
    return gym.wrappers.FlattenObservation(gym.make(env_id))


def a_network(
    env_id: str, make: Callable[[str], Any] = str, gives: str = "q_values", one_hot: bool = False, critic: bool = False
) -> float:
    """Time a 64x64 network on `make(env_id)`. It is a `Sequential`, or with a `critic` a user's own class."""
    from torch import nn  # only these cases pay for it in memory

    class ActorCritic(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.body, self.actor, self.critic = nn.Sequential(*body), head, nn.Linear(64, 1)

        def forward(self, observations: Any) -> Any:
            features = self.body(observations)
            return self.actor(features), self.critic(features)

    plain: Any = gym.make(env_id)
    is_one_hot = one_hot or make is flattened
    width = gym.spaces.flatdim(plain.observation_space) if is_one_hot else len(plain.observation_space.sample())
    body, head = [nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()], nn.Linear(64, plain.action_space.n)
    network = ActorCritic() if critic else nn.Sequential(*body, head)
    return rescoring(network, network, make(env_id), gives)


def an_sb3_model(algo: str) -> float:
    import stable_baselines3

    model = getattr(stable_baselines3, algo)("MlpPolicy", gym.make(BLACKJACK), seed=0)
    return rescoring(model, model.policy, BLACKJACK)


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
    interval = found.exploitability.interval
    print(f"(NashConv {found.exploitability.nash_conv:.1e}{f', under {interval[1]:.1e}' if interval else ''})", end="")
    return time.perf_counter() - start


def from_a_pack(players: int) -> float:
    twentyone.evaluate("dealer", "twenty-one", players=players, seat=0, opponents="stick-2")
    start = time.perf_counter()
    result = twentyone.evaluate("stick-17", "twenty-one", players=players, threads=1)
    print(f"(regret {result.regret_text})", end="")
    return time.perf_counter() - start


def truth(method: str) -> float:
    mdp, policy = twentyone.mdp(), mixed_policy(0)
    argument = np.zeros(mdp.action_mask.shape) if method == "gradient" else policy
    return float(np.median([timed(partial(getattr(mdp, method), argument)) for _ in range(21)]))


def grading() -> float:
    with tempfile.TemporaryDirectory() as folder:
        for kind in range(5):
            twentyone.save_policy(mixed_policy(kind), Path(folder, f"{kind}.npz"))
            for suffix in ("csv", "xlsx"):
                write_chart(mixed_policy(kind), Path(folder, f"{kind}.{suffix}"))
        files = sorted(Path(folder).iterdir())
        with zipfile.ZipFile(Path(folder, "class.zip"), "w") as download:
            for student, file in zip(range(1000, 1500), itertools.cycle(files)):
                download.write(file, f"student_{student}_5{student}_lab{file.suffix}")
        program = f"import sys; from twentyone.cli.main import run; run(sys.argv[1:]); {PEAK_MEGABYTES}"
        seconds, printed = in_a_process(
            "-c", program, "grade", "blackjack", f"{folder}/class.zip", "--out", f"{folder}/out", "--json"
        )
    assert printed.count('"status": "graded"') == 500
    print(f"({float(printed.split()[-1]):.0f} MB)", end="")
    return seconds


CASES: dict[str, Callable[[], float]] = {
    "Score a mixed policy on the infinite deck": scoring,
    "Read, check and score a plain function": a_function,
    "Score a 64x64 network again: Q-values": partial(a_network, BLACKJACK),
    "Score a 64x64 network again: logits": partial(a_network, BLACKJACK, gives="logits"),
    "Score a 64x64 network again: on an instance": partial(a_network, BLACKJACK, gym.make),
    "Score a 64x64 network again: one-hot by its width": partial(a_network, BLACKJACK, one_hot=True),
    "Score a 64x64 network again: under `FlattenObservation`": partial(a_network, BLACKJACK, flattened),
    "Score a 64x64 network again: on `Blackjack-v1`": partial(a_network, "Blackjack-v1", gym.make),
    "Score a 64x64 network again: at Twenty-One": partial(a_network, "twentyone/TwentyOne-v0"),
    "Score a 64x64 network again: own `forward`, with a critic": partial(
        a_network, BLACKJACK, gives="logits", critic=True
    ),
    **{f"Score an SB3 {algo} again": partial(an_sb3_model, algo) for algo in ("DQN", "PPO")},
    "The first score under new rules, which builds the model": first_scoring,
    **{f"`mdp.{method}`": partial(truth, method) for method in ("q_values", "occupancy", "returns", "gradient")},
    "Solve six packs": partial(six_packs, 2),
    "Solve six packs with resplits": partial(six_packs, 4),
    "Twenty-One from the pack, 2 players: value and best responses": two_players,
    **{f"Score `stick-17` from the pack, {n} players": partial(from_a_pack, n) for n in (3, 4, 5)},
    **{f"Equilibrium, infinite deck, {n} players": partial(equilibrium, players=n, decks=None) for n in (2, 5)},
    **{f"Equilibrium, one pack, {n} players": partial(equilibrium, players=n) for n in range(2, 6)},
    "`grade`, from launch, on a zip of 500 policy files, CSV and xlsx charts": grading,
}


def main() -> None:
    rows, peer = [], peer_rate()
    for name in CASES:
        remark, seconds, megabytes = in_a_process(__file__, name)[1].split("\n")[:3]
        rows.append(
            [
                f"{name} {remark}".strip(),
                f"{float(seconds):.3g}",
                f"{float(seconds) * peer:,.0f}",
                f"{float(megabytes):.0f}",
            ]
        )
    report(["Work", "Seconds", "Decisions of `Blackjack-v1` in that time", "Peak MB"], rows)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        print("", CASES[sys.argv[1]](), sep="\n")
        exec(PEAK_MEGABYTES)
