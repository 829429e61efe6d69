"""The labs' checks. Most run a student's function on many small cases, and compare it with a reference solution.

A check prints a line if the exercise is right, and otherwise raises `NotYet`. A "slip" is a known wrong solution, and
its hint is given only when the student's function answers every case just as the slip does.
"""

import lazy_loader

_NAMES_BY_MODULE = {
    "dynamic_programming": ["action_value", "policy_evaluation", "value_iteration"],
    "monte_carlo": ["play_round", "prediction", "exploring_starts"],
    "off_policy": ["ratio", "estimators", "mean_squared_errors", "errors_fall", "off_policy_update"],
    "temporal_difference": ["targets", "learning_loop", "forgetful"],
    "gradients": ["masked_log_softmax", "actor_critic_loss", "intervals"],
    "self_play": ["best_response", "nash_conv", "average", "exploitability"],
    "ground_truth": ["bias_and_variance", "estimates_of_the_best", "reinforce"],
    "judging": ["NotYet", "regret"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES_BY_MODULE)
