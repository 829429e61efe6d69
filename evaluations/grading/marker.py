"""Marking one student's submission."""

from dataclasses import dataclass, replace

from ...agents.adapters.hints import Takes
from ...agents.adapters.loading import Reader
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env
from ...games.game import Game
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
    """A submission that cannot be scored has no result and no points, and a reason."""

    submission: Submission
    files: list[str]
    result: Evaluation | None = None
    points: float | None = None
    reason: str = ""


def _weights(game: Game) -> object:
    return game.options().get("card_weights")


@dataclass(frozen=True)
class Marker:
    env: CardEnv
    rubric: Rubric
    key: str | None = None
    """The course key, if each student has a variant."""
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
        env = self.env
        if self.key is not None:
            variant = variant_rules(env.game.name, self.key, student_id)
            env = make_env(env.game.name, **env.game.options() | env.other_players | variant)
        return Reader(UserEnv(env), self.takes, self.gives, self.legend, trusts_zips=False)

    def _scored(self, policy: Policy, env: CardEnv) -> tuple[Evaluation, float]:
        """With its points."""
        if self.rubric.measure == "nash_conv":  # its mistakes are then those that a rival could exploit
            itself = policy.labelled("itself", replace(policy.reading, made_for=""))
            env = make_env(env.game.name, **env.game.options(), opponents=itself)
        budget = SimulationBudget()
        (scored,) = score([policy], env, budget).each
        result = evaluation_of(scored, env, budget, with_exploitability=self.rubric.measure == "nash_conv")
        return result, self.rubric.points(getattr(result, self.rubric.measure))

    def _is_misjudged(self, own: Policy, points: float) -> bool:
        """Whether a policy made for other rules is for another variant, or fails here and not under its own."""
        is_the_same_game = own.game.name == self.env.game.name
        if is_the_same_game and (self.key is not None or _weights(own.game) != _weights(self.env.game)):
            return True  # it is for another variant
        if points > self.rubric.otherwise:
            return False
        if solver_for(own.game).why_unsolved:
            return True
        others = self.env.other_players if is_the_same_game else {}
        return self._scored(own.snapshot(), make_env(own.game.name, **own.game.options() | others))[1] > points

    def _marked(self, submission: Submission, variant_id: str) -> Marked:
        reader = self._reader(variant_id)
        found = policy_in(submission.files, reader, submission.name)
        result, points = self._scored(found.policy, reader.env.bare)
        if found.as_saved and self._is_misjudged(found.as_saved, points):
            whose = "the assignment's" if self.key is None else "this student's variant"
            raise InputError(f"it was made for other rules than {whose}: {found.policy.reading.made_for}")
        return Marked(submission, [file.shown for file in found.files], result, points)

    def _marked_or_refused(self, submission: Submission, variant_id: str) -> Marked:
        try:
            return self._marked(submission, variant_id)
        except Exception as error:  # whatever is wrong with one student's files, the others are graded
            reason = " ".join(str(error if isinstance(error, InputError) else repr(error)).split())
            return Marked(submission, [file.shown for file in submission.files[:5]], reason=reason)

    def mark(self, submission: Submission) -> Marked:
        """Work that may be for several variants, as a group's is, is marked on the one where it does best."""
        if submission.doubt:
            return Marked(submission, [], reason=submission.doubt)
        ids = dict.fromkeys([*submission.variant_ids, submission.id] if self.key is not None else [submission.id])
        marks = [self._marked_or_refused(submission, one) for one in ids]
        return max(marks, key=lambda marked: -1 if marked.points is None else marked.points)
