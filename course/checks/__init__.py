"""The labs' checks. Most run a student's function on many small cases, and compare it with a reference solution.

A check prints a line if the exercise is right, and otherwise raises `NotYet`. A "slip" is a known wrong solution, and
its hint is given only when the student's function answers every case just as the slip does.
"""

from .dynamic_programming import action_value, policy_evaluation, value_iteration
from .gradients import actor_critic_loss, intervals, masked_log_softmax
from .ground_truth import bias_and_variance, estimates_of_the_best, reinforce
from .judging import NotYet
from .monte_carlo import exploring_starts, play_round, prediction
from .off_policy import errors_fall, estimators, mean_squared_errors, off_policy_update, ratio
from .results import exploitability, regret
from .self_play import average, best_response, nash_conv
from .temporal_difference import forgetful, learning_loop, targets

__all__ = [
    "NotYet",
    "action_value",
    "actor_critic_loss",
    "average",
    "best_response",
    "bias_and_variance",
    "errors_fall",
    "estimates_of_the_best",
    "estimators",
    "exploitability",
    "exploring_starts",
    "forgetful",
    "intervals",
    "learning_loop",
    "masked_log_softmax",
    "mean_squared_errors",
    "nash_conv",
    "off_policy_update",
    "play_round",
    "policy_evaluation",
    "prediction",
    "ratio",
    "regret",
    "reinforce",
    "targets",
    "value_iteration",
]
