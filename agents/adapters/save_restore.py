"""Restoring what scoring disturbs (`Backup`), and noticing when an agent changes its own variables (`Watch`)."""

import random
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import gymnasium as gym
import numpy as np

from ...envs.common.card_env import CardEnv
from .object_graph import Saved, is_tensor, is_torch_module, reachable, save_state


class Backup:
    """The saved state of what scoring disturbs, which is restored at the end of a `with` block.

    That is the environment whose layers are `env`, random generators, spaces, normalisers, the modes of torch modules,
    and the keys that look-ups add to a `defaultdict`, wherever `agents` or `env` hold them. All else is the user's,
    such as a log or what another thread is learning, and is left alone.
    """

    def __init__(self, *agents: Any, env: Iterable[Any] = ()) -> None:
        def is_users(thing: Any) -> bool:
            """An environment may hold the agent, a function or a network, which are no part of it."""
            return callable(thing) or any(thing is agent for agent in agents)

        def is_the_model(thing: Any) -> bool:
            """An environment's copy of `P` is large, and no play changes it."""
            return id(thing) in models

        layers = list(env)
        models = {id(layer._model_copies) for layer in layers if isinstance(layer, CardEnv)}
        found = reachable([*agents, *layers], stop_at=is_the_model)
        roots = [layer for layer in layers if not is_users(layer)]
        roots += [part for thing in found.values() for part in _disturbed_parts(thing)]
        self._disturbed = reachable(roots, stop_at=lambda thing: is_users(thing) or is_the_model(thing))
        self.held = list((found | self._disturbed).values())
        """Every object that was found by following references from the agents and the environment."""
        self._generators = _save_generators(self.held)
        self._saved = [saved for thing in self._disturbed.values() for saved in save_state(thing)]
        self._saved += [_save_attribute(module, "training") for module in filter(is_torch_module, self.held)]
        self._defaultdicts = [(thing, len(thing)) for thing in self.held if isinstance(thing, defaultdict)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()

    def restore(self) -> None:
        for mapping, size in self._defaultdicts:  # before the generators, from which a default may draw
            _drop_unused_keys(mapping, size)
        for saved in (*self._generators, *self._saved):
            saved.restore()

    def seed_spaces(self, seed: int) -> None:
        """Seed the Gymnasium spaces that have no generator yet, so that an agent's `space.sample()` repeats."""
        for space in self.held:
            if isinstance(space, gym.Space) and vars(space).get("_np_random") is None:
                vars(space)["_np_random"] = np.random.default_rng(seed)

    def drew_random_numbers(self) -> bool:
        return any(saved.has_changed() for saved in self._generators)

    def holds_a_network(self) -> bool:
        return any(map(is_torch_module, self.held))


class Watch(Backup):
    """A `Backup` that also saves the user's own variables, to tell whether they change. `restore` leaves them alone."""

    def __init__(self, *agents: Any, env: Iterable[Any] = ()) -> None:
        super().__init__(*agents, env=env)
        own = [thing for thing in self.held if id(thing) not in self._disturbed]
        self._variables = [saved for thing in own for saved in save_state(thing)]

    def variables_changed(self) -> bool:
        """Return whether the user's own variables, which `restore` leaves alone, have changed since they were saved."""
        return any(saved.has_changed() for saved in self._variables)

    def anything_changed(self) -> bool:
        """Return whether any saved state has changed, except for random generators and a `defaultdict`'s new keys."""
        return any(saved.has_changed() for saved in (*self._saved, *self._variables))

    def restore_everything(self) -> None:
        """Restore the user's variables too, as after a call of the agent's `reset`, which may have wiped anything."""
        self.restore()
        for saved in self._variables:
            saved.restore()


def _disturbed_parts(thing: Any) -> list[Any]:
    """Return the running statistics of a torch module, or `thing` itself if it is a space or a normaliser."""
    if is_torch_module(thing):
        return list(thing.buffers(recurse=False)) if hasattr(thing, "running_mean") else []
    is_normaliser = not isinstance(thing, type) and {"mean", "var"} <= set(getattr(thing, "__dict__", ()))
    return [thing] if is_normaliser or isinstance(thing, gym.Space) else []


def _save_attribute(owner: Any, name: str) -> Saved:
    return Saved(partial(getattr, owner, name), partial(setattr, owner, name), _equal)


def _save_generators(things: list[Any]) -> list[Saved]:
    """Save the global random generators, and any generators among `things`."""
    saved = [Saved(random.getstate, random.setstate, _equal), Saved(np.random.get_state, np.random.set_state, _equal)]
    if torch := sys.modules.get("torch"):
        saved.append(Saved(torch.get_rng_state, torch.set_rng_state, _equal))
    for thing in things:
        if isinstance(thing, np.random.Generator):
            saved.append(_save_attribute(thing.bit_generator, "state"))
        elif isinstance(thing, np.random.RandomState):
            saved.append(Saved(thing.get_state, thing.set_state, _equal))
        elif type(thing) is random.Random:
            saved.append(Saved(thing.getstate, thing.setstate, _equal))
    return saved


def _drop_unused_keys(mapping: defaultdict[Any, Any], size: int) -> None:
    """Remove the keys past the first `size`, except any that has since been given a value, as by another thread."""
    added = list(mapping.items())[size:]
    if not added or mapping.default_factory is None:
        return
    default = mapping.default_factory()
    default_is_random = not _equal(default, mapping.default_factory())
    for key, value in added:
        if isinstance(value, defaultdict) and isinstance(default, defaultdict):
            _drop_unused_keys(value, len(default))
        if default_is_random or _equal(value, default):
            mapping.pop(key, None)


def _equal(one: Any, other: Any) -> bool:
    """Return whether two states of a random generator, or two rows of a Q-table, are equal. They may hold arrays."""
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, tuple | list) and len(one) < 10:  # a longer one holds plain numbers, for which `==` is faster
        return len(one) == len(other) and all(map(_equal, one, other))
    if is_tensor(one):
        return bool(one.equal(other))
    return bool(np.array_equal(one, other) if hasattr(one, "shape") else one == other)
