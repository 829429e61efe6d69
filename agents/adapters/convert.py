"""The public functions that convert any agent to a `Policy`, and save any agent as a policy file."""

import os
from pathlib import Path
from typing import Any

from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.factory import EnvLike, make_env
from ...games.catalogue import DEFAULT_ENV
from ...games.classic import Classic
from ...games.fields import FIRST_FIELDS
from ...games.game import Game
from ...games.options import Rules, merge_rules
from ...games.policies.policy import Policy, warn_of_other_rules
from .. import named_policies
from ..formats.parsing.cells import Legend
from ..formats.policy_file import write_policy
from .input_output_hints import Takes
from .language.asking import Asking
from .outputs import HIT_OR_STICK
from .policies import tabulate_or_refuse
from .policy_reader import Reader, read_for
from .policy_types import PolicyLike
from .wrappers.stack import UserEnv


def as_policy(
    thing: PolicyLike,
    env: EnvLike | Game = DEFAULT_ENV,
    *,
    rules: Rules = None,
    legend: Legend = None,
    name: str | None = None,
    takes: Takes = None,
    gives: str | None = None,
    answers: str | os.PathLike[str] | None = None,
    samples: int = 1,
    **options: Any,
) -> Policy:
    """Convert a name, path, function, dict, array, network or agent to a `Policy`.

    A function, network or agent stays in use, so the policy changes as that does; `Policy.snapshot` freezes it.
    A dict, an array or a file is copied, and so are the replies of a language model.

    Parameters
    ----------
    thing
        A built-in policy's name, the path of a run folder or a file, a function, a network, an agent, or a Q-table.
    env
        The game to play: a name, an id, a `Game`, or an environment with any wrappers that the agent needs.
    rules
        The game's options, such as `{"decks": 6}`. They can be set only if `env` is a name or an id.
    legend
        What the codes in a chart or a dict mean, such as `{"0": "stand", "1": "hit"}`.
    name
        The policy's name in results.
    takes
        The agent's input: its fields in order, "observation", "batch", "one_hot", "state" or "text". By default it is
        inferred, but never as "text".
    gives
        The agent's output: "action", "probabilities", "q_values" or "logits". By default it is inferred.
    answers, samples
        For a language model, as in `evaluate`.
    **options
        The game's options as keywords, in place of `rules`.

    Returns
    -------
    Policy
        A policy that takes the game's own observations, whatever wrappers `env` has.

    Raises
    ------
    InputError
        If `thing` cannot be read, can be read in two ways that play differently, or has memory or randomness of its
        own. `evaluate` can still score an agent with memory or randomness, by simulation.

    Examples
    --------
    >>> policy = twentyone.as_policy(lambda observation: observation[0] < 17, "classic", rules={"sab": False})
    >>> policy.act((16, 10, 0))
    1
    >>> policy((20, 10, 0)).tolist()
    [1.0, 0.0]
    """
    if options := merge_rules(rules, options):
        if isinstance(env, Game):
            raise InputError(f"{', '.join(options)} cannot be set on a game that is already made")
        env = make_env(env, **options)
    policy = read_for(thing, env, takes, gives, legend, Asking(answers, samples))
    if not isinstance(thing, Policy):
        tabulate_or_refuse(policy)  # to refuse an agent that is not tabular
    return policy if name is None else policy.labelled(name)


def save_policy(
    policy: PolicyLike,
    path: str | os.PathLike[str],
    env: EnvLike | None = None,
    *,
    rules: Rules = None,
    legend: Legend = None,
    takes: Takes = None,
    gives: str | None = None,
    **options: Any,
) -> Path:
    """Save a policy as a file of each state's action probabilities. The file holds no pickle.

    Parameters
    ----------
    policy
        Anything that `as_policy` takes.
    path
        The file to write, which by convention ends in `.npz`.
    env
        The game that the policy plays: a name, an id, or an environment with any wrappers. The default is "blackjack",
        with two exceptions if no rules are given either. A `Policy` keeps its own game. An agent that reads only
        `(total, dealer_upcard, usable_ace)`, and only hits or stands, is saved for "classic", and plays Blackjack too.
    rules
        The game's options, such as `{"decks": 6}`. They cannot be set on an environment that is already made.
    legend, takes, gives
        How to read `policy`, as for `as_policy`.
    **options
        The game's options as keywords, in place of `rules`.

    Returns
    -------
    Path
        The path of the file, which `evaluate` and `as_policy` can read.

    Examples
    --------
    >>> path = twentyone.save_policy(lambda observation: observation[0] < 17, "stick-17.npz", "classic")
    >>> round(twentyone.evaluate(path, "classic").value, 4)
    -0.0759
    """
    options = merge_rules(rules, options)
    if env is None and not options and isinstance(policy, Policy):
        as_read = policy
    else:
        user_env = UserEnv(DEFAULT_ENV if env is None else env, **options).without_time_limit()
        as_read = Reader(user_env, takes, gives, legend).read(policy)
    snapshot = tabulate_or_refuse(warn_of_other_rules(as_read)).labelled()
    if as_read.estimates or as_read.assumed_q_values:  # which a snapshot does not keep
        snapshot.preferences = as_read.next_best
    is_named = isinstance(policy, Policy) or (isinstance(policy, str) and named_policies.is_built_in(policy))
    if env is None and not options and not is_named:
        snapshot = _for_classic(snapshot) or snapshot
    write_policy(snapshot, Path(path))
    return Path(path)


def _for_classic(policy: Policy) -> Policy | None:
    """Return `policy` as a policy for the classic game, or None if it uses fields or actions that classic lacks."""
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
