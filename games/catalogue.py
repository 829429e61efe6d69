"""The registry of games. Each game is listed once, and its classes are imported when they are first needed."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..core.errors import check_choice

if TYPE_CHECKING:
    from .game import Game

_PACKAGE = __name__.partition(".")[0]


@dataclass(frozen=True)
class Listing:
    """One game's entry in the registry: its name, its Gymnasium id without the namespace, and its classes.

    A class is given as `module:Class`. A module that begins with a dot is within twentyone.
    """

    name: str
    env_name: str
    env: str
    """The game's `CardEnv` subclass, whose `game_type` is the `Game`. The same module must have a `make_vector`."""
    solver: str = ".solvers.solver:Solver"
    """The game's `Solver` subclass. The default solves nothing exactly, so that policies are simulated."""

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
    """Prefix a path that begins with a dot with the package's name."""
    return _PACKAGE + path if path.startswith(".") else path


def load(path: str) -> Any:
    """Import and return the object at a `module:name` path."""
    return pkgutil.resolve_name(full_path(path))


def make_game(name: str, /, **options: Any) -> "Game":
    """Return the registered game called `name`, under the given options."""
    check_choice("the game", name, GAMES)
    return GAMES[name].game_type.from_options(**options)
