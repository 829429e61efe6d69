"""Policies that were made with Blackjack's ledger and play without it, and the other way round."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import (
    BLACKJACK,
    DOUBLE,
    HIT,
    INSURE,
    SPLIT,
    STAND,
    Z,
    agrees,
    arbitrary_policy,
    error_of,
    returns_through,
    slow,
)

import twentyone

VEGAS = {"preset": "vegas", "decks": None}
MANY_PAIRS = {"card_weights": [6, 0, 0, 0, 1, 0, 0, 6, 0, 6]}
THREE_HANDS = {"max_hands": 3, "resplit_aces": True, "insurance": "ace", "double_after_split": False} | MANY_PAIRS


def both(**options):
    return gym.make(BLACKJACK, **options), gym.make(BLACKJACK, ledger=False, **options)


def same(value):
    return pytest.approx(value, abs=1e-12)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return twentyone.train(
        algo="fitted-q", steps=50_000, plans=2, rules={"ledger": False}, out=tmp_path_factory.mktemp("run")
    )


@pytest.mark.parametrize("options", [{}, THREE_HANDS, slow(VEGAS), slow({"wager_steps": 2, "peek": True})])
def test_any_policy_made_without_the_ledger_has_the_same_exact_value_with_it(options, tmp_path):
    usual, compact = both(**options)
    policy = arbitrary_policy(compact).snapshot()
    own, other = twentyone.evaluate(policy, compact), twentyone.evaluate(policy, usual, against="dealer")
    assert (other.method, other.value, other.regret) == ("exact", same(own.value), same(own.regret))
    assert sum(mistake.cost for mistake in other.mistakes) == pytest.approx(own.regret, abs=1e-9)
    assert sum(one.gain for one in other.differences) == pytest.approx(other.against.gap, abs=1e-9)
    assert not any("other rules" in note for note in other.all_notes())

    back = twentyone.evaluate(twentyone.save_policy(policy, tmp_path / "saved.npz", usual), compact)
    assert back.value == same(own.value)
    assert not any("made up" in note for note in back.all_notes())


@pytest.mark.slow
def test_it_is_exact_even_where_the_ledger_makes_too_many_states_to_list():
    usual, compact = both(max_hands=4, wager_steps=3)
    policy = arbitrary_policy(compact).snapshot()
    other = twentyone.evaluate(policy, usual, against="dealer")
    assert usual.unwrapped.game.states() is None
    assert (other.method, other.value) == ("exact", same(twentyone.evaluate(policy, compact).value))
    assert sum(one.gain for one in other.differences) == pytest.approx(other.against.gap, abs=1e-9)


def test_that_value_is_what_the_cards_pay_with_the_ledger():
    usual, compact = both(**THREE_HANDS)
    game = compact.unwrapped.game

    def by_the_hands_to_come(seen):
        seen = game.columns(seen)
        after_a_split = np.where(seen["splits_left"] + seen["hands_waiting"] == 1, HIT, STAND)
        return np.where(seen["pair"] * (1 - seen["insurance_offered"]), SPLIT, after_a_split * seen["was_split"])

    policy = twentyone.Policy(game, by_the_hands_to_come)
    assert agrees(returns_through(BLACKJACK, policy, **THREE_HANDS), twentyone.evaluate(policy, usual).value)


def test_a_policy_that_plays_by_finished_resplits_is_still_simulated():
    game = gym.make(BLACKJACK, **THREE_HANDS).unwrapped.game
    policy = twentyone.Policy(game, lambda seen: np.where(game.columns(seen)["finished_1"] == 1, HIT, SPLIT))
    result, dealt = (
        twentyone.evaluate(policy, BLACKJACK, **THREE_HANDS),
        returns_through(BLACKJACK, policy, **THREE_HANDS),
    )
    assert result.method == "simulated"
    assert abs(result.value - dealt.mean()) < Z * np.hypot(error_of(result), dealt.std() / len(dealt) ** 0.5)


def test_a_policy_that_plays_by_the_ledger_is_told_what_is_made_up():
    usual, compact = both()
    game = usual.unwrapped.game

    def doubling_after(result):
        def function(seen):
            seen = game.columns(seen)
            return np.select([seen["pair"] > 0, seen["finished_1"] == result], [SPLIT, DOUBLE], STAND)

        return twentyone.evaluate(twentyone.Policy(game, function), compact)

    def second_hand(move):
        def function(seen):
            is_second = seen["was_split"] > 0 and seen["waiting_card"] == 0
            return SPLIT if seen["pair"] else move if is_second else STAND

        return twentyone.evaluate(lambda seen: function(compact.unwrapped.decode(seen)), compact).value

    assert doubling_after(2).value == same(second_hand(DOUBLE))  # it is shown 16 or less
    assert doubling_after(1).value == same(second_hand(STAND))
    assert any("may play by doubled_1, finished_1, insured" in note for note in doubling_after(1).all_notes())


def test_saving_such_a_policy_without_the_ledger_warns(tmp_path):
    usual, compact = both()
    with pytest.warns(UserWarning, match="made for ledger=True"):
        twentyone.save_policy(arbitrary_policy(usual), tmp_path / "saved.npz", compact)


def test_illegal_moves_are_counted_on_split_hands_that_stand_for_any_ledger():
    usual, compact = both(**THREE_HANDS)
    game = usual.unwrapped.game

    def insuring_too_late(seen):
        seen = game.columns(seen)
        return np.select([seen["insurance_offered"] + seen["forced"] > 0, seen["pair"] > 0], [STAND, SPLIT], INSURE)

    policy = twentyone.Policy(game, insuring_too_late)
    assert twentyone.evaluate(policy, usual).illegal_moves == same(twentyone.evaluate(policy, compact).illegal_moves)


def test_a_run_keeps_its_value_and_its_accuracy(run, cli):
    own, other = twentyone.evaluate(run, ledger=False), twentyone.evaluate(run)
    assert (other.value, other.accuracy, other.all_notes()) == (same(own.value), own.accuracy, [])
    assert own.accuracy.error > 0
    assert twentyone.compare([run, "dealer"]).evaluations[0].value == same(own.value)
    assert cli(f"evaluate blackjack {run.path} --mistakes 0 --json").json["rules"]["ledger"] is False


@pytest.mark.slow
def test_a_run_without_the_ledger_plays_where_there_must_be_one(run, cli):
    assert cli(f"evaluate blackjack {run.path} --rule decks=6 --json").json["rules"]["ledger"] is True
    assert cli(f"report {run.path} --rule decks=6 --out report.html").status == 0
    assert cli(f"play blackjack --watch {run.path} --rounds 2").status == 0


@pytest.mark.parametrize("kind", ["dict", "array", "network", slow("csv")])
def test_a_table_or_a_network_is_read_by_the_observation_that_fits(run, kind, tmp_path):
    usual, compact = both()
    game, observations = compact.unwrapped.game, compact.unwrapped.state_observations[:-1].tolist()
    lines = [
        [*game.fields, "action"],
        *([*seen, q.argmax()] for seen, q in zip(observations, run.q_values, strict=False)),
    ]
    (tmp_path / "table.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    agent = {
        "dict": dict(zip(map(tuple, observations), run.q_values, strict=False)),
        "array": run.q_values,
        "network": torch.nn.Linear(len(game.fields), len(game.actions)),
        "csv": tmp_path / "table.csv",
    }[kind]
    gives = "q_values" if kind == "network" else None
    own, other = (twentyone.evaluate(agent, env, gives=gives) for env in (compact, usual))
    assert (other.method, other.value, other.accuracy) == ("exact", same(own.value), own.accuracy)
    assert "only the game's other observation fits it" in other.read_as


def test_a_plain_function_that_fails_is_not_tried_on_the_other_observation():
    with pytest.raises(twentyone.InputError):
        twentyone.evaluate(lambda seen: {0: STAND, 1: HIT}[seen[8]], ledger=False, takes="observation")


def test_q_values_for_resplits_are_measured_where_nothing_is_past():
    usual, compact = both(**THREE_HANDS)
    mdp, fields = twentyone.mdp(compact), usual.unwrapped.game.fields[:8]
    truth = np.nan_to_num(mdp.q_values(), nan=-9)
    is_split = mdp.observations[:, 5] > 0
    # True values plus 1, with insurance always taken. After a split they are the same whatever else is staked.
    q = np.where(is_split[:, None], np.eye(6)[STAND], truth + 1 + 5 * np.eye(6)[INSURE] * mdp.action_mask)
    table = {tuple(seen[:8]): row for seen, row in zip(mdp.observations[:-1].tolist(), q, strict=False)}
    found = twentyone.evaluate(table, usual, takes=fields, gives="q_values")

    data = twentyone.collect(found.policy, usual, episodes=100_000, seed=0)
    seen = usual.unwrapped.game.columns(data.observations)
    counted = (seen["insured"] == 0) & (seen["finished_1"] == 0)
    without = data.observations[counted][:, [*range(8), 9, -1]]
    splits_left = without[:, 5] * (2 - without[:, -1])
    states, actions = mdp.states_of(np.column_stack([without, splits_left])), data.actions[counted]
    errors = (q - truth)[states, actions]
    assert abs(found.accuracy.bias - errors.mean()) < Z * errors.std() / 100_000**0.5
    assert found.accuracy.coverage == pytest.approx(counted.mean(), abs=Z * 0.5 / 100_000**0.5)
    assert twentyone.evaluate(table, usual, takes=fields, gives="q_values", gamma=0.9, simulate=1000).accuracy is None
