"""Converting an agent's output (actions, probabilities, Q-values or logits) to action probabilities."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...games.policies.checking import SLACK, BadAnswer, checked_probabilities, reject
from ...games.policies.policy import softmax
from ...games.synonyms import action_named
from ..formats.parsing.headers import ACTION, PROBABILITIES, Q_VALUES

LOGITS = "logits"
GIVES = {
    ACTION: "an action",
    PROBABILITIES: "a probability for each action",
    Q_VALUES: "a value for each action, of which the highest legal one is played",
    LOGITS: "a logit for each action, from whose softmax over the legal ones a move is drawn",
}
"""Each kind of output that an agent may have (the argument `gives`), with its description for the user."""
HIT_OR_STICK = 2
"""The number of actions of an agent that only sticks or hits, which are the first two in every game."""


def are_probabilities(rows: Array, slack: float = SLACK) -> Array:
    """Return whether each row is non-negative and sums to 1, give or take `slack`."""
    return np.asarray((rows >= 0).all(axis=1) & (np.abs(rows.sum(axis=1) - 1) <= slack))


def as_probabilities(answers: Array, gives: str, masks: Array) -> Array:
    """Convert answers of the kind `gives` to action probabilities. A row of two numbers is for sticking and hitting."""
    count, actions = masks.shape
    if gives == ACTION and answers.size != count:
        raise BadAnswer(0, f"returned the shape {answers.shape} for {count} observations, not an action for each,")
    if gives == ACTION:
        return checked_probabilities(answers, count, actions)
    if answers.shape not in ((count, actions), (count, HIT_OR_STICK)):
        raise BadAnswer(0, f"returned the shape {answers.shape[1:]}, not a number for each of {actions} actions,")
    width = answers.shape[1]
    if gives == PROBABILITIES:
        rows = checked_probabilities(answers, count, width)
    else:
        rows = _by_preference(answers, gives, masks[:, :width])
    return rows if width == actions else np.pad(rows, ((0, 0), (0, actions - width)))


def _by_preference(answers: Array, gives: str, masks: Array) -> Array:
    """Return the greedy policy of Q-values, or the softmax of logits, over the legal actions."""
    values = np.where(masks, answers, -np.inf)
    rows, best = np.arange(len(values)), values.argmax(axis=1)  # a NaN counts as the highest
    highest = values[rows, best]
    reject(np.isnan(highest), answers, "which has a NaN")
    if gives == Q_VALUES:
        greedy = np.zeros(values.shape)
        greedy[rows, best] = 1
        return greedy
    reject(np.isinf(highest), answers, "which has no finite logit for a legal move")
    return softmax(values)


def parse_action(action: Any, actions: Sequence[str]) -> int:
    """Return the number of an action that is given as a number, a name, an enum member or digits in text."""
    if isinstance(action, Integral | np.bool_):
        return int(action)
    text = str(getattr(action, "name", action)).strip()  # an Enum's member has a name
    number = int(text) if text.isdecimal() else action_named(text, actions)
    if number is None:
        raise ValueError(f"{action!r} is not an action: use {', '.join(actions)}")
    return number


def as_numbers(answer: Any, actions: Sequence[str]) -> Any:
    """Return one answer with its names and tensors turned into numbers. An action that a dict leaves out gets -inf."""
    if isinstance(answer, int | float | np.number | np.ndarray):
        return answer
    if isinstance(answer, Mapping):
        by_number = {parse_action(action, actions): float(value) for action, value in answer.items()}
        if len(by_number) < len(answer) or not set(by_number) <= set(range(len(actions))):
            raise ValueError(f"{list(answer)} are not different actions of {', '.join(actions)}")
        return [by_number.get(number, -np.inf) for number in range(len(actions))]
    if hasattr(answer, "probs"):  # a categorical distribution
        answer = answer.probs
    if hasattr(answer, "detach"):  # a torch tensor
        return answer.detach().cpu().double().numpy()
    if isinstance(answer, str) or hasattr(answer, "_name_"):
        return parse_action(answer, actions)
    return answer


def stacked(answers: Sequence[Any], actions: Sequence[str]) -> Array:
    """Stack answers that were given one by one into an array, with a number or a row for each."""
    if set(map(type, answers)) <= {int, bool, np.int64, np.int32, np.bool_}:
        return np.array(answers, float)
    rows: list[Array] = []
    for row, answer in enumerate(answers):
        if answer is None:
            raise BadAnswer(row, "returned None")
        try:
            rows.append(np.squeeze(np.asarray(as_numbers(answer, actions), float)))
        except (TypeError, ValueError) as error:
            raise BadAnswer(row, f"returned neither an action nor numbers ({error})") from None
        if rows[row].shape != rows[0].shape:
            raise BadAnswer(row, f"returned the shape {rows[row].shape}, having returned {rows[0].shape},")
    return np.array(rows)


def absent_as_zero(rows: Array) -> Array:
    """Return rows of probabilities with 0 in place of -inf, which marks an action that a dict left out."""
    return np.where(rows == -np.inf, 0.0, rows)


def has_names(answers: Any) -> bool:
    """Return whether a batch of answers gives actions by name, judging by the first answer."""
    if not isinstance(answers, list | np.ndarray) or not len(answers):
        return False
    first = answers[0]
    words = first if isinstance(first, Mapping) else [first]
    return any(isinstance(word, str) and not word.isdecimal() for word in words)
