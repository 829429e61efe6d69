"""`twentyone equilibrium`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError, check_number
from . import options

INFORMATION = (
    "A best response sees what a policy sees: its total, usable Ace and number of cards, its seat, what the "
    "earlier seats showed, and any upcard."
)


def equilibrium(
    game: Annotated[str, typer.Argument(metavar="GAME", help="twenty-one.")],
    rule: options.Rules = None,
    out: Annotated[
        Path | None, typer.Option(help="The policy file to write. By default a new one under runs/.")
    ] = None,
    tolerance: Annotated[float, typer.Option(help="Stop once NashConv is this small.")] = 1e-6,
    iterations: Annotated[int, typer.Option(min=1, max=10**7, help="Stop after this many at the latest.")] = 5000,
    as_json: options.Json = False,
) -> None:
    """Find a Nash equilibrium of Twenty-One, and measure its error exactly."""
    from ..agents.baselines import situation_policy, solvable
    from ..agents.files import write_policy
    from ..evaluations.tables import TextTable
    from ..games.twenty_one.game import TwentyOne
    from ..solvers.equilibrium import find_equilibrium
    from ..training.run_folder import new_folder
    from .output import present, progress
    from .rules import parse_rules

    if game != TwentyOne.name:
        raise InputError(f"only twenty-one has players with an equilibrium among them, not {game!r}")
    check_number("--tolerance", tolerance, 0)
    rules = parse_rules(rule)
    asked = TwentyOne.from_options(**rules)
    solved, notes = (asked.round, []) if "decks" in rules else solvable(asked)
    with progress("Solving") as update:
        found = find_equilibrium(
            solved,
            tolerance,
            iterations,
            lambda done, error: update(done, iterations, f"NashConv {error:.1e}"),
        )
    path = out or new_folder(f"equilibrium-{solved.players}-players") / "policy.npz"
    write_policy(situation_policy(solved, found.table, "equilibrium", []), path)

    errors = found.exploitability
    notes += [f"NashConv is still above {tolerance:g}: try more --iterations"] * (errors.nash_conv > tolerance)
    content = {
        "game": game,
        "rules": solved.options(),
        "method": "exact",
        "nash_conv": errors.nash_conv,
        **vars(errors),
    }
    content |= {"nash_conv_knowing_cards": sum(errors.gains_knowing_cards), "iterations": found.iterations}
    content |= {"policy": str(path), "information": INFORMATION}
    header = ["Seat", "Value", "Gain from a best response", "If it knows its very cards"][: 4 if solved.decks else 3]
    seats = enumerate(zip(errors.values, errors.gains, errors.gains_knowing_cards, strict=True))
    rows = [(str(seat), f"{value:.9f}", f"{gain:.2e}", f"{knowing:.2e}") for seat, (value, gain, knowing) in seats]
    rows.append(("NashConv", "", f"{errors.nash_conv:.2e}", f"{sum(errors.gains_knowing_cards):.2e}"))
    table = TextTable(
        f"Equilibrium after {found.iterations} iterations, saved in {path}",
        header,
        [row[: len(header)] for row in rows],
    )
    present(as_json, lambda: content, lambda: [table], notes + [INFORMATION] * (not as_json))
