"""Plots of a policy's strategy chart, its state values, and its edge by true count."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.policies import Scorable, tabulate_or_refuse
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...core.errors import InputError
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules
from ...games.policies.charts import axes_of
from ...games.policies.policy import Policy, warn_of_other_rules
from ..policy_diff.contrast import Contrast
from ..scoring.compare_two import contrast
from ..scoring.policy_value import score
from ..scoring.result import Evaluation
from ..simulation.sampling import SimulationBudget
from ..solving.solution import Solution
from ..solving.solve import solve
from .canvas import LINE_COLOURS, Canvas, Picture, picture_format
from .chart_diff import Section, key_of, marked_chart
from .heat_map import COLOUR_MAP, heat_maps
from .learning_curves import plot_curves

__all__ = ["Picture", "picture_format", "plot_chart", "plot_curves", "plot_edge", "plot_values"]
_MARKS = {"gains": ("^", "#006b3c"), "loses": ("v", "#b00020"), "differs": ("o", "#555555")}
"""The marker and colour for a chart cell that gains, loses or just differs. Shapes vary for colour-blind readers."""


def _draw_section(axes: Any, section: Section, height: int) -> None:
    """Draw a chart's hard, soft or pair section. Its cells lie within the axes, so the slow auto-layout skips them."""
    for y, cells in enumerate(section.rows.values()):
        for x, cell in ((x, cell) for x, cell in enumerate(cells) if cell):
            axes.add_artist(Rectangle((x, y), 1, 1, facecolor=cell.colour, edgecolor="white", in_layout=False))
            weight = "bold" if cell.differs else None
            axes.text(x + 0.5, y + 0.58, cell.code, ha="center", va="center", size=9, weight=weight, in_layout=False)
            if not cell.effect:
                continue
            shape, colour = _MARKS[cell.effect]
            axes.plot(x + 0.83, y + 0.24, shape, color=colour, markersize=4, zorder=4, in_layout=False)
            if cell.differs:
                box = Rectangle((x + 0.06, y + 0.06), 0.88, 0.88, fill=False, lw=1.4, color=colour, zorder=3)
                axes.add_artist(box).set_in_layout(False)
    axes.set(xlim=(0, len(section.columns)), ylim=(height, 0), title=section.title, frame_on=False)
    axes.set_xticks(np.arange(len(section.columns)) + 0.5, section.columns)
    axes.set_yticks(np.arange(len(section.rows)) + 0.5, list(section.rows))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)


def _one_round(user_env: UserEnv) -> UserEnv:
    """Return the environment of one round, with no time limit, which is what a chart describes."""
    made = user_env.bare.round_env()
    return user_env.without_time_limit() if made is user_env.bare else UserEnv(made)


def _to_draw(policy: Scorable) -> Policy:
    return warn_of_other_rules(tabulate_or_refuse(policy))


def plot_chart(
    policy: PolicyLike,
    env: EnvLike = DEFAULT_ENV,
    title: str | None = None,
    *,
    rules: Rules = None,
    against: PolicyLike | None = None,
    takes: Takes = None,
    gives: str | None = None,
    legend: Legend = None,
    ax: Any = None,
    **options: Any,
) -> Picture:
    """Plot a policy's strategy chart, and mark the cells in which it gains or loses against another policy.

    Parameters
    ----------
    policy
        Anything that `evaluate` takes, but for an agent with memory or randomness of its own.
    env
        A game's name, an environment id, or an environment with any wrappers.
    title
        The policy's name in the heading.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    against
        The other policy. By default it is the best play.
    takes, gives, legend
        As for `evaluate`.
    ax
        Matplotlib axes to draw in: one, or one for each panel. By default a new figure is made.

    Returns
    -------
    Picture
        The figure.

    Examples
    --------
    >>> twentyone.plot_chart("dealer", "classic").save("chart.png")
    """
    reader = Reader(_one_round(UserEnv(env, rules, **options)), takes, gives, legend)
    made = reader.env.bare
    policy, solution, budget = _to_draw(reader.read(policy)), solve(made), SimulationBudget()
    other = solution.policy.labelled("the best play") if against is None else _to_draw(reader.read_against(against))
    found = contrast(score([policy, other], made, budget, share=0.05), 0, 1, made, budget)
    return draw_chart(policy, found, solution, title or "", ax)


