import numpy as np
import pytest
from helpers import CLASSIC, SHOE, TWENTY_ONE

import twentyone
from twentyone.agents import tabular
from twentyone.agents.world import new_world
from twentyone.games.cards import parse_ranks
from twentyone.games.classic import Classic
from twentyone.games.compiled import for_game
from twentyone.games.shoe import stack


def learn_one_round(algo, cards, known, **settings):
    """The values after one round of stacked cards, from `known` values that have each been visited once."""
    game = Classic()
    states = game.all_states()
    world, agent = (
        new_world(game, None, states, 0.0),
        tabular.new_agent(algo, game.masks(states.observations)),
    )
    for total, values in known.items():
        agent.q[:, states.numbers(np.array([total, 9, 0]))] = values
    agent.visits[:] = 1
    table = world.tables[0]
    stack(table.shoe, np.array(parse_ranks(cards)))
    game.episode.begin(table, world.rules[0], None)
    for_game(tabular.LEARNERS[algo], game.episode)(world, agent._replace(**settings), 1)
    return {total: agent.q[:, states.numbers(np.array([total, 9, 0]))].tolist() for total in known}


KNOWN = {12: (-0.5, -0.2), 19: (0.4, -0.8)}  # so it hits 12, draws a 7, sticks on 19 and beats 18


@pytest.mark.parametrize(
    ("algo", "hit_12"),
    [("q-learning", 0.1), ("sarsa", 0.1), ("expected-sarsa", 0.1), ("mc", 0.4), ("mc-off-policy", 0.4)],
)
def test_updates_worked_by_hand(algo, hit_12):
    learned = learn_one_round(algo, "10 9 2 9 7", KNOWN)
    assert learned[12][0] == pytest.approx([-0.5, hit_12])
    assert learned[19][0] == pytest.approx([0.7, -0.8])


def test_updates_that_depend_on_epsilon_and_recency():
    expected = learn_one_round("expected-sarsa", "10 9 2 9 7", KNOWN, epsilon=0.02)
    assert expected[12][0][1] == pytest.approx((-0.2 + 0.99 * 0.4 - 0.01 * 0.8) / 2)
    weighted = learn_one_round("mc-off-policy", "10 9 2 9 7", KNOWN, epsilon=0.02)
    assert weighted[12][0][1] == pytest.approx((-0.2 + 1 / 0.99) / (1 + 1 / 0.99))
    assert learn_one_round("q-learning", "10 9 2 9 7", KNOWN, recency=3.0)[19][0][0] == pytest.approx(0.4 + 0.75 * 0.6)
    assert sorted(values[1] for values in learn_one_round("double-q", "10 9 2 9 7", KNOWN)[12]) == pytest.approx(
        [-0.2, 0.1]
    )


@pytest.mark.parametrize("algo", tabular.LEARNERS)
def test_every_tabular_learner_learns_the_textbook_game(algo, tmp_path):
    assert twentyone.train(CLASSIC, algo, steps=8e6, out=tmp_path).result["regret"] < 0.002  # stick-17 has 0.033


@pytest.mark.parametrize(
    "algo",
    [
        "q-learning",
        *(pytest.param(algo, marks=pytest.mark.slow) for algo in tabular.LEARNERS if algo != "q-learning"),
    ],
)
def test_the_full_games_are_learned(algo, tmp_path):
    assert twentyone.train("blackjack", algo, steps=6e7, out=tmp_path / "a").result["regret"] < 0.005
    rules = {"players": 4, "decks": None}
    run = twentyone.train(TWENTY_ONE, algo, steps=1e7, rules=rules, out=tmp_path / "b")
    assert run.result["value"] > twentyone.evaluate("stick-17", TWENTY_ONE, **rules).value + 0.015


@pytest.mark.parametrize("algo", ["ppo", "maskable-ppo", "a2c", "dqn"])
def test_every_sb3_learner_learns(algo, tmp_path):
    small = (
        {"tables": 512}
        | ({"batch_size": 1024} if "ppo" in algo else {})
        | ({"batch_size": 1024, "target_update_interval": 10_000} if algo == "dqn" else {})
    )
    run = twentyone.train(CLASSIC, algo, steps=400_000, out=tmp_path, **small)
    assert run.result["regret"] < 0.025
    assert twentyone.evaluate(run, CLASSIC).value == twentyone.evaluate(tmp_path / "model.zip", CLASSIC).value


def test_self_play_is_hard_to_exploit(tmp_path):
    run = twentyone.train(TWENTY_ONE, steps=1e7, self_play=True, out=tmp_path)
    assert run.curve[-1]["nash_conv"] == twentyone.evaluate(run, TWENTY_ONE).nash_conv < 0.005


def test_sb3_self_play_faces_its_earlier_selves(tmp_path):
    run = twentyone.train(
        TWENTY_ONE,
        "maskable-ppo",
        steps=500_000,
        tables=512,
        batch_size=1024,
        rules={"decks": None},
        self_play=True,
        out=tmp_path,
    )
    assert run.curve[-1]["nash_conv"] < min(run.curve[0]["nash_conv"], 0.05)


def test_bets_are_learned_from_the_count(tmp_path):
    run = twentyone.train(SHOE, steps=2e7, rules={"play": "hi-lo"}, out=tmp_path)
    assert twentyone.evaluate(run, SHOE, seed=123, simulate=5_000_000).shoe.interval_99[0] > 0


def test_bets_and_play_are_learned_together(tmp_path):
    run = twentyone.train(SHOE, steps=2e7, rules={"max_hands": 1, "natural_pays": 2}, out=tmp_path)
    result = twentyone.evaluate(run, SHOE, max_hands=1, natural_pays=2, seed=123, simulate=2_000_000)
    assert result.shoe.interval_99[0] > 0
    assert 1 < result.shoe.mean_bet < 8


@pytest.mark.parametrize(
    ("game", "rules"), [("shoe", {"observe": "composition", "play": "optimal"}), ("match", {"pay": "match"})]
)
def test_sb3_runs_too_large_for_a_table_are_read_from_their_model(game, rules, tmp_path, monkeypatch):
    monkeypatch.setattr("twentyone.evaluations.scoring.ROUNDS_BY_BATCH", 5000)
    run = twentyone.train(game, "maskable-ppo", steps=8192, tables=512, rules=rules, out=tmp_path)
    assert not (tmp_path / "policy.npz").exists()
    own = {key: value for key, value in rules.items() if key != "play"}
    again = twentyone.evaluate(run, game, seed=2**62 - 1, simulate=5000, **own)
    assert again.value == pytest.approx(run.result["value"])


@pytest.mark.parametrize(
    ("game", "rules", "message"),
    [
        ("match", {}, "too many states"),
        ("shoe", {"observe": "none"}, "no memory"),
        ("shoe", {"max_hands": 4, "wager_steps": 4}, "play=POLICY"),
    ],
)
def test_games_that_a_table_cannot_hold_are_refused(game, rules, message, tmp_path):
    with pytest.raises(twentyone.InputError, match=message):
        twentyone.train(game, rules=rules, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
