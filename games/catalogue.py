"""The games by the names that the command line and saved files use."""

from typing import Any

from ..core.errors import check_choice
from .blackjack.game import Blackjack
from .blackjack.shoe_game import BlackjackShoe
from .classic import Classic
from .game import Game
from .twenty_one.game import TwentyOne
from .twenty_one.match_game import Match

GAMES: dict[str, type[Game]] = {game.name: game for game in (Blackjack, TwentyOne, Classic, BlackjackShoe, Match)}


def make_game(name: str, **options: Any) -> Game:
    check_choice("the game", name, GAMES)
    return GAMES[name].from_options(**options)