def draw_chart(policy: Policy, found: Contrast, solution: Solution, title: str = "", ax: Any = None) -> Picture:
    """Draw a policy's strategy chart, marked where it differs from the other policy of the comparison `found`."""
    sections = marked_chart(policy, found.policy, found.called, found.changes, found.counts, solution)
    heading = f"{title or policy.label}: {axes_of(solution.env.game).caption}\n{solution.env.caption()}"
    canvas = Canvas(ax, len(sections), (3.9 * len(sections), 6.2), heading)
    for axes, section in zip(canvas.panels, sections, strict=True):
        _draw_section(axes, section, max(len(one.rows) for one in sections))
    key: list[Any] = [Patch(facecolor=fill, edgecolor="#999", label=words) for words, fill in key_of(solution).items()]
    marked = [cell for section in sections for row in section.rows.values() for cell in row if cell and cell.effect]
    words = {"gains": f"gains on {found.called}", "loses": f"loses to {found.called}", "differs": "no clear effect"}
    for effect, (shape, colour) in _MARKS.items():
        if any(cell.effect == effect for cell in marked):
            key.append(Line2D([], [], marker=shape, color=colour, linestyle="", label=words[effect]))
    if not all(cell.differs for cell in marked):
        key.append(Patch(fill=False, edgecolor="#555555", label="boxed: another usual move"))
    canvas.legend(key, len(sections) + 1)
    return canvas.figure


def plot_values(
    policy: PolicyLike,
    env: EnvLike = DEFAULT_ENV,
    *,
    rules: Rules = None,
    takes: Takes = None,
    gives: str | None = None,
    legend: Legend = None,
    ax: Any = None,
    **options: Any,
) -> Picture:
    """Plot a policy's state values as heat maps, without and with a usable Ace, as in Sutton and Barto's Figure 5.1.

    Parameters
    ----------
    policy
        Anything that `evaluate` takes, but for an agent with memory or randomness of its own.
    env
        A game's name, an environment id, or an environment with any wrappers.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    takes, gives, legend
        As for `evaluate`.
    ax
        Matplotlib axes to draw in: one, or one for each panel. By default a new figure is made.

    Returns
    -------
    Picture
        The figure.

    Examples
    --------
    >>> twentyone.plot_values("stick-20", "classic").save("values.png")
    """
    reader = Reader(_one_round(UserEnv(env, rules, **options)), takes, gives, legend)
    made = reader.env.bare
    policy = _to_draw(reader.read(policy))
    maps, heading = heat_maps(policy, made), f"What each hand is worth to {policy.label}\n{made.caption()}"
    canvas = Canvas(ax, len(maps), (3.5 + 0.65 * len(maps[0].columns), 5.2), heading)
    for axes, heat in zip(canvas.panels, maps, strict=True):
        image = axes.imshow(heat.values, cmap=COLOUR_MAP, norm=heat.scale, aspect="auto", origin="lower")
        for (row, column), value in np.ndenumerate(heat.values):
            if text := heat.text(value):
                axes.text(column, row, text, ha="center", va="center", size=7.5, color=heat.ink(value))
        axes.set_xticks(range(len(heat.columns)), heat.columns)
        axes.set_yticks(range(len(heat.totals)), list(map(str, heat.totals)))
        axes.set(title=heat.title, xlabel=axes_of(made.game).across, ylabel="total")
    if ax is None:
        canvas.figure.colorbar(image, ax=canvas.panels, label=f"value of the {made.game.value_unit}")
    return canvas.figure


def plot_edge(result: Evaluation, *, ax: Any = None) -> Picture:
    """Plot the return for each unit bet against the true count, with 95% intervals.

    Parameters
    ----------
    result
        What `evaluate` returned for the "shoe" game, which is Blackjack with bets and card counting.
    ax
        Matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    Picture
        The figure.

    Examples
    --------
    >>> result = twentyone.evaluate("dealer", "shoe", simulate=20_000)
    >>> twentyone.plot_edge(result).save("edge.png")
    """
    if result.shoe is None:
        raise InputError("the edge by true count is measured on the shoe")
    edges, table = result.shoe.edges, result.policy.game.table_in_words
    canvas = Canvas(ax, 1, (7.5, 4.2), f"{result.label}, over {result.shoe.shoes:,} shoes\n{table}: {result.rules}")
    (axes,) = canvas.panels
    counts, margins = [one.true_count for one in edges], [one.interval[1] - one.edge for one in edges]
    axes.axhline(0, color="black", linewidth=0.8)
    axes.errorbar(counts, [one.edge for one in edges], margins, fmt="o-", color=LINE_COLOURS[0], capsize=3)
    axes.set(xlabel="true count at the bet (the ends include all beyond)", xticks=counts[::2])
    axes.set(ylabel="return for each unit bet")
    axes.grid(alpha=0.3)
    return canvas.figure
