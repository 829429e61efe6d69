"""Checks of the policy that a lab's whole run has learned. They can say how far it falls short, but not why."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...evaluations.scoring.evaluate import evaluate
from .. import budget_share
from .judging import NotYet


def regret(policy: Any, env: Any, below: float, hint: str = "") -> None:
    """Check that a policy's regret is under `below`, a limit that is raised if the labs' budget is cut."""
    if not isinstance(policy, np.ndarray) and not policy:
        raise NotYet("Your table is empty, so nothing was learned.")
    result = evaluate(policy, env)
    limit = below / min(budget_share(), 1) ** 0.5  # a learner's error grows as the root of the cut in its budget
    if (result.regret or 0) > limit:
        worst = result.costliest(1)[0]
        mistake = f"On {worst.hand} it plays {worst.move}, and the best is {worst.best}."
        raise NotYet(
            f"Your policy's regret is {result.regret:.5f}, and should be under {limit:.2g}. {mistake} {hint}".rstrip()
        )
    print(f"Right: your policy's exact regret is {result.regret:.5f}.")


def exploitability(policy: Any, rules: Mapping[str, Any], below: float) -> None:
    """Check that a Twenty-One policy's NashConv is under `below`, a limit that is raised if the labs' budget is cut."""
    found = evaluate(policy, "twenty-one", **rules).nash_conv or 0.0
    limit = below / min(budget_share(), 1)  # fictitious play's error falls with the iterations, not their root
    if found > limit:
        raise NotYet(f"The NashConv is {found:.5f}, and should be under {limit:.2g}.")
    print(f"Right: your policy's NashConv is {found:.6f}.")
