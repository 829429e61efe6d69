"""`diagnose`: finding a bug in a learner, from the Bellman equation that its values satisfy."""
