"""The list of the games. Each is named here and nowhere else, and its classes load when they are first needed."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..core.errors import check_choice

if TYPE_CHECKING:
    from .game import Game

_PACKAGE = __name__.partition(".")[0]


@dataclass(frozen=True)
class Listing:
    """A game's name, the end of its Gymnasium id, and where its classes are.

    A class is given as `module:Class`. A module that begins with a dot is within twentyone.
    """

    name: str
    env_name: str
    env: str
    """A `CardEnv`, which names the `Game`. Its module also has a `make_vector`."""
    solver: str = ".solvers.solver:Solver"
    """The default has no exact answer, so that policies are simulated."""

    @property
    def env_id(self) -> str:
        return f"{_PACKAGE}/{self.env_name}"

    @property
    def game_type(self) -> type["Game"]:
        game_type: type[Game] = load(self.env).game_type
        return game_type


_BUILT_IN = (
    Listing("blackjack", "Blackjack-v0", ".envs.blackjack:BlackjackEnv", ".solvers.blackjack.solver:BlackjackSolver"),
    Listing("twenty-one", "TwentyOne-v0", ".envs.twenty_one:TwentyOneEnv", ".solvers.twenty_one.solver:RoundSolver"),
    Listing("classic", "BlackjackClassic-v0", ".envs.classic:ClassicEnv", ".solvers.blackjack.classic:ClassicSolver"),
    Listing("shoe", "BlackjackShoe-v0", ".envs.shoe:ShoeEnv", ".solvers.blackjack.shoe:ShoeSolver"),
    Listing("match", "TwentyOneMatch-v0", ".envs.match:MatchEnv", ".solvers.twenty_one.match:MatchSolver"),
)
GAMES = {listing.name: listing for listing in _BUILT_IN}
DEFAULT_ENV = _BUILT_IN[0].env_id


def full_path(path: str) -> str:
    return _PACKAGE + path if path.startswith(".") else path


def load(path: str) -> Any:
    module, _, name = full_path(path).partition(":")
    return getattr(import_module(module), name)


def make_game(name: str, /, **options: Any) -> "Game":
    check_choice("the game", name, GAMES)
    return GAMES[name].game_type.from_options(**options)
