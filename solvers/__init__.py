"""The rules stated by probability: exact values, optimal play, best responses and equilibria."""
