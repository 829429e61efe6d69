"""Plotting learning curves, from run folders, from logs or from memory."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator

from ...agents.formats.regret_log import Log, by_learner, logs_at
from ...agents.formats.run_folder import RunFolder, measure_of
from ...core.errors import InputError, check_choice
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import EnvLike, make_env
from ...games.options import Rules
from ...games.policies.built_in import baseline
from ..comparing.aggregate import bootstrap_band, interquartile_mean
from ..comparing.groups import USES_RESETS, as_path, grouped, is_path, runs_of
from ..scoring.diagnostics import exploitability_of
from ..scoring.policy_value import score
from ..simulation.sampling import SimulationBudget
from .canvas import LINE_COLOURS, LINE_STYLES, SMALL, Canvas, Picture, plain

MEASURES = {
    "regret": "regret",
    "value": "value",
    "nash_conv": "NashConv",
    "error": "error",
    "bias": "bias",
    "cumulative_regret": "cumulative regret",
}
_ON_A_LOG_SCALE = ("regret", "nash_conv", "error", "cumulative_regret")
AS_PLAYED = ", as played"
"""What is added to the label of `RecordRegret`'s curves, which include exploration, unlike a frozen policy's."""
_SMALLEST_SHOWN = 1e-8
Curve = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class _Line:
    label: str
    curves: list[Curve]
    """A curve for each seed."""
    env: CardEnv | None
    log: Log | None = None
    """The first seed's log, if the curves are from logs. It names the game in place of `env`."""

    @property
    def caption(self) -> str:
        if self.log:
            return self.log.game
        return "" if self.env is None else self.env.caption()


def _is_curve(thing: Any) -> bool:
    return isinstance(thing, list | tuple) and bool(thing) and isinstance(thing[0], Mapping) and "steps" in thing[0]


def _with_numbers(point: Mapping[str, Any]) -> dict[str, Any]:
    """Return a point's steps and measures as numbers. They may be given as text, as `csv.DictReader` gives them."""
    numbers: dict[str, Any] = {}
    for name in ("steps", *MEASURES):
        value = point.get(name)
        try:
            numbers[name] = None if value is None or value == "" else float(value)
        except (TypeError, ValueError):
            raise InputError(f"a curve has {value!r:.40} for {name}, which is not a number") from None
    return numbers


def _lines(given: Any, env: CardEnv | None, name: str | None = None) -> list[_Line]:
    if isinstance(given, Mapping):
        return [line for key, one in given.items() for line in _lines(one, env, str(key))]
    is_one = is_path(given) or _is_curve(given) or hasattr(given, "curve") or not isinstance(given, Iterable)
    runs: list[RunFolder] = []
    logs: list[Log] = []
    held = []
    for thing in [given] if is_one else given:
        if isinstance(thing, Log):
            logs.append(thing)
        elif found_runs := runs_of(thing):
            runs += found_runs
        elif is_path(thing):
            if not (found := logs_at(as_path(thing))):
                raise InputError(f"{thing} is neither a run nor a sweep, nor a log of RecordRegret")
            logs += found
        elif _is_curve(curve := getattr(thing, "curve", thing)):
            held.append((list(map(_with_numbers, curve)), getattr(thing, "scored_on", env)))
        elif curve != []:
            raise InputError(
                f"a curve is a run, a sweep, a RecordRegret or its log, a RegretCallback or a list of points, "
                f"not {thing!r:.60}"
            )
    groups, lines = grouped(runs), []
    for group in groups:
        label = group.label if name is None else f"{name}: {group.label}"
        if name is not None and len(groups) == 1:
            label = f"{name}, {USES_RESETS}" if USES_RESETS in group.label else name
        if curves := [run.curve for run in group.runs if run.curve]:
            lines.append(_Line(label, list(curves), group.env()))
    for label, seeds in by_learner(logs, name):
        lines.append(_Line(label, [log.curve for log in seeds], None, seeds[0]))
    if name is not None and held:  # under one name, they are the seeds of one learner
        lines.append(_Line(name, [curve for curve, _ in held], held[0][1]))
    elif held:
        lines += [_Line(f"curve {place}", [curve], own) for place, (curve, own) in enumerate(held, start=1)]
    return lines


def _documented(line: _Line, measure: str) -> float | None:
    """Return the value, regret or NashConv of hitting below 17, for a plot's reference line, or None if it has none."""
    if line.log and measure == "regret":
        return float(line.log.curve[0]["documented_regret"])
    if (env := line.env) is None or measure not in ("value", "regret", "nash_conv"):
        return None
    rule, budget = baseline("dealer", env.game).snapshot(), SimulationBudget()
    if measure == "nash_conv":
        exploitability = exploitability_of(rule, env, budget.seed, share=0.2)
        return exploitability.nash_conv if exploitability else None
    (result,) = score([rule], env, budget, share=0.2).each
    return result.regret if measure == "regret" else result.value


