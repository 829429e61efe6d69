"""Finding how a user's Gymnasium or Stable-Baselines3 wrappers transform observations and actions."""
