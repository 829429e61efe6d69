"""Scoring, comparison, mistakes, plots, reports and grading."""
