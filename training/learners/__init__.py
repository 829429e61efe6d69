"""A class for each family of algorithms, behind the `Learner` protocol that the runner uses."""
