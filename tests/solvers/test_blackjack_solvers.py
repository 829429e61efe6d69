"""The solvers against outside analysers, published figures, each other, and the dealt game."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    BLACKJACK,
    CLASSIC,
    HIT,
    INSURE,
    OPTIMUM,
    SPLIT,
    Z,
    agrees,
    arbitrary_policy,
    error_of,
    reference,
    returns_through,
    slow,
)

import twentyone
from twentyone.games.blackjack.game import Blackjack
from twentyone.games.cards import parse_ranks
from twentyone.games.moves import MOVES
from twentyone.solvers.blackjack.by_hands import Play, analyse_by_hands
from twentyone.solvers.blackjack.charts import solve_blackjack
from twentyone.solvers.blackjack.composition import UpcardValues
from twentyone.solvers.blackjack.count_effects import removal_effects
from twentyone.solvers.blackjack.dealer import ENDS
from twentyone.solvers.blackjack.solver import BlackjackSolver
from twentyone.solvers.hands import all_hands
from twentyone.solvers.solver import solver_for


def sampled(name, every):
    """Every row, of which all but one in `every` are slow."""
    return [slow(row) if i % every else row for i, row in enumerate(reference(name))]


@pytest.mark.parametrize("row", sampled("games", 7))
def test_whole_games(row):
    solved = solve_blackjack(Blackjack(**row["rules"]))
    value = solved.value if row["strategy"] == "chart" else solved.composition_value
    assert value == pytest.approx(
        row["value"], abs=2e-4 if row["strategy"] == "chart" and row["rules"]["decks"] else 1e-9
    )


@pytest.mark.parametrize("row", sampled("actions", 3))
def test_action_values(row):
    hand = all_hands().find(np.bincount(row["hand"], minlength=11)[1:])
    values = UpcardValues(Blackjack(**row["rules"]), row["upcard"]).move_values(hand, must_resplit=True)
    assert {move: values[MOVES.index(move)] for move in row["value"]} == pytest.approx(row["value"], abs=1e-9)


@pytest.mark.parametrize("row", reference("dealer"))
def test_the_dealers_table(row):
    ends = UpcardValues(Blackjack(**row["rules"]), row["upcard"]).dealer_ends()
    assert dict(zip(ENDS, ends, strict=True)) == pytest.approx(row["value"], abs=1e-12)


@pytest.mark.parametrize("decks", [1, slow(6)])
def test_removal_effects(decks):
    rows = [row for row in reference("removal") if row["rules"]["decks"] == decks]
    assert removal_effects(Blackjack(**rows[0]["rules"])) == pytest.approx([row["value"] for row in rows], abs=5e-5)


def test_published_and_independent_figures():
    assert twentyone.evaluate("optimal").value == pytest.approx(OPTIMUM, abs=1e-9)
    assert twentyone.evaluate("dealer").value == pytest.approx(-0.056746302, abs=1e-9)
    assert twentyone.solve(peek=True, max_hands=4, surrender="none").value == pytest.approx(-0.00511734, abs=1e-8)
    always_insure = twentyone.evaluate(lambda seen: INSURE if seen[6] else int(seen[0] < 17 and not seen[7]))
    assert always_insure.value == pytest.approx(-0.056746302 - 8 / 13 / 26, abs=1e-9)


def test_the_textbooks_figure_5_2():
    policy = twentyone.as_policy("optimal", CLASSIC)
    for upcard in range(1, 11):
        hard, soft = (
            13 if upcard in (2, 3) else 12 if upcard in (4, 5, 6) else 17,
            18 if 2 <= upcard <= 8 else 19,
        )
        for total in range(12, 22):
            assert (policy.act((total, upcard, 0)), policy.act((total, upcard, 1))) == (
                total < hard,
                total < soft,
            )


@pytest.mark.parametrize(
    "options", [{}, {"peek": True, "hit_soft_17": True, "double_after_split": False}, {"max_hands": 1}]
)
def test_the_optimal_policy_is_right_even_where_it_never_goes(options):
    model, policy = solver_for(Blackjack(**options)).model(), twentyone.as_policy("optimal", Blackjack(**options))
    chosen = np.take_along_axis(model.best_q(), policy(model.observations).argmax(axis=1, keepdims=True), axis=1)
    assert chosen[:, 0] == pytest.approx(model.best_q().max(axis=1), abs=1e-12)


def test_a_bad_split_may_decline_to_split_again():
    rules = {"decks": 1, "peek": True, "surrender": "none"}
    solvers = [BlackjackSolver(Blackjack(**rules, max_hands=hands)) for hands in (2, 4)]
    once, again = (solver.hand_values(parse_ranks("10 10"), 6, None, ()).values["split"] for solver in solvers)
    assert again == pytest.approx(once, abs=1e-12)


@pytest.mark.parametrize("options", [{"wager_steps": 2}, {"peek": True, "insurance": "ace", "surrender": "any"}])
def test_the_two_solvers_agree_on_an_arbitrary_policy(options):
    env = gym.make(BLACKJACK, **options)
    policy = arbitrary_policy(env, ignores=env.unwrapped.game.ledger_fields)
    by_hands = analyse_by_hands(env.unwrapped.game, Play(policy.played, policy.played))
    assert by_hands.value == pytest.approx(twentyone.evaluate(policy, env).value, abs=1e-12)


@pytest.mark.parametrize("policy", ["optimal", "stick-20", "random"])
@pytest.mark.parametrize("env_id", [BLACKJACK, CLASSIC])
def test_play_through_the_environment_matches_the_solver(env_id, policy):
    assert agrees(returns_through(env_id, policy), twentyone.evaluate(policy, env_id).value)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"peek": True, "wager_steps": 2, "hit_soft_17": True},
        {"preset": "vegas", "decks": None, "max_hands": 2},
    ],
)
def test_values_and_rates_of_an_arbitrary_policy_match_simulation(options, budget):
    env = gym.make(BLACKJACK, **options)
    exact, dealt = (twentyone.evaluate(arbitrary_policy(env), env, simulate=rounds) for rounds in (None, budget(3e6)))
    assert abs(exact.value - dealt.value) < Z * error_of(dealt)
    assert dealt.std == pytest.approx(exact.std, abs=Z * 1.7 / dealt.rounds**0.5)
    for name, rate in exact.rates.items():
        assert abs(dealt.rates[name] - rate) < Z * (rate * (1 - rate) / dealt.rounds) ** 0.5


@pytest.mark.parametrize(
    "options",
    [
        slow({"decks": 1, "max_hands": 4, "peek": True}),
        slow({"decks": 3, "max_hands": 3, "wager_steps": 2, "hit_soft_17": True}),
        {"composition": (2, 1, 0, 2, 1, 1, 0, 9, 1, 8), "max_hands": 4},  # splits come up all the time
        {
            "composition": (4, 1, 1, 0, 1, 1, 2, 1, 1, 14),
            "max_hands": 3,
            "peek": True,
        },  # and here insurance pays
    ],
)
def test_finite_shoes_match_simulation(options, budget):
    env = gym.make(BLACKJACK, **options)
    game = env.unwrapped.game
    base = arbitrary_policy(env, ignores=game.ledger_fields)

    def eager(seen):
        splitting = (seen[:, 4] > 0)[:, None] * 0.7
        return (1 - splitting) * base(seen) + splitting * np.eye(len(game.actions))[SPLIT]

    for policy in ("optimal", twentyone.Policy(game, eager, ignores=game.ledger_fields)):
        exact, dealt = (twentyone.evaluate(policy, env, simulate=rounds) for rounds in (None, budget(4e6)))
        assert exact.method == "exact"
        assert abs(exact.value - dealt.value) < Z * error_of(dealt)
        assert sum(mistake.cost for mistake in exact.mistakes) == pytest.approx(exact.regret, abs=1e-10)
    assert twentyone.evaluate("optimal", env).regret == pytest.approx(0, abs=1e-12)


def test_a_policy_that_looks_at_its_other_hand_has_only_its_splits_simulated(budget, monkeypatch):
    def policy(seen):
        fearful = seen[:, 10] > 3
        return np.where(
            seen[:, 6],
            INSURE * (seen[:, 0] > 17),
            np.where(seen[:, 4], SPLIT, HIT * (seen[:, 0] < 17 - 4 * fearful)),
        )

    monkeypatch.setattr("twentyone.evaluations.scoring.policy_value.SPLITS", budget(2e6))
    for options in ({"decks": 1, "peek": True}, {"decks": 2, "max_hands": 3}):
        mixed, dealt = (twentyone.evaluate(policy, simulate=rounds, **options) for rounds in (None, budget(8e6)))
        assert (mixed.method, "only splits are simulated" in mixed.notes[0]) == ("simulated", True)
        assert error_of(mixed) < error_of(dealt) / 1.5
        assert abs(mixed.value - dealt.value) < Z * np.hypot(error_of(dealt), error_of(mixed))
        assert sum(mistake.cost for mistake in mixed.mistakes) == pytest.approx(mixed.regret, abs=1e-10)


def test_a_plain_function_that_ignores_its_other_hand_is_found_to():
    result = twentyone.evaluate(lambda seen: np.where(seen[:, 4], SPLIT, seen[:, 0] < 15 + seen[:, 8]), decks=2)
    assert result.method == "exact"


def test_regret_is_from_the_best_chart_which_play_by_the_cards_beats():
    solution = twentyone.solve(decks=1)
    chart = solution.policy

    def stands_on_long_16(seen):
        return np.where((seen[:, :4] == (16, 9, 0, 0)).all(axis=1), 0, chart(seen).argmax(axis=1))

    result = twentyone.evaluate(stands_on_long_16, decks=1)
    assert result.regret_from == "best chart"
    assert min(mistake.cost for mistake in result.mistakes) < 0 < result.regret
    assert solution.value < solution.composition_value


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("solve classic --hand 10,6 --upcard 10", "not for classic"),
        ("solve classic --out card.html", "is for twenty-one, not classic"),
        ("equilibrium match", "only twenty-one"),
        ("equilibrium poker", "only twenty-one"),
    ],
)
def test_what_only_some_solvers_answer_is_refused_by_the_others(cli, command, cause):
    assert cli(command).is_error(cause)


def test_hi_lo_insures_from_its_own_index(cli):
    found = cli("evaluate shoe hi-lo --rule decks=1 --rule max_hands=1 --indices --simulate 1000 --json").json
    assert {(one["above"], one["own"]) for one in found["indices"] if one["own"] is not None} == {("insure", 3)}
