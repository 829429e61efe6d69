import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, HIT, STAND, slow, stop_at

import twentyone
from twentyone.agents.fitted_q import FittedSolution, tile_features
from twentyone.agents.model_based import TransitionCounts, TransitionSamples


def fitted(*samples):
    """Q-values from samples that each end the round: (observation, action, reward, times)."""
    mdp = twentyone.mdp(CLASSIC)
    seen, actions, rewards, times = (np.array(column) for column in zip(*samples, strict=True))
    counts, ends = TransitionCounts(mdp.action_mask), np.full(len(times), len(mdp.observations) - 1)
    counts.add(TransitionSamples(mdp.states_of(seen) * 2 + actions, ends, rewards, times, counts.first_states))
    q = FittedSolution(counts, tile_features(twentyone.as_policy("dealer", CLASSIC).game, mdp.observations)).q
    return lambda observation, action: q[mdp.state_of(observation), action]


def test_a_sample_is_shared_by_the_variance_of_the_tiles_in_common():
    q = fitted(((16, 10, 0), HIT, -1.0, 1))
    action, upcard, hand, both, rest, own = 1, 0.3**2, 0.3**2, 0.1**2, 0.3**2, 0.05**2
    variance = action + upcard + hand + both + rest + own + 1  # of the sample, whose noise has variance 1
    assert q((16, 10, 0), HIT) == pytest.approx(-(variance - 1) / variance)
    assert q((16, 9, 0), HIT) == pytest.approx(-(action + hand) / variance)
    assert q((12, 10, 0), STAND) == pytest.approx(-rest / variance)
    assert q((12, 9, 0), STAND) == 0


def test_with_many_samples_each_value_is_its_own_mean():
    q = fitted(*(((total, upcard, 0), HIT, (total + upcard) % 2, 10**8) for total in (15, 16) for upcard in (9, 10)))
    assert [q((15, 9, 0), HIT), q((15, 10, 0), HIT)] == pytest.approx([0, 1], abs=1e-4)


@pytest.mark.parametrize(("steps", "most_regret"), [(200_000, 0.015), slow(1_900_000, 0.004)])
def test_it_learns_blackjack_from_few_hands(steps, most_regret, tmp_path):
    result = twentyone.train(BLACKJACK, "fitted-q", steps=steps, rules={"ledger": False}, out=tmp_path).result
    assert result["regret"] < most_regret
    assert steps / 2.2 < result["rounds"] < steps / 1.8


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    whole = twentyone.train(CLASSIC, "fitted-q", steps=20_000, out=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        twentyone.train(CLASSIC, "fitted-q", steps=20_000, out=tmp_path / "broken", watcher=stop_at(0.5))
    assert np.array_equal(twentyone.resume(tmp_path / "broken").q_values, whole.q_values)
