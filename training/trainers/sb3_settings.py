"""Checks, made before training starts, that refuse settings with which an SB3 algorithm cannot learn."""

import os
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...games.game import Game

SCALES = ("learning_rate", "final_learning_rate", "reward_scale", "ent_coef", "vf_coef")
"""The settings that make a network diverge when they are too large."""
FLOAT32 = np.finfo(np.float32)


def check_can_learn(algo: str, settings: Mapping[str, Any]) -> None:
    for key in (*SCALES, "clip_range"):
        if settings.get(key, 0) > float(FLOAT32.max):
            raise InputError(f"{key}={settings[key]:g} is too large for a network's 32-bit numbers")
    if max(settings["learning_rate"], settings["final_learning_rate"]) < float(FLOAT32.tiny):
        raise InputError("learning_rate must be above 0, or the network never changes")
    if settings["reward_scale"] < float(FLOAT32.tiny):
        raise InputError("reward_scale must be above 0, or there is no reward to learn from")
    steps, starts = settings["steps"], settings.get("learning_starts", 0)
    if steps <= starts:
        raise InputError(f"steps={steps:,} ends before the first update: raise it, or lower learning_starts={starts:,}")
    if "n_epochs" in settings:
        _check_batches(algo, settings)


def _check_batches(algo: str, settings: Mapping[str, Any]) -> None:
    """Refuse settings that make a batch of one sample, since PPO normalises the advantages within each batch."""
    rollout, batch_size = settings["tables"] * settings["n_steps"], settings["batch_size"]
    if batch_size == 1:
        raise InputError("batch_size must be at least 2, to normalise the advantages")
    if rollout == 1:
        raise InputError("num_envs times n_steps must be at least 2, to normalise the advantages")
    if algo == "maskable-ppo" and rollout % batch_size == 1:  # plain PPO leaves such a batch as it is
        raise InputError(
            f"batch_size={batch_size} leaves a last batch of one from num_envs times n_steps, {rollout:,}: "
            "choose a size that divides it"
        )


def check_fits_in_memory(game: Game, settings: Mapping[str, Any]) -> None:
    """Refuse settings that need more memory than the machine has. The estimate is a lower bound."""
    if not hasattr(os, "sysconf"):  # Windows
        return
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    widths = [sum(game.sizes.values()), *settings["hidden"], len(game.actions)]
    rollout = settings["tables"] * settings.get("n_steps", 0)
    batch = settings.get("batch_size", rollout)
    numbers = {
        # Two networks, and for each weight a gradient and the optimiser's average.
        "hidden": 6 * sum(inputs * outputs for inputs, outputs in pairwise(widths)),
        "num_envs times n_steps": rollout * (len(game.fields) + 7),
        "batch_size times hidden": (min(batch, rollout) if rollout else batch) * sum(widths) * 2,
        "buffer_size": min(settings.get("buffer_size", 0), settings["steps"]) * (2 * len(game.fields) + 5),
    }
    needed = sum(numbers.values()) * FLOAT32.dtype.itemsize
    if needed > memory:
        raise InputError(
            f"{max(numbers, key=numbers.__getitem__)} is too large: training needs over {needed / 1e9:,.0f} GB "
            f"of memory, and this machine has {memory / 1e9:,.0f}"
        )
