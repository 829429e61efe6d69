"""Ranking policies: under one set of rules or several, across seeds, and in tournaments."""
