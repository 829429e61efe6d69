"""The arguments and flags that several commands share, and the parsing of their text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..core.errors import InputError
from ..games.catalogue import GAMES


def counted(text: str, low: int | None = None, high: int | None = None, metavar: str = "N") -> Any:
    """Declare a flag that takes an integer from `low` to `high`, which may be written as in 1e5. `text` is its help."""

    def parse(given: str | int) -> int:
        value = parse_value(given) if isinstance(given, str) else given
        if isinstance(value, bool) or not isinstance(value, int):
            raise typer.BadParameter(f"{given!r:.40} is not a whole number, such as 100000 or 1e5")
        if (low is not None and value < low) or (high is not None and value > high):
            raise typer.BadParameter(f"{value} is not " + (f"from {low} to {high:,}" if high else f"{low} or more"))
        return value

    return Option(help=text, parser=parse, metavar=metavar)


POLICY_HELP = (
    "optimal, dealer (the documented rule), stick-N, never-bust, random, equilibrium, four-lines, to-the-tally, hi-lo "
    "or perfect; or a run folder, a policy file, a chart or an SB3 zip. Loading a zip can run code, so name only "
    "those that you trust."
)
GAME_HELP = f"One of {', '.join(GAMES)}."
Game = Annotated[str, Argument(metavar="GAME", help=GAME_HELP)]
Policy = Annotated[str, Argument(metavar="POLICY", help=POLICY_HELP)]
Policies = Annotated[list[str], Argument(metavar="POLICY...", help=POLICY_HELP)]
Rules = Annotated[
    list[str] | None,
    Option("--rule", metavar="NAME=VALUE", help="An environment argument, such as decks=6. Repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Legend = Annotated[str | None, Option(help="What a chart's own codes mean, such as 0=stand,1=hit.")]
Takes = Annotated[
    str | None,
    Option(
        metavar="FIELDS",
        help="What a saved table's keys are, such as dealer_upcard,total,usable_ace, or state for the numbers of P.",
    ),
]
Gives = Annotated[str | None, Option(help="What a saved table holds: action, probabilities, q_values or logits.")]
Seed = Annotated[int, counted("The seed of the cards.")]
Simulate = Annotated[
    int | None, counted("Play this many rounds, even where there is an exact value.", metavar="ROUNDS")
]
Precision = Annotated[
    float | None, Option(help="Where it simulates, go on until the 95% interval is no wider than this.")
]
Threads = Annotated[int | None, counted("How many to simulate on. The result is the same.")]
Gamma = Annotated[float, Option(help="The discount on each step of a round.")]
SelfPlay = Annotated[bool, Option("--self-play", help="In twenty-one, play against a pool of earlier selves.")]
Textbook = Annotated[
    bool,
    Option("--textbook", help="Use Sutton and Barto's own tabular algorithm, with alpha, gamma and epsilon."),
]
Lab = Annotated[str | None, Option(metavar="N", help="A lab of the course, for its rules and its rubric.")]
Rubric = Annotated[Path | None, Option(help="A TOML file of points by regret or NashConv.")]
Key = Annotated[str | None, Option(help="The course key. With it, each student has a variant of their own.")]
Device = Annotated[str | None, Option(help="Where an SB3 learner runs: cpu (the default), cuda or auto.")]

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_value(text: str) -> Any:
    """Parse a flag's text as a boolean, a number, a word, or a list of those with commas between."""
    text = text.strip()
    if text.startswith("[") or "," in text:
        return [parse_value(part) for part in re.sub(r"^[\[(]|[\])]$", "", text).split(",") if part.strip()]
    if re.fullmatch(r"\d+\.?\d*[eE]\+?\d{1,2}", text) and float(text).is_integer():
        return int(Decimal(text))
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return _WORDS.get(text.lower(), text)


def assignments(flag: str, items: Iterable[str] | None) -> dict[str, str]:
    """Parse a repeatable flag's NAME=VALUE items into a dict of strings. Hyphens in a name become underscores."""
    found = {}
    for item in items or ():
        name, equals, text = item.partition("=")
        if not equals or not name.strip() or not text.strip():
            raise InputError(f"{flag} takes NAME=VALUE, not {item!r}")
        found[name.strip().replace("-", "_")] = text
    return found