def _draw_line(axes: Any, line: _Line, measure: str, style: int) -> Any:
    curves = [[point for point in curve if point.get(measure) is not None] for curve in line.curves]
    if not all(curves):
        raise InputError(f"the curve of {line.label} has no {measure}")
    steps = [point["steps"] for point in min(curves, key=lambda curve: curve[-1]["steps"])]
    scores = np.array([np.interp(steps, [p["steps"] for p in one], [p[measure] for p in one]) for one in curves]).T
    if measure in _ON_A_LOG_SCALE:
        scores = np.maximum(scores, _SMALLEST_SHOWN)
    looks = {"color": LINE_COLOURS[style % len(LINE_COLOURS)], "linestyle": LINE_STYLES[style % len(LINE_STYLES)]}
    is_watched = curves[0][0].get("cumulative_regret") is not None
    label = f"{line.label}{AS_PLAYED if is_watched else ''} (n={len(curves)})"
    marker = "o" if len(steps) == 1 else None
    (drawn,) = axes.plot(steps, interquartile_mean(scores), label=label, marker=marker, **looks)
    if len(curves) > 1:
        band = bootstrap_band(scores, np.random.default_rng(0))
        axes.fill_between(steps, *band, color=looks["color"], alpha=0.2, linewidth=0)
    return drawn


def _draw_panel(axes: Any, lines: list[_Line], measure: str | None, styles: list[str]) -> list[Any]:
    points = [dict.fromkeys(MEASURES) | dict(point) for line in lines for curve in line.curves for point in curve]
    measure = measure or measure_of(*points)
    handles = [_draw_line(axes, line, measure, styles.index(line.label)) for line in lines]
    if (level := _documented(lines[0], measure)) is not None:
        handles.append(axes.axhline(level, color="#555", linestyle=":", label="the documented rule"))
    if measure == "bias":
        axes.axhline(0, color="black", linewidth=0.8)
    scale = "log" if measure in _ON_A_LOG_SCALE else "linear"
    axes.set(xlabel="steps", xscale="log", ylabel=MEASURES[measure], yscale=scale)
    axes.xaxis.set_minor_locator(LogLocator(subs=(3,)))  # the labels of more ticks would overlap
    axes.grid(alpha=0.3)
    return handles


def _by_game(lines: list[_Line]) -> dict[str, list[_Line]]:
    panels = defaultdict(list)
    for line in lines:
        panels[line.caption].append(line)
    return panels


@dataclass(frozen=True)
class CurvesOfAGame:
    """A small figure of learning curves with no title, and what a page needs in order to describe it."""

    caption: str
    picture: Picture
    measure: str
    seeds: list[int]
    """The number of seeds behind each line."""
    uses_resets: bool


def curves_by_game(runs: Any) -> list[CurvesOfAGame]:
    """Draw what would be each panel of `plot_curves` as a figure of its own."""
    found = []
    for caption, lines in _by_game(_lines(runs, None)).items():
        canvas, labels = Canvas(None, 1, SMALL), [line.label for line in lines]
        (axes,) = canvas.panels
        canvas.legend(_draw_panel(axes, lines, None, labels), 1)
        seeds, uses_resets = [len(line.curves) for line in lines], any(USES_RESETS in label for label in labels)
        found.append(CurvesOfAGame(caption, canvas.figure, axes.get_ylabel(), seeds, uses_resets))
    return found


def plot_curves(
    runs: Any, env: EnvLike | None = None, *, rules: Rules = None, measure: str | None = None, ax: Any = None
) -> Picture:
    """Plot learning curves: each learner's interquartile mean across seeds, in its 95% bootstrap band.

    A learner with one seed has no band. There is a panel for each game and rule set.

    Parameters
    ----------
    runs
        A run, a sweep's folder, a `RecordRegret`, its log or a folder of logs, a `RegretCallback`, or a list of points
        with `steps`. Or a list of those, or a dict of them by label. Logs are taken for the seeds of one learner if
        they are under one label, or if their paths differ only in their last number.
    env, rules
        The game in which plain lists of points were scored, for the line of the documented rule (hit below 17).
    measure
        `"regret"`, `"value"`, `"nash_conv"`, `"error"`, `"bias"` or `"cumulative_regret"`. By default it is the first
        of NashConv, regret and value that the curves have.
    ax
        Matplotlib axes to draw in: one, or one for each panel. By default a new figure is made.

    Returns
    -------
    Picture
        The figure.

    Examples
    --------
    >>> curve = [{"steps": 1_000, "regret": 0.1}, {"steps": 10_000, "regret": 0.02}]
    >>> twentyone.plot_curves({"my agent": curve}, "classic").save("curve.png")
    """
    if measure is not None:
        check_choice("measure", measure, MEASURES)
    if env is None and rules:
        raise InputError("rules are those of env, where lists of points were scored: give env too")
    lines = _lines(runs, None if env is None else make_env(env, rules))
    if not lines:
        raise InputError("none of these runs has a learning curve yet")
    panels = _by_game(lines)
    canvas = Canvas(ax, len(panels), (2 + 5.5 * len(panels), 4.2))
    styles = list(dict.fromkeys(one.label for one in lines))
    handles: dict[str, Any] = {}
    for axes, (caption, own) in zip(canvas.panels, panels.items(), strict=True):
        handles |= {handle.get_label(): handle for handle in _draw_panel(axes, own, measure, styles)}
        axes.set_title(plain(caption, canvas.width / len(panels)), size=10)
    canvas.legend(list(handles.values()), 2 if ax is None and len(handles) > 3 else 1)
    return canvas.figure
