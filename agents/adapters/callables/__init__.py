"""The adapter for functions, torch modules, and objects with a method such as `predict`."""
