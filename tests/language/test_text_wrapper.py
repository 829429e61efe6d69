"""`TextWrapper` plays the same game as the environment inside it, and its prompts say what is true."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import BLACKJACK, CLASSIC, IDS, MATCH, SHOE, TWENTY_ONE, Z

import twentyone
from twentyone import InputError, TextWrapper
from twentyone.games.catalogue import GAMES, load


def prompt_after(env_id, cards, *replies, **options):
    env = TextWrapper(gym.make(env_id, illegal="raise", **options))
    prompt, _ = env.reset(seed=0, options={"cards": cards})
    for reply in replies:
        prompt = env.step(reply)[0]
    return prompt


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        *((env_id, {}) for env_id in (*IDS, "Blackjack-v1")),
        (BLACKJACK, {"preset": "vegas", "wager_steps": 3}),
        (SHOE, {"observe": "composition", "bets": (0, 1, 1.5, 10), "decks": 1}),
        (MATCH, {"pay": "match", "players": 3}),
    ],
)
def test_the_moves_that_a_prompt_lists_play_as_their_actions_do(env_id, options):
    text, plain = TextWrapper(gym.make(env_id, **options)), gym.make(env_id, **options)
    rng, terminated = np.random.default_rng(0), True
    for step in range(300):
        if terminated:
            (prompt, _), (_, info) = text.reset(seed=step), plain.reset(seed=step)
        assert prompt in text.observation_space
        words = prompt.rpartition("Reply with ")[2].removesuffix(".").replace(" or ", ", ").split(", ")
        actions = np.flatnonzero(info.get("action_mask", [1, 1]))
        assert len(words) == len(actions)
        choice = rng.integers(len(words))
        prompt, *outcome, its_info = text.step(f"**{words[choice].upper()}**")
        _, reward, terminated, truncated, info = plain.step(int(actions[choice]))
        assert outcome == [reward, terminated, truncated] and not its_info["unreadable_reply"]
        assert its_info.get("hands") == info.get("hands")
        assert (prompt == "The game is over.") == terminated


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_checks_it_and_makes_it_again(env_id):
    env = TextWrapper(gym.make(env_id))
    assert isinstance(env.observation_space, gym.spaces.Text) and isinstance(env.action_space, gym.spaces.Text)
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).reset(seed=1)[0] == pickle.loads(pickle.dumps(env)).reset(seed=1)[0]


@pytest.mark.parametrize(
    ("env_id", "options", "cards", "replies", "hand"),
    [
        (CLASSIC, {}, "A A 7 5", [], "You have soft 18. The dealer shows an Ace.\nReply with stick or hit."),
        (
            BLACKJACK,
            {},
            "8 8 8",
            [],
            "You have hard 16 in a pair of 8s. The dealer shows an 8. Insurance is offered.\n"
            "Reply with decline or insure.",
        ),
        (
            BLACKJACK,
            {},
            "8 6 8 3",
            ["split"],
            "After a split, you have hard 11 in two cards. The dealer shows a 6.\nReply with stand, hit or double.",
        ),
        (BLACKJACK, {}, "A 6 K", [], "You have soft 21 in two cards. The dealer shows a 6.\nReply with stand."),
        (
            TWENTY_ONE,
            {"players": 3, "seat": 2},
            "K 5 2 6 5 3 Q 7 4",
            ["twist"],
            "You are player 3 of 3, the dealer. Player 1 went bust. Player 2 is still in, with 3 cards. "
            "You have hard 9 in 3 cards.\nReply with stick or twist.",
        ),
        (
            SHOE,
            {"decks": 1},
            "5 6 4 2 K",
            ["bet 2", "stand"],
            "The true count is +3. Place your bet.\nReply with bet 1, bet 2, bet 4 or bet 8.",
        ),
    ],
)
def test_a_hand_in_words(env_id, options, cards, replies, hand):
    assert prompt_after(env_id, cards, *replies, **options).partition("\n\n")[2] == hand


def test_a_match_shows_its_score_only_if_that_can_change_the_best_move():
    score = "This is round 2. You have won 1. Player 1 has won 0. You are player 2 of 2, the dealer."
    assert score in prompt_after(MATCH, "K 10 Q 8", "stick", seat=0, pay="match")
    assert "\n\nYou are player 2 of 2" in prompt_after(MATCH, "K 10 Q 8", "stick", seat=0)


def test_a_prompt_shows_no_hidden_card():
    assert prompt_after(CLASSIC, "9 5 7 K") == prompt_after(CLASSIC, "9 5 7 2")
    assert prompt_after(TWENTY_ONE, "K 5 Q 6", seat=1) == prompt_after(TWENTY_ONE, "9 5 8 6", seat=1)


OTHER_VALUES = {
    "composition": (8,) * 10,
    "card_weights": (1,) * 10,
    "wager_steps": 2,
    "players": 3,
    "rounds": 3,
    "penetration": 0.5,
    "bets": (0, 1),
    "natural": True,
}
BESIDE = {"resplit_aces": {"max_hands": 4}, "natural": {"sab": False}, "card_weights": {"decks": None}}
NOT_IN_THE_RULES = {"ledger", "seat", "dealer_upcard", "observe"}
"""These options change what is shown of a hand, or nothing that a player needs."""


@pytest.mark.parametrize("name", ["blackjack", "twenty-one", "classic", "shoe", "match"])
def test_every_option_changes_the_rules_in_words(name):
    game_type = load(GAMES[name].env).game_type
    for option in set(game_type.from_options().options()) - NOT_IN_THE_RULES:
        values = game_type.declared_options()[option].priced
        if name == "shoe":
            if option == "card_weights":
                continue
            values = [value for value in values if value is not None]
        beside = BESIDE.get(option, {})
        games = {game_type.from_options(**beside, **{option: value}) for value in values or [OTHER_VALUES[option]]}
        games.add(game_type.from_options(**beside))
        assert len({game.rules_in_words for game in games}) == len(games) > 1, option


@pytest.mark.parametrize(
    ("reply", "flags"), [("stand", (False, False)), ("hit or stand", (True, False)), ("split", (False, True))]
)
def test_an_unreadable_or_illegal_reply_stands_and_is_flagged(reply, flags):
    env = TextWrapper(gym.make(BLACKJACK))
    assert env.reset(options={"cards": "K 6 9 K 2"})[1]["unreadable_reply"] is False
    _, reward, terminated, _, info = env.step(reply)
    assert (reward, terminated, info["unreadable_reply"], info["illegal_action"]) == (1, True, *flags)


def test_a_prompt_function_and_a_parser_of_ones_own():
    env = TextWrapper(
        gym.make(CLASSIC),
        prompt=lambda question: f"{question.fields['total']}: {'/'.join(question.moves)}",
        parse=lambda reply, moves: {"carte": "hit", "encore": 1}.get(reply),
    )
    assert env.reset(options={"cards": "2 9 3 9 4 5"})[0] == "5: stick/hit"
    assert [env.step(reply)[0] for reply in ("carte", "encore")] == ["9: stick/hit", "14: stick/hit"]
    assert env.step("hit")[4]["unreadable_reply"]


def test_the_prompt_follows_a_rule_that_is_set_later():
    env = TextWrapper(gym.make(CLASSIC))
    assert "Your natural beats" in env.reset()[0]
    env.unwrapped.sab = False
    assert "Your natural beats" not in env.reset()[0]


def test_in_a_vector():
    envs = gym.make_vec(CLASSIC, 2, vectorization_mode="sync", wrappers=[TextWrapper])
    assert all("You have" in prompt for prompt in envs.reset(seed=0)[0])
    assert envs.step(("stand", "?"))[4]["unreadable_reply"].tolist() == [False, True]


@pytest.mark.parametrize("watcher_is_outside", [True, False])
def test_record_regret_scores_an_agent_with_a_conversation(watcher_is_outside):
    """The agent hits once in each round and then stands, which no function of the prompt can do."""
    if watcher_is_outside:
        env = watcher = twentyone.RecordRegret(TextWrapper(gym.make(CLASSIC)))
    else:
        watcher = twentyone.RecordRegret(gym.make(CLASSIC))
        env = TextWrapper(watcher)
    env.reset(seed=0)
    for _ in range(1500):
        env.reset()
        if not env.step("I'll hit.")[2]:
            env.step("Now I stand.")
    mdp = twentyone.mdp(CLASSIC)
    then_standing = mdp.initial_state_distrib @ mdp.q_values("stick-4")[:, 1]
    summary = watcher.summary()
    error = (summary.regret_interval[1] - summary.regret) / 1.96
    assert summary.value == pytest.approx(then_standing, abs=Z * error)


def test_what_it_refuses():
    for env in (CLASSIC, gym.make_vec(CLASSIC, 2)):
        with pytest.raises(InputError, match="single Gymnasium environment"):
            TextWrapper(env)
    with pytest.raises(InputError, match="game's own observations"):
        TextWrapper(gym.wrappers.FlattenObservation(gym.make(CLASSIC)))
    with pytest.raises(InputError, match="prompt must be a function"):
        TextWrapper(gym.make(CLASSIC), prompt="Hit or stand?")
    with pytest.raises(InputError, match="must return some text"):
        TextWrapper(gym.make(CLASSIC), prompt=lambda question: None).reset()
    env = TextWrapper(gym.make(CLASSIC), parse=lambda reply, moves: [reply])
    env.reset()
    with pytest.raises(InputError, match="text of a reply, not 1"):
        env.step(1)
    with pytest.raises(InputError, match="the parser must return"):
        env.step("hit")
