"""One round of each tabular learner, worked by hand. No two learners of a family give the same answers.

The player holds 12 against a dealer who has 18. A hit makes 19, and a second hit goes bust. So a round goes one of
three ways, and with epsilon at 1/2 a few hundred rounds, each from the same values, show all that a learner can do.
"""

import numpy as np
import pytest

from twentyone.agents.common.tabular_env import LIVE, new_tabular_env
from twentyone.envs.common.kernels import seed_tables
from twentyone.games.cards import parse_ranks
from twentyone.games.classic import Classic
from twentyone.games.shoe import stack
from twentyone.training.trainers.tabular_methods import TextbookMethod, TunedMethod

STICK, HIT = 0, 1
GAME = Classic()
STATES = GAME.all_states()
MASKS = GAME.masks(STATES.observations)
TWELVE, NINETEEN = STATES.numbers(np.array([[12, 9, 0], [19, 9, 0]]))
PAIRS = {"stick 12": (TWELVE, STICK), "hit 12": (TWELVE, HIT), "stick 19": (NINETEEN, STICK), "hit 19": (NINETEEN, HIT)}
BEFORE = {"stick 12": -0.5, "hit 12": -0.2, "stick 19": 0.4, "hit 19": -0.8}
SECOND_ESTIMATE = BEFORE | {"stick 19": -0.6, "hit 19": 0.2}

# The step size is 1/2, so each value goes half way to its target. A last step's target is the reward.
STICKS_AND_LOSES = {"stick 12": (-0.5 - 1) / 2}
STICKS_AND_WINS = {"stick 19": (0.4 + 1) / 2}
GOES_BUST = {"hit 19": (-0.8 - 1) / 2}


def hit_12(target):
    return {"hit 12": (-0.2 + target) / 2}


def three_ways(if_it_sticks, if_it_hits):
    """What a learner changes in each way that the round can go, from its two targets for hitting 12."""
    return [STICKS_AND_LOSES, hit_12(if_it_sticks) | STICKS_AND_WINS, hit_12(if_it_hits) | GOES_BUST]


def targets(gamma):
    expected = 0.75 * 0.4 + 0.25 * -0.8
    return {
        "mc": (gamma * 1, gamma * -1),
        "sarsa": (gamma * 0.4, gamma * -0.8),
        "expected-sarsa": (gamma * expected, gamma * expected),
        "q-learning": (gamma * 0.4, gamma * 0.4),
    }


def write(q, values):
    for name, pair in PAIRS.items():
        q[pair] = values[name]


def textbook(algo, alpha=0.5, epsilon=0.5):
    """A learner with gamma at 0.9, and its estimates. Every value has been visited three times."""
    method = TextbookMethod(algo, MASKS, {"alpha": alpha, "gamma": 0.9, "epsilon": epsilon})
    agent = method.agent
    agent.visits[:] = agent.visits1[:] = agent.visits2[:] = 3
    write(agent.q, BEFORE)
    if algo != "double-q":
        return method, [agent.q]
    write(agent.q1, BEFORE)
    write(agent.q2, SECOND_ESTIMATE)
    return method, [agent.q1, agent.q2]


def tuned(algo, epsilon=0.5, optimism=0.0, recency=1.0):
    """A learner and its estimates. Every value has been visited once."""
    settings = {"epsilon_start": epsilon, "epsilon_end": epsilon, "optimism_start": optimism, "optimism_end": optimism}
    method = TunedMethod(algo, MASKS, settings | {"recency": recency, "restarts": 0.0})
    method.agent.visits[:] = method.agent.bonus[:] = 1
    for q, values in zip(method.agent.q, (BEFORE, SECOND_ESTIMATE), strict=False):
        write(q, values)
    return method, list(method.agent.q)


