"""Stable-Baselines3 models as policies. A model plays its likeliest action, as `deterministic=True` does."""

import inspect
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ..core.archives import POLICY_LIMIT
from ..core.compiled import Array
from ..core.errors import InputError, require
from ..core.files import read_bytes
from ..games.game import Game
from ..games.policies.policy import Policy

_TELLTALES = {
    "maskable": ("sb3_contrib", "MaskablePPO"),
    "recurrent": ("sb3_contrib", "RecurrentPPO"),
    "qrdqn": ("sb3_contrib", "QRDQN"),
    "dqn": ("stable_baselines3", "DQN"),
    "cg_max_steps": ("sb3_contrib", "TRPO"),
    "n_epochs": ("stable_baselines3", "PPO"),
    "n_steps": ("stable_baselines3", "A2C"),
}
"""A word in the name of a saved policy's module, or among its settings, that tells the algorithm."""


def load_model(path: Path) -> Any:
    """Load a saved model. SB3 unpickles parts of it, so this can run code that the file holds."""
    data = read_bytes(path, POLICY_LIMIT)
    try:
        settings = json.loads(zipfile.ZipFile(io.BytesIO(data)).read("data"))
        words = {*settings["policy_class"]["__module__"].split("."), *settings}
        package, algorithm = next(found for word, found in _TELLTALES.items() if word in words)
    except (KeyError, TypeError, ValueError, StopIteration, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a Stable-Baselines3 model of a kind that plays cards") from error
    loader = getattr(require(package, "sb3"), algorithm)
    # Training's schedules and buffers are not needed, and are the parts least likely to unpickle.
    unused = {"learning_rate": 0.0, "lr_schedule": lambda _: 0.0, "clip_range": 0.0, "buffer_size": 1}
    try:
        return loader.load(io.BytesIO(data), device="cpu", custom_objects=unused)
    except Exception as error:
        raise InputError(f"{path} cannot be loaded as {algorithm}: {str(error).splitlines()[0]}") from error


def from_model(game: Game, model: Any, name: str) -> Policy:
    """A model that one of our own learners is training, on the bare tables of `game`."""
    takes_masks = "action_masks" in inspect.signature(model.predict).parameters

    def function(observations: Array) -> Array:
        masks = {"action_masks": game.masks(observations)} if takes_masks else {}
        return np.asarray(model.predict(observations, deterministic=True, **masks)[0])

    return Policy(game, function, name)
