"""Recognising a network that is built from library layers alone, and so has no memory or chance of its own."""

import sys
from copy import deepcopy
from typing import Any

from ..object_graph import overrides_a_method

SB3_PACKAGES = ("stable_baselines3", "sb3_contrib")
_KINDS_OF_LAYER = ("activation", "batchnorm", "container", "dropout", "flatten", "linear", "normalization", "sparse")
_STOCK = (*(f"torch.nn.modules.{kind}" for kind in _KINDS_OF_LAYER), *(f"{package}." for package in SB3_PACKAGES))
"""The Python modules whose layers, in eval mode, are functions of their input and their weights."""
_MOST_WEIGHTS = 200_000
"""A copy of a larger network would take more memory than its outputs in every state."""


def is_stock(owner: Any, network: Any) -> bool:
    """Return whether calling `owner`, which is the torch module `network` or an SB3 model, runs none of a user's code.

    A subclass, a hook or a replaced method anywhere in it could do anything, and so makes the answer False.
    """
    torch = sys.modules["torch"]
    for_every_module = torch.nn.modules.module
    if for_every_module._global_forward_hooks or for_every_module._global_forward_pre_hooks:
        return False
    layers = list(network.modules())
    distributions = [layer.action_dist for layer in layers if "action_dist" in vars(layer)]
    return (
        all(map(_is_as_it_comes, [owner, *layers, *distributions]))
        and not any(layer._forward_hooks or layer._forward_pre_hooks for layer in layers)
        and all(type(weights) is torch.nn.Parameter for weights in network.parameters())
    )


def small_copy(network: Any) -> Any:
    """Return a copy of a stock network, in eval mode and with no gradients, or None if it is large or that fails."""
    if sum(weights.numel() for weights in network.parameters()) > _MOST_WEIGHTS:
        return None
    last_distribution = getattr(getattr(network, "action_dist", None), "distribution", None)
    left_out = {id(part): None for part in (getattr(network, "optimizer", None), last_distribution)}  # both are SB3's
    try:
        return deepcopy(network, left_out).eval().requires_grad_(False)
    except Exception:  # a user may have attached anything to it, such as an open file
        return None


def _is_as_it_comes(part: Any) -> bool:
    kind = type(part)
    methods = [getattr(kind, name) for name in ("forward", "predict") if hasattr(kind, name)]
    homes = [getattr(method, "__globals__", {}).get("__name__", "") for method in methods]  # `wraps` copies __module__
    is_patched = not all(home.startswith(("torch.", *SB3_PACKAGES)) for home in homes)
    return kind.__module__.startswith(_STOCK) and not is_patched and not overrides_a_method(part)
