"""Matplotlib figures. Each shows itself in a notebook, and none needs a screen."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ..agents.kinds import PolicyLike
from ..agents.loading import as_snapshot
from ..agents.run_folder import RunFolder, measure_of
from ..core.errors import InputError
from ..core.files import write_file
from ..envs.making import EnvLike, make_env
from ..envs.single import CardEnv
from ..envs.wrapped import UserEnv
from ..games.catalogue import DEFAULT_ENV
from ..games.chart import HARD, KINDS, SOFT
from ..games.policies.charts import axes_of
from ..games.policies.policy import Policy
from ..solvers.solver import solver_for
from .charting import layout_of
from .marking import Section, key_of, marked_chart
from .result import Evaluation
from .solving import solve

LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LINE_STYLES = ("-", "--", "-.", ":")
_SMALLEST_SHOWN = 1e-6


def picture_format(path: Path) -> str:
    kind = path.suffix[1:].lower() or "png"
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise InputError(f"{path} must end in .png, .svg, .pdf or .jpg")
    return kind


class Picture(Figure):
    def png(self, dpi: int = 110) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png", dpi=dpi)
        return content.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        content = io.BytesIO()
        self.savefig(content, format=picture_format(Path(path)), dpi=110)
        write_file(Path(path), content.getvalue())

    _repr_png_ = png


def _plain(text: str) -> str:
    """Text that Matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def _draw_section(axes: Any, section: Section, height: int) -> None:
    for y, cells in enumerate(section.rows.values()):
        for x, cell in ((x, cell) for x, cell in enumerate(cells) if cell):
            axes.add_patch(Rectangle((x, y), 1, 1, facecolor=cell.colour, edgecolor="white"))
            axes.text(
                x + 0.5,
                y + 0.54,
                cell.code,
                ha="center",
                va="center",
                size=9,
                weight="bold" if cell.wrong else None,
            )
            if cell.wrong:
                axes.add_patch(Rectangle((x + 0.07, y + 0.07), 0.86, 0.86, fill=False, linewidth=1.8, zorder=3))
    axes.set(xlim=(0, len(section.columns)), ylim=(height, 0), title=section.title, frame_on=False)
    axes.set_xticks(np.arange(len(section.columns)) + 0.5, section.columns)
    axes.set_yticks(np.arange(len(section.rows)) + 0.5, list(section.rows))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)


def _caption(env: CardEnv) -> str:
    return f"{env.game.name}: {env.describe_rules()}"


def _for_one_round(policy: PolicyLike, env: EnvLike, options: dict[str, Any]) -> tuple[Policy, CardEnv]:
    """`options` are the environment's, with any `takes`, `gives` and `legend` among them."""
    hints = {name: options.pop(name) for name in ("takes", "gives", "legend") if name in options}
    user_env = UserEnv(env, **options)
    made = user_env.bare.round_env()
    return as_snapshot(policy, user_env.layers[0] if made is user_env.bare else made, **hints), made


def plot_chart(policy: PolicyLike, env: EnvLike = DEFAULT_ENV, title: str | None = None, **options: Any) -> Picture:
    """A policy's strategy chart, with a box round each cell that differs from the best chart's."""
    policy, made = _for_one_round(policy, env, options)
    solution = solve(made)
    sections = marked_chart(policy, solution)
    figure = Picture((3.9 * len(sections), 6.2), layout="constrained")
    for axes, section in zip(figure.subplots(1, len(sections)), sections, strict=True):
        _draw_section(axes, section, max(len(one.rows) for one in sections))
    key = [Patch(facecolor=colour, edgecolor="#999", label=words) for words, colour in key_of(solution).items()]
    key.append(Patch(fill=False, linewidth=1.8, label="differs from the best"))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    across = axes_of(made.game).caption
    figure.suptitle(_plain(f"{title or policy.name}: {across}\n{_caption(made)}"), wrap=True)
    return figure


