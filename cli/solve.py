"""`twentyone solve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..core.errors import InputError
from . import options

if TYPE_CHECKING:
    from ..evaluations.solving.solution import Solution


def _save(solution: "Solution", path: Path) -> list[str]:
    """Save a solution in the format that the suffix of `path` names, and return any notes for the user."""
    from ..agents.formats.policy_file import write_policy
    from ..evaluations.reports.strategy_card import write_card
    from ..evaluations.solving.chart_export import write_chart

    suffix = path.suffix.lower()
    if suffix in (".csv", ".xlsx"):
        return write_chart(solution.policy, path)
    if suffix == ".npz":
        write_policy(solution.policy, path)
    elif suffix == ".html":
        write_card(solution, path)
    else:
        from ..evaluations.figures.plots import plot_chart

        plot_chart(solution.policy, solution.env).save(path)
    return []


def solve(
    game: options.Game,
    rule: options.Rules = None,
    gamma: options.Gamma = 1.0,
    hand: Annotated[str | None, Option(help="Show each action's value for this hand, such as 10,6.")] = None,
    upcard: Annotated[str | None, Option(help="With --hand: the dealer's face-up card.")] = None,
    seat: Annotated[int | None, options.counted("In twenty-one, with --hand: your seat, from 0.", 0)] = None,
    shows: Annotated[
        str, Option(help="In twenty-one, with --hand: how many cards each earlier seat holds, or bust, as in 2,bust.")
    ] = "",
    effects: Annotated[bool, Option("--effects", help="Show how the game's options change the optimal value.")] = False,
    out: Annotated[
        list[Path] | None,
        Option(
            help="Save a strategy chart (.csv, .xlsx), a policy file (.npz), a picture (.png) or, for twenty-one, "
            "a printable strategy card (.html). Repeatable."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compute the optimal policy and its value.

    For the shoe, also show the true counts at which the best play changes. For a match, also show what a player gains
    by adapting to the score.
    """
    from ..core.folders import check_writable_file
    from ..core.progress_bar import progress_bar
    from ..evaluations.solving import solve as solving
    from ..evaluations.solving.advice import advise
    from ..evaluations.solving.guides import guide_for, option_effects
    from ..evaluations.text_table import Printout
    from .output import present
    from .rules import env_for, inputs

    for path in out or ():
        check_writable_file(path, inputs(rule))
        if path.suffix.lower() not in (".csv", ".xlsx", ".npz", ".png", ".svg", ".pdf", ".html"):
            raise InputError(f"--out must end in .csv, .xlsx, .npz, .png, .svg, .pdf or .html, and {path} does not")
    env = env_for(game, rule)
    if gamma != 1 and (hand is not None or effects):
        raise InputError("--gamma goes with neither --hand nor --effects")
    if hand is not None or upcard is not None or seat is not None or shows:
        if hand is None or effects or out:
            raise InputError("--upcard, --seat and --shows go with --hand, and that without --effects or --out")
        advice = advise(env, hand, upcard, seat, shows)
        present(as_json, advice.to_dict, advice.tables, advice.notes)
        return

    with progress_bar("Solving") as update:
        solution = solving.solve(env, gamma=gamma)
        changes = option_effects(env, update) if effects else Printout()
        guide = guide_for(env, update)
    notes = solution.evaluation.all_notes() + [text for path in out or () for text in _save(solution, path)]
    own = solution.tables()[:1] if effects else solution.tables()
    tables, extras = [*own, *guide.tables, *changes.tables], changes.content | guide.content
    present(as_json, lambda: solution.to_dict() | extras, lambda: tables, [*notes, *guide.notes])
