"""The environments: Gymnasium, Stable-Baselines3, PettingZoo and JAX interfaces to the rules in `games`."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["functional", "gymnax"])  # they need JAX, so load on first use
