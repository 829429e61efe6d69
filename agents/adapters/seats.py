"""Reading the agents of a table that has no fixed opponents: one for all the seats, or a list with one for each."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...envs.common.every_seat import EverySeat, masked_observation_space
from ...envs.common.opponents import DOCUMENTED_OPPONENT
from ...games.policies.policy import Policy, legal_in
from ...games.policies.reading import Described, Reading
from .callables.input_forms import AS_IT_IS, BATCH, CalledAgent
from .callables.methods import can_be_called
from .misreading import FAILS_ELSEWHERE
from .object_graph import reachable
from .policies import AgentPolicy, Scorable, StatefulAgent, tabulate
from .policy_reader import Reader
from .wrappers.stack import UserEnv

_WHAT_IT_SEES = 'Here an agent cannot look at the environment: the observation\'s field "seat" says whose turn it is.'
_NOT_THESE_SEATS = f"is the best response to {DOCUMENTED_OPPONENT}, whoever has the other seats: see also equilibrium"


def is_list_of_policies(thing: object) -> bool:
    """Return whether `thing` lists policies. A list of nothing but numbers, lists and arrays is a Q-table."""
    if not isinstance(thing, list | tuple) or can_be_called(thing):
        return False
    return any(isinstance(one, str | os.PathLike | Mapping | Described) or can_be_called(one) for one in thing)


def read_seat(thing: Any, reader: Reader, table: EverySeat | None) -> tuple[Policy, Policy]:
    """Return an agent as it is read, and frozen as a table. `table` is the user's environment of every seat, if any."""
    may_take_dicts = table and table.observes_dicts and can_be_called(thing) and not isinstance(thing, Described)
    with ExitStack() as stack:
        for held in reachable([thing]).values():
            if isinstance(held, EverySeat):
                stack.enter_context(_without_its_state(held))
        as_read, frozen = _read_array_or_dict(thing, reader) if may_take_dicts else _read(thing, reader)
    if isinstance(frozen, StatefulAgent):
        raise InputError(
            f"{frozen.name} cannot be scored in self-play, because {frozen.reason}: "
            "give an agent without memory, and if it samples its moves, give its probabilities or its logits"
        )
    if FAILS_ELSEWHERE in frozen.reading.doubts:
        raise InputError(f"{frozen.name} fails on states that other players can lead to: it needs a move for each")
    if isinstance(thing, str) and thing == "optimal":
        frozen = frozen.labelled(reading=frozen.reading.doubting(_NOT_THESE_SEATS))
    return as_read, frozen


def _read(thing: Any, reader: Reader) -> tuple[Policy, Scorable]:
    as_read = reader.read(thing)
    return as_read, tabulate(as_read, reader.env)


@contextmanager
def _without_its_state(table: EverySeat) -> Iterator[None]:
    """Take away the state of play, so that an agent that reads it fails, and does not see one turn in every state."""
    state = {name: vars(table).pop(name) for name in table.state_attributes if name in vars(table)}
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}\n{_WHAT_IT_SEES}") from error.__cause__
    finally:
        vars(table).update(state)


class PettingZooDict(gym.ObservationWrapper[Any, Any, Any]):
    """Shows a single-agent environment's observation as PettingZoo's environments do: in a dict, beside its mask."""

    def __init__(self, env: CardEnv) -> None:
        super().__init__(env)
        self.game, self.observation_space = env.game, masked_observation_space(env.game)

    def observation(self, observation: Array) -> dict[str, Array]:
        return {"observation": observation, "action_mask": self.game.masks(observation).astype(np.int8)}


def _read_array_or_dict(thing: Any, reader: Reader) -> tuple[Policy, Scorable]:
    """Read an agent that takes PettingZoo's dict, or the array in it. On the wrong one, it fails or has one answer."""
    try:
        as_read, frozen = _read(thing, reader)
    except InputError as on_arrays:
        try:
            return _read_dict(thing, reader)
        except InputError as on_dicts:
            raise InputError(f"{on_arrays}\nGiven PettingZoo's dict, {str(on_dicts).splitlines()[0]}") from None
    if isinstance(frozen, Policy) and _has_one_answer(frozen):
        with suppress(InputError):
            return _read_dict(thing, reader)
    return as_read, frozen


def _has_one_answer(policy: Policy) -> bool:
    """Return whether a policy plays alike in every state where it has a choice."""
    played = policy.table.played[legal_in(policy.game, policy.table.states).all(axis=1)]
    return bool((played == played[0]).all())


def _read_dict(thing: Any, reader: Reader) -> tuple[Policy, Scorable]:
    as_read, frozen = _read(thing, replace(reader, env=UserEnv(PettingZooDict(reader.env.bare))))
    agent = as_read.agent if isinstance(as_read, AgentPolicy) else None
    if not isinstance(agent, CalledAgent) or agent.form.fields or agent.form.packing not in (AS_IT_IS, BATCH):
        raise InputError(f"{as_read.name} does not take it as it is")  # the reader has also tried it flattened
    return as_read, frozen


def by_seat(policies: Sequence[Policy]) -> Policy:
    """Join tabular policies into one that plays as `policies[i]` in seat `i`. An observation says which seat it is."""
    game = policies[0].game

    def in_own_seat(functions: Sequence[Callable[[Array], Array]], observations: Array) -> Array:
        answers = np.stack([function(observations) for function in functions])
        return np.asarray(answers[game.columns(observations)["seat"], np.arange(len(observations))])

    knows = partial(in_own_seat, [policy.knows for policy in policies if policy.knows])
    notes = [note for policy in policies for note in policy.all_notes()]
    name = "/".join(policy.name for policy in policies)
    joined = Policy(game, partial(in_own_seat, policies), name, knows=knows, notes=notes)
    return joined.labelled(reading=Reading("a policy for each seat")).snapshot()
