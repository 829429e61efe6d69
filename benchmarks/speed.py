"""The environments, the simulator and start-up, beside their peers: python benchmarks/speed.py"""

import itertools
import operator
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium as gym
from measuring import PEAK_MEGABYTES, Work, in_a_process, one_core, rates, ratio, report, single, verdict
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
    targets = [
        ("single", f"`{PEER}`", 10),
        ("vector", f"`{PEER}`, `make_vec`", 1000),
        ("vector, same-step autoreset", jax, 10),
        ("Twenty-One, four players, vector", "vector", 0.333),
        (model, jax, 40),
        (model, "EnvPool", 0),
        ("functional", jax, 20),
    ]
    rows = [
        [
            f"{ours} / {peer}",
            f"{(times := ratio(found[ours], found[peer])):,.2f}",
            verdict(times, least) if least else "",
        ]
        for ours, peer, least in targets
        if ours in found and peer in found
    ]
    report(["Ratio", "Times", "Target"], rows)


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
    report(["Engine", "Tables a thread", "Million decisions a second, one thread", "Two threads", "Times"], rows)


def _side_by_side(pool: ThreadPoolExecutor, works: list[Work]) -> int:
    return sum(pool.map(operator.call, works))


def simulator() -> None:
    found = rates(
        {
            "peer": single(PEER, 4000),
            "Blackjack, one thread": simulation(BLACKJACK, "optimal", 8_000_000, 1),
            "Blackjack, two threads": simulation(BLACKJACK, "optimal", 8_000_000, 2),
            "The shoe under `hi-lo`, one thread": simulation("twentyone/BlackjackShoe-v0", "hi-lo", 4_000_000, 1),
        },
        turns=9,
    )
    peer, one, two, _ = found.values()
    millions = {name: statistics.median(values) / 1e6 for name, values in list(found.items())[1:]}
    first, _, shoe = millions.values()
    targets = (
        verdict(first, 10),
        f"{ratio(two, one):.2f} times one thread; {verdict(ratio(two, one), 1.7)}",
        verdict(shoe, 5),
    )
    rows = [
        [name, f"{rate:.1f}", f"{ratio(found[name], peer):,.0f}", target]
        for (name, rate), target in zip(millions.items(), targets, strict=True)
    ]
    report(["Simulation", "Million rounds a second", f"Rounds for each decision of `{PEER}`", "Target"], rows)
    program = "import twentyone; twentyone.evaluate('optimal', simulate={}); " + PEAK_MEGABYTES
    peaks = [
        [f"{rounds:,}", f"{float(in_a_process('-c', program.format(rounds))[1]):.0f}"] for rounds in (10**6, 10**8)
    ]
    report(["Rounds simulated", "Peak MB"], peaks)


def start_up() -> None:
    first_step = "import gymnasium as gym; env = gym.make('{}'); env.reset(); env.step(0); "
    first_step += "import os; os._exit(0)"  # the clock stops at the step, and not after Python has tidied up
    ours = ("-c", first_step.format(f"twentyone:{BLACKJACK}"))
    launches = {
        "peer": ("-c", first_step.format(PEER)),
        "`--help`": ("-m", "twentyone", "--help"),
        "First step, warm cache": ours,
    }
    turns = [{name: in_a_process(*launch)[0] for name, launch in launches.items()} for _ in range(7)]
    seconds = {name: statistics.median(turn[name] for turn in turns) for name in launches}
    with tempfile.TemporaryDirectory() as empty:
        seconds["First step, cold cache"] = in_a_process(*ours, TWENTYONE_CACHE=empty)[0]
    peer = seconds.pop("peer")
    rows = [
        [name, f"{taken:.2f}", f"{taken / peer:.1f}", verdict(taken, most=most)]
        for (name, taken), most in zip(seconds.items(), (0.3, 1.5, 15), strict=True)
    ]
    report(["From launch", "Seconds", f"Times the first step of `{PEER}`", "Target"], rows)


if __name__ == "__main__":
    start_up()
    simulator()
    environments()
    threads()
