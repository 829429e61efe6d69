"""`evaluate(model, env, takes="text")`: its scores, its calls, and its file of answers."""

import json
import re
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, OPTIMUM, Z, agrees, hits, plain_value

import twentyone
from twentyone import InputError, TextWrapper


def plays(prompt):
    """`helpers.hits`, read from the prompt's own words."""
    kind, total = re.search(r"ou have (hard|soft) (\d+)", prompt).groups()
    upcard = re.search(r"dealer shows an? (\w+)", prompt)[1]
    return "Hit!" if hits(int(total), 1 if upcard == "Ace" else int(upcard), kind == "soft") else "I stand."


class Service:
    """A model that logs its prompts, and fails after `limit` of them."""

    def __init__(self, model=plays, limit=None, error=ConnectionError):
        self.model, self.limit, self.error, self.asked = model, limit, error, []

    def __call__(self, prompt):
        if len(self.asked) == self.limit:
            raise self.error
        self.asked.append(prompt)
        return self.model(prompt)


def score(model, env="classic", **keywords):
    return twentyone.evaluate(model, env, takes="text", **keywords)


@pytest.mark.parametrize(("env", "prompts"), [("classic", 280), ("Blackjack-v1", 280), ("blackjack", 1250)])
def test_each_distinct_prompt_is_asked_once(env, prompts, capsys):
    model = Service()
    result = score(model, env)
    result.to_dict(), repr(result)
    assert len(model.asked) == len(set(model.asked)) == prompts
    assert (result.value, result.method) == (pytest.approx(plain_value(env), abs=1e-12), "exact")
    assert f"{prompts:,} prompts" in capsys.readouterr().err
    assert "exact for the answers given" in repr(result) and result.unreadable_replies == 0


def test_always_standing_wins_as_often_as_it_should():
    result = score(lambda prompt: "stand")
    assert result.value == pytest.approx(twentyone.evaluate("stick-4", "classic").value)
    assert round(result.rates["win"], 3) == 0.384


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("blackjack", {}),
        ("blackjack", {"preset": "vegas", "decks": None, "ledger": False, "resplit_aces": True}),
        ("blackjack", {"preset": "vegas"}),
        ("twenty-one", {"decks": None, "players": 3}),
        ("twenty-one", {"dealer_upcard": True}),
    ],
)
def test_a_prompt_leaves_out_nothing_that_the_best_play_needs(name, rules):
    best = twentyone.as_policy("optimal", name, rules=rules)
    text_format, replies = TextWrapper(twentyone.envs.common.factory.make_env(name, rules)).text_format, {}
    observations = best.game.all_states(best.game.ledger_fields).observations
    for observation, action in zip(observations, best.played(observations).argmax(axis=1), strict=True):
        replies[text_format.prompt_for(text_format.question_at(observation))] = best.game.actions[action]
    result = score(replies.get, name, rules=rules)
    assert (result.regret, result.method) == (pytest.approx(0, abs=1e-12), "exact")
    assert rules or result.value == pytest.approx(OPTIMUM, abs=1e-9)


def test_the_score_is_that_of_play_in_the_wrapper(budget):
    def model(prompt):
        """Its replies are legal, illegal and unreadable, and depend on every character of the prompt."""
        return ["split", "hit", "double", "insure", "pass", "stand", "surrender"][sum(prompt.encode()) % 7]

    env = twentyone.RecordRegret(TextWrapper(gym.make(BLACKJACK)))
    result, returns = twentyone.evaluate(model, env), []
    env.reset(seed=0)
    for _ in range(budget(10_000)):
        (prompt, _), terminated = env.reset(), False
        while not terminated:
            prompt, reward, terminated, _, _ = env.step(model(prompt))
        returns.append(reward)
    summary = env.summary()
    assert agrees(returns, result.value) and result.illegal_moves > 0 and result.unreadable_replies > 0
    assert summary.regret == pytest.approx(result.regret, abs=Z * (summary.regret_interval[1] - summary.regret) / 1.96)


def test_only_the_players_own_seat_is_asked_about():
    model = Service(lambda prompt: "twist" if int(re.search(r"have \w+ (\d+)", prompt)[1]) < 16 else "stick")
    result = score(model, "twenty-one", players=3, seat=0, decks=None)
    assert all("You are player 1 of 3" in prompt for prompt in model.asked)
    assert result.value == pytest.approx(
        twentyone.evaluate("stick-16", "twenty-one", players=3, seat=0, decks=None).value
    )


