"""Cards, the shoe, each game's rules and the `Policy` type. Nothing here imports Gymnasium or Torch."""
