"""Gymnasium, Stable-Baselines3 and PettingZoo environments over the rules in `games`."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["functional", "gymnax"])  # they need JAX, so load on first use
