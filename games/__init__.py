"""Cards, the shoe and the rule books, free of Gymnasium and Torch."""
