"""`twentyone playground`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def playground(
    policies: Annotated[
        list[str] | None, Argument(metavar="[POLICY]...", help=f"Each is {options.POLICY_HELP}")
    ] = None,
    out: Annotated[Path, Option(help="The page to write.")] = Path("playground.html"),
    rule: options.Rules = None,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    as_json: options.Json = False,
) -> None:
    """Write a web page, which works offline, that shows an agent learning beside the exact values."""
    from ..core.progress_bar import progress_bar
    from ..evaluations.playground.page import write_playground
    from .output import json_text
    from .rules import parse_rules

    with progress_bar("Exporting"):
        write_playground(out, policies or (), legend=legend, takes=takes, gives=gives, rules=parse_rules(rule))
    print(json_text({"playground": str(out), "bytes": out.stat().st_size}) if as_json else f"Open {out} in a browser")
