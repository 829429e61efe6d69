"""`twentyone equilibrium`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..core.errors import InputError, check_number
from . import options


def equilibrium(
    game: Annotated[str, Argument(metavar="GAME", help="Only twenty-one is supported.")],
    rule: options.Rules = None,
    out: Annotated[Path | None, Option(help="The policy file to write. By default a new one under runs/.")] = None,
    tolerance: Annotated[float, Option(help="Stop once NashConv is this small.")] = 1e-6,
    iterations: Annotated[int, options.counted("The maximum number of iterations.", 1, 10**7)] = 5000,
    as_json: options.Json = False,
) -> None:
    """Find a Nash equilibrium of Twenty-One, and measure its NashConv."""
    from ..agents.formats.policy_file import write_policy
    from ..core.folders import check_suffix, check_writable_file, check_writable_folder
    from ..core.progress_bar import progress_bar
    from ..evaluations.solving import equilibrium as equilibria
    from ..training.run import RUNS, new_folder
    from .output import present
    from .rules import parse_rules

    if not equilibria.has_equilibrium(game):
        raise InputError(f"only twenty-one has players with an equilibrium among them, not {game!r}")
    check_number("--tolerance", tolerance, 0)
    if out is None:
        check_writable_folder(RUNS)
    else:
        check_writable_file(out)
        check_suffix(out, "a policy file", (".npz",))
    with progress_bar("Solving") as update:

        def watch(done: int, most: int, nash_conv: float | None) -> None:
            update(done, most, "" if nash_conv is None else f"NashConv {nash_conv:.1e}")

        found = equilibria.equilibrium(game, parse_rules(rule), tolerance, iterations, watch)
    path = out or new_folder(f"equilibrium-{found.game.players}-players") / "policy.npz"
    write_policy(found.policy, path)
    table = found.table(f"Equilibrium after {found.iterations} iterations, saved in {path}")
    notes = found.notes if as_json else [*found.notes, equilibria.INFORMATION]
    present(as_json, lambda: found.to_dict() | {"policy": str(path)}, lambda: [table], notes)
