"""`twentyone autograder`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from . import options


def autograder(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Not needed with --lab.")] = None,
    out: Annotated[Path, typer.Option(help="The zip to write.")] = Path("autograder.zip"),
    lab: options.Lab = None,
    rubric: options.Rubric = None,
    key: options.Key = None,
    rule: options.Rules = None,
    as_json: options.Json = False,
) -> None:
    """Write the zip that makes Gradescope mark a lab as `grade` does."""
    from ..agents.baselines import is_built_in
    from ..agents.run_folder import policy_files
    from ..core.folders import check_suffix, try_file
    from ..envs.making import make_env
    from ..evaluations.classes.autograder import write_autograder
    from ..evaluations.classes.marker import Marker
    from ..evaluations.rubric import read_rubric
    from .assignment import Assignment
    from .output import print_json

    try_file(out, [rubric])
    check_suffix(out, "a zip", (".zip",))
    assignment = Assignment.of(game, lab, rule, rubric)
    if not all(is_built_in(str(one)) for one in policy_files(assignment.rules) if one is not None):
        raise InputError("an autograder's opponents must be built-in policies, since it has none of your files")
    Marker(make_env(assignment.game, **assignment.rules), read_rubric(assignment.rubric), key)  # to refuse now
    write_autograder(out, {"game": assignment.game, "rules": assignment.rules, "key": key}, assignment.rubric)
    if as_json:
        print_json({"autograder": str(out)})
    else:
        print(f"Upload {out} to Gradescope, under Configure Autograder")
