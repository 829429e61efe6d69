"""The games as text for a language model: prompts out, and replies in."""
