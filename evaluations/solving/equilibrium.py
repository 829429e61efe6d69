"""Searching for a Nash equilibrium of Twenty-One, and reporting how near the search came."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from ...games.catalogue import GAMES, make_game
from ...games.policies.policy import Policy
from ...games.twenty_one.game import TwentyOne
from ...solvers.analysis import Exploitability
from ...solvers.protocols import SolvesSeats
from ...solvers.solver import solver_type
from ...solvers.twenty_one.equilibrium import EquilibriumProgress, find_equilibrium
from ...solvers.twenty_one.solver import situation_policy
from ..text_table import TextTable

INFORMATION = (
    "A best response sees what a policy sees: its total, usable Ace and number of cards, its seat, what the "
    "earlier seats showed, and any upcard."
)


@dataclass(frozen=True)
class FoundEquilibrium:
    """An approximate Nash equilibrium of Twenty-One with its exploitability, to be shown as text or JSON."""

    game: TwentyOne
    policy: Policy
    exploitability: Exploitability
    iterations: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.game.name,
            "rules": self.game.options(),
            "nash_conv": self.exploitability.nash_conv,
            **self.exploitability.to_dict(),
            "nash_conv_knowing_cards": sum(self.exploitability.gains_knowing_cards),
            "iterations": self.iterations,
            "information": INFORMATION,
        }

    def table(self, title: str) -> TextTable:
        exploitability = self.exploitability
        columns = {
            "Seat": [*map(str, range(self.game.players)), "NashConv"],
            "Value": [*(f"{value:.{4 if exploitability.sample else 9}f}" for value in exploitability.values), ""],
            "Gain from a best response": _with_sum(exploitability.gains),
        }
        if self.game.decks:
            columns["If it knows its very cards"] = _with_sum(exploitability.gains_knowing_cards)
        if exploitability.sample and exploitability.interval:
            low, high = exploitability.interval
            rounds = exploitability.sample.rounds
            title += f"\nSimulated from {rounds:,} rounds: NashConv's 95% interval is {low:.1e} to {high:.1e}"
        return TextTable(title, list(columns), list(zip(*columns.values(), strict=True)))


def _with_sum(gains: list[float]) -> list[str]:
    return [f"{gain:.2e}" for gain in (*gains, sum(gains))]


def has_equilibrium(game_name: str) -> bool:
    """Return whether `game_name` names a game of one round among several players, which `equilibrium` can solve."""
    return game_name in GAMES and issubclass(solver_type(game_name), SolvesSeats)


def equilibrium(
    game_name: str, rules: Mapping[str, Any], tolerance: float, iterations: int, progress: EquilibriumProgress
) -> FoundEquilibrium:
    """Search for a Nash equilibrium until NashConv is within `tolerance`, or `iterations` have been run."""
    game = cast(TwentyOne, make_game(game_name, **rules)).any_seat
    found, notes = find_equilibrium(game, tolerance, iterations, progress), []
    if found.exploitability.nash_conv > tolerance:
        is_crowded = game.decks is not None and game.players > 2
        advice = "it comes no nearer for three or more from a pack" if is_crowded else "try more iterations"
        notes.append(f"NashConv is still above {tolerance:g}: {advice}")
    policy = situation_policy(game, found.table, "equilibrium")
    return FoundEquilibrium(game, policy, found.exploitability, found.iterations, notes)
