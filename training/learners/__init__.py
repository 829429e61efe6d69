"""Each kind of learner, behind the one protocol that the runner uses."""
