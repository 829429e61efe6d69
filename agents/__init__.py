"""The learners, the built-in policies, and the code that reads a user's agent or file as a policy."""
