"""`ExactRewards`: its rows against outside values and dealt rounds, and its reward function."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC, OPTIMUM, Z

import twentyone
from twentyone import ExactRewards, InputError, TextWrapper


def values_at(rewards, hand):
    (row,) = (row for row in rewards.rows if row["prompt"].partition("\n\n")[2].startswith(hand + "\n"))
    return dict(zip(row["moves"], row["values"], strict=True))


def test_values_that_can_be_worked_by_hand():
    classic, blackjack = ExactRewards("classic"), ExactRewards("blackjack")
    assert len(classic.rows) == 280
    assert values_at(classic, "You have hard 21. The dealer shows a 5.")["hit"] == pytest.approx(-1)
    sixteen = values_at(blackjack, "You have hard 16 in two cards. The dealer shows a 10.")
    assert sixteen["surrender"] == -0.5
    assert sixteen["stand"] == pytest.approx(2 * twentyone.solve("classic").dealer["10"]["bust"] - 1)
    offer = values_at(blackjack, "You have hard 16 in two cards. The dealer shows a 10. Insurance is offered.")
    assert offer == pytest.approx({"decline": -0.5, "insure": -0.5 - 1 / 26})


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("classic", {}),
        ("blackjack", {}),
        ("blackjack", {"max_hands": 4, "peek": True}),
        ("twenty-one", {"decks": None}),
    ],
)
def test_frequency_times_the_value_given_up_sums_to_the_regret(name, rules):
    rewards = ExactRewards(name, rules=rules, policy="random")
    given_up = sum(row["frequency"] * (max(row["values"]) - np.mean(row["values"])) for row in rewards.rows)
    assert given_up == pytest.approx(twentyone.evaluate("random", name, rules=rules).regret, abs=1e-12)


def test_the_best_paid_replies_are_the_optimum():
    best = {row["prompt"]: row["moves"][np.argmax(row["values"])] for row in ExactRewards().rows}
    assert twentyone.evaluate(best.get, takes="text").value == pytest.approx(OPTIMUM, abs=1e-9)


def test_frequencies_are_those_of_dealt_rounds():
    env = TextWrapper(gym.make(CLASSIC), prompt=lambda question: str(question.fields["total"]))
    rows, seen, rounds = ExactRewards(env, policy="dealer").rows, Counter(), 3000
    env.reset(seed=0)
    for _ in range(rounds):
        (prompt, _), terminated = env.reset(), False
        while not terminated:
            seen[prompt] += 1
            prompt, _, terminated, _, _ = env.step("hit" if int(prompt) < 17 else "stick")
    assert {row["prompt"] for row in rows} == set(seen)
    for row in rows:
        assert seen[row["prompt"]] / rounds == pytest.approx(
            row["frequency"], abs=Z * (row["frequency"] / rounds) ** 0.5
        )


def test_the_policy_is_given_the_observation_of_the_game_as_it_was_asked_for():
    def dealer(observation):
        assert len(observation) == 12
        return observation[0] < 17

    frequencies = [[row["frequency"] for row in ExactRewards(policy=policy).rows] for policy in (dealer, "dealer")]
    assert frequencies[0] == pytest.approx(frequencies[1])


def test_the_reward_of_each_kind_of_reply():
    replies = [
        "Insure.",
        "stand",
        [{"role": "assistant", "content": "No insurance"}],
        "hit",
        "?",
        [{"role": "assistant"}],
    ]
    columns = {"moves": [["decline", "insure"]] * 6, "values": [[0.5, 0.25]] * 6, "frequency": [0.1] * 6}
    paid = ExactRewards(penalty=2).reward(prompts=["any"] * 6, completions=replies, completion_ids=None, **columns)
    assert paid == [0.25, 0.5, 0.5, -1.75, -1.75, -1.75]


def test_a_game_without_true_values_is_refused():
    with pytest.raises(InputError, match="decks=None"):
        ExactRewards("twenty-one")
    with pytest.raises(InputError, match="one round bears on the next"):
        ExactRewards("shoe")