@pytest.mark.slow
def test_a_match_and_a_shoe_are_simulated_from_the_replies():
    standing = score(lambda prompt: "stick", "match", simulate=2000)
    assert standing.value == twentyone.evaluate("stick-4", "match", simulate=2000).value
    model = Service(lambda prompt: "bet 8" if "count is +" in prompt else "bet 1")
    result = score(model, "shoe", play="dealer", simulate=2000)
    assert len(model.asked) == 21 and result.method == "simulated" and 1 < result.shoe.mean_bet < 8


def insists_on_a_list(prompts):
    assert isinstance(prompts, list)
    return tuple(map(plays, prompts))


@pytest.mark.parametrize(
    "over",
    [
        lambda call: lambda prompts: [call(prompt) for prompt in prompts],
        lambda call: lambda prompts: map(call, prompts),
        lambda call: lambda prompts: [call(one) for one in ([prompts] if isinstance(prompts, str) else prompts)],
        lambda call: lambda prompts: insists_on_a_list(prompts) and [call(prompt) for prompt in prompts],
    ],
)
@pytest.mark.parametrize("takes", ["text", ("text", "batch")])
def test_a_function_of_a_list_makes_no_call_that_is_not_needed(over, takes):
    service = Service()
    result = twentyone.evaluate(over(service), "classic", takes=takes)
    assert len(service.asked) == 280 and result.value == pytest.approx(plain_value("classic"))


@pytest.mark.parametrize("takes", ["text", ("text", "observation")])
@pytest.mark.parametrize("copy", [lambda text: "".join(text), lambda text: "".join(map(chr, map(ord, text)))])
def test_a_function_may_loop_over_its_prompt(copy, takes):
    result = twentyone.evaluate(lambda prompt: plays(copy(prompt)), "classic", takes=takes)
    assert result.value == pytest.approx(plain_value("classic"))


def test_samples_make_a_mixed_policy_and_unreadable_replies_are_counted():
    times = Counter()

    def model(prompt):
        times[prompt] += 1
        return ["hit", "stand", "stand", "<b>no idea</b>"][times[prompt] - 1]

    shown = []
    result = score(model, samples=4, progress=lambda done, total: shown.append((done, total)))
    mixed = twentyone.evaluate(lambda observation: [0.75, 0.25], "classic", gives="probabilities")
    assert result.value == pytest.approx(mixed.value) and set(times.values()) == {4}
    assert result.unreadable_replies == result.to_dict()["unreadable_replies"] == 280
    assert "280 of its 1,120 replies" in repr(result) and "<b>" not in result._repr_html_()
    assert (shown[0], shown[-1]) == ((0, 1120), (1120, 1120)) and mixed.unreadable_replies is None


@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt, ValueError])
def test_a_rerun_asks_only_for_the_rest(tmp_path, error):
    path, first, second = tmp_path / "new" / "replies.jsonl", Service(limit=100, error=error), Service()
    with pytest.raises(error):
        score(first, answers=path)
    assert [json.loads(line)["prompt"] for line in path.read_text().splitlines()] == first.asked
    result = score(second, answers=path)
    assert len(second.asked) == 180 and not set(first.asked) & set(second.asked)
    assert result.value == pytest.approx(plain_value("classic")) and "100 of the 280 replies" in result.read_as
    assert score(Service(limit=0), answers=path).value == result.value


def test_the_file_serves_more_samples_fewer_samples_and_other_rules(tmp_path):
    path, hitting = tmp_path / "replies.jsonl", Service(lambda prompt: "hit \u2028\ud83c\n")
    standing = score(lambda prompt: "stand", answers=path).value
    assert score(hitting, answers=path, samples=2).policy((12, 2, 0)).tolist() == [0.5, 0.5]
    assert score(hitting, answers=path).value == standing and len(hitting.asked) == 280
    score(hitting, answers=path, sab=False)
    assert len(hitting.asked) == 560 and len(path.read_text().splitlines()) == 840


def test_the_good_replies_of_a_batch_are_kept(tmp_path):
    def model(prompts):
        return [None, *map(plays, prompts[1:])]

    with pytest.raises(InputError, match="it gave None"):
        twentyone.evaluate(model, "classic", takes="text,batch", answers=tmp_path / "replies.jsonl")
    assert len((tmp_path / "replies.jsonl").read_text().splitlines()) == 31