def plot_values(policy: PolicyLike, env: EnvLike = DEFAULT_ENV, **options: Any) -> Picture:
    """A policy's exact value surfaces, with and without a usable Ace, as in the textbook's Figure 5.1."""
    policy, made = _for_one_round(policy, env, options)
    values, columns = solver_for(made.game, made.opponents).state_values(policy), layout_of(made.game).columns
    figure = Picture((9, 4.6), layout="constrained")
    figure.suptitle(_plain(f"{policy.name}\n{_caption(made)}"), wrap=True)
    for place, kind in enumerate((HARD, SOFT), start=1):
        totals = sorted({row for one, row, _ in values if one == kind})
        heights = np.array([[values.get((kind, total, column), np.nan) for column in columns] for total in totals])
        axes: Any = figure.add_subplot(1, 2, place, projection="3d")
        limits = {"vmin": min(values.values()), "vmax": max(values.values())}
        axes.plot_surface(*np.meshgrid(range(len(columns)), totals), heights, cmap="cividis", **limits)
        axes.set_xticks(range(len(columns)), [label.split()[0] for label in columns.values()])
        axes.set(
            title=f"{KINDS[kind].capitalize()} totals",
            xlabel=axes_of(made.game).across,
            ylabel="total",
            zlabel="value",
            yticks=totals[:: len(totals) // 5 + 1],
        )
        axes.set_box_aspect(None, zoom=0.88)
    return figure


def _grouped(folders: list[Path]) -> dict[str, list[list[dict[str, Any]]]]:
    """The curves of runs that differ only in their seeds, under a label that tells them from the rest."""
    runs = [RunFolder(folder).read_settings() for folder in folders]
    choices = [
        {"game": run["game"], "self_play": run.get("self_play"), **run["rules"], **run["settings"]} for run in runs
    ]
    groups = defaultdict(list)
    for folder, run, own in zip(folders, runs, choices, strict=True):
        peers = [other for other, peer in zip(choices, runs, strict=True) if peer["algo"] == run["algo"]]
        telling = [f"{key}={value}" for key, value in own.items() if any(peer.get(key) != value for peer in peers)]
        if curve := RunFolder(folder).curve:
            groups[" ".join([run["algo"], *telling])].append(curve)
    return groups


def plot_curves(runs: Iterable[str | os.PathLike[str]]) -> Picture:
    """Learning curves of run folders: the median across seeds, in a band from the worst to the best."""
    folders = [Path(run) for run in runs]
    groups = _grouped(folders)
    points = [point for curves in groups.values() for curve in curves for point in curve]
    if not points:
        raise InputError("none of these runs has a learning curve yet")
    measure = measure_of(*points)
    figure = Picture((7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for index, (label, curves) in enumerate(groups.items()):
        steps = [point["steps"] for point in max(curves, key=len)]
        lines = np.array([np.interp(steps, [p["steps"] for p in one], [p[measure] for p in one]) for one in curves])
        lines = lines if measure == "value" else np.maximum(lines, _SMALLEST_SHOWN)
        colour, style = LINE_COLOURS[index % len(LINE_COLOURS)], LINE_STYLES[index % len(LINE_STYLES)]
        axes.plot(steps, np.median(lines, axis=0), style, color=colour, label=_plain(f"{label} (n={len(curves)})"))
        axes.fill_between(steps, lines.min(axis=0), lines.max(axis=0), color=colour, alpha=0.2, linewidth=0)
    axes.set(xlabel="steps", xscale="log", ylabel=measure.replace("nash_conv", "NashConv"))
    envs = [make_env(RunFolder(one).read_settings()["game"], **RunFolder(one).rules) for one in folders]
    axes.set_title(_plain("\n".join(dict.fromkeys(map(_caption, envs)))), size=10, wrap=True)
    axes.set_yscale("linear" if measure == "value" else "log")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    return figure


def plot_edge(result: Evaluation) -> Picture:
    """The edge by true count, from an evaluation on the shoe, with 95% intervals."""
    if result.shoe is None:
        raise InputError("the edge by true count is measured on the shoe")
    edges = result.shoe.edges
    figure = Picture((7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    counts, margins = [one.true_count for one in edges], [one.interval[1] - one.edge for one in edges]
    axes.axhline(0, color="black", linewidth=0.8)
    axes.errorbar(counts, [one.edge for one in edges], margins, fmt="o-", color=LINE_COLOURS[0], capsize=3)
    axes.set(xlabel="true count at the bet (the ends include all beyond)", ylabel="return for each unit bet")
    axes.set(xticks=counts[::2], title=_plain(f"{result.name}, over {result.shoe.shoes:,} shoes\n{result.rules}"))
    axes.grid(alpha=0.3)
    return figure
