"""A policy's wrong decisions, and what each costs."""

from dataclasses import dataclass

import numpy as np

from ...games.game import Game
from ...solvers.analysis import Decisions
from .differences import Difference, Swaps, remainder


@dataclass(frozen=True)
class Mistake:
    hand: str
    move: str
    best: str
    frequency: float
    """How many times a round, on average, the policy makes it."""
    loss: float
    """What it loses each time, if the best play follows."""
    cost: float
    """Their product. The costs of all a policy's mistakes sum to its regret."""
    observation: tuple[int, ...] = ()

    def __str__(self) -> str:
        if not self.move:
            return f"{self.hand}: {self.cost:+.6f} a round"
        return f"{self.hand}: {self.move} instead of {self.best} costs {self.cost:.6f} a round"


def as_mistake(one: Difference) -> Mistake:
    return Mistake(one.hand, one.move, one.other, one.frequency, -one.gain_each_time, -one.gain, one.observation)


def list_mistakes(game: Game, decisions: Decisions, most: int | None, simulated_regret: float | None) -> list[Mistake]:
    """The costliest first. Where the very cards matter, a departure from the best chart may cost less than 0.

    The last of all is what they leave of a simulated regret.
    """
    swaps = Swaps.of(decisions)
    found = swaps.listed(game, decisions, np.argsort(swaps.gain, kind="stable")[:most])
    if simulated_regret is not None:
        found.append(remainder(-simulated_regret, float(swaps.gain.sum())))
    return list(map(as_mistake, found[:most]))


def agreement(game: Game, decisions: Decisions) -> dict[str, float]:
    """The share of the policy's own decisions in which it does as the optimal and the documented ones do."""
    met = decisions.where(decisions.frequency > 0)
    weights = met.frequency * (game.masks(met.observations).sum(axis=1) > 1)
    documented = met.played[np.arange(len(weights)), game.documented_actions(met.observations)]
    wrong = Swaps.of(met).frequency.sum() / weights.sum()
    return {"optimal": float(1 - wrong), "documented": float(weights @ documented / weights.sum())}
