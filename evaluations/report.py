"""One self-contained HTML page about any runs and policies."""

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from ..agents.charts.cells import Legend
from ..agents.reading.hints import Takes
from ..agents.run_folder import RunFolder, policy_files
from ..core.files import write_file
from ..core.folders import check_suffix, try_file
from ..envs.making import EnvLike
from ..envs.wrapped import UserEnv
from ..games.catalogue import DEFAULT_ENV
from ..solvers.solver import solver_type
from .comparison import Comparison, Policies, compare
from .marking import key_of, marked_chart
from .plots import Picture, plot_curves, plot_edge, plot_values
from .result import Evaluation
from .sampling import Progress
from .solution import Solution
from .solving import solve


def _embedded(picture: Picture) -> str:
    return "data:image/png;base64," + base64.b64encode(picture.png()).decode()


def _part(result: Evaluation, solution: Solution | None) -> dict[str, Any]:
    return {
        "name": result.name,
        "tables": result.tables(),
        "notes": result.all_notes(),
        "sections": marked_chart(result.policy, solution) if solution else [],
        "surface": solution and _embedded(plot_values(result.policy, solution.env)),
        "edge": result.shoe and _embedded(plot_edge(result)),
    }


def write_report(
    policies: Policies,
    path: str | os.PathLike[str],
    env: EnvLike = DEFAULT_ENV,
    *,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Write the page, and return the ranking that heads it."""
    given = list(policies.values() if isinstance(policies, Mapping) else policies)
    try_file(Path(path), [*given, *policy_files(options)])
    check_suffix(Path(path), "a web page", (".html", ".htm"))
    user_env = UserEnv(env, **options)
    made = user_env.bare
    ranking = compare(policies, user_env.layers[0], legend=legend, takes=takes, gives=gives)
    solution = solve(made) if made.game.chart_axes and "optimal" in solver_type(made.game.name).policy_names else None
    runs = [Path(one) for one in given if isinstance(one, str | os.PathLike) and RunFolder(Path(one)).is_run]
    parts = []
    for result in ranking:
        parts.append(_part(result, solution if result.policy.fits_a_table else None))
        if progress:
            progress(len(parts), len(ranking.evaluations))
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(template)
    write_file(
        Path(path),
        page.render(
            game=made.game,
            rules=made.game.options() | made.other_players,
            ranking=ranking.table(),
            curves=any(RunFolder(run).curve for run in runs) and _embedded(plot_curves(runs)),
            key=key_of(solution) if solution else {},
            parts=parts,
        ),
    )
    return ranking
