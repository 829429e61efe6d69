"""`twentyone report`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from . import options


def report(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="[GAME] POLICY...",
            help=f"The game may be left out if a run names it. A POLICY is {options.POLICY_HELP}",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    rule: options.Rules = None,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    as_json: options.Json = False,
) -> None:
    """Write one HTML page of rankings, charts, mistakes and learning curves."""
    from ..core.folders import try_file
    from ..evaluations.report import write_report
    from ..games.catalogue import GAMES
    from .output import present, progress
    from .rules import env_for, inputs, made_for

    if arguments[0] in GAMES:
        game, *policies = arguments
    else:
        game, policies = (
            next((found[0] for found in map(made_for, arguments) if found), "blackjack"),
            arguments,
        )
    if not policies:
        raise InputError("name at least one run or policy to report on")
    try_file(out, inputs(rule, policies))
    env = env_for(game, rule, policies)
    with progress("Reporting") as update:
        ranking = write_report(policies, out, env, legend=legend, takes=takes, gives=gives, progress=update)
    present(
        as_json,
        lambda: ranking.to_dict() | {"report": str(out)},
        lambda: [ranking.table(f"Saved in {out}")],
        ranking.all_notes(),
    )
