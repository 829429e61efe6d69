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
    "a built-in policy (optimal, dealer, stick-N, never-bust, random, equilibrium, four-lines, to-the-tally, hi-lo or "
    "perfect), a run folder, a policy file, a strategy chart or a Stable-Baselines3 zip. Loading a zip can run code, "
    "so name only those that you trust."
)
GAME_HELP = f"One of {', '.join(GAMES)}."
Game = Annotated[str, Argument(metavar="GAME", help=GAME_HELP)]
Policy = Annotated[str, Argument(metavar="POLICY", help=f"The policy: {POLICY_HELP}")]
Policies = Annotated[list[str], Argument(metavar="POLICY...", help=f"Each is {POLICY_HELP}")]
Rules = Annotated[
    list[str] | None,
    Option("--rule", metavar="NAME=VALUE", help="An option of the game, such as decks=6. Repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Legend = Annotated[str | None, Option(help="The meaning of a chart's action codes, such as 0=stand,1=hit.")]
Takes = Annotated[
    str | None,
    Option(
        metavar="FIELDS",
        help="The fields in a saved table's keys, in order, such as dealer_upcard,total,usable_ace. "
        "Write state if the keys are the state numbers of the transition model P.",
    ),
]
Gives = Annotated[
    str | None, Option(help="What a saved table's values are: action, probabilities, q_values or logits.")
]
Seed = Annotated[int, counted("The random seed for dealing the cards.")]
Simulate = Annotated[
    int | None, counted("Simulate this many rounds, even if the value can be computed exactly.", metavar="ROUNDS")
]
Precision = Annotated[
    float | None, Option(help="When simulating, continue until the 95% confidence interval is no wider than this.")
]
Threads = Annotated[int | None, counted("The number of threads for simulation. It does not change the result.")]
Gamma = Annotated[float, Option(help="The discount factor, for each step of a round.")]
SelfPlay = Annotated[
    bool, Option("--self-play", help="In twenty-one, train against a pool of the agent's earlier policies.")
]
Textbook = Annotated[
    bool,
    Option(
        "--textbook",
        help="Use Sutton and Barto's version of a tabular algorithm, with the settings alpha, gamma and epsilon.",
    ),
]
Lab = Annotated[str | None, Option(metavar="N", help="Use the rules and the rubric of this lab of the course.")]
Rubric = Annotated[Path | None, Option(help="A TOML file that gives the points for each range of regret or NashConv.")]
Key = Annotated[
    str | None, Option(help="The key that was given to `variants`, to grade each student under their own rules.")
]
Device = Annotated[
    str | None, Option(help="The device for a Stable-Baselines3 algorithm: cpu (the default), cuda or auto.")
]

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
