"""A user's agent as something to score: a tabular policy if verification passes, or else a `StatefulAgent`."""

import itertools
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...games.policies.policy import Policy, Snapshot
from ...games.policies.reading import Described
from .agent import Agent, Decision, rollout
from .misreading import MAY_BE_SAMPLING
from .save_restore import Backup, Watch
from .verification import DIFFERENT, verified_snapshot
from .wrappers.probing import AgentInputs, FixedObservationEnv, NotTabular, RecordingEnv, fixed_observations, recording
from .wrappers.stack import UserEnv

_STEPS_BEFORE_RESET = 50
"""The length of the trial rollout that shows which of an agent's attributes change during play."""


class AgentPolicy(Policy):
    """The policy that `agent` follows in the game when it observes and acts through the wrappers of `env`.

    `has_gaps` says that the agent may have no action for some states.
    """

    def __init__(self, agent: Agent, env: UserEnv, ignores: Iterable[str] = (), has_gaps: bool = False) -> None:
        self.agent, self.env = agent, env
        knows = partial(self._guarded, self._knows) if has_gaps else None
        self._unguarded = partial(agent.where_asked, self._probabilities)
        super().__init__(env.game, partial(self._guarded, self._unguarded), agent.name, ignores, knows)

    def backup(self) -> Backup:
        return Backup(*self.agent.things, env=self.env.layers)

    def _guarded(self, ask: Callable[[Array], Array], observations: Array) -> Array:
        """Return `ask(observations)`, with the agent in eval mode, and restore what the query disturbs."""
        is_one_plain_call = len(observations) == 1 and not self.env.wrappers  # as in the user's own loop
        with nullcontext() if is_one_plain_call else self.agent.guard(self.env), self.agent.eval_mode():
            return ask(observations)

    def one_at_a_time(self, observations: Array) -> Array:
        """Return the action probabilities at `observations`, with each given to the agent in a batch of its own."""

        def ask_singly(asked: Array) -> Array:
            return np.concatenate([self._probabilities(observation[None]) for observation in asked])

        return self._guarded(partial(self.agent.where_asked, ask_singly), observations)

    def _knows(self, observations: Array) -> Array:
        observations = observations.astype(np.int64)
        with fixed_observations(self.env) as fixed_env:
            return np.asarray(~self.agent.is_asked(observations) | self.agent.knows(fixed_env.inputs_for(observations)))

    def _probabilities(self, observations: Array) -> Array:
        """Query the agent through the wrappers, and return the probability of each of the game's moves."""
        self.agent.begin_episode()
        with fixed_observations(self.env) as fixed_env:
            choices = self.agent.choose(fixed_env.inputs_for(observations))
            if self.env.passes_actions_on or self.agent.names_moves:
                return choices
            return self._after_wrappers(fixed_env, observations, choices)

    def _after_wrappers(self, fixed_env: FixedObservationEnv, observations: Array, choices: Array) -> Array:
        """Return the probability of each of the game's moves, after the wrappers transform the agent's actions."""
        legal = self.game.masks(observations)
        probabilities = np.zeros(legal.shape)
        for row, choice in enumerate(choices):
            chances = [(choice, 1.0)] if choices.ndim == 1 else enumerate(choice.tolist())
            for action, chance in chances:
                if chance > 0:
                    fixed_env.show(observations[row], legal[row])
                    probabilities[row, fixed_env.send(action)] += chance
        return probabilities

    def snapshot(self) -> Policy:
        return tabulate_or_refuse(self)

    def verified(self) -> "Scorable":
        """Return the agent's policy, tabulated if it fits, or a `StatefulAgent` if its real play departs from that."""
        # Between one question and the next nothing is put back, or memory and chance would not show.
        knows = self.knows and self._knows
        unguarded = Policy(self.game, self._unguarded, self.name, self.ignores, knows, self.notes)
        # The first questions may have filled its memory, which then shows only if it is reset between episodes.
        about_reset = self._find_how_to_reset() if self.agent.changes_itself else None
        unguarded.reading = self.reading.adding(about_reset or "")
        with self.in_play() as backup:
            try:
                snapshot = verified_snapshot(unguarded, self.agent, self.env)
                reason = ""
            except NotTabular as error:
                reason, drew_random_numbers = str(error), backup.drew_random_numbers()
        if reason:
            reading = unguarded.reading.doubting(MAY_BE_SAMPLING if drew_random_numbers and reason == DIFFERENT else "")
            about_reset = self._find_how_to_reset() if about_reset is None else about_reset
            return StatefulAgent(self.labelled(reading=reading.adding(about_reset)), reason)
        if snapshot.fits_a_table:
            return Snapshot(self.labelled(reading=snapshot.reading), snapshot.table)
        guarded = Policy(self.game, self.function, self.name, self.ignores, self.knows, self.notes)
        return guarded.labelled(reading=snapshot.reading)

    @contextmanager
    def in_play(self) -> Iterator[Backup]:
        """Enter a context for rollouts, at whose end the environment, random generators and the like are restored."""
        with ExitStack() as stack:
            if self.agent.reset_clears_something:
                stack.callback(Watch(*self.agent.things, env=self.env.layers).restore_everything)
            backup = stack.enter_context(self.backup())
            stack.enter_context(self.agent.eval_mode())
            if torch := sys.modules.get("torch"):  # on single observations, more threads only wait for each other
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
            yield backup

    def _find_how_to_reset(self) -> str:
        def play_a_little() -> None:
            with self.in_play(), recording(self.env, 0) as recorder:
                list(itertools.islice(rollout(self.agent, recorder, np.random.default_rng(0)), _STEPS_BEFORE_RESET))

        return self.agent.find_how_to_reset(play_a_little)


