"""Running each kind of learner in stages, behind the one protocol that the runner uses.

The learning algorithms themselves are in `agents`.
"""
