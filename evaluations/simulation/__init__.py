"""Monte Carlo evaluation: playing policies, and the confidence intervals of their returns."""
