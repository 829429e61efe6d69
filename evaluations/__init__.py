"""Evaluating policies: scoring, comparing and solving, with the figures, reports and grading that use the results."""
