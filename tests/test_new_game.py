"""A new game is its own files and one line: the toy in `toy/` needs no edit to the package."""

from fractions import Fraction
from functools import cache

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import Z, agrees, error_of, returns_through

import twentyone
from twentyone.games.catalogue import GAMES, Listing
from twentyone.registration import register

ELEVEN = "twentyone/Eleven-v0"
CHANCES = {value: Fraction(4 if value == 10 else 1, 13) for value in range(1, 11)}


def value_of(hits):
    """By plain recursion. `hits` is a function of the total, or None for the better move."""

    @cache
    def worth(total):
        if total > 11:
            return 0
        standing, hitting = Fraction(total, 10), sum(chance * worth(total + card) for card, chance in CHANCES.items())
        if hits is None:
            return max(standing, hitting)
        return hitting if hits(total) else standing

    return float(sum(chance * worth(card) for card, chance in CHANCES.items()))


@pytest.fixture
def add_game():
    yield lambda *solver: register(Listing("eleven", "Eleven-v0", "toy.game:ElevenEnv", *solver))
    del GAMES["eleven"], gym.registry[ELEVEN]


def test_without_a_solver_it_is_played_and_simulated(add_game, cli):
    add_game()
    check_env(gym.make(ELEVEN, render_mode="ansi").unwrapped, skip_render_check=True)
    env = gym.make(ELEVEN, render_mode="ansi")
    env.reset(options={"cards": "7"})
    assert env.render() == "You have 7.\n"
    expected = value_of(lambda total: total < 6)
    assert agrees(returns_through(ELEVEN, "stick-6"), expected)
    result = twentyone.evaluate("stick-6", "eleven", simulate=100_000)
    assert (result.method, result.regret) == ("simulated", None)
    assert abs(result.value - expected) < Z * error_of(result)
    assert cli("solve eleven").is_error("no exact answer, because it has no solver")
    assert not hasattr(env.unwrapped, "P")


def test_with_a_solver_it_is_scored_exactly_and_learned(add_game, cli):
    add_game("toy.game:ElevenSolver")
    result = twentyone.evaluate(lambda total, upcard, usable_ace: total < 9, ELEVEN)
    assert (result.method, result.value) == ("exact", pytest.approx(value_of(lambda total: total < 9)))
    assert result.optimum == pytest.approx(value_of(None))
    assert sum(mistake.cost for mistake in result.mistakes) == pytest.approx(result.regret)
    assert cli("solve eleven --json").json["value"] == pytest.approx(value_of(None))
    assert len(gym.make(ELEVEN, limit=12).unwrapped.P) == 13
    assert cli("train eleven --steps 1e5 --out run --json").json["regret"] < 1e-9
    assert cli("evaluate eleven run --json").json["value"] == pytest.approx(value_of(None))
    assert cli("report run").status == 0
    env = twentyone.RecordRegret(gym.make(ELEVEN))
    env.reset(options={"cards": "2"})
    assert env.step(0)[4]["regret"] > 0
    assert twentyone.diagnose(twentyone.mdp(ELEVEN).q_values(gamma=0.5), ELEVEN, gives="q_values").causes
