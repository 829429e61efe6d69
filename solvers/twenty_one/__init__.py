"""The solvers of Twenty-One: best responses and equilibria.

These modules share some terms:

- A *history* is what the earlier seats showed: each one's number of cards, or that it went bust.
- A *kind* is a set of hands that look alike in an observation: the same number of cards, softness and total.
- A *situation* is an information set: a seat, an upcard, a history and a kind.
- A `table` is a tabular policy for all seats: the probability of twisting in each situation.
- A `twist` is one seat's policy: the probability of twisting by upcard, history and kind.
- `prizes` are the rewards for a win shared with 0, 1, 2... others, measured from the reward for a loss.
- A seat's *weight* on a hand is its own part of the probability of reaching that hand. `opponent_reach` is the rest,
  which CFR calls the counterfactual reach probability.
"""
