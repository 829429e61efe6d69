import pytest
from helpers import CLASSIC, SHOE, TWENTY_ONE, slow

import twentyone
from twentyone.agents import tuned_learners
from twentyone.evaluations.scoring import policy_value


@pytest.mark.parametrize("algo", tuned_learners.LEARNERS)
def test_every_tabular_learner_learns_the_textbook_game(algo, tmp_path):
    assert twentyone.train(CLASSIC, algo, steps=8e6, out=tmp_path).result["regret"] < 0.002  # stick-17 has 0.033


@pytest.mark.slow
@pytest.mark.parametrize("algo", tuned_learners.LEARNERS)
def test_the_full_games_are_learned(algo, tmp_path):
    assert twentyone.train("blackjack", algo, steps=6e7, out=tmp_path / "a").result["regret"] < 0.005
    rules = {"players": 4, "decks": None}
    run = twentyone.train(TWENTY_ONE, algo, steps=1e7, rules=rules, out=tmp_path / "b")
    assert run.result["value"] > twentyone.evaluate("stick-17", TWENTY_ONE, **rules).value + 0.015


@pytest.mark.parametrize("algo", [slow("ppo"), slow("maskable-ppo"), "a2c", slow("dqn")])
def test_every_sb3_learner_learns(algo, tmp_path):
    small = (
        {"num_envs": 512}
        | ({"batch_size": 1024} if "ppo" in algo else {})
        | ({"batch_size": 1024, "target_update_interval": 10_000} if algo == "dqn" else {})
    )
    run = twentyone.train(CLASSIC, algo, steps=400_000, out=tmp_path, **small)
    assert run.result["regret"] < 0.025
    assert twentyone.evaluate(run, CLASSIC).value == twentyone.evaluate(tmp_path / "model.zip", CLASSIC).value


def test_self_play_is_hard_to_exploit(tmp_path):
    run = twentyone.train(TWENTY_ONE, steps=1e7, self_play=True, out=tmp_path)
    assert run.curve[-1]["nash_conv"] == twentyone.evaluate(run, TWENTY_ONE).nash_conv < 0.005


@pytest.mark.slow
def test_sb3_self_play_faces_its_earlier_selves(tmp_path):
    run = twentyone.train(
        TWENTY_ONE,
        "maskable-ppo",
        steps=500_000,
        num_envs=512,
        batch_size=1024,
        rules={"decks": None},
        self_play=True,
        out=tmp_path,
    )
    assert run.curve[-1]["nash_conv"] < min(run.curve[0]["nash_conv"], 0.05)


@pytest.mark.slow
def test_bets_are_learned_from_the_count(tmp_path):
    run = twentyone.train(SHOE, steps=2e7, rules={"play": "hi-lo"}, out=tmp_path)
    assert twentyone.evaluate(run, SHOE, seed=123, simulate=5_000_000).shoe.interval_99[0] > 0


@pytest.mark.slow
def test_bets_and_play_are_learned_together(tmp_path):
    run = twentyone.train(SHOE, steps=2e7, rules={"max_hands": 1, "natural_pays": 2}, out=tmp_path)
    result = twentyone.evaluate(run, SHOE, max_hands=1, natural_pays=2, seed=123, simulate=2_000_000)
    assert result.shoe.interval_99[0] > 0
    assert 1 < result.shoe.mean_bet < 8


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        slow("shoe", {"observe": "composition", "play": "optimal"}),
        ("match", {"pay": "match"}),
    ],
)
def test_sb3_runs_too_large_for_a_table_are_read_from_their_model(game, rules, tmp_path):
    run = twentyone.train(game, "maskable-ppo", steps=8192, num_envs=512, rules=rules, out=tmp_path)
    assert not (tmp_path / "policy.npz").exists()
    own = {key: value for key, value in rules.items() if key != "play"}
    again = twentyone.evaluate(run, game, seed=2**62 - 1, simulate=policy_value.ROUNDS_BY_BATCH, **own)
    assert again.value == pytest.approx(run.result["value"])


@pytest.mark.parametrize(
    ("game", "rules", "message"),
    [
        ("match", {}, "too many states"),
        ("shoe", {"observe": "none"}, "no memory"),
        ("shoe", {"max_hands": 4, "wager_steps": 4}, "'play': POLICY"),
    ],
)
def test_games_that_a_table_cannot_hold_are_refused(game, rules, message, tmp_path):
    with pytest.raises(twentyone.InputError, match=message):
        twentyone.train(game, rules=rules, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
