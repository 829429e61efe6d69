"""The labs' checks. Each tries a student's function on a case small enough to work by hand, and names the
likely slip when it recognises the wrong answer."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from ..evaluations.scoring import evaluate
from ..games.catalogue import GAMES
from . import budget_share

Function = Callable[..., Any]


class NotYet(AssertionError):
    """An exercise is not right yet. The message says how."""


def _same(got: Any, wanted: Any) -> bool:
    try:
        return np.shape(got) == np.shape(wanted) and bool(np.allclose(got, wanted, rtol=1e-3, atol=1e-9))
    except (TypeError, ValueError):
        return False


def _expect(case: str, got: Any, wanted: Any, *slips: tuple[Any, str]) -> None:
    if got is None:
        raise NotYet(f"{case}: your function returned None. Is its `return` missing?")
    if not _same(got, wanted):
        hint = next((hint for answer, hint in slips if _same(got, answer)), "")
        raise NotYet(f"{case}: expected {wanted}, and got {got}. {hint}".rstrip())
    print(f"Right: {case}.")


def _pair(name: str, answer: Any, parts: str) -> Any:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise NotYet(f"{name} must return two things: {parts}.")
    return answer


# A gamble in state 0 may lead to state 1, and another there to state 2. Action 0 always stops.
_CHAIN = {
    0: {0: [(1.0, 3, 0.5, True)], 1: [(0.75, 1, 0.0, False), (0.25, 3, -1.0, True)]},
    1: {0: [(1.0, 3, 0.0, True)], 1: [(0.5, 2, 0.0, False), (0.5, 3, -1.0, True)]},
    2: {0: [(1.0, 3, 5.0, True)], 1: [(1.0, 3, -1.0, True)]},
    3: {0: [(1.0, 3, 0.0, True)], 1: [(1.0, 3, 0.0, True)]},
}


def action_value(function: Function) -> None:
    _expect(
        "a 3/4 chance of a state worth 2, or else the end with a reward of -1",
        function(_CHAIN, [0.0, 2.0, 0.0, 10.0], 0, 1),
        1.25,
        (3.75, "Nothing follows a transition that terminates."),
        (1.0, "Weight each transition by its probability."),
        (1.5, "Add the reward."),
        (-0.25, "Add the value of the next state."),
    )


def policy_evaluation(function: Function) -> None:
    _expect(
        "the values of always gambling, in a chain of three states",
        function(_CHAIN, [1, 1, 1, 0]),
        [-1, -1, -1, 0],
        ([-0.25, -0.5, -1, 0], "One sweep is not enough: go on until nothing changes."),
        ([1.25, 2, 5, 0], "Follow the given policy, not the best action."),
    )


def value_iteration(function: Function) -> None:
    values, policy = _pair("value_iteration", function(_CHAIN), "the values and the policy")
    _expect(
        "the best values in a chain of three states",
        values,
        [1.25, 2, 5, 0],
        ([0.5, 0, 5, 0], "One sweep is not enough."),
    )
    _expect(
        "the best actions there",
        policy[:3],
        [1, 1, 0],
        ([0, 0, 1], "Take the largest value, not the smallest."),
    )


def play_round(function: Function) -> None:
    env, start = gym.make(GAMES["classic"].env_id), {"cards": "10 9 2 9 7"}

    def flat(steps: Any) -> Any:
        return steps and [[*state, action, reward] for state, action, reward in steps]

    _expect(
        "hitting 12 against a 9, and sticking on 19",
        flat(function(env, lambda state: int(state[0] < 17), start)),
        [[12, 9, 0, 1, 0], [19, 9, 0, 0, 1]],
        (
            [[19, 9, 0, 1, 0], [19, 9, 0, 0, 1]],
            "Record the state in which the action was taken, not the next.",
        ),
        ([[12, 9, 0, 1, 0]], "Record the last step too."),
    )
    forced = flat(function(env, lambda state: 1, start, 0))
    _expect("a first action of 0, which is not the same as None", forced, [[12, 9, 0, 0, -1]])


def prediction(function: Function) -> None:
    values = function([[("a", 1, 0.0), ("b", 0, 1.0)], [("a", 1, -1.0)], [("a", 1, 0.0), ("b", 0, 1.0)]])
    _expect(
        "state a followed by returns of 1, -1 and 1, and state b by 1 and 1",
        values and [values.get("a"), values.get("b")],
        [1 / 3, 1],
        ([-1 / 3, 1], "Average the return that follows a state, not the next reward alone."),
        ([1, 2], "Divide by the number of visits."),
        ([1 / 3, 2 / 3], "Divide by the visits to each state, not by the number of rounds."),
    )


def ratio(function: Function) -> None:
    _expect(
        "two moves with chances of 1 and 0.5 under the target, and 0.25 each under the behaviour",
        function([("a", 1, 0.0), ("b", 0, 1.0)], lambda state, _: 1.0 if state == "a" else 0.5, lambda *_: 0.25),
        8,
        (1 / 8, "The target's chance goes on top."),
        (6, "Multiply the steps' ratios. Do not add them."),
        *((wrong, "Use every step of the round.") for wrong in (2, 4)),
    )


def estimators(ordinary: Function, weighted: Function) -> None:
    case, rounds = "ratios 0, 4, 2 with returns 1, -1, 1", (np.array([0.0, 4, 2]), np.array([1.0, -1, 1]))
    by_count, by_weight = [0, -2, -2 / 3], [0, -1, -1 / 3]
    every = "Return the estimate after each round, not only the last."
    _expect(
        f"ordinary, for {case}",
        ordinary(*rounds),
        by_count,
        (by_weight, "Divide by the number of rounds."),
        (-2 / 3, every),
    )
    _expect(
        f"weighted, for {case}",
        weighted(*rounds),
        by_weight,
        (by_count, "Divide by the sum of the ratios."),
        (-1 / 3, every),
    )


def errors_fall(ordinary: Any, weighted: Any) -> None:
    if not weighted[:10].mean() < ordinary[:10].mean():
        raise NotYet("Over the first ten rounds the weighted estimator should do far better. Are the two swapped?")
    if not ordinary[-1] < 40 / len(ordinary):
        raise NotYet(
            f"The error after n rounds should be about 10/n, and is {ordinary[-1]:.3g}. Is it a mean over runs?"
        )
    print("Right: both errors fall, and the weighted one starts lower.")


def targets(sarsa: Function, q_learning: Function, double_q: Function) -> None:
    case, step = (
        "own = [1, 2, 9], other = [30, 20, 10], legal = [0, 1], chosen = 0",
        ([1, 2, 9], [30, 20, 10], [0, 1], 0),
    )
    illegal = "Action 2 is not legal there."
    _expect(f"sarsa, for {case}", sarsa(*step), 1, (2, "SARSA uses the action that will be taken, not the best."))
    _expect("q_learning, for the same", q_learning(*step), 2, (9, illegal), (1, "Use the best action's value."))
    _expect(
        "double_q, for the same",
        double_q(*step),
        20,
        (10, illegal),
        (30, "`own` picks the action."),
        (2, "`other` values it."),
    )


def forgetful(function: Function) -> None:
    view = function([18, 6, 0, 1, 0, 1, 0, 0, 0, 0, 5, 1])
    if view is not None and not isinstance(view, tuple):
        raise NotYet("Return a tuple: a list cannot be a key of the table.")
    _expect("a second hand that forgets the first", view, (18, 6, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0))


def masked_log_softmax(function: Function) -> None:
    import torch

    logs = function(torch.tensor([[1.0, 1.0, 1.0]]), torch.tensor([[True, False, True]]))
    if logs is not None and not logs.isfinite().all():
        raise NotYet("Some log-probabilities are infinite or NaN. Use a large negative number, such as -1e9.")
    _expect(
        "the probabilities for three equal logits, of which the second is illegal",
        None if logs is None else logs.exp()[0].tolist(),
        [0.5, 0, 0.5],
        ([1 / 3, 0, 1 / 3], "Mask before the softmax, so that the rest sum to 1."),
        ([0, 1, 0], "True means legal."),
        (np.exp([0.5, 0, 0.5]), "Return log-probabilities."),
    )


def actor_critic_loss(function: Function) -> None:
    import torch

    logs, values, next_values = (
        torch.tensor(pair, requires_grad=True) for pair in ([-1.0, -2.0], [0.5, 0.0], [1.5, 4.0])
    )
    loss = function(logs, values, torch.tensor([0.0, -1.0]), next_values, torch.tensor([False, True]))
    _expect(
        "TD errors of 1 and -1, with log-probabilities of -1 and -2",
        None if loss is None else loss.tolist(),
        0.5,
        (1.5, "The actor's part has a minus sign: the optimiser goes downhill."),
        (8.5, "There is no next value after a round ends."),
        (1.0, "Take means over the batch, not sums."),
    )
    loss.backward()
    if next_values.grad is not None and next_values.grad.any():
        raise NotYet("A gradient flows through next_values: detach it.")
    _expect(
        "the critic's gradient",
        None if values.grad is None else values.grad.tolist(),
        [-1, 1],
        ([-1.5, 0], "Detach the TD error in the actor's part."),
    )


def intervals(half_width: Function, rounds_needed: Function) -> None:
    wider = "A 95% interval is 1.96 standard errors each way."
    _expect(
        "the half-width for std 2 and 400 rounds",
        half_width(2, 400),
        0.196,
        (0.1, wider),
        (0.2, wider),
        (0.0098, "Take the square root."),
    )
    _expect(
        "the rounds for std 2 and a margin of 0.1",
        rounds_needed(2, 0.1),
        1536.64,
        (400, wider),
        (39.2, "Square it."),
    )


def best_response(function: Function, rival: Any, rules: Mapping[str, Any]) -> None:
    policy, value = _pair("best_response", function(rival), "the policy and its value")
    result = evaluate(policy, "twenty-one", opponents=rival, **rules)
    _regret_below(result, 1e-9, "Compare the two actions' values in every state.")
    _expect("the value of your best response", value, result.value)


def nash_conv(function: Function, policy: Any, rules: Mapping[str, Any]) -> None:
    wanted = evaluate(policy, "twenty-one", **rules).nash_conv or 0.0
    slips = (
        (wanted / rules["players"], "That is the mean over the seats, not the sum."),
        (-wanted, "Subtract the other way."),
    )
    _expect("the NashConv of sticking at 17", function(policy), wanted, *slips)


def average(function: Function) -> None:
    sums: dict[str, Any] = {}
    function(sums, {"a": [1.0, 0.0], "b": [1.0, 0.0]}, {"a": 0.3, "b": 0.0})
    mean = function(sums, {"a": [0.0, 1.0], "b": [0.0, 1.0]}, {"a": 0.1, "b": 0.0})
    _expect(
        "sticking with a weight of 0.3, and then twisting with 0.1",
        mean and mean["a"],
        [0.75, 0.25],
        ([0.5, 0.5], "Weight each policy by its reach."),
        ([0, 1], "Keep the totals in `sums`, so that the next call has them."),
        ([0.3, 0.1], "Divide by the sum of the weights."),
    )
    _expect("a state that neither policy reaches", mean["b"], [0, 1])


def _regret_below(result: Any, limit: float, hint: str) -> None:
    if result.regret > limit:
        worst = result.costliest(1)[0]
        mistake = f"On {worst.hand} it plays {worst.move}, and the best is {worst.best}."
        raise NotYet(
            f"Your policy's regret is {result.regret:.5f}, and should be under {limit:.2g}. {mistake} {hint}".rstrip()
        )
    print(f"Right: your policy's exact regret is {result.regret:.5f}.")


def _eased(limit: float) -> float:
    """A learner's error grows as the square root of the cut in its budget."""
    return float(limit / min(budget_share(), 1) ** 0.5)


def regret(policy: Any, env: Any, below: float, hint: str = "") -> None:
    if not isinstance(policy, np.ndarray) and not policy:
        raise NotYet("Your table is empty, so nothing was learned.")
    _regret_below(evaluate(policy, env), _eased(below), hint)


def exploitability(policy: Any, rules: Mapping[str, Any], below: float) -> None:
    found = evaluate(policy, "twenty-one", **rules).nash_conv or 0.0
    limit = below / min(budget_share(), 1)  # fictitious play's error falls with the iterations, not their root
    if found > limit:
        raise NotYet(f"The NashConv is {found:.5f}, and should be under {limit:.2g}. Do you respond to the average?")
    print(f"Right: your policy's NashConv is {found:.6f}.")
