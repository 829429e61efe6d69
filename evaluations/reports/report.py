"""One self-contained HTML page about any runs, sweeps and policies."""

import base64
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...agents.formats.run_folder import policy_files
from ...core.errors import join_words
from ...core.files import write_file
from ...core.folders import check_suffix, check_writable_file
from ...core.progress import Progress
from ...envs.common.factory import EnvLike
from ...games.options import Rules, merge_rules
from ...games.protocols import Multiplayer
from ...solvers.solver import solver_type
from ..comparing.compare import Comparison, Policies, with_names
from ..figures.canvas import SMALL, Canvas, Picture
from ..figures.chart_diff import key_of, marked_chart
from ..figures.heat_map import heat_maps
from ..figures.learning_curves import curves_by_game
from ..figures.plots import plot_edge
from ..policy_diff.by_cell import MoveCounts
from ..policy_diff.differences import differences_table, mistakes_table
from ..scoring.result import Evaluation
from ..solving.solution import Solution
from .findings import Findings, findings_by_rules, findings_for, in_detail
from .lead import lead_of
from .templating import render_page
from .watched import Watched, apart_from_logs
from .wording import GAME_NAMES, in_words, meaning_of_a_value

_MOST_HANDS = 10


@dataclass(frozen=True, repr=False)
class Report(Comparison):
    """What `write_report` returns: the ranking of the page's first section, with every section's findings."""

    sections: list[Findings]
    watched: Watched | None = None
    """The section on logs of `RecordRegret`, if any were given. With logs alone, the ranking is empty."""

    def all_notes(self) -> list[str]:
        return list(dict.fromkeys(note for section in self.sections for note in section.ranking.all_notes()))

    def to_dict(self) -> dict[str, Any]:
        sections = [section.ranking.to_dict() | {"findings": section.sentences()} for section in self.sections]
        first = super().to_dict() if sections else {"ranking": [], "notes": []}
        return first | {"sections": sections, "logs": self.watched.rows() if self.watched else []}

    def _repr_html_(self) -> str:
        return (super()._repr_html_() if self.sections else "") + (self.watched.table().html() if self.watched else "")

    def __repr__(self) -> str:
        parts = [super().__repr__()] if self.sections else []
        return "\n".join([*parts, str(self.watched.table())] if self.watched else parts)


def _embedded(picture: Picture) -> str:
    return "data:image/png;base64," + base64.b64encode(picture.png(dpi=180)).decode()


def _curves(runs: Any) -> list[dict[str, Any]]:
    return [
        vars(one) | {"game": in_words(one.caption), "picture": _embedded(one.picture)} for one in curves_by_game(runs)
    ]


def _edge(result: Evaluation) -> str:
    canvas = Canvas(None, 1, SMALL)
    (axes,) = canvas.panels
    plot_edge(result, ax=axes)
    axes.set_title("")
    return _embedded(canvas.figure)


def _part(entry: Evaluation, solution: Solution | None, leads: bool) -> dict[str, Any]:
    result, charts = in_detail(entry), {}
    policy = result.tabular_policy
    if solution and policy:
        if found := result.against:
            called = found.called
            charts[called] = marked_chart(policy, found.policy, called, found.changes, found.counts, solution)
        if result.decisions is not None:
            best, counts = "the best play", MoveCounts.of(solution.env.game, result.decisions)
            charts[best] = marked_chart(policy, solution.policy, best, result.departures(), counts, solution)
    against = result.against
    changes = against.changes[:_MOST_HANDS] if against and not against.why_unpriced else []
    game = result.policy.game
    tables = {
        "changes": differences_table(game, changes, "Largest changes from the documented rule"),
        "mistakes": mistakes_table(game, result.departures(_MOST_HANDS)),
    }
    return {
        "name": entry.label,
        "leads": leads,
        "group": None if result is entry else replace(entry.tables()[0], title="All the seeds"),
        "summary": replace(result.tables(0)[0], title="Scores"),
        "against": against if against and against.sentences else None,
        "of_the_shoe": result.shoe.tables() if result.shoe else [],
        "by_hand": {name: table for name, table in tables.items() if table.rows},
        "notes": result.all_notes(),
        "charts": charts,
        "heat_maps": heat_maps(policy, solution.env) if solution and policy and charts and leads else [],
        "edge": result.shoe and _edge(result),
    }


def _section(findings: Findings) -> dict[str, Any]:
    env, game = findings.env, findings.env.game
    solution = findings.solution if game.chart_axes and "optimal" in solver_type(game.name).policy_names else None
    leader = next(iter(findings.agents or findings.ranking))
    shown = [entry for entry in findings.ranking if entry.name not in findings.yardsticks]
    return {
        "title": in_words(env.caption()),
        "options": game.options() | env.other_players,
        "meaning": meaning_of_a_value(game),
        "unit": game.value_unit,
        "axes": game.chart_axes,
        "has_seats": isinstance(game.round, Multiplayer),
        "is_sampled": findings.documented.sample is not None,
        "regret_from": findings.documented.regret_from,
        "lead": lead_of(findings),
        "ranking": replace(findings.ranking.table(), title="Ranking"),
        "curves": _curves(findings.runs),
        "key": key_of(solution) if solution else {},
        "parts": [_part(entry, solution, entry is leader) for entry in shown],
    }


def write_page(
    found: list[Findings], path: Path, progress: Progress | None = None, watched: Watched | None = None
) -> Report:
    """Write a report with a section for each of the findings, and one for any logs."""
    sections = []
    for findings in found:
        sections.append(_section(findings))
        if progress:
            progress(len(sections), len(found))
    games = join_words(dict.fromkeys(GAME_NAMES.get(one.env.game.name, one.env.game.name) for one in found), "and")
    logs = watched and {"table": watched.table(in_words), "curves": _curves(watched.logs)}
    title = f"Policies at {games}" if found else "Regret during training"
    write_file(path, render_page("reports/report.html", title=title, sections=sections, logs=logs))
    first = found[0].ranking if found else Comparison([], [], [])
    return Report(first.evaluations, first.gaps, first.gap_intervals, found, watched)


def write_report(
    policies: Policies,
    path: str | os.PathLike[str],
    env: EnvLike | None = None,
    *,
    rules: Rules = None,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Write one self-contained HTML page with the policies' ranking, charts, mistakes and learning curves.

    It opens with whether the policies beat the documented rule (hit below 17), and on which hands.

    Parameters
    ----------
    policies
        As for `compare`. Logs of `RecordRegret`, or folders of them, may be among them, and get a section of their own.
    path
        The page to write. Its name ends in `.html`.
    env
        The game. Without it there is a section for each game and rule set that the runs, sweeps and policy files were
        made for, or else one for Blackjack.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    legend, takes, gives
        As for `evaluate`.
    progress
        Called after each section, with how many are done and how many there are.

    Returns
    -------
    Comparison
        The ranking of the first section.

    Examples
    --------
    >>> ranking = twentyone.write_report(["dealer", "never-bust", "optimal"], "report.html", "classic")
    >>> ranking.evaluations[0].name
    'optimal'
    """
    options = merge_rules(rules, options)
    check_writable_file(Path(path), [*(thing for _, thing in with_names(policies)), *policy_files(options)])
    check_suffix(Path(path), "a web page", (".html", ".htm"))
    hints = {"legend": legend, "takes": takes, "gives": gives}
    policies, watched = apart_from_logs(policies)
    found = []
    if policies and env is None:
        found = findings_by_rules(policies, options, hints)
    elif policies and env is not None:
        found = [findings_for(policies, UserEnv(env, options), hints=hints)]
    return write_page(found, Path(path), progress, watched)
