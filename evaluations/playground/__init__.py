"""A web page on which to watch an agent learn. Python exports each game's MDP, so `js/` needs none of the rules."""
