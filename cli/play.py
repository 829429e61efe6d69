"""`twentyone play`."""

from typing import Annotated

from typer import Argument, Option

from ..core.errors import InputError
from . import options


def play(
    game: Annotated[str, Argument(metavar="GAME", help="blackjack or twenty-one.")],
    rule: options.Rules = None,
    coach: Annotated[bool, Option("--coach", help="Show each move's value, and what your mistakes cost.")] = False,
    watch: Annotated[
        str | None, Option(metavar="POLICY", help=f"Watch this policy play: {options.POLICY_HELP}")
    ] = None,
    player: Annotated[
        list[str] | None,
        Option(
            help="In twenty-one, a player: human or a POLICY, with an optional name, as in Ann=human. "
            "Repeat it for each seat, from seat 0."
        ),
    ] = None,
    bankroll: Annotated[float, Option(help="In blackjack, the money that you start with.")] = 100,
    rounds: Annotated[
        int | None, options.counted("Stop after this many rounds. With --watch, the default is 10.", 1)
    ] = None,
    delay: Annotated[float, Option(min=0, max=60, help="Seconds between an agent's moves, in a terminal.")] = 0.7,
    legend: options.Legend = None,
    seed: Annotated[int | None, options.counted("The random seed for dealing the cards.", 0)] = None,
) -> None:
    """Play in the terminal, or watch an agent. Type q to stop."""
    from .play_blackjack import play_blackjack
    from .play_twenty_one import play_twenty_one
    from .terminal import Flags, Terminal

    games = {"blackjack": play_blackjack, "twenty-one": play_twenty_one, "match": play_twenty_one}
    if game not in games:
        raise InputError(f"play blackjack or twenty-one, not {game!r}")
    games[game](Terminal(coach, delay, seed, legend), Flags(rule, watch, player or [], bankroll, rounds))
