"""Every sentence of a comparison is parsed, and checked against the moves that the policy makes with real cards."""

import re

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, TWENTY_ONE, Z, arbitrary_policy, slow

import twentyone
from twentyone.evaluations.figures.chart_diff import marked_chart
from twentyone.evaluations.reports.report import write_report

SENTENCE = re.compile(
    r"(?P<doing>[A-Z]\w+ing)(?: on)?(?: (?P<part>most|some))?(?: hands(?: of)?)?"
    r"(?: (?P<kind>hard|soft|pairs of) (?P<rows>.+?))?(?: against (?P<upcards>.+?)| with (?P<cards>.+?) cards)?"
    r"(?P<limit> when allowed)?(?: \((?P<share>[\d.]+)% of them\))?, "
    r"where (?:the rule|\S+) (?P<does>\w+)s(?P<others_limit> when allowed)?(?: on (?P<others_share>[\d.]+)% of them)?, "
    r"(?P<effect>gain|lose)s (?P<amount>[\d.]+) a round\."
)
CLOSING = re.compile(r"(Beyond that|In all), .+ (?:(?P<effect>gain|lose)s? (?P<amount>[\d.]+)|less than \S+) a round\.")
ACTIONS = {"sta": 0, "sti": 0, "dec": 0, "hit": 1, "twi": 1, "dou": 2, "spl": 3, "sur": 4, "ins": 5}


def numbers_in(text):
    """Of "2 to 4, 9 or A", with the Ace as 11."""
    found = []
    for part in re.split(", | or ", text.replace("s", "").replace("A", "11")):
        low, _, high = part.partition(" to ")
        found += range(int(low), int(high or low) + 1)
    return found


def named(said, seen):
    """Which of some observations, by field, are the hands that a sentence names."""
    none = np.zeros_like(seen["total"])
    pair, is_offer = seen.get("pair", none), seen.get("insurance_offered", none) > 0
    rows = (seen.get("forced", none) == 0) & (is_offer == (said["kind"] is None))
    if said["kind"] == "pairs of":
        rows &= np.isin(np.where(pair == 1, 11, pair), numbers_in(said["rows"]))
    elif said["kind"]:
        rows &= (pair == 0) & (seen["usable_ace"] == (said["kind"] == "soft"))
        rows &= np.isin(seen["total"], numbers_in(said["rows"]))
    if said["upcards"]:
        rows &= np.isin(np.where(seen["dealer_upcard"] == 1, 11, seen["dealer_upcard"]), numbers_in(said["upcards"]))
    if said["cards"]:
        rows &= np.isin(seen["cards"], numbers_in(said["cards"]))
    return rows


def signed(said):
    return float(said["amount"] or 0) * (1 if said["effect"] == "gain" else -1)


def check_share(made, percent):
    """A share that is not given must be nearly all. One that is has two figures."""
    noise = Z * np.sqrt(max(made.var(), 1 / len(made)) / len(made))
    if percent is None:
        assert made.mean() > 0.95 - noise
    else:
        assert abs(made.mean() - float(percent) / 100) < noise + 0.005


def policies(env):
    """Mixed, greedy at random, and nearly the best."""
    mixed, best = arbitrary_policy(env, 1).snapshot(), twentyone.as_policy("optimal", env)
    game = mixed.game
    greedy = twentyone.Policy(game, lambda seen: mixed.played(seen).argmax(axis=1), "greedy")
    good = twentyone.Policy(game, lambda seen: 0.98 * best.played(seen) + 0.02 * mixed.played(seen), "good")
    return {"mixed": mixed, "greedy": greedy, "good": good, "best": best, "dealer": twentyone.as_policy("dealer", env)}


GAMES = [(BLACKJACK, {}), (TWENTY_ONE, {"decks": None, "players": 3}), (TWENTY_ONE, {"dealer_upcard": True})]
PAIRS = [("mixed", "dealer"), ("greedy", "dealer"), ("good", "dealer"), ("best", "greedy"), ("greedy", "good")]


@pytest.mark.parametrize("pair", PAIRS, ids="-".join)
@pytest.mark.parametrize(("env_id", "options"), [*GAMES[:2], slow(*GAMES[2])], ids=str)
def test_each_sentence_is_true_of_the_counted_moves(env_id, options, pair, budget):
    env = gym.make(env_id, **options)
    policy, other = (policies(env)[name] for name in pair)
    against, game = twentyone.evaluate(policy, env, against=other).against, env.unwrapped.game
    steps = twentyone.collect(policy, env, episodes=budget(200_000))
    seen, others = game.columns(steps.observations), other.played(steps.observations)
    *sentences, last = against.sentences
    closing = CLOSING.fullmatch(last)
    told = [SENTENCE.fullmatch(sentence) for sentence in (sentences if closing else against.sentences)]
    assert all(told) and 0 < len(told) < 10

    changed = game.columns(np.array([one.observation for one in against.changes]))
    moves = np.array([[game.actions.index(one.move), game.actions.index(one.other)] for one in against.changes])
    for said in told:
        action, others_action = ACTIONS[said["doing"][:3].lower()], ACTIONS[said["does"][:3]]
        gains = np.array([one.gain for one in against.changes])[
            named(said, changed) & (moves == [action, others_action]).all(axis=1)
        ]
        assert gains.sum() == pytest.approx(signed(said), rel=0.05)
        percent = float(said["share"] or 100)
        assert said["part"] == (None if said["share"] is None else "most" if percent > 50 else "some")

        hands = named(said, seen)
        if hands.sum() > 100:
            allowed = hands & steps.masks[:, action] if said["limit"] else hands
            check_share(steps.actions[allowed] == action, said["share"])
            allowed = hands & steps.masks[:, others_action] if said["others_limit"] else hands
            check_share(others[allowed, others_action], said["others_share"])
    amounts = [signed(said) for said in (*told, *filter(None, [closing]))]
    assert sum(amounts) == pytest.approx(against.gap, abs=0.05 * np.abs(amounts).sum())
    assert sum(one.gain for one in against.changes) == pytest.approx(against.gap, abs=1e-12)