def one_round(method, estimates, seed=0):
    """The values that change. Those of a second estimate are marked with a prime."""
    before = [q.copy() for q in estimates]
    env = new_tabular_env(GAME, None, STATES, 0.0)
    seed_tables(GAME.episode, env.tables, [seed, seed])
    stack(env.tables[LIVE].shoe, np.array(parse_ranks("10 9 2 9 7 10")), False)
    GAME.episode.begin(env.tables[LIVE], env.rules[0], None)
    method.learn(GAME.episode, env, steps=1, stage=0)
    changes = {}
    for mark, old, new in zip(("", "'"), before, estimates, strict=False):
        changes |= {name + mark: new[pair] for name, pair in PAIRS.items() if new[pair] != old[pair]}
    return changes


def as_set(rounds):
    return {frozenset((name, round(float(value), 9)) for name, value in changes.items()) for changes in rounds}


def all_that_it_does(family, algo):
    return as_set(one_round(*family(algo), seed) for seed in range(300))


@pytest.mark.parametrize("algo", targets(1))
@pytest.mark.parametrize(("family", "gamma"), [(textbook, 0.9), (tuned, 1)])
def test_each_learner_has_its_own_target(family, gamma, algo):
    assert all_that_it_does(family, algo) == as_set(three_ways(*targets(gamma)[algo]))


@pytest.mark.parametrize(("family", "gamma"), [(textbook, 0.9), (tuned, 1)])
def test_double_q_picks_by_one_estimate_and_values_by_the_other(family, gamma):
    # On 19 the first would stick, which the second puts at -0.6. The second would hit, which the first puts at -0.8.
    first_steps = [hit_12(gamma * -0.6), {"hit 12'": (-0.2 + gamma * -0.8) / 2}]
    last_steps = [STICKS_AND_WINS, GOES_BUST, {"stick 19'": (-0.6 + 1) / 2}, {"hit 19'": (0.2 - 1) / 2}]
    expected = [first | last for first in first_steps for last in last_steps]
    expected += [STICKS_AND_LOSES, {"stick 12'": (-0.5 - 1) / 2}]
    assert all_that_it_does(family, "double-q") == as_set(expected)


def test_textbook_double_q_follows_the_mean_of_its_estimates():
    method, (q1, q2) = textbook("double-q", epsilon=0)
    one_round(method, [q1, q2])
    assert method.action_values()[TWELVE, HIT] == (q1[TWELVE, HIT] + q2[TWELVE, HIT]) / 2 != BEFORE["hit 12"]


def test_exploring_starts_learns_nothing_from_before_the_start():
    from_the_first_step = three_ways(1, -1)
    from_a_later_step = [STICKS_AND_WINS, GOES_BUST, {}]
    assert all_that_it_does(tuned, "mc-es") == as_set(from_the_first_step + from_a_later_step)


def test_off_policy_monte_carlo_weighs_a_return_and_stops_at_a_move_that_is_not_greedy():
    weight = 1 / 0.75
    weighted = {"hit 12": (-0.2 + weight * 1) / (1 + weight)}
    expected = [STICKS_AND_LOSES, weighted | STICKS_AND_WINS, GOES_BUST]
    assert all_that_it_does(tuned, "mc-off-policy") == as_set(expected)


@pytest.mark.parametrize(
    ("family", "settings", "step_size"),
    [(textbook, {"alpha": 0.1}, 0.1), (textbook, {"alpha": "1/N"}, 1 / 4), (tuned, {"recency": 3.0}, 3 / 4)],
)
def test_step_sizes(family, settings, step_size):
    changes = one_round(*family("q-learning", epsilon=0, **settings))
    assert changes["stick 19"] == pytest.approx(0.4 + step_size * (1 - 0.4))


def test_optimism_prefers_the_action_that_has_been_tried_less():
    method, estimates = tuned("q-learning", epsilon=0, optimism=1.0)
    method.agent.bonus[TWELVE, HIT] = 0.5  # so the bounds are -0.5 + 1 for sticking, and -0.2 + 0.5 for hitting
    assert one_round(method, estimates) == pytest.approx(STICKS_AND_LOSES)
    assert method.agent.bonus[TWELVE, STICK] == pytest.approx(1 / np.sqrt(2))
