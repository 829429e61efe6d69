"""`ExactRewards`: a game's prompts with the true value of each move, to train a language model on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...agents.adapters.language.prompt_table import PromptTable, text_format_of
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...core.errors import check_number
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules
from ...games.states import UNKNOWN
from .mdp import Mdp

Completion = str | Sequence[Mapping[str, Any]]
"""A model's reply, alone or as the last message of a conversation."""


class ExactRewards:
    """A game's prompts as rows of a data set, and a reward function that pays a reply its move's true value.

    The values are the solver's, so a model that is trained on them is taught, and does not learn from play.

    Parameters
    ----------
    env
        A game's name, an environment id, or an environment, of one round on the infinite deck. A `TextWrapper` in it
        supplies the prompts and the parser.
    rules
        The game's options, such as `{"peek": True}`. They may also be given as keywords.
    policy
        The play under which each prompt's frequency is counted. By default it is the best play.
    penalty
        How far the reward of an unreadable or illegal reply is below that of the worst legal move.

    Examples
    --------
    >>> rewards = twentyone.ExactRewards("classic")
    >>> row = next(row for row in rewards.rows if "hard 20. The dealer shows a 10" in row["prompt"])
    >>> row["moves"], [round(value, 3) for value in row["values"]]
    (['stick', 'hit'], [0.435, -0.855])
    >>> paid = rewards.reward(completions=["I stand.", "Hmm."], moves=[row["moves"]] * 2, values=[row["values"]] * 2)
    >>> [round(reward, 3) for reward in paid]
    [0.435, -1.855]
    """

    def __init__(
        self,
        env: EnvLike = DEFAULT_ENV,
        *,
        rules: Rules = None,
        policy: PolicyLike | None = None,
        penalty: float = 1.0,
        **options: Any,
    ) -> None:
        check_number("penalty", penalty, 0)
        user_env = UserEnv(env, rules, **options)
        policy = None if policy is None else Reader(user_env).read(policy)  # by the observation that it was made for
        text_format, user_env = text_format_of(user_env), _with_the_shorter_ledger(user_env)
        self._format, self._penalty = replace(text_format, game=user_env.game), penalty
        self.rows = _rows(Mdp(user_env), PromptTable(self._format), policy)
        """A dict for each prompt that can come up, with these keys.

        - `prompt`: its text.
        - `moves`: the names of the legal moves.
        - `values`: what each of them wins on average, with the best play after it.
        - `frequency`: how many times a round it comes up.
        """

    def reward(
        self,
        prompts: object = None,
        completions: Sequence[Completion] = (),
        *,
        moves: Sequence[Sequence[str]],
        values: Sequence[Sequence[float]],
        **others: Any,
    ) -> list[float]:
        """Return each completion's reward. This is a reward function for TRL's `GRPOTrainer`.

        Parameters
        ----------
        prompts, **others
            The trainer's other arguments, which are not read.
        completions
            The model's replies, as texts or as lists of messages.
        moves, values
            Those columns of each completion's row.

        Returns
        -------
        list of float
            The value of each reply's move. If it has no legal one, that is the lowest value less `penalty`.
        """
        rewards = []
        for completion, legal, worth in zip(completions, moves, values, strict=True):
            reply = completion if isinstance(completion, str) else completion[-1].get("content") or ""
            by_action = {self._format.action_of(move, legal): value for move, value in zip(legal, worth, strict=True)}
            rewards.append(float(by_action.get(self._format.action_in(reply, legal), min(worth) - self._penalty)))
        return rewards


def _with_the_shorter_ledger(env: UserEnv) -> UserEnv:
    """Return the form of the game that pays each bet as it is finished, so that a value leaves out what is past."""
    other = env.game.other_form
    if other and len(other.ledger_fields) < len(env.game.ledger_fields) and not env.time_limit():
        return UserEnv(other.name, other.options())
    return env


def _rows(mdp: Mdp, table: PromptTable, policy: PolicyLike | None) -> list[dict[str, Any]]:
    """Return a row for each choice. Its values are means over its states, weighted by how often each comes up."""
    states = table.states.numbers(mdp.observations[:-1])
    choices = np.append(table.choice_numbers[states], UNKNOWN)  # the last state is the terminal one
    visits, random_visits = (mdp.occupancy(one).sum(axis=1) for one in (policy, "random"))
    q_values, rows = mdp.q_values(), []
    for number, choice in enumerate(table.choices):
        own = np.flatnonzero(choices == number)
        if not len(own):
            continue
        weights = visits[own] if visits[own].any() else random_visits[own]
        values = np.average(q_values[own][:, choice.actions], axis=0, weights=weights)
        frequency = float(visits[own].sum())
        rows.append(
            {"prompt": choice.prompt, "moves": list(choice.moves), "values": values.tolist(), "frequency": frequency}
        )
    return rows