@pytest.mark.parametrize(
    ("change", "asked"),
    [
        (lambda text: text[:-30].encode(), 2),
        (lambda text: text[:-1].encode(), 1),
        (lambda text: (text + '{"pro').encode(), 1),
        (lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"), 1),
        (lambda text: text.encode("utf-16"), 1),
        (lambda text: b"", 280),
        (lambda text: b"\n", 280),
    ],
)
def test_a_file_that_was_cut_off_or_saved_again(tmp_path, change, asked):
    path, model = tmp_path / "replies.jsonl", Service()
    with pytest.raises(ConnectionError):
        score(Service(limit=279), answers=path)
    path.write_bytes(change(path.read_text()))
    assert score(model, answers=path).value == pytest.approx(plain_value("classic"))
    assert len(model.asked) == asked and len([json.loads(line) for line in path.read_text().splitlines()]) == 280


@pytest.mark.parametrize("text", ["total,move", '{"prompt": "a", "reply": 1}\n', '{"prompt": "a\n{}\n', "[1]"])
def test_another_file_is_refused_and_left_alone(tmp_path, text):
    (path := tmp_path / "mine.jsonl").write_text(text)
    with pytest.raises(InputError, match="line 1 of"):
        score(Service(limit=0), answers=path)
    assert path.read_text() == text


def test_against_compare_charts_and_reports(tmp_path):
    def never(prompt):
        return "stand"

    result = score(plays, against=never, answers=tmp_path / "replies.jsonl")
    assert result.against.gap == pytest.approx(plain_value("classic") - score(never).value)
    assert sum(mistake.cost for mistake in result.mistakes) == pytest.approx(result.regret)
    assert score(plays, against=lambda observation: hits(*observation)).against.gap == pytest.approx(0)

    table = tmp_path / "table.csv"
    rows = [f"{u},{t},{s},{1 - hits(t, u, s)},{hits(t, u, s)}" for t, u, s in result.policy.table.states.observations]
    table.write_text("\n".join(["dealer_upcard,total,usable_ace,q_stick,q_hit", *rows]))
    for env, takes in (("classic", "text"), (TextWrapper(gym.make(CLASSIC)), None)):
        ranking = twentyone.compare([never, plays, "optimal", table], env, takes=takes)
        assert ranking["plays"].value == pytest.approx(ranking[table].value) == result.value

    model = Service()
    twentyone.write_report([model], tmp_path / "page.html", "classic", takes="text")
    assert len(model.asked) == 280 and "exact for the answers given" in (tmp_path / "page.html").read_text()
    assert "plays" in twentyone.plot_chart(plays, "classic", takes="text").get_suptitle()
    saved = twentyone.save_policy(twentyone.as_policy(plays, "classic", takes="text", samples=2), tmp_path / "p.npz")
    assert twentyone.evaluate(saved, "classic").value == result.value


def test_the_wrapper_supplies_the_prompts_and_the_parser():
    env = TextWrapper(gym.make(BLACKJACK), lambda question: str(question.fields["total"]), lambda reply, _: int(reply))
    model = Service(lambda prompt: str(int(int(prompt) < 17)))
    assert twentyone.evaluate(model, env).value == pytest.approx(-0.056746302, abs=1e-9)
    assert sorted(map(int, model.asked)) == list(range(4, 22))


def test_a_time_limit_is_played_for_real():
    model, limited = Service(), gym.make(CLASSIC, max_episode_steps=1)
    result = twentyone.evaluate(model, TextWrapper(limited))
    plain = twentyone.evaluate(twentyone.as_policy(plays, "classic", takes="text"), limited)
    assert (result.method, result.value, len(model.asked)) == ("simulated", plain.value, 280)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"samples": 0}, "samples must be"),
        ({"answers": 3}, "path of a file"),
        ({"answers": "."}, "not a regular file"),
        ({"against": "optimul"}, "did you mean"),
        ({"gives": "logits"}, "no gives"),
        ({"takes": ("text", "total")}, "at once"),
        ({"takes": None, "samples": 2}, 'with takes="text"'),
        ({"env": "match", "pay": "match"}, "too many prompts.*tally"),
        ({"env": "shoe", "observe": "composition"}, "too many prompts.*unseen_A"),
        ({"env": gym.wrappers.TransformObservation(TextWrapper(gym.make(CLASSIC)), str.upper, None)}, "TransformObs"),
        ({"env": TextWrapper(gym.make(CLASSIC), lambda question: str(np.random.default_rng().random()))}, "several"),
    ],
)
def test_what_is_refused_before_any_call(keywords, cause):
    with pytest.raises(InputError, match=cause):
        twentyone.evaluate(Service(limit=0), **{"env": "classic", "takes": "text"} | keywords)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda prompt: 1, "text of each reply, and it gave 1"),
        (lambda prompt: [{"generated_text": "hit"}], "text of each reply"),
        (lambda prompts: ["hit"], "a list of 32"),
        (lambda observation: observation[0] < 17, "fails on a prompt .TypeError"),
        ({(12, 2, 0): 1}, "not dict"),
    ],
)
def test_a_model_of_another_kind_is_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        score(model)
