"""From anything that a user calls a policy to a `Policy`, and from that to a file."""

import os
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ..envs.making import EnvLike, make_env
from ..envs.single import CardEnv
from ..games.blackjack.game import Blackjack
from ..games.catalogue import make_game
from ..games.errors import InputError, suggestion
from ..games.files import read_bytes, zip_names
from ..games.game import Game
from . import adapters, baselines, saved_runs, sb3
from .charts.cells import Legend
from .charts.policies import read_chart
from .charts.sheets import CHART_LIMIT
from .counting import with_bets
from .files import POLICY_LIMIT, read_policy, write_policy
from .fitting import fit
from .policy import Policy

DEFAULT_ENV = Blackjack.env_id


def as_policy(
    thing: Any, env: EnvLike | Game = DEFAULT_ENV, *, legend: Legend = None, name: str | None = None
) -> Policy:
    """Turn a name, path, function, dict, array or SB3 model into a policy for `env`.

    `legend` says what a chart's own codes mean, as in `{"0": "stand", "1": "hit"}`.
    """
    made = None if isinstance(env, Game) else make_env(env)
    game = env if made is None else made.game
    policy = _convert(thing, game, made, legend)
    if name is not None:
        policy = copy(policy)
        policy.name = name
    return policy


def _convert(thing: Any, game: Game, env: CardEnv | None, legend: Legend) -> Policy:
    if isinstance(thing, Policy):
        return fit(thing, game)
    if isinstance(thing, str) and baselines.is_built_in(thing):
        return baselines.built_in(thing, game, env and env.rivals)
    if isinstance(thing, str | os.PathLike):
        policy = load(Path(thing).expanduser(), game, legend)
        policy.name = os.fspath(thing)
        return policy
    if sb3.is_model(thing):
        return sb3.from_model(game, thing, type(thing).__name__)
    if isinstance(thing, Mapping):
        return adapters.from_mapping(game, env, thing, "the dict")
    if callable(thing):
        return adapters.from_function(game, thing, getattr(thing, "__name__", "the function"))
    if isinstance(thing, np.ndarray | list):
        return adapters.from_array(game, env, np.asarray(thing), "the array")
    raise InputError(f"a policy is a name, path, function, dict, array or SB3 model, not {type(thing).__name__}")


def load(path: Path, game: Game, legend: Legend = None, trusted: bool = True) -> Policy:
    """Read a run folder, policy file, chart or SB3 zip, by what it holds. Only `trusted` zips are opened."""
    if not os.path.exists(path):
        hint = "" if path.suffix or len(path.parts) > 1 else f": {suggestion(path, baselines.NAMES)}"
        raise InputError(f"{str(path)!r} is not a built-in policy, a run folder or a file{hint}")
    if saved_runs.is_run(path):
        return _load_run(path, game, trusted)
    if path.is_file():
        with path.open("rb") as file:
            opening = file.read(2)
        if opening[:1] == b"\x80":
            raise InputError(f"{path} is a pickle, which is never loaded: write it with twentyone.save_policy")
        if opening == b"PK":
            limit = CHART_LIMIT if path.suffix.lower() == ".xlsx" else POLICY_LIMIT
            names = zip_names(read_bytes(path, limit), path, limit)
            if any(name.endswith(".npy") for name in names):
                return fit(read_policy(path), game)
            if "policy.pth" in names:
                return _load_model(path, game, trusted)
    return read_chart(path, game, legend)


def _load_model(path: Path, game: Game, trusted: bool) -> Policy:
    if not trusted:
        raise InputError(f"{path} is an SB3 model, and loading one can run code: write it with twentyone.save_policy")
    return sb3.from_model(game, sb3.load_model(path), path.name)


def _load_run(folder: Path, game: Game, trusted: bool) -> Policy:
    run = saved_runs.read_settings(folder)
    if (folder / saved_runs.POLICY).exists():
        policy = read_policy(folder / saved_runs.POLICY)
    elif (folder / saved_runs.MODEL).exists():
        rules = saved_runs.run_rules(folder)
        trained_on = make_game(run["game"], **{k: v for k, v in rules.items() if k not in saved_runs.POLICY_OPTIONS})
        policy = _load_model(folder / saved_runs.MODEL, trained_on, trusted)
        if rules.get("play") is not None:
            policy = with_bets(policy, as_policy(rules["play"], trained_on), policy.name)
    else:
        raise InputError(f"the run {folder} has no policy yet: finish it with twentyone train --resume --out {folder}")
    policy.name = str(folder)
    return fit(policy, game)


def save_policy(policy: Any, path: str | os.PathLike[str], env: EnvLike | None = None, **options: Any) -> Path:
    """Write any policy to `path` as a table of probabilities, with no pickle.

    `env` is the game that it plays. Left out, that is a `Policy`'s own game; the textbook game for a
    policy of `(total, upcard, usable_ace)`, which then plays Blackjack too; or else Blackjack.
    """
    if env is not None or options:
        policy = as_policy(policy, make_env(env or DEFAULT_ENV, **options))
    elif not isinstance(policy, Policy):
        policy = as_policy(policy)
        policy = policy.simpler or policy
    write_policy(policy, Path(path))
    return Path(path)
