import itertools
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from helpers import TWENTY_ONE, Z, agrees, arbitrary_policy, error_of, returns_through, slow

import twentyone
from twentyone.evaluations.comparing.tournament import tournament
from twentyone.evaluations.simulation.sampling import SimulationBudget
from twentyone.games.twenty_one.game import TwentyOne
from twentyone.solvers.twenty_one.best_response import exploitability, seat_against
from twentyone.solvers.twenty_one.equilibrium import find_equilibrium


@pytest.mark.parametrize(
    ("players", "sticking", "responding"),
    [
        (2, [0.508029670, 0.585866542], [0.512754312, 0.592995054]),
        (4, [0.310300183] * 3 + [0.316358762], [0.332806665, 0.334543801, 0.338372538, 0.345290179]),
    ],
)
def test_independent_figures(players, sticking, responding):
    for policy, values in (("stick-17", sticking), ("optimal", responding)):
        found = [
            twentyone.evaluate(policy, TWENTY_ONE, players=players, decks=None, seat=s).value for s in range(players)
        ]
        assert found == pytest.approx(values, abs=1e-9)
    face_up = twentyone.solve(TWENTY_ONE, players=players, decks=None, seat=0, dealer_upcard=True).value
    assert face_up == pytest.approx({2: 0.521267619, 4: 0.333083215}[players], abs=1e-9)


@pytest.mark.parametrize("policy", ["optimal", "stick-20", "random"])
def test_play_through_the_environment_matches_the_solver(policy):
    options = {"players": 3, "decks": None}
    assert agrees(
        returns_through(TWENTY_ONE, policy, **options),
        twentyone.evaluate(policy, TWENTY_ONE, **options).value,
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dealer_upcard": True, "reward": "signed"},
        {"seat": 1, "reward": "share"},
        {"players": 3, "decks": None, "dealer_upcard": True, "reward": "signed"},
        {"players": 5, "decks": None, "reward": "share"},
    ],
)
def test_any_policies_match_simulation_and_their_mistakes_sum_to_the_regret(options, budget):
    plain = gym.make(TWENTY_ONE, **options)
    opponents = [arbitrary_policy(plain, seed) for seed in range(1, plain.unwrapped.game.players)]
    env, policy = gym.make(TWENTY_ONE, opponents=opponents, **options), arbitrary_policy(plain)
    exact, dealt = (twentyone.evaluate(policy, env, simulate=rounds) for rounds in (None, budget(2e6)))
    assert abs(exact.value - dealt.value) < Z * error_of(dealt)
    assert dealt.std == pytest.approx(exact.std, abs=Z * 0.7 / dealt.rounds**0.5)
    for name, rate in exact.rates.items():
        assert abs(dealt.rates[name] - rate) < Z * (rate * (1 - rate) / dealt.rounds) ** 0.5
    assert sum(mistake.cost for mistake in exact.mistakes) == pytest.approx(exact.regret, abs=1e-10)


def test_the_best_response_against_brute_force_on_a_cut_down_deck():
    """With only 6s, 7s and 9s, every deterministic policy can be tried on every sequence of cards."""
    deck = {6: 0.5, 7: 0.3, 9: 0.2}
    game = TwentyOne(decks=None, card_weights=[deck.get(value, 0) for value in range(1, 11)])
    table = twentyone.as_policy("stick-14", game).as_opponent()

    @cache
    def finals(twists_on, total=0, cards=0):
        if total > 21 or (cards >= 2 and (cards > 2 or total not in twists_on)):  # three cards make 18 or more
            return [(1.0, total, cards)]
        return [(p * q, *rest) for card, p in deck.items() for q, *rest in finals(twists_on, total + card, cards + 1)]

    totals, opponent = (12, 13, 14, 15, 16, 18), finals((12, 13))
    policies = [tuple(itertools.compress(totals, picks)) for picks in itertools.product((0, 1), repeat=len(totals))]
    first = max(
        sum(
            p * q
            for p, own, _ in finals(policy)
            for q, other, _ in opponent
            if own <= 21 and (other > 21 or own >= other)
        )
        for policy in policies
    )
    dealer = sum(q for q, other, _ in opponent if other > 21) + sum(
        max(
            sum(
                p * q
                for p, own, _ in finals(policy)
                for q, other, held in opponent
                if held == shown and other <= own <= 21
            )
            for policy in policies
        )
        for shown in (2, 3)
    )
    seats = [seat_against(game, seat, table[None]) for seat in range(2)]
    assert [seat.value(seat.best) for seat in seats] == pytest.approx([first, dealer], abs=1e-12)


def test_from_a_pack_no_choice_of_the_close_moves_beats_the_best_response():
    game = TwentyOne()
    seat = seat_against(game, 0, twentyone.as_policy("equilibrium", game).as_opponent()[None])
    best, flips = seat.value(seat.best), np.eye(seat.turn.choices)
    closest = np.argsort([-seat.value(np.abs(seat.best - flip)) for flip in flips])[:9]
    for picks in itertools.product((0, 1), repeat=len(closest)):
        assert seat.value(np.abs(seat.best - np.array(picks) @ flips[closest])) <= best + 1e-12
    assert seat.value_knowing_cards() > best + 1e-5


@pytest.mark.parametrize(
    "options",
    [*({"players": players, "decks": None} for players in (2, 3, 4)), slow({"players": 5, "decks": None}), {}],
)
def test_the_equilibrium_is_unexploitable_and_its_values_are_dealt(options, budget):
    game = TwentyOne(**options)
    found = find_equilibrium(game)
    assert found.exploitability.nash_conv <= 1e-6
    assert ((found.table > 0.01) & (found.table < 0.99)).any()  # it is mixed
    policy = twentyone.as_policy("equilibrium", game)
    assert exploitability(game, policy.as_opponent()).nash_conv <= 1e-6
    for seat in (0, game.players - 1):
        dealt = twentyone.evaluate(policy, TWENTY_ONE, simulate=budget(500_000), opponents=policy, seat=seat, **options)
        assert abs(dealt.value - found.exploitability.values[seat]) < Z * error_of(dealt)


def test_evaluate_reports_how_far_a_policy_can_be_exploited():
    result = twentyone.evaluate("stick-17", TWENTY_ONE, decks=None)
    assert result.exploitability.gains == pytest.approx(
        [0.512754312 - 0.508029670, 0.592995054 - 0.585866542], abs=1e-8
    )


def test_a_tournament_is_fair_and_its_tallies_are_the_solvers():
    result = tournament(
        {"a": "stick-17", "b": "stick-17", "c": "stick-20"}, SimulationBudget(rounds=600_000), decks=None
    )
    first, second, last = result.standings
    assert (result.seatings, last["policy"]) == (6, "c")
    assert first["match_win_rate"] == pytest.approx(second["match_win_rate"])
    assert sum(one["match_win_rate"] for one in result.standings) == pytest.approx(1)
    exact = twentyone.evaluate("stick-20", TWENTY_ONE, players=3, decks=None).value
    assert last["tally"] == pytest.approx(10 * exact, abs=Z * 1.6 / (result.matches / 6) ** 0.5)


def test_a_match_is_worth_its_rounds():
    dealt = twentyone.evaluate("stick-17", "match", simulate=1_000_000, decks=None, rounds=3, seat=0)
    assert abs(dealt.value - (2 * 0.508029670 + 0.585866542)) < Z * error_of(dealt)
