"""The bugs that `diagnose` names: what each is, and where to look."""

from dataclasses import dataclass

PAST_THE_END, ILLEGAL, STALE = "bootstraps_past_the_end", "max_over_illegal_actions", "stale_target"
AUTORESET, DISCOUNT, CRITIC = "autoreset_steps", "wrong_discount", "critic_is_wrong"

WHAT_AND_WHERE = {
    PAST_THE_END: (
        "The target bootstraps past the end of an episode",
        "target = reward + gamma * (1 - terminated) * next_value, and that the stored flag is this step's own",
    ),
    ILLEGAL: (
        "The target takes its maximum over illegal actions too",
        "next_value = next_q.masked_fill(~next_mask, -inf).max(dim=1).values, with the next state's mask",
    ),
    STALE: (
        "The target network has never been updated",
        "that target_net.load_state_dict(q_net.state_dict()) is reached, in that direction, many times in a run. "
        "If the run ended before the first copy was due, train longer",
    ),
    AUTORESET: (
        "Autoreset steps are stored as transitions",
        "where steps are stored: by default, a Gymnasium vector's step after an episode's end only resets, so leave "
        'it out, or use autoreset_mode="SameStep"',
    ),
    DISCOUNT: (
        "The discount is not the stated one",
        "the gamma in target = reward + gamma * (1 - terminated) * next_value, and that it is applied once. If it is "
        "meant, give it to diagnose as gamma=",
    ),
    CRITIC: (
        "The critic is not the value of its own policy",
        "the usual causes: bootstrapping past an episode's end; an index slip in GAE, which needs the next step's "
        "value and this step's terminated; autoreset steps in the rollout; returns made from normalised advantages; a "
        "value loss that broadcasts (N, 1) against (N,); another gamma than the stated one",
    ),
}
"""For each cause, a sentence on what is wrong, and what to check."""


@dataclass(frozen=True)
class Finding:
    """A bug that `diagnose` has found. The items of `Diagnosis.findings` have this type."""

    cause: str
    """The bug's name, as in `Diagnosis.causes`."""
    evidence: str
    """What shows it, in words and figures. A residual is the root mean square of the values less their targets."""

    @property
    def what(self) -> str:
        """The bug in a sentence."""
        return WHAT_AND_WHERE[self.cause][0]

    @property
    def check(self) -> str:
        """The line to check in the learner's code."""
        return WHAT_AND_WHERE[self.cause][1]


@dataclass(frozen=True)
class Verdict:
    """What the tests of a learner's values come to."""

    finding: Finding | None
    noise: float
    """How far the values are from what a correct learner's tend to, relative to the spread of the rewards."""
    notes: list[str]
    """Remarks on what the learner does that is no bug. They hold only if the noise is low."""
    is_wild: bool = False
    """Whether the values are beyond what a round can pay."""
    suspected: Finding | None = None
    """A bug that the values show, but that a correct learner also shows early in its training."""


TOO_FEW_VALUES = Verdict(None, float("inf"), [])


def about_the_scale(scale: float) -> list[str]:
    """Return a note if the values are those of rewards times a `scale` that is not near 1, and otherwise none."""
    if scale <= 0 or 0.8 < scale < 1.25:
        return []
    return [f"the values are about {scale:.2g} times the true ones, which is right only if you scale the rewards so"]
