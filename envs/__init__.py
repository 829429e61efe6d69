"""The environments: Gymnasium, Stable-Baselines3, PettingZoo and JAX interfaces to the rules in `games`."""

import lazy_loader

# These import JAX or PettingZoo, so they load on first use.
__getattr__, _, _ = lazy_loader.attach(__name__, ["functional", "gymnax", "multiagent"])
