"""One page on which to watch an agent learn. Python exports the models, and `js/` only samples, learns and sums."""
