"""Verifying a tabulated policy: run the agent in its environment, and compare each action with the table."""

import itertools
from functools import partial

import numpy as np

from ...core.compiled import Array
from ...games.policies.policy import Policy
from .agent import Agent, Decision, rollout
from .misreading import CHANGES_ITSELF, DRAWS_RANDOM_NUMBERS
from .save_restore import Watch
from .wrappers.one_hot import only_flattens
from .wrappers.probing import AgentInput, FixedObservationEnv, NotTabular, fixed_observations, flat, recording
from .wrappers.stack import UserEnv, names_of

REAL_STEPS = 600
"""How many steps an agent plays to check that it acts as its tabulated policy does: some 300 or 400 rounds."""
STEPS_OF_A_PURE_NETWORK = 10
"""How many are enough for a network that is known to have no memory or chance, so only a misreading could show."""
ASKED_AGAIN = 2048
"""At how many random states an agent is queried again, each time that it is checked against its table."""
TRIALS_IF_SUSPECT, TRIALS_OF_A_NETWORK = 24, 2
"""How many extra checks an agent gets if it draws random numbers or changes its state, to catch rare moves.

The second number is for an agent with a neural network, which is slow to query.
"""
TOLERANCE = 1e-4
"""How far equal probabilities may differ. A network's differ a little between a batch and a single observation."""
DIFFERENT = "it gives different answers to the same observation, from memory or by chance"


def verified_snapshot(policy: Policy, agent: Agent, env: UserEnv) -> Policy:
    """Return `policy`, tabulated if it fits. Raise `NotTabular` if the real play of its `agent` departs from it."""
    if reason := env.memory():
        raise NotTabular(reason)
    rng = np.random.default_rng(0)
    is_pure = agent.is_pure_on(env)
    decisions = _real_play(agent, env, rng, STEPS_OF_A_PURE_NETWORK if is_pure else REAL_STEPS)
    if agent.is_recurrent:
        raise NotTabular("it carries a memory from one step to the next")
    if agent.changed_its_answers:
        raise NotTabular(DIFFERENT)
    watch = None if agent.is_known_to_repeat_itself else Watch(*agent.things, env=env.wrappers)
    _check_moves(policy, decisions, env, rng)  # before all the work of a table
    snapshot = policy.snapshot()
    _check_moves(snapshot, decisions, env, rng)
    _ask_again(policy, snapshot, decisions, rng)
    if watch is None:
        return snapshot
    draws, changes_itself = watch.drew_random_numbers(), watch.variables_changed()
    if draws or watch.anything_changed():
        for _ in range(TRIALS_OF_A_NETWORK if watch.holds_a_network() else TRIALS_IF_SUSPECT):
            _check_moves(snapshot, _real_play(agent, env, rng, REAL_STEPS // 4), env, rng)
            _ask_again(policy, snapshot, decisions, rng)
    elif not is_pure and not agent.changes_itself:
        agent.has_proved_pure()
    doubts = (DRAWS_RANDOM_NUMBERS if draws else "", CHANGES_ITSELF if changes_itself else "")
    snapshot.reading = snapshot.reading.doubting(*doubts)
    return snapshot


def _real_play(agent: Agent, env: UserEnv, rng: np.random.Generator, steps: int) -> list[Decision]:
    """Return `steps` steps of a rollout, or raise `NotTabular` if the wrappers have memory or alter the game."""
    with recording(env, int(rng.integers(2**62))) as recorder:
        decisions = list(itertools.islice(rollout(agent, recorder, rng), steps))
    if env.wrappers:
        if recorder.truncations or len(recorder.moves) != len(decisions):
            raise NotTabular(f"the game is dealt or played differently under {names_of(env.wrappers)}")
        _check_wrappers(decisions, env)
    return decisions


def _check_wrappers(decisions: list[Decision], env: UserEnv) -> None:
    """Check that the wrappers transform each observation and action, taken alone, just as they did in the rollout."""
    observations = np.array([decision.agent_input.observation for decision in decisions])
    with fixed_observations(env) as fixed_env:
        inputs = fixed_env.inputs_for(observations)
        if only_flattens(env):
            are_same = np.array_equal(inputs.batch().shown, [decision.agent_input.shown for decision in decisions])
        else:
            are_same = all(map(partial(_is_repeated, fixed_env), decisions, inputs.one_by_one()))
    if not are_same:
        raise NotTabular(f"there is memory or chance in {names_of(env.wrappers)}")


def _is_repeated(fixed_env: FixedObservationEnv, decision: Decision, agent_input: AgentInput) -> bool:
    """Return whether the wrappers, which have just shown `agent_input`, repeat what they did at a step of a rollout."""
    same_input = np.array_equal(flat(agent_input.shown), flat(decision.agent_input.shown))
    return same_input and (decision.action is None or fixed_env.send(decision.action) == decision.move)


def _check_moves(policy: Policy, decisions: list[Decision], env: UserEnv, rng: np.random.Generator) -> None:
    """Check that `policy`, queried in a shuffled order, allows each move of a rollout, with the same probabilities."""
    decisions = [decisions[index] for index in rng.permutation(len(decisions))]
    expected = policy(np.array([decision.agent_input.observation for decision in decisions]))
    moves = [decision.move for decision in decisions]
    if not expected[np.arange(len(moves)), moves].all():
        raise NotTabular(DIFFERENT)
    asked = [index for index, decision in enumerate(decisions) if decision.probabilities is not None]
    if asked and env.passes_actions_on:
        _compare(np.array([decisions[index].probabilities for index in asked]), expected[asked])


def _ask_again(policy: Policy, snapshot: Policy, decisions: list[Decision], rng: np.random.Generator) -> None:
    """Check that `policy` still agrees with its snapshot at random states, since a rollout seldom visits a rare one."""
    if snapshot.fits_a_table:
        pool = snapshot.table.states.observations
    else:
        pool = np.array([decision.agent_input.observation for decision in decisions])
    observations = pool[rng.integers(len(pool), size=ASKED_AGAIN)]
    _compare(policy(observations), snapshot(observations))


def _compare(given: Array, expected: Array) -> None:
    if np.abs(given - expected).max() > TOLERANCE:
        raise NotTabular(DIFFERENT)
