from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC, HIT, STAND, Dealt, Z

import twentyone


@pytest.mark.parametrize("options", [{}, {"sab": False}, {"sab": False, "natural": True}])
def test_it_plays_the_cards_of_blackjack_v1_to_the_same_end(options):
    peer, ours, rng = (
        gym.make("Blackjack-v1", **options),
        gym.make(CLASSIC, **options),
        np.random.default_rng(0),
    )
    assert (ours.observation_space, ours.action_space) == (peer.observation_space, peer.action_space)
    for seed in range(1500):
        steps, actions, done = [peer.reset(seed=seed)[0]], [], False
        while not done:
            actions.append(int(rng.random() < 0.35))
            steps.append(peer.step(actions[-1])[:4])
            done = steps[-1][2]
        player, dealer = peer.unwrapped.player, peer.unwrapped.dealer
        cards = [player[0], dealer[0], player[1], dealer[1], *player[2:], *dealer[2:]]
        assert [
            ours.reset(options={"cards": cards})[0],
            *(ours.step(action)[:4] for action in actions),
        ] == steps


def test_it_deals_as_blackjack_v1_does():
    peer, ours, deals = gym.make("Blackjack-v1"), gym.make(CLASSIC), 15_000
    peer.reset(seed=0), ours.reset(seed=0)
    theirs, own = (Counter(env.reset()[0] for _ in range(deals)) for env in (peer, ours))
    chi_square = sum((theirs[state] - own[state]) ** 2 / (theirs[state] + own[state]) for state in theirs | own)
    assert chi_square < len(own) + Z * (2 * len(own)) ** 0.5


def test_sab_overrides_natural_with_a_warning():
    with pytest.warns(UserWarning, match="sab=True overrides natural=True"):
        assert Dealt(CLASSIC, "A 9 K 9", STAND, natural=True).paid == 1
    assert Dealt(CLASSIC, "A 9 K 9", STAND, natural=True, sab=False).paid == 1.5


def test_a_natural_may_hit():
    assert Dealt(CLASSIC, "A 9 K 9 5", HIT).observation == (16, 9, 0)


def test_an_instance_of_blackjack_v1_can_be_scored_on():
    assert twentyone.evaluate("optimal", gym.make("Blackjack-v1")).value == pytest.approx(-0.0431131, abs=1e-7)


@pytest.mark.parametrize("env_id", ["Blackjack-v1", CLASSIC])
def test_the_attributes_of_blackjack_v1(env_id):
    env = gym.make(env_id, natural=True, sab=False).unwrapped
    assert (env.natural, env.sab) == (True, False)
    for natural, reward in ((True, 1.5), (False, 1)):
        observation, _ = env.reset(seed=0)
        assert (env.dealer[0], len(env.player)) == (observation[1], 2)
        env.natural, env.player, env.dealer = natural, [1], [5, 10]
        env.player.append(10)
        env.dealer[0] = 9
        assert (env.player, env._get_obs()) == ([1, 10], (21, 9, 1))
        assert env.step(0)[1] == reward


@pytest.mark.parametrize("hand", [[16], [11, 5], [11, 10], [21], [11], [1, 11], [12, 8]], ids=str)
@pytest.mark.parametrize("dealer", [[10, 7], [7, 14]], ids=str)
def test_a_hand_of_plain_totals_plays_as_in_blackjack_v1(hand, dealer):
    def played(env_id):
        env = gym.make(env_id).unwrapped
        env.reset(seed=0)
        env.player, env.dealer = list(hand), list(dealer)
        return env.step(0)[:3]

    assert played(CLASSIC) == played("Blackjack-v1")


def test_an_upcard_of_11_is_refused_and_not_taken_for_an_ace():
    env = gym.make(CLASSIC).unwrapped
    env.reset(seed=0)
    with pytest.raises(twentyone.InputError, match="upcard"):
        env.dealer[0] = 11