class StatefulAgent(Described):
    """An agent whose actions do not follow from the observation alone, so that it is scored by playing it for real.

    `reason` says why: the agent or a wrapper has memory or randomness of its own, or there is a time limit.
    """

    fits_a_table = False

    def __init__(self, policy: AgentPolicy, reason: str) -> None:
        super().__init__(policy.game, policy.name, policy.notes)
        self.policy, self.reason = policy, reason
        self.is_slow = policy.backup().holds_a_network()
        self.reading = policy.reading.adding(f"it is played for real, because {reason}")

    def __repr__(self) -> str:
        return f"<StatefulAgent {self.name!r} for {self.game.name}>"

    @contextmanager
    def playing(self, seed: int) -> Iterator[tuple[RecordingEnv, Iterator[Decision]]]:
        """Start a seeded, endless rollout on the user's environment, and yield its recorder and its steps."""
        agent, rng = self.policy.agent, np.random.default_rng(seed)
        with self.policy.in_play() as backup, recording(self.policy.env, int(rng.integers(2**62))) as recorder:
            seed_global_generators(int(rng.integers(2**32)))
            backup.seed_spaces(int(rng.spawn(1)[0].integers(2**32)))
            yield recorder, rollout(agent, recorder, rng)


Scorable = Policy | StatefulAgent


def tabulate(policy: Scorable, env: UserEnv | None = None) -> Scorable:
    """Freeze a policy as a table, if its states can be listed.

    Return a `StatefulAgent` instead if the policy has memory or randomness of its own, or if `env` has a time limit.
    """
    if isinstance(policy, StatefulAgent):
        return policy
    if isinstance(policy, AgentPolicy):
        return policy.verified()
    if env is None or not env.time_limit():
        return policy.snapshot()
    played = AgentPolicy(_PolicyAgent(policy.snapshot()), env)
    played.reading, played.notes = replace(policy.reading, evidence=()), policy.notes
    return played.verified()


def tabulate_or_refuse(policy: Scorable) -> Policy:
    """Tabulate a policy, and raise `InputError` if it turns out to have memory or randomness of its own."""
    snapshot = tabulate(policy)
    if isinstance(snapshot, StatefulAgent):
        raise InputError(
            f"{snapshot.name} is no table, because {snapshot.reason}: evaluate and compare play it for real"
        )
    return snapshot


class _PolicyAgent(Agent):
    """A `Policy` behind the `Agent` interface."""

    names_moves = True

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy, policy.name, policy.game)
        self.policy = policy

    def answer(self, inputs: AgentInputs) -> Array:
        return np.asarray(self.policy(inputs.observations))


def seed_global_generators(seed: int) -> None:
    """Seed the global generators of Python and NumPy, and that of PyTorch if it has been imported."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (the agent may draw from it)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
