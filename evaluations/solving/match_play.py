"""The value of adapting each round's play to the score so far (the tally) in a match of Twenty-One."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.progress import Progress
from ...envs.common.card_env import CardEnv
from ...games.moves import TWIST
from ...games.policies.policy import Policy
from ...solvers.protocols import MatchPlay, SolvesMatches
from ...solvers.solver import solver_for
from ...solvers.twenty_one.match import TO_THE_TALLY
from ..text_table import TextTable, percent, signed

_CALLED = {
    TO_THE_TALLY: "to-the-tally, which watches the score",
    "optimal": "optimal, the best for each round alone",
    "dealer": "stick-17, the documented rule",
}
_LEADS, _ROUNDS_LEFT = range(-2, 3), (1, 2, 3, 5)


@dataclass(frozen=True)
class MatchGuide:
    """A report on how much a player gains in a match by watching the score, and on how the best play changes."""

    env: CardEnv
    play: MatchPlay
    """The value of the match to each policy."""
    policy: Policy | None
    """The best policy for the match, or None if the match is too large to solve."""

    @property
    def gain(self) -> float | None:
        """How much more the match is worth to `policy` than to the best play for each round alone, if it is solved."""
        return self.play.values[TO_THE_TALLY] - self.play.values["optimal"] if self.policy else None

    @property
    def notes(self) -> list[str]:
        """The approximations and limits that apply to the values."""
        unseen = [] if self.env.is_compiled else ["opponents who read the tally are taken to stick at 17"]
        return self.play.notes + unseen

    def to_dict(self) -> dict[str, Any]:
        """Return the guide as `twentyone solve match --json` prints it, under the key "match"."""
        is_exact = self.play.solved == self.env.game.round
        method = "exact" if is_exact else "solved on the infinite deck"
        return {"match": {"values": self.play.values, "gain": self.gain, "method": method, "notes": self.notes}}

    def tables(self) -> list[TextTable]:
        """Return text tables of the policies' values and of the play at each score, or none for an unsolved match."""
        if self.policy is None or self.gain is None:
            return []
        counts_wins = self.play.solved.options()["reward"] == "tally"
        in_words = percent if counts_wins else signed
        rows = [(_CALLED[name], in_words(value)) for name, value in self.play.values.items()]
        more = f"{1000 * self.gain:.1f} more matches in 1,000" if counts_wins else signed(self.gain)
        header = ("Policy", "Matches won, alone or shared" if counts_wins else "Value of a match")
        title = f"A whole match, exactly ({self.play.solved.table_in_words})"
        return [TextTable(title, header, [*rows, ("Watching the score gains", more)]), self._by_score(self.policy)]

    def _by_score(self, policy: Policy) -> TextTable:
        """Return a text table of the hard total on which seat 0 sticks, by rounds left and lead in the match."""
        game = self.env.game
        rounds, totals = game.options()["rounds"], np.arange(12, 21)
        opponents_tallies = [field for field in game.fields if field.startswith("tally_left")]
        upcard = 0 if "dealer_upcard" in game.hidden_fields else 10

        def sticks_from(left: int, lead: int) -> str:
            if abs(lead) > rounds - left:
                return ""
            sheet = {"round": rounds - left, "tally": max(lead, 0), **dict.fromkeys(opponents_tallies, max(-lead, 0))}
            twists = policy(game.rows(total=totals, cards=2, dealer_upcard=upcard, **sheet))[:, TWIST] > 0
            return str(totals[twists].max(initial=totals[0] - 1) + 1)

        rows = [[str(left), *(sticks_from(left, lead) for lead in _LEADS)] for left in _ROUNDS_LEFT if left <= rounds]
        header = ["Rounds left", *(f"{abs(n)} {'ahead' if n > 0 else 'behind'}" if n else "level" for n in _LEADS)]
        title = "The hard total on which seat 0 sticks with two cards" + (", against a 10" if upcard else "")
        return TextTable(title, header, rows)


def match_guide(env: CardEnv, progress: Progress | None = None) -> MatchGuide | None:
    """Solve a match of Twenty-One, and report what a player gains by watching the score.

    Parameters
    ----------
    env
        An unwrapped match environment, which gives the rules and the opponents.
    progress
        A callback that takes the amount of work done and the total amount.

    Returns
    -------
    MatchGuide or None
        The guide, whose `tables()` can be printed, or None for a game that keeps no tally.

    Examples
    --------
    >>> import gymnasium as gym
    >>> from twentyone.evaluations.solving.match_play import match_guide
    >>> guide = match_guide(gym.make("twentyone/TwentyOneMatch-v0", decks=None, rounds=3).unwrapped)
    >>> {name: round(value, 3) for name, value in guide.play.values.items()}
    {'to-the-tally': 0.571, 'optimal': 0.57, 'dealer': 0.558}
    """
    solver = solver_for(env.game, env.opponents)
    if not isinstance(solver, SolvesMatches):
        return None
    play = solver.match_play(progress)
    return MatchGuide(env, play, solver.policy_named(TO_THE_TALLY) if play.values else None)
