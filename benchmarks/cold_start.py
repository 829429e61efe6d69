"""How long a first answer takes, from launch and with nothing cached: python benchmarks/cold_start.py"""

import re
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

from measuring import in_a_process, ratio, report

from twentyone.games.catalogue import GAMES

TURNS, STEPS = 3, 200_000
STEPPING = """
import random, time, gymnasium as gym
env, actions, longest = gym.make("{env_id}"), random.Random(0), 0.0
began = time.perf_counter()
env.reset(seed=0)
for _ in range({steps}):
    if env.step(actions.randrange(int(env.action_space.n)))[2]:
        env.reset()
    longest, began = max(longest, time.perf_counter() - began), time.perf_counter()
print("longest step", longest)
"""
PEER = f"{STEPS:,} steps of `Blackjack-v1`"


def programs() -> dict[str, str]:
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    found = {PEER: STEPPING.format(env_id="Blackjack-v1", steps=STEPS)}
    for listing in GAMES.values():
        env_id = f"twentyone:{listing.env_id}"
        found[f"{STEPS:,} steps of `{listing.name}`"] = STEPPING.format(env_id=env_id, steps=STEPS)
    examples = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    found["The README's example of `evaluate`"] = next(code for code in examples if "evaluate(" in code)
    training = 'train("blackjack", "q-learning", steps=1e6)'
    return found | {f"`{training}`": f"import twentyone; twentyone.{training}"}


def from_an_empty_cache(program: str) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as empty, chdir(empty):
        return in_a_process("-c", program, TWENTYONE_CACHE=empty)


def main() -> None:
    named = programs()
    turns = [{name: from_an_empty_cache(program) for name, program in named.items()} for _ in range(TURNS)]
    seconds = {name: [turn[name][0] for turn in turns] for name in named}
    rows = []
    for name in named:
        steps = [float(step) for turn in turns for step in re.findall("longest step (.*)", turn[name][1])]
        units = ratio(seconds[name], seconds[PEER])
        longest = f"{max(steps):.2f}" if steps else ""
        rows.append([name, f"{statistics.median(seconds[name]):.1f}", f"{units:.2f}", longest])
    report(["From an empty cache", "Seconds", "Units", "Longest step, in seconds"], rows)


if __name__ == "__main__":
    main()
