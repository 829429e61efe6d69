"""`twentyone autograder`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..core.errors import InputError
from . import options


def autograder(
    game: Annotated[str | None, Argument(metavar="[GAME]", help="Not needed with --lab.")] = None,
    out: Annotated[Path, Option(help="The zip to write.")] = Path("autograder.zip"),
    lab: options.Lab = None,
    rubric: options.Rubric = None,
    key: options.Key = None,
    roster: Annotated[
        Path | None, Option(help="With --key: the roster that was given to `variants`, to find each student's rules.")
    ] = None,
    rule: options.Rules = None,
    as_json: options.Json = False,
) -> None:
    """Write a Gradescope autograder, as a zip, that marks a lab in the same way as `grade`."""
    from ..agents.formats.run_folder import policy_files
    from ..agents.named_policies import is_built_in
    from ..core.folders import check_suffix, check_writable_file
    from ..envs.common.factory import make_env
    from ..evaluations.grading.autograder import write_autograder
    from ..evaluations.grading.marker import Marker
    from ..evaluations.grading.roster_matching import variant_ids
    from ..evaluations.grading.rosters import read_roster
    from ..evaluations.grading.rubric import read_rubric
    from .assignment import assignment
    from .output import json_text, note

    if roster is not None and key is None:
        raise InputError("--roster goes with --key")
    check_writable_file(out, [rubric, roster])
    check_suffix(out, "a zip", (".zip",))
    game, rules, rubric, number = assignment(game, lab, rule, rubric)
    if not all(is_built_in(str(one)) for one in policy_files(rules) if one is not None):
        raise InputError("an autograder's opponents must be built-in policies, since it has none of your files")
    Marker(make_env(game, rules), read_rubric(rubric), key)  # refuses bad settings now
    ids = variant_ids(read_roster(roster)) if roster else {}
    write_autograder(out, {"game": game, "rules": rules, "lab": number, "key": key, "variant_ids": ids}, rubric)
    if key is not None and roster is None:
        note("variants go by Gradescope's ids: if they were made from a roster with others, give it with --roster")
    advice = f"Upload {out} to Gradescope, under Configure Autograder"
    print(json_text({"autograder": str(out)}) if as_json else advice)
