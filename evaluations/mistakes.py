"""A policy's wrong decisions, and what each costs."""

from dataclasses import dataclass

import numpy as np

from ..core.compiled import Array
from ..games.game import Game
from ..solvers.analysis import TIE, Decisions
from ..solvers.hands import hand_name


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


def remainder(decisions: Decisions, regret: float) -> Mistake:
    """The part of a simulated regret that its decisions do not account for."""
    cost = regret - float((decisions.played * decisions.losses)[~_is_best(decisions)].sum())
    return Mistake("the rest, which is the luck of the simulated cards", "", "", 1.0, cost, cost)


def list_mistakes(game: Game, decisions: Decisions, most: int | None = None) -> list[Mistake]:
    """The costliest first. Where the very cards matter, a departure from the best chart may cost less than 0."""
    costs = decisions.played * decisions.losses
    made = decisions.played * decisions.frequency[:, None]
    rows, actions = np.nonzero(~_is_best(decisions) & (made > 0))
    order = np.argsort(-costs[rows, actions], kind="stable")[:most]
    names, mistakes = game.actions, []
    for row, action in zip(rows[order].tolist(), actions[order].tolist(), strict=True):
        observation, cost = tuple(decisions.observations[row].tolist()), float(costs[row, action])
        cards = f" ({hand_name(decisions.hands[row])})" if decisions.hands[row].any() else ""
        hand, frequency = game.describe(observation) + cards, float(made[row, action])
        mistakes.append(
            Mistake(
                hand,
                names[action],
                names[decisions.best[row]],
                frequency,
                cost / frequency,
                cost,
                observation,
            )
        )
    return mistakes


def _is_best(decisions: Decisions) -> Array:
    """Which actions are the best one, or tie with it."""
    named = np.arange(decisions.played.shape[1]) == decisions.best[:, None]
    return np.asarray(named | (np.abs(decisions.losses) <= 10 * TIE * decisions.frequency[:, None]))


def agreement(game: Game, decisions: Decisions) -> dict[str, float]:
    """The share of the policy's own decisions in which it does as the optimal and the documented ones do."""
    met = decisions.where(decisions.frequency > 0)
    weights = met.frequency * (game.masks(met.observations).sum(axis=1) > 1)
    documented = met.played[np.arange(len(weights)), game.documented_actions(met.observations)]
    shares = {"optimal": (met.played * _is_best(met)).sum(axis=1), "documented": documented}
    return {name: float(weights @ share / weights.sum()) for name, share in shares.items()}
