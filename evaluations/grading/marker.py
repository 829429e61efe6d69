"""Marking one student's submission."""

from dataclasses import dataclass, replace

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...core.errors import InputError, one_line
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env
from ...games.policies.policy import Policy
from ...games.protocols import allows_self_play
from ...solvers.solver import solver_for
from ..scoring.diagnostics import evaluation_of
from ..scoring.policy_value import score
from ..scoring.result import Evaluation
from ..simulation.sampling import SimulationBudget
from .downloads import Submission
from .find_policy import policy_in
from .rubric import Rubric
from .variants import variant_rules


@dataclass(frozen=True)
class Marked:
    """The outcome of marking one submission: a `result` and `points`, or else the `reason` that it has none."""

    submission: Submission
    files: list[str]
    """The paths of the files that were graded, or of the first few handed in if none could be."""
    result: Evaluation | None = None
    points: float | None = None
    reason: str = ""
    caption: str = ""
    """The game, rules and opponents under which the work was graded."""


@dataclass(frozen=True)
class Marker:
    """Marks submissions for one assignment: finds each one's policy, evaluates it, and applies the rubric.

    Parameters
    ----------
    env
        The assignment's unwrapped environment. Its game must have a solver.
    rubric
        The points for each regret or NashConv, from `read_rubric`.
    key
        The course key, if each student is marked on their own variant of the rules.
    legend, takes, gives
        How to read the students' files, as in `evaluate`.
    """

    env: CardEnv
    rubric: Rubric
    key: str | None = None
    legend: Legend = None
    takes: Takes = None
    gives: str | None = None

    def __post_init__(self) -> None:
        game = self.env.game
        if because := solver_for(game).why_unsolved:
            raise InputError(f"{game.name} cannot be graded: it has no exact regret, because {because}")
        if self.rubric.measure == "nash_conv" and not allows_self_play(game):
            raise InputError("a rubric of NashConv is for twenty-one, with no fixed seat")
        self._reader("any")  # to refuse bad hints, or a game without variants, before any work

    def _reader(self, student_id: str) -> Reader:
        """Return a loader of policy files for this student's rules, which unpickles nothing."""
        env = self.env
        if self.key is not None:
            variant = variant_rules(env.game.name, self.key, student_id)
            env = make_env(env.game.name, **env.game.options() | env.other_players | variant)
        return Reader(UserEnv(env), self.takes, self.gives, self.legend, trusts_zips=False)

    def _evaluate(self, policy: Policy, env: CardEnv) -> tuple[Evaluation, float, str]:
        """Return a policy's evaluation, its points, and the caption of the environment that it was evaluated in."""
        is_self_play = self.rubric.measure == "nash_conv"
        if is_self_play:  # the policy's mistakes are then those that an opponent could exploit
            itself = policy.labelled("your policy", replace(policy.reading, made_for=""))
            env = make_env(env.game.name, **env.game.options(), opponents=itself)
        budget = SimulationBudget()
        (scored,) = score([policy], env, budget).each
        result = evaluation_of(scored, env, budget, with_exploitability=is_self_play)
        return result, self.rubric.points(getattr(result, self.rubric.measure)), env.caption()

    def _is_misjudged(self, own: Policy, points: float) -> bool:
        """Return whether to refuse a policy that was saved for other rules, instead of giving it `points`.

        `own` is the policy under its own rules. It is refused if it was made for another student's variant. It is also
        refused if it gets the lowest mark here, and may earn more under its own rules.
        """
        is_the_same_game = own.game.name == self.env.game.name
        has_other_deck = own.game.options().get("card_weights") != self.env.game.options().get("card_weights")
        if is_the_same_game and (self.key is not None or has_other_deck):
            return True  # it is for another variant
        if points > self.rubric.otherwise:
            return False
        if solver_for(own.game).why_unsolved:
            return True
        others = self.env.other_players if is_the_same_game else {}
        return self._evaluate(own.snapshot(), make_env(own.game.name, **own.game.options() | others))[1] > points

    def _mark_on_variant(self, submission: Submission, variant_id: str) -> Marked:
        try:
            reader = self._reader(variant_id)
            found = policy_in(submission.files, reader, "the submission")
            result, points, caption = self._evaluate(found.policy, reader.env.bare)
            if found.as_saved and self._is_misjudged(found.as_saved, points):
                whose = "the assignment's" if self.key is None else "this student's variant"
                raise InputError(f"it was made for other rules than {whose}: {found.policy.reading.made_for}")
        except Exception as error:  # whatever is wrong with one student's files, the others are graded
            reason = one_line(error if isinstance(error, InputError) else repr(error))
            return Marked(submission, [file.shown for file in submission.files[:5]], reason=reason)
        return Marked(submission, [file.shown for file in found.files], result, points, caption=caption)

    def mark(self, submission: Submission) -> Marked:
        """Mark one submission. Whatever is wrong with its files becomes the result's `reason`, and is not raised.

        If each student has their own rules, a group's work is marked under the member's rules where it does best.
        """
        if submission.why_unmarkable:
            return Marked(submission, [], reason=submission.why_unmarkable)
        ids = dict.fromkeys([*submission.variant_ids, submission.id] if self.key is not None else [submission.id])
        marks = [self._mark_on_variant(submission, one) for one in ids]
        return max(marks, key=lambda marked: -1 if marked.points is None else marked.points)
