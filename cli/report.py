"""`twentyone report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..core.errors import InputError
from . import options


def report(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="[GAME] POLICY...",
            help="Without a GAME, there is a section for each game and set of rules among the runs. A POLICY is a "
            f"sweep's folder, a log of RecordRegret or a folder of them, or {options.POLICY_HELP}",
        ),
    ],
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"),
    rule: options.Rules = None,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    as_json: options.Json = False,
) -> None:
    """Write one HTML page on a whole project: findings, rankings, charts, mistakes and learning curves."""
    from ..core.folders import check_writable_file
    from ..core.progress_bar import progress_bar
    from ..evaluations.reports.report import write_report
    from ..evaluations.text_table import TextTable
    from ..games.catalogue import GAMES
    from .output import present
    from .rules import env_for, inputs, parse_rules

    game = arguments[0] if arguments[0] in GAMES else None
    policies = arguments[1:] if game else arguments
    if not policies:
        raise InputError("name at least one run or policy to report on")
    check_writable_file(out, inputs(rule, policies))
    env, rules = (env_for(game, rule, policies), {}) if game else (None, parse_rules(rule))
    with progress_bar("Reporting") as update:
        report = write_report(policies, out, env, legend=legend, takes=takes, gives=gives, progress=update, rules=rules)
    tables = []
    for section in report.sections:
        tables += [section.ranking.table(), TextTable("Findings", (), [(one,) for one in section.sentences()])]
    if report.watched:
        tables.append(report.watched.table())
    present(as_json, lambda: report.to_dict() | {"report": str(out)}, lambda: tables, report.all_notes())
    if not as_json:
        print(f"Saved in {out}")
