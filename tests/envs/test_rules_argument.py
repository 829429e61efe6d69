"""Every way to make an environment takes the game's options in `rules=`."""

from functools import partial

import gymnasium as gym
import pytest
from helpers import BLACKJACK, CLASSIC, MATCH, SHOE, TWENTY_ONE

from twentyone import CardVecEnv, InputError
from twentyone.envs import functional, multiagent

GAME_OF = {
    "make": lambda env_id, **options: gym.make(env_id, **options).unwrapped.game,
    "make_vec": lambda env_id, **options: gym.make_vec(env_id, 2, **options).game,
    "sync": lambda env_id, **options: gym.make_vec(env_id, 2, "sync", **options).get_attr("game")[0],
    "sub-environment's spec": lambda env_id, **options: gym.make_vec(env_id, 2, **options).envs[0].spec.make().game,
    "CardVecEnv": lambda env_id, **options: CardVecEnv(env_id, 2, **options).vector.game,
}
PEEK, THREE = {"peek": True}, {"players": 3}
RULES = {BLACKJACK: PEEK, CLASSIC: {"sab": False}, SHOE: PEEK, TWENTY_ONE: THREE, MATCH: THREE}
CASES = {
    **{f"{way} {env_id}": (partial(GAME_OF[way], env_id), RULES[env_id]) for way in GAME_OF for env_id in RULES},
    "functional": (lambda **options: functional.make(CLASSIC, **options)[0].game, {"sab": False}),
    "blackjack": (lambda **options: multiagent.blackjack(**options).game, {"decks": 2}),
    "twenty_one": (lambda **options: multiagent.twenty_one(**options).game, THREE),
    "self-play": (lambda **options: multiagent.make_vec("twenty-one", **options).game, THREE),
    "twenty_one_match": (lambda **options: multiagent.twenty_one_match(**options).game, THREE),
}


@pytest.mark.parametrize("case", CASES)
def test_rules_are_the_same_as_keywords(case):
    game_of, rules = CASES[case]
    assert game_of(rules=rules) == game_of(**rules) != game_of()
    with pytest.raises(InputError, match="both in rules and as a keyword"):
        game_of(rules=rules, **rules)
    with pytest.raises(InputError, match="rules must be a dict"):
        game_of(rules="vegas")


def test_rules_may_name_the_other_players_and_are_left_unchanged():
    rules = {"others": "dealer", "play": "dealer"}
    env = gym.make(SHOE, rules=rules, players=2).unwrapped
    assert (env.game.players, env.other_players) == (2, rules) and len(rules) == 2


def test_multiagent_environments_read_the_rules_before_their_defaults_and_checks():
    assert multiagent.blackjack(1, rules={"composition": [4] * 9 + [16]}).game.decks is None
    with pytest.raises(InputError, match="no opponents option"):
        multiagent.twenty_one(rules={"opponents": "random"})
