"""The terminal of `twentyone play`: prompts for moves and amounts, and the coach's advice and record of mistakes."""

import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.streams import MAX_SEED
from ..envs.rendering.display import terminal_text
from ..games.scene import Scene


class Quit(Exception):
    """The person typed q, or input has ended."""


@dataclass(frozen=True)
class Flags:
    """The flags of `twentyone play` that set up a game: its rules, who plays, and for how long."""

    rule: list[str] | None
    watch: str | None
    players: list[str]
    bankroll: float
    rounds: int | None


def money(amount: float, sign: str = "") -> str:
    """Format an amount with two decimals, or with none if it is whole. `sign="+"` always shows the sign."""
    return f"{amount:{sign},.2f}".removesuffix(".00")


class Terminal:
    """The input and output of one `twentyone play` session, with its random seed and the mistakes made so far."""

    def __init__(self, coaching: bool, delay: float, seed: int | None, legend: str | None) -> None:
        self.coaching, self.delay, self.legend = coaching, delay, legend
        self.rng = np.random.default_rng(seed)
        self.cards_seed = int(self.rng.integers(MAX_SEED)) if seed is None else seed
        self.mistakes: list[tuple[float, str]] = []

    def show(self, scene: Scene) -> None:
        print("\n" + terminal_text(scene), end="")

    def wait(self) -> None:
        """Pause for `delay` seconds, unless the output is not a terminal."""
        if sys.stdout.isatty():
            time.sleep(self.delay)

    def wipe(self) -> None:
        """Clear the screen and its scrollback."""
        print("\x1b[2J\x1b[3J\x1b[H" if sys.stdout.isatty() else "", end="", flush=True)

    def ask(self, prompt: str) -> str:
        """Return the person's answer in lower case. Raise `Quit` on q, Ctrl-C or the end of input."""
        try:
            answer = input(prompt).strip().lower()
        except (EOFError, KeyboardInterrupt):
            answer = "q"
        except UnicodeDecodeError:
            answer = "?"
        if answer in ("q", "quit", "exit"):
            print()
            raise Quit
        return answer

    def choose(self, keys: Mapping[str, str]) -> str:
        """Prompt until the person types a move's name or its key, and return the name. `keys` maps keys to names."""
        while True:
            answer = self.ask(", ".join(f"[{key}] {move}" for key, move in keys.items()) + "? ")
            if answer in keys or answer in keys.values():
                return keys.get(answer, answer)
            print(f"Type {', '.join(keys)}, or q to stop.")

    def amount(self, prompt: str, most: float, usual: float) -> float:
        """Ask until the person types an amount up to `most`. An empty answer means `usual`."""
        while True:
            answer = self.ask(f"{prompt}, up to {money(most)} [{money(usual)}]? ")
            try:
                amount = float(answer or usual)
            except ValueError:
                amount = 0
            if min(0.01, most) <= amount <= most + 1e-9:
                return min(amount, most)
            print(f"Type an amount from {money(min(0.01, most))} to {money(most)}, or q to stop.")

    def advise(self, values: Mapping[str, float], unit: str, form: str = "{:+.4f}") -> None:
        """Print each move's value, and mark the best. `unit` says what the values measure."""
        best = max(values, key=values.__getitem__)
        moves = {move: f"{move} {form.format(value)}" for move, value in values.items()}
        moves[best] += " (best)"
        print(f"Coach: {', '.join(moves.values())}. That is {unit}.")

    def record_move(self, where: str, move: str, value: float, values: Mapping[str, float], stake: float = 1.0) -> None:
        """Record a move as a mistake if its `value` is below the best of `values`. The cost is scaled by `stake`."""
        best = max(values, key=values.__getitem__)
        if (cost := stake * (values[best] - value)) > 1e-9:
            self.mistakes.append((cost, f"{where}: {move}, where the best was {best}"))

    def sum_up(self, unit: str) -> None:
        """If coaching, print the number of mistakes, their expected cost, and the ten costliest."""
        if self.coaching:
            total = sum(cost for cost, _ in self.mistakes)
            print(f"Coach: mistakes made: {len(self.mistakes)}. On average they cost {total:.4f} {unit}.")
            for cost, words in sorted(self.mistakes, reverse=True)[:10]:
                print(f"  {cost:.4f} {unit}  {words}")
