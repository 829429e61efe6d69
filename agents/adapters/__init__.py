"""Adapters that turn a user's agent into a `Policy`, and check the result against the agent's real play."""
