"""`twentyone compare`."""

from typing import Annotated, Any

from typer import Option

from ..core.errors import InputError
from . import options


def compare(
    game: options.Game,
    policies: options.Policies,
    rule: options.Rules = None,
    under: Annotated[
        list[str] | None,
        Option(
            metavar="RULES",
            help="Compare under these rules, such as vegas or decks=6,peek=true. Repeat it to get a column for each.",
        ),
    ] = None,
    gamma: options.Gamma = 1.0,
    simulate: options.Simulate = None,
    precision: options.Precision = None,
    is_tournament: Annotated[
        bool, Option("--tournament", help="Have the policies play each other at Twenty-One, in every seating order.")
    ] = False,
    legend: options.Legend = None,
    takes: options.Takes = None,
    gives: options.Gives = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_json: options.Json = False,
) -> None:
    """Rank policies by their value. Any that must be simulated are dealt the same cards."""
    from ..core.progress_bar import progress_bar
    from ..envs.common.factory import listing_of, make_env
    from ..evaluations.comparing.compare import compare
    from ..evaluations.comparing.tournament import tournament
    from ..evaluations.comparing.under_rules import compare_under
    from ..evaluations.simulation.sampling import SimulationBudget
    from ..games.protocols import Multiplayer
    from ..games.twenty_one.match_game import Match
    from .output import note, present
    from .rules import env_for, parse_rule_set, parse_rules, rules_for

    if as_csv and as_json:
        raise InputError("choose --csv or --json, not both")
    hints = {"legend": legend, "takes": takes, "gives": gives}
    result: Any
    if is_tournament:
        if not issubclass(listing_of(game).game_type, Multiplayer):
            raise InputError(f"a tournament is for twenty-one, not {game}")
        if gamma != 1 or under:
            raise InputError("--tournament goes with neither --gamma nor --under")
        rules = rules_for("twenty-one", rule, policies)
        if given := {"seat", "opponents"} & set(parse_rules(rule)):
            raise InputError(f"the policies fill every seat of a tournament, so it has no {min(given)} rule")
        rules = {name: value for name, value in rules.items() if name not in ("seat", "opponents")}
        Match.checked_names(rules)
        with progress_bar("Playing") as update:
            budget = SimulationBudget(simulate, precision, seed, threads, update)
            result = tournament(policies, budget, legend, takes, gives, **rules)
    else:
        sampled: dict[str, Any] = {"simulate": simulate, "precision": precision, "seed": seed, "threads": threads}
        arguments: dict[str, Any] = {"gamma": gamma, **sampled, **hints}
        with progress_bar("Comparing") as update:
            if under:
                rule_sets = {text: parse_rules(rule) | parse_rule_set(text) for text in under}
                for rules in rule_sets.values():
                    make_env(game, rules)  # refuses bad rules before the work starts
                result = compare_under(policies, rule_sets, game, progress=update, **arguments)
            else:
                result = compare(policies, env_for(game, rule, policies), progress=update, **arguments)
    note(*result.all_notes())
    if as_csv:
        print(result.csv(), end="")
    else:
        present(as_json, result.to_dict, lambda: [result.table(), result.readings()])
