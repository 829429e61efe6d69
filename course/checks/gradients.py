"""Checks for lab 5: masked policies, the actor-critic loss and confidence intervals."""

from functools import partial
from typing import Any

import numpy as np

from ...core.compiled import Array
from .judging import Case, Function, NotYet, Slip, answer_of, check, discount_slips, judge, seeded_cases

_FLOAT_32 = 1e-3


def _normalised(weights: Array, axis: int | None = 1) -> Array:
    return np.asarray(weights / np.maximum(weights.sum(axis=axis, keepdims=True), 1e-30))


def _softmax(logits: Array, masks: Array | bool = True, axis: int | None = 1) -> Array:
    return _normalised(np.exp(logits) * masks, axis)


def _normalised_sigmoid(logits: Array, masks: Array) -> Array:
    return _normalised(masks / (1 + np.exp(-logits)))


def masked_log_softmax(function: Function) -> None:
    import torch

    def case(rng: np.random.Generator) -> Case:
        masks = rng.permutation([[1, 1, 1, 0, 1, 0], [1, 0, 0, 0, 0, 1], [1, 1, int(rng.integers(2)), 1, 0, 0]]) > 0
        return rng.normal(size=(3, 6)).round(1), masks

    def probabilities(logits: Array, masks: Array) -> Any:
        given = torch.tensor(logits, dtype=torch.float32, requires_grad=True)
        logs = answer_of("masked_log_softmax", function, given * 1, torch.tensor(masks))
        if not logs.isfinite().all():
            raise NotYet("Some log-probabilities are infinite or NaN. Use a large negative number, such as -1e9.")
        if not logs.requires_grad:
            raise NotYet("No gradient flows back to the logits. Use Torch's own operations, and do not detach.")
        return logs.detach().exp().numpy()

    twice = "You take the softmax twice. Mask the logits themselves."
    slips: list[Slip] = [  # `x` is the logits
        ("Mask before the softmax, so that the rest sum to 1.", lambda x, masks: _softmax(x) * masks),
        ("Mask the illegal actions.", lambda x, _: _softmax(x)),
        ("Multiplying by the mask makes a logit 0, and that still has weight.", lambda x, masks: _softmax(x * masks)),
        ("True means legal.", lambda x, masks: _softmax(x, ~masks)),
        ("Return log-probabilities.", lambda *batch: np.exp(_softmax(*batch))),
        ("Take the softmax along each row: `dim=1`, not `dim=0`.", partial(_softmax, axis=0)),
        ("You normalise over the whole batch. Each row must sum to 1.", partial(_softmax, axis=None)),
        (twice, lambda x, masks: _softmax(_softmax(x), masks), lambda x, masks: _softmax(_softmax(x, masks), masks)),
        ("That is a sigmoid, normalised. A softmax weighs by the exponential.", _normalised_sigmoid),
    ]
    cases = seeded_cases(case)
    check("masked_log_softmax", probabilities, cases, _softmax, slips, tolerance=_FLOAT_32, where="as probabilities")


def _loss(
    logs: Array,
    values: Array,
    rewards: Array,
    next_values: Array,
    terminated: Array,
    *,
    gamma: float = 1,
    actor: float = 1,
    critic: float = 1,
    goes_on: Function = np.logical_not,
    leaks: tuple[str, ...] = (),
) -> tuple[Any, ...]:
    """Return the actor-critic loss, and its gradients for the log-probabilities, the values and the next values.

    The keyword arguments turn it into known wrong solutions.
    """
    errors = rewards + gamma * goes_on(terminated) * next_values - values
    by_error = (2 * critic * errors - actor * logs * ("error" in leaks)) / len(logs)
    by_next = by_error * gamma * goes_on(terminated) * ("next" in leaks)
    return critic * np.mean(errors**2) - actor * np.mean(logs * errors), -actor * errors / len(logs), -by_error, by_next


def actor_critic_loss(function: Function) -> None:
    import torch

    def case(rng: np.random.Generator) -> Case:
        terminated = np.array([True, False, *(rng.random(2) < 0.5)])
        logs, values, rewards = -rng.random(4), rng.normal(size=4), rng.choice([-1.0, 1.5], 4) * terminated
        return logs, values, rewards, rng.normal(size=4), terminated

    def with_gradients(logs: Array, values: Array, rewards: Array, next_values: Array, terminated: Array) -> Any:
        given = [torch.tensor(one, dtype=torch.float32, requires_grad=True) for one in (logs, values, next_values)]
        paid, ended = torch.tensor(rewards, dtype=torch.float32), torch.tensor(terminated)
        loss = answer_of("actor_critic_loss", function, *given[:2], paid, given[2], ended)
        if not torch.is_tensor(loss) or loss.numel() != 1 or not loss.requires_grad:
            raise NotYet("Return one number, as a tensor that a gradient can flow back from: a sum of two means.")
        torch.autograd.backward(loss)
        return loss.item(), *(np.zeros(4) if one.grad is None else one.grad.numpy() for one in given)

    slips: list[Slip] = [
        ("The actor's part has a minus sign: the optimiser goes downhill.", partial(_loss, actor=-1)),
        ("There is no next value after a round ends.", partial(_loss, goes_on=np.ones_like)),
        ("`terminated` is the wrong way round.", partial(_loss, goes_on=np.asarray)),
        ("Add the next value where the round goes on.", partial(_loss, gamma=0)),
        ("Take means over the batch, not sums.", partial(_loss, actor=4, critic=4)),
        ("The critic's part is the squared error, with no half.", partial(_loss, critic=0.5)),
        ("Add the critic's part.", partial(_loss, critic=0)),
        ("Add the actor's part.", partial(_loss, actor=0)),
        ("A gradient flows through next_values: detach it.", partial(_loss, leaks=("next",))),
        ("Detach the TD error in the actor's part.", partial(_loss, leaks=("error",))),
        ("Detach next_values, and the TD error in the actor's part.", partial(_loss, leaks=("next", "error"))),
        *discount_slips(_loss),
    ]
    cases = seeded_cases(case)
    where = "as the loss and its gradients for the log-probabilities, the values and the next values"
    judge("actor_critic_loss", [with_gradients(*one) for one in cases], cases, _loss, slips, _FLOAT_32, where)


def intervals(half_width: Function, rounds_needed: Function) -> None:
    def width(std: float, rounds: int, z: float = 1.96) -> float:
        return float(z * std / rounds**0.5)

    def needed(std: float, margin: float, z: float = 1.96) -> float:
        return (z * std / margin) ** 2

    wider, others = "A 95% interval is 1.96 standard errors each way.", (1, 1.645, 2, 2.576, 3.92, 0.98)
    slips: list[Slip] = [
        *((wider, partial(width, z=z)) for z in others),
        ("Take the square root.", lambda std, rounds: width(std, rounds**2)),
        ("`std` is the standard deviation, not the variance.", lambda std, rounds: width(std**0.5, rounds)),
    ]
    cases = seeded_cases(lambda rng: (int(rng.integers(8, 30)) / 10, int(rng.integers(5, 99)) * 1000))
    check("half_width", half_width, cases, width, slips, tolerance=1e-3)
    slips = [*((wider, partial(needed, z=z)) for z in others), ("Square it.", lambda *case: needed(*case) ** 0.5)]
    cases = seeded_cases(lambda rng: (int(rng.integers(8, 30)) / 10, int(rng.integers(1, 20)) / 1000))
    check("rounds_needed", rounds_needed, cases, needed, slips, tolerance=1e-3)
