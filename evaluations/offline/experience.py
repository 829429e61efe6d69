"""`collect`: a policy's transitions as arrays, for off-policy and offline work."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.policies import StatefulAgent, tabulate
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...core.compiled import Array
from ...core.errors import InputError, as_count, check_flag, check_whole
from ...core.intervals import student_t
from ...core.progress import Progress
from ...core.streams import MAX_SEED
from ...envs.common.card_env import OBSERVATION_DTYPE
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules
from ...games.policies.policy import Policy, warn_of_other_rules
from ..simulation.episodes import Episodes, Steps
from ..text_table import around, interval_text, signed
from .minari_export import to_minari

MAX_ROUNDS = 20_000_000
_KEYS = (
    *("episodes", "observations", "masks", "actions", "probabilities"),
    *("rewards", "next_observations", "next_masks", "terminated"),
)


@dataclass(frozen=True)
class Estimate:
    """A policy's value, as importance sampling estimates it."""

    value: float
    """The estimated mean return of an episode."""
    interval: tuple[float, float]
    """The estimate's 95% confidence interval."""
    effective_episodes: float
    """The effective sample size: about how many of the target policy's own episodes would say as much."""
    method: str = "simulated"

    def __str__(self) -> str:
        return f"{signed(self.value)} ({interval_text(self.interval)})"


@dataclass(frozen=True, repr=False)
class Experience:
    """Transitions as arrays, as `collect` returns them, with a row for each step in the order of play."""

    env: UserEnv
    behaviour: Policy
    """The policy that played."""
    episodes: Array
    """The index, from 0, of the episode that each step belongs to."""
    observations: Array
    """The observation before each step, as the unwrapped environment gives it."""
    action_mask: Array
    """Which actions were legal."""
    actions: Array
    """The actions that were taken."""
    probabilities: Array
    """The probability with which the behaviour policy took each action."""
    rewards: Array
    """The reward of each step."""
    next_observations: Array
    """The observation after each step."""
    next_action_mask: Array
    """Which actions were legal after each step."""
    terminated: Array
    """Whether each step ended its episode."""

    @cached_property
    def masks(self) -> Array:
        """Alias of `action_mask`."""
        return self.action_mask

    @cached_property
    def next_masks(self) -> Array:
        """Alias of `next_action_mask`."""
        return self.next_action_mask

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Experience of {self.behaviour.name}: {len(self):,} steps in {len(self.returns):,} episodes>"

    def arrays(self) -> dict[str, Array]:
        """Return the arrays by name, as `np.savez` takes them. The masks' keys are `masks` and `next_masks`."""
        return {key: getattr(self, key) for key in _KEYS}

    @property
    def returns(self) -> Array:
        """Each episode's return."""
        return np.bincount(self.episodes, self.rewards)

    def importance_sampling(
        self, target: PolicyLike, weighted: bool = False, *, takes: Takes = None, gives: str | None = None
    ) -> Estimate:
        """Estimate another policy's mean return by importance sampling (Sutton and Barto, Section 5.5).

        Parameters
        ----------
        target
            The policy to evaluate. It may make only moves that the behaviour policy makes too.
        weighted
            Whether to use weighted importance sampling, in place of ordinary.
        takes, gives
            As for `evaluate`.

        Returns
        -------
        Estimate
            The value, with its interval.
        """
        check_flag("weighted", weighted)
        policy = _read_memoryless(target, self.env, takes, gives)
        played, behaved = policy.played(self.observations), self.behaviour.played(self.observations)
        ratios = played[np.arange(len(self)), self.actions] / self.probabilities
        firsts = np.flatnonzero(np.diff(self.episodes, prepend=-1))
        weights, returns = np.multiply.reduceat(ratios, firsts), self.returns

        departures = np.cumsum(ratios == 0) - (ratios == 0)
        is_on_its_way = departures == departures[firsts][self.episodes]
        uncovered = is_on_its_way & ((played > 0) & (behaved == 0)).any(axis=1)
        if uncovered.any():
            hand = policy.game.describe(self.observations[uncovered.argmax()])
            raise InputError(f"{policy.name} makes a move on {hand} that {self.behaviour.name} never makes")
        if len(weights) < 2 or not weights.any():
            raise InputError(f"too few of these episodes could have been played by {policy.name}: collect more")

        value = float(weights @ returns / (weights.sum() if weighted else len(weights)))
        deviations = weights * (returns - value) / weights.mean() if weighted else weights * returns
        margin = student_t(len(weights)) * float(deviations.std(ddof=1)) / len(weights) ** 0.5
        return Estimate(value, around(value, margin), float(weights.sum() ** 2 / (weights**2).sum()))

    def to_minari(self, dataset_id: str, **metadata: Any) -> Any:
        """Save a local Minari data set, with an id such as `"blackjack/random-v0"`. This needs the `minari` extra."""
        return to_minari(dataset_id, self.env.bare, self.arrays(), {"algorithm_name": self.behaviour.name} | metadata)


