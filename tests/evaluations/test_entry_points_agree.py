"""Every way to score a policy gives the same score, and says the same of how it was read."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, DATA, PLAIN, TWENTY_ONE, arbitrary_policy
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import twentyone
from twentyone.evaluations.figures.plots import plot_chart
from twentyone.evaluations.playground.page import write_playground
from twentyone.evaluations.reports.report import write_report

RULES = {
    BLACKJACK: st.fixed_dictionaries(
        {},
        optional={
            "double_on": st.sampled_from(["none", "10-11"]),
            "surrender": st.sampled_from(["none", "any"]),
            "insurance": st.sampled_from(["none", "ace"]),
            "max_hands": st.just(1),
            "peek": st.just(True),
            "double_after_split": st.just(False),
            "hit_split_aces": st.just(True),
            "card_weights": st.just([1, 1, 1, 1, 0, 1, 1, 1, 1, 3]),
        },
    ),
    TWENTY_ONE: st.fixed_dictionaries(
        {"decks": st.none()},
        optional={
            "players": st.just(3),
            "seat": st.just(0),
            "opponents": st.just("stick-12"),
            "reward": st.just("share"),
        },
    ),
}
GAMES = st.sampled_from([BLACKJACK, BLACKJACK, TWENTY_ONE]).flatmap(
    lambda one: st.tuples(st.just(one), *[RULES[one]] * 2)
)


def value(policy, env, **keywords):
    return twentyone.compare([policy], env, **keywords).evaluations[0].value


@pytest.mark.filterwarnings("ignore:.*other rules")
@settings(max_examples=settings().max_examples // 4, phases=[Phase.generate])
@given(GAMES, st.sampled_from(["logits", "probabilities", "q_values"]), st.integers(0, 1000))
def test_every_door_gives_the_same_score(tmp_path_factory, game, gives, seed):
    (env_id, rules, other_rules), folder = game, tmp_path_factory.mktemp("doors")
    env = gym.make(env_id, **rules)
    mdp = twentyone.mdp(env)
    numbers = np.random.default_rng(seed).dirichlet(np.ones(len(mdp.actions)), (2, len(mdp.initial)))
    numbers *= 1 if gives == "probabilities" else 4
    agents = [lambda seen, own=own: own[mdp.states_of(seen)] for own in numbers]  # which refuses any other state
    hints = {"takes": "batch", "gives": gives}

    result = twentyone.evaluate(agents[0], env, against=agents[0], **hints)
    assert (result.method, result.against.gap, result.differences) == ("exact", 0, [])
    assert result.against.read_as == result.read_as
    values = [mdp.initial @ mdp.state_values(own, gives=gives) for own in numbers]
    assert result.value == pytest.approx(values[0], abs=1e-12)

    rankings = [
        twentyone.compare(agents, env, **hints),
        twentyone.compare_under(agents, {"here": rules}, env_id, **hints)["here"],
    ]
    for ranking in rankings:
        assert [ranking[name].value for name in ("<lambda>", "<lambda> #2")] == pytest.approx(values, abs=1e-12)

    for policy in (twentyone.as_policy(agents[0], env, **hints), twentyone.as_policy(numbers[0], env, gives=gives)):
        path, elsewhere = twentyone.save_policy(policy, folder / "policy.npz"), gym.make(env_id, **other_rules)
        assert value(path, env) == pytest.approx(values[0], abs=1e-12)
        assert value(path, elsewhere) == pytest.approx(value(policy, elsewhere), abs=1e-12)


def test_a_reports_rows_are_what_evaluate_gives_whatever_the_names(tmp_path):
    agents = {"optimal": lambda seen: seen[0] < 21, "random": lambda seen: seen[0] < 15, 3: "optimal"}
    report = write_report(agents, tmp_path / "report.html", CLASSIC)
    assert [report[name].value for name in agents] == [
        twentyone.evaluate(one, CLASSIC).value for one in agents.values()
    ]
    assert report.sections[0].sentences()[1].startswith("random makes")


def test_a_row_whose_splits_are_simulated_is_what_evaluate_gives():
    env = gym.make(BLACKJACK, decks=6)
    policies = {"one": arbitrary_policy(env, 1), "other": arbitrary_policy(env, 2), "rule": "dealer"}
    ranking = twentyone.compare(policies, env)
    assert [ranking[name].value for name in policies] == [value(one, env) for one in policies.values()]


@pytest.mark.parametrize(
    ("rules", "other_rules"),
    [({}, {"double_on": "none"}), ({"surrender": "none", "insurance": "none"}, {"surrender": "any"})],
)
def test_a_softmax_is_taken_again_over_the_moves_that_are_legal(rules, other_rules, tmp_path):
    logits = np.random.default_rng(0).normal(size=(32, 11, 2, 6))
    policy = twentyone.as_policy(logits, gym.make(BLACKJACK, **rules), gives="logits")
    wanted = value(logits, BLACKJACK, gives="logits", **other_rules)
    for one in (policy, policy.snapshot(), twentyone.save_policy(policy, tmp_path / "policy.npz")):
        assert value(one, BLACKJACK, **other_rules) == pytest.approx(wanted, abs=1e-12)
    random = twentyone.save_policy("random", tmp_path / "random.npz", BLACKJACK, **rules)
    assert value(random, BLACKJACK, **other_rules) == pytest.approx(value("random", BLACKJACK, **other_rules))


def test_a_file_of_format_3_keeps_its_logits():
    """It has the logits of random play, under rules with no surrender."""
    assert value(DATA / "formats" / "random-3.npz", BLACKJACK, max_hands=1) == pytest.approx(
        value("random", BLACKJACK, max_hands=1)
    )


@pytest.mark.parametrize(
    "rules", [{}, {"double_on": "none"}, {"card_weights": [1, 1, 1, 1, 0, 1, 1, 1, 1, 3]}], ids=str
)
def test_an_agent_is_asked_only_about_states_that_can_occur(rules):
    asked = set()
    twentyone.evaluate(lambda seen: asked.add(tuple(seen.tolist())) or seen[0] < 17, **rules)
    states = set(map(tuple, twentyone.mdp(**rules).observations[:-1].tolist()))
    assert states <= asked <= states | {state[:3] for state in states}  # it is tried on the textbook's three too


def test_hints_that_do_not_fit_against_are_dropped_with_a_note():
    result = twentyone.evaluate(np.zeros((32, 11, 2, 2)), CLASSIC, gives="logits", against=lambda seen: seen[0] < 17)
    assert result.against.value == value("dealer", CLASSIC)
    assert "Read <lambda> as" in str(result) and "<lambda> is read without takes and gives" in str(result)


def test_a_result_says_how_the_opponents_were_read():
    env = gym.make(TWENTY_ONE, decks=None, players=3, opponents=[lambda seen: 0, lambda total, upcard, ace: total < 17])
    for result in (twentyone.evaluate("dealer", env), twentyone.compare(["dealer"], env)):
        assert all(words in str(result) for words in ("<lambda> #2", "parameters are named", "makes one move, stick"))
        assert len(result.to_dict()["others_read_as"]) == 2


def test_every_door_notes_a_file_that_was_made_for_other_rules(tmp_path):
    path = twentyone.save_policy(PLAIN, tmp_path / "policy.npz", CLASSIC, natural=True, sab=False)
    with_notes = [
        twentyone.evaluate(path, CLASSIC),
        twentyone.evaluate(path, BLACKJACK),
        twentyone.evaluate("dealer", CLASSIC, against=path),
        twentyone.compare([path], CLASSIC),
        twentyone.compare_under([path], [{}], CLASSIC),
        write_report([path], tmp_path / "report.html", CLASSIC),
        twentyone.as_policy(path, CLASSIC),
    ]
    for result in with_notes:
        assert any("made for" in note and "natural=True" in note for note in result.all_notes())
    without_notes = [
        lambda: twentyone.mdp(CLASSIC).state_values(path),
        lambda: twentyone.collect(path, CLASSIC, 10),
        lambda: twentyone.save_policy(path, tmp_path / "again.npz", CLASSIC),
        lambda: plot_chart(path, CLASSIC),
        lambda: write_playground(tmp_path / "playground.html", [path], max_hands=1),
    ]
    for door in without_notes:
        with pytest.warns(UserWarning, match="made for .*natural=True"):
            door()
    assert not twentyone.evaluate(path, CLASSIC, natural=True, sab=False).notes


def test_a_run_that_was_trained_against_other_opponents_says_so(tmp_path):
    run = twentyone.train(TWENTY_ONE, steps=1000, rules={"decks": None, "opponents": "stick-12"}, out=tmp_path)
    assert "made for opponents=stick-12" in twentyone.evaluate(run, TWENTY_ONE, decks=None).notes[0]
    assert not twentyone.evaluate(run, TWENTY_ONE, decks=None, opponents="stick-12").notes
