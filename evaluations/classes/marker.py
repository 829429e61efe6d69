"""Marking one student's submission."""

from dataclasses import dataclass

from ...agents.charts.cells import Legend
from ...agents.loading import Reader
from ...agents.reading.hints import Takes
from ...core.errors import InputError
from ...envs.making import make_env
from ...envs.single import CardEnv
from ...envs.wrapped import UserEnv
from ...solvers.solver import solver_for
from ..explaining import add_exploitability, explain_decisions
from ..result import Evaluation
from ..rubric import Rubric
from ..sampling import SimulationBudget
from ..valuing import score
from .downloads import Submission
from .handed_in import policy_in
from .variants import variant_rules


@dataclass(frozen=True)
class Marked:
    """A submission that cannot be scored has no result and no points, and a reason."""

    submission: Submission
    files: list[str]
    result: Evaluation | None = None
    points: float | None = None
    reason: str = ""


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
        if self.rubric.measure == "nash_conv" and not game.allows_self_play:
            raise InputError("a rubric of NashConv is for twenty-one, with no fixed seat")
        self._reader("any")  # to refuse bad hints, or a game without variants, before any work

    def _reader(self, student_id: str) -> Reader:
        env = self.env
        if self.key is not None:
            variant = variant_rules(env.game.name, self.key, student_id)
            env = make_env(env.game.name, **env.game.options() | env.other_players | variant)
        return Reader(UserEnv(env), self.takes, self.gives, self.legend, trusts_zips=False)

    def _marked(self, submission: Submission) -> Marked:
        reader = self._reader(submission.id)
        found, env = policy_in(submission.files, reader, submission.name), reader.env.bare
        if self.rubric.measure == "nash_conv":  # its mistakes are then those that a rival could exploit
            env = make_env(env.game.name, **env.game.options(), opponents=found.policy.labelled("itself"))
        scores = score([found.policy], env, SimulationBudget())
        explain_decisions(scores, env, seed=0)
        result = scores.evaluations[0]
        if self.rubric.measure == "nash_conv":
            add_exploitability(result, env, seed=0)
        points = self.rubric.points(getattr(result, self.rubric.measure))
        return Marked(submission, [file.shown for file in found.files], result, points)

    def mark(self, submission: Submission) -> Marked:
        try:
            return self._marked(submission)
        except Exception as error:  # whatever is wrong with one student's files, the others are graded
            reason = " ".join(str(error if isinstance(error, InputError) else repr(error)).split())
            return Marked(submission, [file.shown for file in submission.files[:5]], reason=reason)
