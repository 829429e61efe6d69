"""What the course's lab notebooks import: work budgets, plots, each student's rules and, in `checks`, answer checks."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..evaluations.figures.canvas import LINE_COLOURS, LINE_STYLES, Picture
from ..evaluations.grading.labs import lab_named


def budget_share() -> float:
    """Return the factor that scales the labs' work: the environment variable TWENTYONE_BUDGET, or else 1."""
    return float(os.environ.get("TWENTYONE_BUDGET", 1))


def budget(usual: int) -> int:
    """Return `usual`, such as a number of rounds, scaled by `budget_share` for a slow machine or a test."""
    return max(round(usual * budget_share()), 2)


def lines(curves: Mapping[str, Sequence[float]], across: str, up: str, log: bool = False) -> Picture:
    """Plot curves by name against 1, 2, 3... on a log scale. `across` and `up` label the axes; `log` is for y."""
    figure = Picture((7, 4), layout="constrained")
    axes = figure.subplots()
    for (name, curve), colour, style in zip(curves.items(), LINE_COLOURS, LINE_STYLES, strict=False):
        axes.plot(range(1, len(curve) + 1), curve, style, color=colour, label=name)
    axes.set(xlabel=across, ylabel=up, xscale="log", yscale="log" if log else "linear")
    axes.legend(frameon=False)
    return figure


def surfaces(estimates: Mapping[str, Mapping[tuple[int, int, int], float]]) -> Picture:
    """Plot state values as in Sutton and Barto's Figure 5.1. Each named dict is by `(total, upcard, usable_ace)`."""
    figure = Picture((4.5 * len(estimates), 8), layout="constrained")
    totals, upcards = range(12, 22), range(1, 11)
    panels = [(ace, name) for ace in (1, 0) for name in estimates]
    for place, (ace, name) in enumerate(panels, start=1):
        heights = [[estimates[name].get((total, upcard, ace), np.nan) for upcard in upcards] for total in totals]
        axes: Any = figure.add_subplot(2, len(estimates), place, projection="3d")
        axes.plot_surface(*np.meshgrid(upcards, totals), np.array(heights), cmap="cividis", vmin=-1, vmax=1)
        axes.set(title=f"{name}, {'a' if ace else 'no'} usable Ace", xlabel="upcard", ylabel="total", zlim=(-1, 1))
    return figure


def variant(lab: object, key: str, student_id: object) -> dict[str, Any]:
    """Return a student's own game options for a lab, derived from their id and the instructor's `key`, any text."""
    return lab_named(lab).variant(key, student_id)
