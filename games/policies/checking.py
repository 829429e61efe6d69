"""Checking that what a policy's function returns is actions or probabilities."""

from typing import Any

import numpy as np

from ...core.compiled import Array

SLACK = 1e-5
"""The tolerance within which probabilities must sum to 1. Single precision needs some room."""


_IF_NOT_PROBABILITIES = ': if they are no probabilities, say gives="q_values" or gives="logits"'


class BadAnswer(Exception):
    """One row of a policy's output is invalid. The caller catches this, and names the policy and the observation."""

    def __init__(self, row: int, problem: str, advice: str = "") -> None:
        super().__init__(problem)
        self.row, self.problem, self.advice = row, problem, advice


def reject(wrong: Array, answers: Array, problem: str, advice: str = "") -> None:
    """Raise `BadAnswer` for the first row of `answers` that is marked in `wrong`, if there is one."""
    if np.count_nonzero(wrong):
        row = int(wrong.argmax())
        raise BadAnswer(row, f"returned {answers[row].tolist()}, {problem},", advice)


def checked_probabilities(answers: Any, count: int, actions: int) -> Array:
    """Convert `count` actions, or `count` rows of probabilities, to probabilities. Raise `BadAnswer` for others."""
    try:
        answers = np.asarray(answers, float)
    except (TypeError, ValueError):
        raise BadAnswer(0, "returned neither actions nor probabilities") from None
    if answers.shape in ((count,), (count, 1)):
        answers = answers.reshape(count)
        reject(np.isnan(answers), answers, "which is NaN")
        is_action = (answers >= 0) & (answers < actions) & (answers == np.floor(answers))
        reject(~is_action, answers, f"which is not an action from 0 to {actions - 1}")
        return np.asarray(np.eye(actions)[answers.astype(int)])
    if answers.shape != (count, actions):
        wanted = f"({count},) for actions or ({count}, {actions}) for a number for each action"
        raise BadAnswer(0, f"returned the shape {answers.shape}, not {wanted}, starting")
    sums = np.einsum("ij->i", answers)
    reject(np.isnan(sums), answers, "which has a NaN")
    if answers.min(initial=0) < 0:
        reject((answers < 0).any(axis=1), answers, "which has a negative probability", _IF_NOT_PROBABILITIES)
    reject(np.abs(sums - 1) > SLACK, answers, "probabilities that do not sum to 1", _IF_NOT_PROBABILITIES)
    return np.asarray(answers / sums[:, None])
