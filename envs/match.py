"""`twentyone/TwentyOneMatch-v0`: a match of Twenty-One."""

from functools import partial
from typing import Any

import numpy as np

from ..core.compiled import for_table
from ..core.python_fallback import jit_or_python
from ..core.streams import sample
from ..games.game import Game
from ..games.policies.policy import Policy
from ..games.twenty_one.episode import legal_actions, opponent_row
from ..games.twenty_one.match_episode import observe_player
from ..games.twenty_one.match_game import Match
from ..games.twenty_one.rules import is_over, move
from .common.card_env import OBSERVATION_DTYPE, CardEnv, Step
from .common.opponents import opponent_tables, read_game_and_opponents
from .twenty_one import TwentyOneEnv
from .vectorized.vector_env import vectorise


class MatchEnv(CardEnv):
    """A match of Twenty-One against fixed opponents.

    ## Rules
    A match is a fixed number of rounds of `twentyone/TwentyOne-v0`, and the player who wins the most rounds wins the
    match. Players with equal tallies share it. The deal moves one place to the left after each round, so seats change.
    A player's number is their seat in the first round.

    ## Actions
    The actions are 0 (stick) and 1 (twist, which takes a card).

    ## Observations
    An observation has the fields of `twentyone/TwentyOne-v0`, followed by `round` (the number of rounds played),
    `tally` (the agent's wins), and `tally_left_N` (the wins of the player N places to the agent's left).

    ## Rewards
    With `pay="round"`, the default, each round is rewarded as in `twentyone/TwentyOne-v0`. With `pay="match"`, only the
    last step has a reward, which treats the winners of the match as that environment treats the winners of a round.

    ## Start and end
    An episode is one match. Every round takes at least one step, and the step that ends a round also deals the next.

    ## Info
    `action_mask` marks the legal actions. `illegal_action` says whether the last action was illegal, in which case it
    was played as action 0. A step that ends a round fills in that round's `hands`, `winners` and `outcome`, and the
    `tally`. The lists go by player number, not by seat.

    ## Arguments
    The game's options are those of `twentyone/TwentyOne-v0`, plus `rounds` (10 by default) and `pay`.

    An opponent that is a plain function can read the tallies, so it must be called on each of its turns. That is far
    slower than looking its actions up in a table. docs/environments.md shows how to avoid it.

    Pass the options as keywords to `gym.make`, or in `rules={...}`. Every environment also takes `render_mode`,
    `illegal`, `reveal` and `legacy_info`, which docs/environments.md explains.

    ## References
    docs/twenty-one-solved.md shows how the order of the deal affects a match.

    ## Version history
    v0: the first version.
    """

    game_type = Match
    game: Match
    tally_readers: list[Policy]
    """The opponents' policies, if any of them reads the match's score. Otherwise empty.

    Such a policy has too many states to tabulate, so the opponents are called from Python, not compiled code.
    """

    def set_up(self, options: dict[str, Any]) -> tuple[Game, Any]:
        game, policies = read_game_and_opponents(Match, options)
        self.record_others("opponents", policies)
        self.is_compiled = all(policy.fits_a_table for policy in policies)
        self.tally_readers = [] if self.is_compiled else policies
        return game, opponent_tables(policies) if self.is_compiled else np.zeros((0, 0))

    def round_env(self) -> CardEnv:
        """Return the environment of one round, from a random seat.

        A single round has no match score. So if any opponent's policy reads the score, the default opponents play
        instead.
        """
        env = TwentyOneEnv(**self.game.round.options())
        if self.is_compiled:
            env.opponents, env.other_players = self.opponents, self.other_players
            env.others_read_as, env.notes = self.others_read_as, self.notes
        return env

    def wait_for_turn(self) -> float:
        if not self.tally_readers:
            return 0.0
        table, rules, players = self.tables[0], self.rules[0], self.game.players
        seen, reward = np.zeros((1, len(self.game.fields)), OBSERVATION_DTYPE), 0.0
        observe = jit_or_python(for_table(observe_player, self.game.name))
        while not is_over(table, rules) and table.turn != table.seat:
            opponent = (int(table.turn) + int(table.played)) % players
            observe(self.tables, self.rules, opponent, seen[0])
            policy = self.tally_readers[opponent_row(len(self.tally_readers), players, table.player, opponent)]
            action = int(sample(table.choices, policy.played(seen)[0]))
            if table.turn < table.seat:  # the agent is still to have its step in this round
                jit_or_python(for_table(move, self.game.name))(self.tables, self.rules, action)
            else:
                reward += self._move(action)
        table.legal = legal_actions(table, rules)
        self._mask[:] = 1, table.legal >> 1
        observe(self.tables, self.rules, int(table.player), self._observation)
        return reward

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self.tally_readers and not options:
            options = {"cards": ()}  # an empty stack deals at random, by the path that calls `wait_for_turn`
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        if not self.tally_readers:
            return super().step(action)
        played = int(self.tables[0].played)
        _, reward, _, _, info = super().step(action)
        reward += self.wait_for_turn()
        if self.tables[0].played > played:
            info |= self._reveal()
        info["action_mask"] = self._mask.copy()
        self._playing = not self.tables[0].done
        return self._observation.copy(), reward, not self._playing, False, info


make_vector = partial(vectorise, MatchEnv)