@pytest.mark.parametrize("other", ["dealer", "random", "never-bust"])
@pytest.mark.parametrize(("env_id", "options"), GAMES[:2], ids=str)
def test_the_best_play_never_loses_and_nothing_gains_on_it(env_id, options, other):
    ahead = twentyone.evaluate("optimal", env_id, against=other, **options).against
    behind = twentyone.evaluate(other, env_id, against="optimal", **options).against
    assert min(one.gain for one in ahead.changes) > 0 > max(one.gain for one in behind.changes)


def test_differences_are_still_priced_with_the_other_playing_on():
    result, mdp = twentyone.evaluate("optimal", against="dealer"), twentyone.mdp()
    for found, plays_on in ((result.differences, "dealer"), (result.against.changes, "optimal")):
        (split,) = (one for one in found if one.hand == "4,4 v 5")
        _, hitting, _, splitting, *_ = mdp.q_values(plays_on)[mdp.state_of(split.observation)]
        assert split.gain == pytest.approx((splitting - hitting) / 13**3)


def test_an_agent_that_is_played_for_real_is_not_said_to_lose_by_good_splits():
    best, rng = twentyone.as_policy("optimal").table, np.random.default_rng(0)
    result = twentyone.evaluate(
        lambda seen: 0 if rng.random() < 0.002 else int(best.played_at(seen).argmax()), against="dealer"
    )
    splits = [sentence for sentence in result.against.sentences if sentence.startswith("Splitting")]
    assert result.method == "simulated" and splits and all(" gains " in sentence for sentence in splits)


@pytest.mark.parametrize("objective", [{"gamma": 0.9}, {"utility": abs}], ids=["gamma", "utility"])
def test_a_gap_that_cannot_be_priced_is_not_called_luck(objective):
    rng = np.random.default_rng(0)
    result = twentyone.evaluate(lambda seen: rng.integers(2), CLASSIC, against="dealer", simulate=500, **objective)
    assert "cannot be put down to single moves" in str(result) and "luck" not in str(result.to_dict())
    assert [one.gain for one in result.differences] == [result.against.gap]


def test_a_change_too_small_to_matter_is_left_to_one_line():
    best = twentyone.as_policy("optimal", CLASSIC)
    nearly = twentyone.Policy(best.game, lambda seen: (1 - 1e-7) * best(seen) + 1e-7 / 2)
    result = twentyone.evaluate(nearly, CLASSIC, against="optimal")
    assert result.against.sentences == ["In all, the changes come to less than 0.000001 a round."]
    assert [[row[0] for row in table.rows] for table in result.tables()[2:]] == 2 * [
        ["others, each too small to matter"]
    ]
    assert "Costliest" not in str(result)


@pytest.mark.parametrize(("env_id", "options"), GAMES[:2], ids=str)
def test_a_charts_marks_agree_with_the_sentences(env_id, options):
    env = gym.make(env_id, **options)
    policy, solution = policies(env)["good"].snapshot(), twentyone.solve(env)
    found = twentyone.evaluate(policy, env, against="dealer").against
    sections = marked_chart(policy, found.policy, found.called, found.changes, found.counts, solution)
    cells = [cell for section in sections for row in section.rows.values() for cell in row if cell]
    insuring = sum(one.gain for one in found.changes if one.move == "insure")
    assert sum(cell.gain for cell in cells) + insuring == pytest.approx(found.gap, abs=1e-5)
    for cell in cells:
        assert (cell.effect == "loses") == (cell.gain < -5e-7)
        if len(cell.sentences) == 1 and abs(cell.gain) > 1e-4:
            assert signed(SENTENCE.fullmatch(cell.sentences[0])) == pytest.approx(cell.gain, rel=0.06)


def test_the_reports_interval_for_a_gain_is_the_paired_one(tmp_path):
    (reported,) = write_report(["stick-16"], tmp_path / "report.html", "match")
    alone = twentyone.evaluate("stick-16", "match", against="dealer")
    assert reported.against.gap_interval == pytest.approx(alone.against.gap_interval)
    assert alone.against.gap_interval[1] - alone.against.gap < alone.margin  # unpaired, it would be 1.4 times this


@pytest.mark.slow
def test_a_share_is_true_of_rare_situations_where_the_rivals_are_sampled():
    env = gym.make(TWENTY_ONE, players=4, dealer_upcard=True)
    game = env.unwrapped.game

    def twists_after_long_hands(seen):
        return (seen[:, 0] < 17) | (sum(game.columns(seen)[f"seat_{seat}_shows"] >= 4 for seat in range(3)) > 1)

    policy = twentyone.Policy(game, lambda seen: 1 * (twists_after_long_hands(seen) & game.masks(seen)[:, 1]))
    counts, rounds = twentyone.evaluate(policy, env, against="dealer").against.counts, 2_000_000
    steps = twentyone.collect(policy, env, episodes=rounds)
    twists = ((steps.observations[:, 0] >= 17) & (steps.actions == 1)).sum()
    assert counts.played[:2, 17:, :, 1].sum() * rounds == pytest.approx(twists, abs=Z * (2 * twists) ** 0.5)
