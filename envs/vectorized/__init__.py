"""The vector environment, and the engines that step its sub-environments."""