def _read_memoryless(thing: PolicyLike, env: UserEnv, takes: Takes, gives: str | None) -> Policy:
    policy = tabulate(warn_of_other_rules(Reader(env, takes, gives).read(thing)), env)
    if isinstance(policy, StatefulAgent):
        raise InputError(f"the probabilities of {policy.name} are not known, because {policy.reason}")
    return policy


def _columns(steps: Steps, policy: Policy) -> dict[str, Array]:
    actions = np.arange(len(policy.game.actions))
    return {
        "episodes": steps.episodes,
        "observations": steps.observations.astype(OBSERVATION_DTYPE),
        "action_mask": policy.game.masks(steps.observations),
        "actions": steps.actions,
        "probabilities": steps.played[np.arange(len(steps.actions)), steps.actions],
        "rewards": steps.rewards,
        "next_observations": steps.next_observations.astype(OBSERVATION_DTYPE),
        "next_action_mask": (steps.next_legal[:, None] >> actions) & 1 == 1,
        "terminated": steps.terminated,
    }


def _append(arrays: dict[str, Array], by_time: list[dict[str, Array]]) -> None:
    """Append episodes given by time step to `arrays`, sorted by episode. Arrays grow in place, to save memory."""
    order = np.argsort(np.concatenate([columns["episodes"] for columns in by_time]), kind="stable")
    for name in by_time[0]:
        rows = np.concatenate([columns[name] for columns in by_time])[order]
        array = arrays.setdefault(name, rows[:0].copy())
        array.resize((len(array) + len(rows), *rows.shape[1:]), refcheck=False)
        array[-len(rows) :] = rows


def collect(
    policy: PolicyLike,
    env: EnvLike = DEFAULT_ENV,
    episodes: int = 1000,
    seed: int = 0,
    *,
    rules: Rules = None,
    takes: Takes = None,
    gives: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Experience:
    """Play a policy, and keep every transition, for off-policy and offline learning.

    Any probability that the policy gives to illegal actions counts as action 0's, as it does in an environment.

    Parameters
    ----------
    policy
        Anything that `evaluate` takes, but for an agent with memory or randomness of its own.
    env
        A game's name, an environment id, or an environment with any wrappers.
    episodes
        How many episodes to play.
    seed
        The seed of the cards. They are the cards that `evaluate` deals from the same seed.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    takes, gives, progress
        As for `evaluate`.

    Returns
    -------
    Experience
        The transitions, as arrays.

    Examples
    --------
    >>> data = twentyone.collect("random", "classic", episodes=100)
    >>> len(data.returns), data.observations.shape[1]
    (100, 3)
    """
    user_env = UserEnv(env, rules, **options)
    episodes = as_count("episodes", episodes, 1, int(MAX_ROUNDS / user_env.game.rounds_an_episode))
    check_whole("seed", seed, 0, MAX_SEED)
    if not user_env.bare.is_compiled:
        raise InputError("opponents that read the tally are not compiled, so collect cannot play them")
    behaviour, arrays = _read_memoryless(policy, user_env, takes, gives), dict[str, Array]()
    batches = groupby(Episodes(user_env.bare, behaviour).steps(int(seed), episodes), lambda steps: steps.first)
    for _, batch in batches:
        _append(arrays, [_columns(steps, behaviour) for steps in batch])
        if progress:
            progress(int(arrays["episodes"][-1]) + 1, episodes)
    return Experience(user_env, behaviour, **arrays)
