"""The environments and the simulator, beside their peers: python benchmarks/speed.py"""

import itertools
import operator
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium as gym
from measuring import PEAK_MEGABYTES, Work, in_a_process, one_core, rates, ratio, report, single
from peers import envpool_work, functional_work, jax_work, stepping

import twentyone

TABLES = 4096
BLACKJACK, PEER = "twentyone/Blackjack-v0", "Blackjack-v1"


def vector(env_id: str, steps: int, **options: object) -> Work:
    envs = gym.make_vec(env_id, TABLES, **options)
    return stepping(envs, TABLES, steps, envs.single_action_space.n, "autoreset_mode" not in options)


def simulation(game: str, policy: str, rounds: int, threads: int) -> Work:
    env = gym.make(game)
    table = twentyone.as_policy(policy, env)
    return lambda: twentyone.evaluate(table, env, simulate=rounds, threads=threads).rounds or 0


def environments() -> None:
    jax, model = "Gymnasium's JAX version", "model engine, same-step autoreset"
    with one_core():
        works = {
            f"`{PEER}`": single(PEER, 4000),
            f"`{PEER}`, `make_vec`": vector(PEER, 2),
            "EnvPool": envpool_work(TABLES, 10),
            jax: jax_work(TABLES, 20),
            "single": single(BLACKJACK, 30_000),
            "vector": vector(BLACKJACK, 300),
            "vector, same-step autoreset": vector(BLACKJACK, 300, autoreset_mode="SameStep"),
            "Twenty-One, four players, vector": vector("twentyone/TwentyOne-v0", 150, players=4),
            "model engine": vector(BLACKJACK, 500, engine="model"),
            model: vector(BLACKJACK, 500, engine="model", autoreset_mode="SameStep"),
            "functional": functional_work(BLACKJACK, TABLES, 400),
        }
        found = rates({name: work for name, work in works.items() if work}, turns=25)
    report(
        ["Environment", "Decisions a second"],
        [[name, f"{statistics.median(one):,.0f}"] for name, one in found.items()],
    )
    pairs = [
        ("single", f"`{PEER}`"),
        ("vector", f"`{PEER}`, `make_vec`"),
        ("vector, same-step autoreset", jax),
        (model, f"`{PEER}`, `make_vec`"),
        (model, jax),
        (model, "EnvPool"),
        ("functional", jax),
    ]
    rows = [
        [f"{ours} / {peer}", f"{ratio(found[ours], found[peer]):,.1f}"]
        for ours, peer in pairs
        if {ours, peer} <= set(found)
    ]
    report(["Ratio", "Times"], rows)


def threads() -> None:
    """Each thread steps a vector environment of its own. Only the compiled loop runs without Python's lock."""
    rows = []
    for engine, tables in itertools.product(("cards", "model"), (TABLES, 16 * TABLES)):
        made = [gym.make_vec(BLACKJACK, tables, engine=engine, autoreset_mode="SameStep") for _ in range(2)]
        works = [stepping(envs, tables, 2_000_000 // tables, 6, False) for envs in made]
        with ThreadPoolExecutor(2) as pool:
            one, two = rates({"one": works[0], "two": partial(_side_by_side, pool, works)}, turns=9).values()
        millions = (f"{statistics.median(found) / 1e6:.0f}" for found in (one, two))
        rows.append([engine, f"{tables:,}", *millions, f"{ratio(two, one):.2f}"])
    report(
        ["Engine", "Sub-environments a thread", "Million decisions a second, one thread", "Two threads", "Times"], rows
    )


def _side_by_side(pool: ThreadPoolExecutor, works: list[Work]) -> int:
    return sum(pool.map(operator.call, works))


def simulator() -> None:
    found = rates(
        {
            "peer": single(PEER, 4000),
            "Blackjack, one thread": simulation(BLACKJACK, "optimal", 4_000_000, 1),
            "Blackjack, two threads": simulation(BLACKJACK, "optimal", 4_000_000, 2),
            "The shoe under `hi-lo`, one thread": simulation("twentyone/BlackjackShoe-v0", "hi-lo", 4_000_000, 1),
        },
        turns=9,
    )
    peer = found.pop("peer")
    rows = [[name, f"{statistics.median(one) / 1e6:.1f}", f"{ratio(one, peer):,.0f}"] for name, one in found.items()]
    report(["Simulation", "Million rounds a second", f"Rounds for each decision of `{PEER}`"], rows)
    program = "import twentyone; twentyone.evaluate('optimal', simulate={}); " + PEAK_MEGABYTES
    peaks = [
        [f"{rounds:,}", f"{float(in_a_process('-c', program.format(rounds))[1]):.0f}"] for rounds in (10**6, 5 * 10**7)
    ]
    report(["Rounds simulated", "Peak MB"], peaks)


if __name__ == "__main__":
    simulator()
    environments()
    threads()
