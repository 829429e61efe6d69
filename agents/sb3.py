"""Stable-Baselines3 models as policies. A model plays its likeliest action, as `deterministic=True` does."""

import inspect
import io
import json
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ..core.archives import POLICY_LIMIT
from ..core.compiled import Array
from ..core.errors import InputError, check_choice, require
from ..core.files import read_bytes, zip_names
from ..envs.common.card_env import observation_space
from ..games.game import Game
from ..games.policies.estimates import Estimates
from ..games.policies.policy import Policy

NetworkOutput = Callable[[Any, Array], Array]
"""A function from a batch of network inputs and their action masks to one of the network's outputs."""
ALGORITHMS = {
    "ppo": ("stable_baselines3", "PPO"),
    "maskable-ppo": ("sb3_contrib", "MaskablePPO"),
    "a2c": ("stable_baselines3", "A2C"),
    "dqn": ("stable_baselines3", "DQN"),
}
"""The package and class of each SB3 algorithm that `train` offers."""
_ALGORITHM_BY_KEYWORD = {
    "maskable": ("sb3_contrib", "MaskablePPO"),
    "recurrent": ("sb3_contrib", "RecurrentPPO"),
    "qrdqn": ("sb3_contrib", "QRDQN"),
    "dqn": ("stable_baselines3", "DQN"),
    "cg_max_steps": ("sb3_contrib", "TRPO"),
    "n_epochs": ("stable_baselines3", "PPO"),
    "n_steps": ("stable_baselines3", "A2C"),
}
"""A saved model's algorithm is that of the first word here that is in its policy's module name or its settings."""


def load_model(path: Path) -> Any:
    """Load a saved model. SB3 unpickles parts of it, so this can run code that the file holds."""
    data = read_bytes(path, POLICY_LIMIT)
    try:
        settings = json.loads(zipfile.ZipFile(io.BytesIO(data)).read("data"))
        words = {*settings["policy_class"]["__module__"].split("."), *settings}
        package, algorithm = next(found for word, found in _ALGORITHM_BY_KEYWORD.items() if word in words)
    except (KeyError, TypeError, ValueError, StopIteration, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a Stable-Baselines3 model of a kind that plays cards") from error
    loader = getattr(require(package, "sb3"), algorithm)
    # Training's schedules and buffers are not needed, and are the parts least likely to unpickle.
    unused = {"learning_rate": 0.0, "lr_schedule": lambda _: 0.0, "clip_range": 0.0, "buffer_size": 1}
    try:
        return loader.load(io.BytesIO(data), device="cpu", custom_objects=unused)
    except Exception as error:
        raise InputError(f"{path} cannot be loaded as {algorithm}: {str(error).splitlines()[0]}") from error


def saved_weights(data: bytes, source: Path | str) -> dict[str, Any]:
    """Return the tensors of a saved model by part, such as "policy". Only weights are loaded, so no code can run."""
    torch, names = require("torch", "sb3"), zip_names(data, Path(source), POLICY_LIMIT)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        files = {name.removesuffix(".pth"): archive.read(name) for name in names if name.startswith("policy.")}
        return {part: torch.load(io.BytesIO(file), "cpu", weights_only=True) for part, file in files.items()}
    except Exception as error:  # Torch has no one error for a file that it will not load
        raise InputError(f"{source} is damaged, or holds more than plain weights") from error


def saved_numbers(data: bytes, names: Iterable[str]) -> dict[str, float]:
    """Return the numeric attributes of a saved model that are in `names`. SB3 keeps plain numbers as JSON."""
    attributes = json.loads(zipfile.ZipFile(io.BytesIO(data)).read("data"))
    return {name: attributes[name] for name in names if isinstance(attributes.get(name), int | float)}


def policy_arguments(hidden: list[int]) -> dict[str, Any]:
    """Return the `policy_kwargs` of the networks that `train` builds: ReLU layers of the widths in `hidden`."""
    return {"net_arch": hidden, "activation_fn": require("torch", "sb3").nn.ReLU}


def algorithm_named(algo: str) -> Any:
    check_choice("an SB3 run's algo", algo, ALGORITHMS)
    package, name = ALGORITHMS[algo]
    return getattr(require(package, "sb3"), name)


def load_run_model(path: Path, game: Game, algo: str, hidden: Any) -> Policy:
    """Return the policy of a run's `model.zip`. The network is built from the settings, and only weights are read."""
    weights = saved_weights(read_bytes(path, POLICY_LIMIT), path)
    network_type = algorithm_named(algo).policy_aliases["MlpPolicy"]
    spaces = observation_space(game), gym.spaces.Discrete(len(game.actions))
    try:
        with require("torch", "sb3").random.fork_rng([]):  # the first weights are random
            network = network_type(*spaces, lambda _: 0.0, **policy_arguments(hidden))
        network.load_state_dict(weights["policy"])
    except (KeyError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise InputError(f"{path} does not fit its run's settings") from error
    return from_model(game, network, algo)


def from_model(game: Game, model: Any, name: str) -> Policy:
    """Return the policy of a model or network that takes `game`'s observations as they are, with no wrappers."""
    takes_masks = "action_masks" in inspect.signature(model.predict).parameters

    def function(observations: Array) -> Array:
        masks = {"action_masks": game.masks(observations)} if takes_masks else {}
        return np.asarray(model.predict(observations, deterministic=True, **masks)[0])

    policy = Policy(game, function, name)
    policy.estimates = estimates_of(model, model, lambda read, seen: read(seen, game.masks(seen)))
    return policy


def estimates_of(model: Any, asked: Any, ask: Callable[[NetworkOutput, Array], Array]) -> Estimates | None:
    """Return a DQN's Q-values, or an actor-critic's values and action probabilities, or None for any other model.

    `asked` is the model, its network or a copy of that. `ask(read, observations)` must convert the game's observations
    to the network's input, and call `read` on that.
    """
    torch, network = require("torch", "sb3"), getattr(asked, "policy", asked)
    envs = model.get_env() if hasattr(model, "get_env") else None
    scale, gamma = getattr(getattr(envs, "unwrapped", None), "reward_scale", 1.0), getattr(model, "gamma", 1.0)

    def output(part: Callable[[Any, Array], Any]) -> Callable[[Array], Array]:
        def read(shown: Any, masks: Array) -> Array:
            with torch.no_grad():
                return np.asarray(part(network.obs_to_tensor(shown)[0], masks).cpu().numpy(), float)

        return partial(ask, read)

    def probabilities(seen: Any, masks: Array) -> Any:
        takes_masks = "action_masks" in inspect.signature(network.get_distribution).parameters
        return network.get_distribution(seen, *([masks] if takes_masks else [])).distribution.probs

    if hasattr(network, "q_net"):
        return Estimates(output(lambda seen, _: network.q_net(seen) / scale), gamma)
    if hasattr(network, "quantile_net"):
        return Estimates(output(lambda seen, _: network.quantile_net(seen).mean(dim=1) / scale), gamma)
    if hasattr(network, "predict_values") and not hasattr(network, "lstm_actor"):
        values = output(lambda seen, _: network.predict_values(seen)[:, 0] / scale)
        return Estimates(values, gamma, output(probabilities))
    return None
