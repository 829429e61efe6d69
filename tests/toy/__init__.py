"""A game from outside the package, made by the recipe in docs/architecture.md."""
