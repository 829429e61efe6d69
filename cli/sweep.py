"""`twentyone sweep`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from . import options

_USUAL_OUT = Path("runs/sweep")


def sweep(
    game: options.Game,
    algo: Annotated[list[str], Option(help="An algorithm, or several separated by commas. Repeatable.")],
    out: Annotated[Path, Option(help="The folder for the runs. Finished runs in it are skipped.")] = _USUAL_OUT,
    seeds: Annotated[int, options.counted("The number of seeds, which count from 0.", 1)] = 5,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=A,B", help="The values to try for a setting, as in hidden=[64],[64,64]."),
    ] = None,
    steps: Annotated[float | None, Option(metavar="N", help="The number of environment steps in each run.")] = None,
    rule: options.Rules = None,
    textbook: options.Textbook = False,
    self_play: options.SelfPlay = False,
    device: options.Device = None,
    backend: Annotated[str, Option(help="What runs the jobs: joblib or ray.")] = "joblib",
    jobs: Annotated[
        int | None, options.counted("How many runs to train at once on this machine. By default, one for each core.")
    ] = None,
    address: Annotated[
        str | None, Option(help="The address of a Ray cluster. By default a local one is started.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train every combination of algorithms, settings and seeds, and summarise the results across seeds."""
    from ..core.progress_bar import progress_bar
    from ..training.sweeps.sweep import sweep as run_sweep
    from .output import present
    from .rules import parse_rules

    grid = {
        name: [options.parse_value(part) for part in re.findall(r"\[[^\]]*\]|[^,]+", text.replace(" ", ""))]
        for name, text in options.assignments("--set", setting).items()
    }
    if steps is not None:
        grid["steps"] = [steps]
    with progress_bar("Sweeping") as update:
        summary = run_sweep(
            game,
            [name.strip() for names in algo for name in names.split(",")],
            out,
            grid,
            range(seeds),
            rules=parse_rules(rule),
            textbook=textbook,
            backend=backend,
            jobs=jobs,
            address=address,
            progress=update,
            self_play=self_play,
            device=device or "cpu",
        )
    notes = [f"{len(summary.trained)} runs trained and {len(summary.skipped)} skipped, in {out}"]
    notes += [f"{name} failed: {reason}" for name, reason in summary.failed.items()]
    present(as_json, lambda: vars(summary), lambda: [summary.table()], notes)
    if summary.failed:
        raise typer.Exit(1)
