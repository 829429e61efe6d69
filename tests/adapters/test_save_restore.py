"""Wherever an agent keeps a memory, a change to it is noticed, and is undone only on request."""

import random
import sys
from collections import deque
from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC

from twentyone.agents.adapters.save_restore import Backup, Watch

CALLS = 0
this_module = sys.modules[__name__]


def in_a_global():
    global CALLS
    CALLS += 1
    return CALLS


def in_a_module():
    this_module.CALLS += 1
    return this_module.CALLS


def in_a_closure():
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls

    return count


def grow(collection):
    (collection.add if isinstance(collection, set) else collection.append)(len(collection))
    return len(collection)


def add_one(numbers):
    numbers[0] += 1
    return int(numbers[0])


class InAnAttribute:
    calls = 0

    def count(self):
        self.calls += 1
        return self.calls


class InTheClass(InAnAttribute):
    def count(self):
        InAnAttribute.calls += 1
        return InAnAttribute.calls


class InASlot:
    __slots__ = ("calls", "never_set")

    def __init__(self):
        self.calls = 0

    def __call__(self):
        self.calls += 1
        return self.calls


COUNTERS = {
    "global": in_a_global,
    "module": in_a_module,
    "closure": in_a_closure(),
    "attribute": InAnAttribute().count,
    "class": InTheClass().count,
    "slot": InASlot(),
    "list": partial(grow, []),
    "set": partial(grow, collection=set()),
    "deque": lambda held=SimpleNamespace(log=deque()): grow(held.log),  # noqa: B008
    "dict": partial(add_one, {0: 0}),
    "array": partial(add_one, np.zeros(1)),
}


@pytest.mark.parametrize("place", COUNTERS)
def test_a_counter_is_noticed_and_restored_only_on_request(place):
    count = COUNTERS[place]
    watch = Watch(count)
    assert not watch.anything_changed()
    first = count()
    assert watch.variables_changed() and not watch.drew_random_numbers()
    watch.restore()
    assert count() == first + 1
    watch.restore_everything()
    assert count() == first


@pytest.mark.parametrize("make", [random.Random, np.random.RandomState, np.random.default_rng])
def test_a_generator_is_restored_and_is_no_variable(make):
    rng = make(0)
    with Watch(lambda: rng) as watch:
        first = rng.random()
        assert watch.drew_random_numbers() and not watch.anything_changed()
    assert rng.random() == first


def test_an_agent_that_its_environment_holds_is_no_part_of_it():
    env = gym.Wrapper(gym.make(CLASSIC))
    env.agent, env.counter = InAnAttribute(), InAnAttribute()
    before = env.agent.calls
    with Backup(env.agent, env=[env]):
        env.agent.count(), env.counter.count()
    assert (env.agent.calls, env.counter.calls) == (before + 1, before)
