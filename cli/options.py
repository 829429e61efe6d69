"""The arguments that several commands share, and how their text is read."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from ..core.errors import InputError
from ..games.catalogue import GAMES

POLICY_HELP = (
    "optimal, dealer, stick-N, never-bust, random, equilibrium, hi-lo or perfect; or a run folder, a policy "
    "file, a chart or an SB3 zip. Loading a zip can run code, so name only those that you trust."
)
GAME_HELP = f"One of {', '.join(GAMES)}."
Game = Annotated[str, typer.Argument(metavar="GAME", help=GAME_HELP)]
Policy = Annotated[str, typer.Argument(metavar="POLICY", help=POLICY_HELP)]
Policies = Annotated[list[str], typer.Argument(metavar="POLICY...", help=POLICY_HELP)]
Rules = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="NAME=VALUE", help="An environment argument, such as decks=6. Repeatable."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Legend = Annotated[str | None, typer.Option(help="What a chart's own codes mean, such as 0=stand,1=hit.")]
Takes = Annotated[
    str | None,
    typer.Option(
        metavar="FIELDS",
        help="What a saved table's keys are, such as dealer_upcard,total,usable_ace, or state for the numbers of P.",
    ),
]
Gives = Annotated[str | None, typer.Option(help="What a saved table holds: action, probabilities, q_values or logits.")]
Seed = Annotated[int, typer.Option(help="The seed of the cards.")]
Simulate = Annotated[
    int | None,
    typer.Option(metavar="ROUNDS", help="Play this many rounds, even where there is an exact value."),
]
Precision = Annotated[
    float | None,
    typer.Option(help="Where it simulates, go on until the 95% interval is no wider than this."),
]
Threads = Annotated[int | None, typer.Option(help="How many to simulate on. The result is the same.")]
Gamma = Annotated[float, typer.Option(help="The discount on each step of a round.")]
SelfPlay = Annotated[bool, typer.Option("--self-play", help="In twenty-one, play against a pool of earlier selves.")]
Textbook = Annotated[
    bool,
    typer.Option("--textbook", help="Use Sutton and Barto's own tabular algorithm, with alpha, gamma and epsilon."),
]
Device = Annotated[str | None, typer.Option(help="Where an SB3 learner runs: cpu (the default), cuda or auto.")]

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_value(text: str) -> Any:
    """A flag, a number, a word, or a list of them with commas between."""
    text = text.strip()
    if text.startswith("[") or "," in text:
        return [parse_value(part) for part in re.sub(r"^[\[(]|[\])]$", "", text).split(",") if part.strip()]
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return _WORDS.get(text.lower(), text)


def assignments(flag: str, items: Iterable[str] | None) -> dict[str, str]:
    found = {}
    for item in items or ():
        name, equals, text = item.partition("=")
        if not equals or not name.strip() or not text.strip():
            raise InputError(f"{flag} takes NAME=VALUE, not {item!r}")
        found[name.strip().replace("-", "_")] = text
    return found
