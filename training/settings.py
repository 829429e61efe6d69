"""A run's settings: the defaults, a TOML file and the caller's values, checked and merged."""

import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from ..agents.sb3 import ALGORITHMS
from ..agents.textbook_learners import LEARNERS as TEXTBOOK_LEARNERS
from ..agents.textbook_learners import ONE_OVER_N
from ..core.errors import (
    InputError,
    as_count,
    check_choice,
    check_flag,
    check_keys,
    check_number,
    check_whole,
    for_the_caller,
)
from ..core.files import read_toml
from ..core.streams import MAX_SEED
from ..games.catalogue import GAMES
from ..games.game import Game
from ..games.protocols import Betting
from .user_code import UserCode, names_user_code

MAX_STEPS = 10**13
_FRACTIONS = ("epsilon", "gamma", "gae_lambda", "exploration")
"""The prefixes of the settings that are from 0 to 1."""
_NUMBER_LIMITS = {"restarts": (0, 0.99), "recency": (1, math.inf)}
_WHOLE_LIMITS = {"steps": (1, MAX_STEPS), "num_envs": (1, 1 << 16), "learning_starts": (0, MAX_STEPS)}
_RUN_KEYS = ("game", "algo", "seed", "textbook", "self_play", "device", "tensorboard")
_DEFAULTS = tomllib.loads(Path(__file__).with_name("defaults.toml").read_text())


def algorithms() -> list[str]:
    """Return the names of the built-in algorithms."""
    return [name for name in _DEFAULTS if name != "shared"]


def _default_settings(algo: str, variant: str, textbook: bool) -> dict[str, Any]:
    shared, own = _DEFAULTS["shared"], dict(_DEFAULTS[algo])
    inherited = shared[own.pop("extends")] if "extends" in own else {}
    section = shared["textbook"] if textbook else inherited | own
    for_any_game = {key: value for key, value in section.items() if not isinstance(value, dict)}
    return {**for_any_game, **section.get(variant, {})}


def defaults_name(game: Game) -> str:
    """Return the name under which `defaults.toml` keeps the settings for a game."""
    return "bets" if isinstance(game, Betting) and game.bets_only else game.name


def resolve(algo: str | UserCode, variant: str, given: Mapping[str, Any], textbook: bool = False) -> dict[str, Any]:
    """Return an algorithm's checked settings: its defaults, then those for a game, then `given`.

    `variant` is the game's name in `defaults.toml`. An SB3 algorithm's `num_envs` is returned under the key `tables`.
    """
    check_flag("textbook", textbook)
    if isinstance(algo, UserCode):
        settings = algo.settings(given)
        return settings | {"steps": _checked("steps", settings["steps"], 1)}
    check_choice("algo", algo, algorithms())
    if textbook and algo not in TEXTBOOK_LEARNERS:
        raise InputError(f"{algo} has no textbook form: textbook is for {', '.join(TEXTBOOK_LEARNERS)}")
    settings = _default_settings(algo, variant, textbook)
    given = _renamed(algo, given, "tables", "num_envs")
    check_textbook_or_tuned(algo, variant, given, textbook)
    check_keys(f"textbook {algo} setting" if textbook else f"{algo} setting", given, settings)
    return as_saved(algo, {key: _checked(key, given.get(key, value), value) for key, value in settings.items()})


