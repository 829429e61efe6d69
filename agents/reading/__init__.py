"""Reading the agent that a user has: what it takes, what it gives, and the evidence for both."""
