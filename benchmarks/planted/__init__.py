"""Learners with settings drawn at random, each correct or with one bug planted in it, for `diagnosis.py`."""
