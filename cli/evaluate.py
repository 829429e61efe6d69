"""`twentyone evaluate`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..core.errors import InputError, check_number
from . import options


def evaluate(
    game: options.Game,
    policy: options.Policy,
    rule: options.Rules = None,
    against: Annotated[
        str | None,
        Option(metavar="POLICY", help="Show where the policy differs from this one, and what each difference gains."),
    ] = None,
    gamma: options.Gamma = 1.0,
    simulate: options.Simulate = None,
    precision: options.Precision = None,
    mistakes: Annotated[
        int | None, options.counted("The number of mistakes to list. By default 10, or all of them with --json.", 0)
    ] = None,
    bankroll: Annotated[
        float | None, Option(help="On the shoe, the bankroll for the risk of ruin. By default 1,000 units.")
    ] = None,
    indices: Annotated[
        bool,
        Option(
            "--indices",
            help="On the shoe, compare the true counts at which the policy changes its play with the best ones.",
        ),
    ] = False,
    plot: Annotated[
        Path | None,
        Option(help="Save a picture of the strategy chart or, on the shoe, of the edge at each true count."),
    ] = None,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a policy, and list its costliest mistakes."""
    from ..agents.adapters.policies import tabulate_or_refuse
    from ..core.folders import check_writable_file
    from ..core.progress_bar import progress_bar
    from ..evaluations.scoring.evaluate import evaluate
    from ..evaluations.solving.counting import learned_indices
    from ..evaluations.text_table import Printout
    from ..games.protocols import Betting
    from .output import present
    from .rules import env_for, inputs

    env = env_for(game, rule, [policy])
    if bankroll is not None:
        check_number("--bankroll", bankroll, 0)
        if not isinstance(env.game, Betting):
            raise InputError("--bankroll is for the shoe")
    if plot:
        from ..evaluations.figures.plots import picture_format, plot_chart, plot_edge

        check_writable_file(plot, inputs(rule, [policy, against or policy]))
        picture_format(plot)
    sampled: dict[str, Any] = {"simulate": simulate, "precision": precision, "seed": seed, "threads": threads}
    hints: dict[str, Any] = {"legend": legend, "takes": takes, "gives": gives}
    with progress_bar("Evaluating") as update:
        result = evaluate(policy, env, against=against, gamma=gamma, progress=update, **sampled, **hints)
        learned = learned_indices(tabulate_or_refuse(result.policy), update) if indices else Printout()
    if bankroll is not None and result.shoe:
        result.shoe.bankroll = bankroll
    if plot:
        other = result.against.policy if result.against else None
        with warnings.catch_warnings(action="ignore"):  # the result's notes say the same
            (plot_edge(result) if result.shoe else plot_chart(result.policy, env, against=other)).save(plot)
    shown = 10 if mistakes is None else mistakes
    extras, more = learned.content, list(learned.tables)
    present(as_json, lambda: result.to_dict(mistakes) | extras, lambda: result.tables(shown) + more, result.all_notes())
