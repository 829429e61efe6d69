"""Policies: the common type, baselines, charts, tabular learners and the SB3 adapter."""
