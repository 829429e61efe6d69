"""The net under every reading: the real agent plays real cards, and must do as its table says."""

import itertools

import numpy as np

from ...core.compiled import Array
from ...games.policies.policy import Policy
from .agent import Agent, Decision, rollout
from .notes import CHANGES_ITSELF, DRAWS_RANDOM_NUMBERS
from .snapshot import Watch
from .wrappers.probing import NotTabular, fixed_observations, flat, recording
from .wrappers.stack import UserEnv, names_of

REAL_STEPS = 600
"""Some 300 or 400 rounds."""
ASKED_AGAIN = 2048
TRIALS_IF_SUSPECT, TRIALS_OF_A_NETWORK = 24, 2
"""An agent that draws random numbers or changes its own state may seldom show it, so it is tried this often more."""
TOLERANCE = 1e-4
"""A network's probabilities differ a little between a batch and one observation."""
DIFFERENT = "it gives different answers to the same observation, from memory or by chance"


def verified_snapshot(policy: Policy, agent: Agent, env: UserEnv) -> Policy:
    """A snapshot of `policy`, which puts posed observations to `agent`. Raises `NoTable` if play differs."""
    if reason := env.memory():
        raise NotTabular(reason)
    rng = np.random.default_rng(0)
    decisions = _real_play(agent, env, rng, REAL_STEPS)
    if agent.is_recurrent:
        raise NotTabular("it carries a memory from one step to the next")
    if agent.changed_its_answers:
        raise NotTabular(DIFFERENT)
    watch = Watch(*agent.things, env=env.wrappers)
    _check_moves(policy, decisions, env, rng)  # before all the work of a table
    snapshot = policy.snapshot()
    _check_moves(snapshot, decisions, env, rng)
    _ask_again(policy, snapshot, decisions, rng)
    if agent.is_known_to_repeat_itself:
        return snapshot
    draws, changes_itself = watch.drew_random_numbers(), watch.variables_changed()
    if draws or watch.anything_changed():
        for _ in range(TRIALS_OF_A_NETWORK if watch.holds_a_network() else TRIALS_IF_SUSPECT):
            _check_moves(snapshot, _real_play(agent, env, rng, REAL_STEPS // 4), env, rng)
            _ask_again(policy, snapshot, decisions, rng)
    if draws:
        snapshot.reading = snapshot.reading.doubting(DRAWS_RANDOM_NUMBERS)
    if changes_itself:
        snapshot.reading = snapshot.reading.doubting(CHANGES_ITSELF)
    return snapshot


def _real_play(agent: Agent, env: UserEnv, rng: np.random.Generator, steps: int) -> list[Decision]:
    with recording(env, int(rng.integers(2**62))) as recorder:
        decisions = list(itertools.islice(rollout(agent, recorder, rng), steps))
    if env.wrappers:
        if recorder.truncations or len(recorder.moves) != len(decisions):
            raise NotTabular(f"the game is dealt or played differently under {names_of(env.wrappers)}")
        _check_wrappers(decisions, env)
    return decisions


def _check_wrappers(decisions: list[Decision], env: UserEnv) -> None:
    """The wrappers must do to a posed observation just what they did to it in play."""
    observations = np.array([decision.agent_input.observation for decision in decisions])
    with fixed_observations(env) as fixed_env:
        for decision, agent_input in zip(decisions, fixed_env.inputs_for(observations).one_by_one(), strict=True):
            same_input = np.array_equal(flat(agent_input.shown), flat(decision.agent_input.shown))
            if not same_input or (decision.action is not None and fixed_env.send(decision.action) != decision.move):
                raise NotTabular(f"there is memory or chance in {names_of(env.wrappers)}")


def _check_moves(policy: Policy, decisions: list[Decision], env: UserEnv, rng: np.random.Generator) -> None:
    decisions = [decisions[index] for index in rng.permutation(len(decisions))]
    expected = policy(np.array([decision.agent_input.observation for decision in decisions]))
    moves = [decision.move for decision in decisions]
    if not expected[np.arange(len(moves)), moves].all():
        raise NotTabular(DIFFERENT)
    asked = [index for index, decision in enumerate(decisions) if decision.probabilities is not None]
    if asked and env.passes_actions_on:
        _compare(np.array([decisions[index].probabilities for index in asked]), expected[asked])


def _ask_again(policy: Policy, snapshot: Policy, decisions: list[Decision], rng: np.random.Generator) -> None:
    """Real play seldom comes to a rare state, so ask about states at random too."""
    if snapshot.fits_a_table:
        pool = snapshot.table.states.observations
    else:
        pool = np.array([decision.agent_input.observation for decision in decisions])
    observations = pool[rng.integers(len(pool), size=ASKED_AGAIN)]
    _compare(policy(observations), snapshot(observations))


def _compare(given: Array, expected: Array) -> None:
    if np.abs(given - expected).max() > TOLERANCE:
        raise NotTabular(DIFFERENT)