def as_saved(algo: str | UserCode, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` under the keys that run folders use, in which an SB3 algorithm's `num_envs` is `tables`."""
    return _renamed(algo, settings, "num_envs", "tables")


def _renamed(algo: str | UserCode, settings: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
    if algo not in ALGORITHMS:  # a user's learner may have settings of both names
        return dict(settings)
    if old in settings and new in settings:
        raise InputError("tables is an alias of num_envs: give only one of them")
    return {new if key == old else key: value for key, value in settings.items()}


def setting_names(algo: str | UserCode, variant: str, textbook: bool = False) -> set[str]:
    """Return the names under which an algorithm's settings may be given."""
    names = set(resolve(algo, variant, {}, textbook))
    return names | {"num_envs"} if algo in ALGORITHMS else names


def check_textbook_or_tuned(algo: str | UserCode, variant: str, keys: Iterable[str], textbook: bool) -> None:
    """Refuse a setting of the textbook learner that is given to the tuned one, or the other way round."""
    if isinstance(algo, UserCode) or algo not in TEXTBOOK_LEARNERS:
        return
    own, others = _default_settings(algo, variant, textbook), _default_settings(algo, variant, not textbook)
    misplaced = [key for key in keys if key in others and key not in own]
    if misplaced and textbook:
        advice = f"with textbook, choose from {', '.join(own)}"
        raise InputError(f"{misplaced[0]} is a setting of the tuned {algo}: {advice}")
    if misplaced:
        advice = f"add {for_the_caller('textbook=True', '--textbook')}"
        raise InputError(f"{misplaced[0]} is a setting of the textbook {algo}: {advice}")


def _checked_alpha(value: Any) -> float | str:
    if isinstance(value, str) and value.upper() == ONE_OVER_N:
        return ONE_OVER_N
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"alpha must be a number above 0 and at most 1, or {ONE_OVER_N!r}, not {value!r}")
    return float(value)


def _checked(key: str, value: Any, default: Any) -> Any:
    if key == "alpha":
        return _checked_alpha(value)
    if isinstance(default, list):
        widths = list(value) if isinstance(value, list | tuple) else [value]
        return [_checked(f"each of {key}", width, 1) for width in widths]
    if isinstance(default, bool):
        check_flag(key, value)
        return value
    if isinstance(default, int):
        return as_count(key, value, *_WHOLE_LIMITS.get(key, (1, 10**8)))
    usual_limits = (0, 1) if key.startswith(_FRACTIONS) else (0, math.inf)
    check_number(key, value, *_NUMBER_LIMITS.get(key, usual_limits))
    return float(value)


@dataclass(frozen=True)
class RunConfig:
    """A run's inputs, which together decide its result."""

    game: str
    """The game's name, such as "blackjack"."""
    algo: str
    """The algorithm's name, or `module:name` for a user's learner."""
    seed: int
    """The seed of the cards and of the learner."""
    rules: dict[str, Any]
    """The environment's options."""
    settings: dict[str, Any]
    """The algorithm's settings, such as `steps`. An SB3 algorithm's `num_envs` is under the key `tables`."""
    self_play: bool = False
    device: str = "cpu"
    tensorboard: bool = False
    textbook: bool = False
    code_digest: str | None = None
    """A hash of the code of a user's learner, or None for a built-in algorithm."""

    def __post_init__(self) -> None:
        check_whole("seed", self.seed, 0, MAX_SEED)
        check_flag("self_play", self.self_play)
        check_flag("tensorboard", self.tensorboard)
        check_flag("textbook", self.textbook)

    @property
    def learner_name(self) -> str:
        """The algorithm's name, with "textbook-" in front for a textbook learner."""
        return f"textbook-{self.algo}" if self.textbook else self.algo


def read_config(path: Path) -> dict[str, Any]:
    """Read a TOML file as arguments for `train`. A setting may be at the top level, or under `[settings]`."""
    config = read_toml(path)
    if names_user_code(config.get("algo")):
        advice = f"give that with {for_the_caller('algo=', '--algo')}"
        raise InputError(f"{path} names {config['algo']}, and a file never has code imported: {advice}")
    settings = {key for algo in algorithms() for game in GAMES for key in setting_names(algo, game)}
    settings |= {key for algo in TEXTBOOK_LEARNERS for game in GAMES for key in setting_names(algo, game, True)}
    check_keys(f"key in {path}:", config, [*_RUN_KEYS, "rules", "settings", *sorted(settings)])
    sections = {name: config.pop(name, {}) for name in ("rules", "settings")}
    for name, section in sections.items():
        if not isinstance(section, dict):
            raise InputError(f"{path}: {name} must be a table, written [{name}]")
    run = {key: config.pop(key) for key in _RUN_KEYS if key in config}
    return {**run, "rules": with_nones(sections["rules"]), "settings": config | sections["settings"]}


def with_nones(rules: Mapping[str, Any]) -> dict[str, Any]:
    """Return `rules` with "none" and "null" read as None, which TOML and the command line lack.

    An option that has "none" among its choices, such as `surrender`, keeps the word.
    """
    options = [item for listing in GAMES.values() for item in listing.game_type.declared_options().items()]
    keeps_the_word = {name for name, option in options if "none" in option.words}

    def means_none(key: str, value: Any) -> bool:
        return isinstance(value, str) and value.lower() in ("none", "null") and key not in keeps_the_word

    return {key: None if means_none(key, value) else value for key, value in rules.items()}
