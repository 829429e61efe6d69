"""From anything that a user calls a policy to a `Policy`, and from that to a file."""

import os
from pathlib import Path
from typing import Any

from ...core.compiled import Array
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.classic import Classic
from ...games.fields import FIRST_FIELDS
from ...games.game import Game
from ...games.policies.policy import Policy, warn_of_other_rules
from .. import baselines
from ..formats.parsing.cells import Legend
from ..formats.policy_file import write_policy
from .hints import Takes
from .outputs import HIT_OR_STICK
from .policies import table_of, tabulate
from .policy_reader import Reader, as_snapshot, read_for
from .policy_types import PolicyLike
from .wrappers.stack import UserEnv

__all__ = ["Reader", "as_policy", "as_snapshot", "save_policy", "tabulate"]


def as_policy(
    thing: PolicyLike,
    env: EnvLike | Game = DEFAULT_ENV,
    *,
    legend: Legend = None,
    name: str | None = None,
    takes: Takes = None,
    gives: str | None = None,
) -> Policy:
    """Turn a name, path, function, dict, array, network or agent into a policy for `env`.

    A function, network or agent stays in use, so the policy changes as it does; `snapshot()` keeps it as it is.
    A dict, an array or a file is copied. An agent with memory or chance of its own is refused.
    `legend`, `takes` and `gives` are those of `evaluate`.
    """
    policy = read_for(thing, env, takes, gives, legend)
    if not isinstance(thing, Policy):
        table_of(policy)
    return policy if name is None else policy.labelled(name)


def save_policy(
    policy: PolicyLike,
    path: str | os.PathLike[str],
    env: EnvLike | None = None,
    *,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    **options: Any,
) -> Path:
    """Write any policy to `path` as a table of probabilities, with no pickle.

    `env` is the game that it plays. Left out, that is a `Policy`'s own game; the textbook game for a
    policy of `(total, upcard, usable_ace)`, which then plays Blackjack too; or else Blackjack.
    """
    if env is None and not options and isinstance(policy, Policy):
        as_read = policy
    else:
        user_env = UserEnv(DEFAULT_ENV if env is None else env, **options).without_time_limit()
        as_read = Reader(user_env, takes, gives, legend).read(policy)
    snapshot = table_of(warn_of_other_rules(as_read)).labelled()
    if as_read.estimates is not None:  # which a snapshot does not keep
        snapshot.preferences = as_read.next_best
    is_named = isinstance(policy, Policy) or (isinstance(policy, str) and baselines.is_built_in(policy))
    if env is None and not options and not is_named:
        snapshot = _for_the_textbook_game(snapshot) or snapshot
    write_policy(snapshot, Path(path))
    return Path(path)


def _for_the_textbook_game(policy: Policy) -> Policy | None:
    """The same policy for the textbook game, if it reads and does no more than one for that could."""
    game, classic = policy.game, Classic()
    reads_more = set(game.fields) - policy.ignores - set(FIRST_FIELDS)
    if reads_more or policy.table.probabilities[:, HIT_OR_STICK:].any():
        return None

    def widened(observations: Array) -> Array:
        return game.rows(**classic.columns(observations))

    knows = policy.knows
    return Policy(
        classic,
        lambda seen: policy(widened(seen))[:, :HIT_OR_STICK],
        knows=knows and (lambda seen: knows(widened(seen))),
    )
