"""What `twentyone solve` adds for a game of many rounds, beyond the solution of one round."""

from ...core.progress import Progress
from ...envs.common.card_env import CardEnv
from ...solvers.protocols import CountsCards, SolvesMatches
from ...solvers.solver import solver_for
from .counting import CountingGuide, counting_guide
from .match_play import MatchGuide, match_guide


def guide_for(env: CardEnv, progress: Progress | None = None) -> CountingGuide | MatchGuide | None:
    """Return a guide to counting cards or to playing to the tally, or None for a game that has neither."""
    solver = solver_for(env.game, env.opponents)
    if isinstance(solver, CountsCards):
        return counting_guide(solver, progress)
    if isinstance(solver, SolvesMatches):
        return match_guide(env, progress)
    return None
