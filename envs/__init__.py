"""Gymnasium, Stable-Baselines3 and PettingZoo environments over the rules in `games`."""
