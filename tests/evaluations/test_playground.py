"""The playground, driven in Chromium, and held against `evaluate`."""

import re
from pathlib import Path

import gymnasium as gym
import pytest
from helpers import CHARTS, TWENTY_ONE, Z, arbitrary_policy, slow

import twentyone
from twentyone.evaluations.playground.page import write_playground

HOSTILE = "</script><img src=x onerror=alert(1)> é"
RULES = {"classic": {}, "blackjack": {}, "twenty-one": {"decks": None}}


@pytest.fixture(scope="module")
def policies():
    mixed = {"mixed": arbitrary_policy(gym.make(TWENTY_ONE, decks=None)), HOSTILE: "random"}
    return mixed | {"chart": CHARTS / "plain.csv"}


@pytest.fixture(scope="module")
def file(tmp_path_factory, policies):
    return write_playground(tmp_path_factory.mktemp("page") / "playground.html", policies)


@pytest.fixture
def visit(browser, file):
    """Opens the page offline. Any error in the console, and any request but that for the page, fails the test."""
    pages, faults = [], []

    def open_at(fragment, width=1280, path=file):
        page = browser.new_page(viewport={"width": width, "height": 720}, offline=True)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
        page.goto(f"{path.as_uri()}#{fragment}")
        page.wait_for_selector("section:visible table")
        pages.append(page)
        return page

    yield open_at
    for page in pages:
        page.close()
    assert faults == []


def shown(page, name):
    return float(page.locator(f'section:visible [data-name="{name}"]').get_attribute("data-value"))


def cell(page, name):
    return page.locator(f'section:visible button[title^="{name}:"]')


def finished(page):
    page.locator("#run", has_text="Run").wait_for()
    return shown(page, "Exact regret")


def score_of_the_download(page, cli):
    with page.expect_download() as waiting:
        page.click("#download")
    waiting.value.save_as(Path.cwd() / waiting.value.suggested_filename)
    return cli(page.inner_text("#command").removeprefix("twentyone ") + " --mistakes 0 --json").json


@pytest.mark.parametrize("game", RULES)
def test_every_built_in_policy_has_the_value_that_evaluate_gives(visit, cli, policies, game):
    page = visit(f"game={game}&view=edit")
    named = {"the documented rule": "dealer", "the optimum": "optimal", **policies}
    offered = page.locator("#start option").all_inner_texts()[:-1]
    assert HOSTILE in offered and ("mixed" in offered) == (game == "twenty-one")
    for name in offered:
        page.select_option("#start", label=name)
        exact = twentyone.compare([named[name]], game, **RULES[game]).evaluations[0]
        assert (shown(page, "Exact value"), shown(page, "Exact regret")) == pytest.approx(
            (exact.value, exact.regret), abs=1e-9
        )
    page.select_option("#start", label=HOSTILE)
    assert score_of_the_download(page, cli)["value"] == pytest.approx(shown(page, "Exact value"), abs=1e-9)


@pytest.mark.parametrize("game", ["classic", slow("blackjack"), "twenty-one"])
def test_a_learned_and_edited_chart_scores_the_same_when_downloaded_or_linked(visit, cli, game):
    page = visit(f"game={game}&view=edit&start=learned&learned=20000&method=sarsa")
    for number in (3, 40, 40, 111, 200):
        page.click(f'#edit [data-cell="{number}"]')
    value, found = shown(page, "Exact value"), score_of_the_download(page, cli)
    assert (found["value"], found["method"]) == (pytest.approx(value, abs=1e-9), "exact")
    assert shown(visit(page.url.partition("#")[2]), "Exact value") == value


def test_an_edit_worked_by_hand_and_undone_by_keyboard(visit):
    page = visit("game=blackjack&view=edit")
    before = shown(page, "Exact value")
    cell(page, "Hard totals: 10 against 5").focus()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    doubled = twentyone.evaluate(
        lambda seen: 2 if tuple(seen[:4]) == (11, 6, 0, 1) else int(seen[0] < 17), takes="observation"
    )
    assert cell(page, "Hard totals: 11 against 6").inner_text().startswith("Ds")
    page.keyboard.press("Enter")
    assert shown(page, "Exact value") == pytest.approx(doubled.value, abs=1e-9)
    for _ in range(2):
        page.press("#undo", "Space")
    assert (shown(page, "Exact value"), page.is_disabled("#undo")) == (before, True)


@pytest.mark.parametrize("method", ["mc", "sarsa", "q-learning", "double-q"])
def test_each_method_learns_and_shows_its_update(visit, method):
    page = visit(f"method={method}&view=edit&start=learned&learned=300000&rounds=10000")
    assert shown(page, "Exact regret") < 0.006
    page.click("nav >> text=Learn")
    while not page.locator(".numbers").count():
        page.click("#step")
    text = (
        page.locator(".numbers b")
        .last.inner_text()
        .replace("\N{MINUS SIGN}", "-")
        .replace("\N{MULTIPLICATION SIGN}", "*")
    )
    formula, result = text.replace("[", "(").replace("]", ")").split("=")
    assert eval(formula) == pytest.approx(float(result), abs=2e-4)
    assert {"mc": "[G", "sarsa": "Q(S\N{PRIME}, A", "q-learning": "max", "double-q": "argmax"}[
        method
    ] in page.inner_text("#update")


@pytest.mark.slow
def test_it_runs_by_itself_pauses_and_keeps_earlier_curves(visit):
    page = visit("rounds=10000")
    page.click("#run")
    rounds = shown(page, "Rounds")
    page.wait_for_timeout(100)
    assert shown(page, "Rounds") == rounds
    if rounds < 10_000:
        page.click("#run")
    first = finished(page)
    assert (shown(page, "Rounds"), page.locator("#learn .costly").count() > 0) == (10_000, True)
    page.fill("[name=seed]", "2")
    page.press("[name=seed]", "Enter")
    page.wait_for_function("document.querySelector('#learn [data-name=Rounds]').dataset.value == 10000")
    assert finished(page) != first
    assert (page.locator("#plot polyline").count(), "seed=2" in page.url) == (2, True)
    assert shown(visit("view=edit&start=learned&rounds=10000"), "Exact regret") == first


def test_inspect_shows_the_true_values(visit):
    page, mdp = visit("game=blackjack&view=inspect&rounds=100000"), twentyone.mdp(ledger=False)
    cell(page, "Hard totals: 16 against 10").click()
    rows = [row.split("\t") for row in page.locator("#values tr").all_inner_texts()[1:]]
    truth = mdp.q_values()[mdp.state_of([16, 10, 0, 1, 0, 0, 0, 0, 0])][[0, 1, 2, 4]]
    assert [row[0] for row in rows] == ["stand", "hit", "double", "surrender"]
    assert [-float(re.search(r"[\d.]+", row[1])[0]) for row in rows] == pytest.approx(truth, abs=5e-5)
    assert "once in" in page.inner_text("#cell-met")


def test_play_prices_each_move_and_its_luck_averages_out(visit, budget):
    page, rounds = visit("view=play"), budget(1500)
    page.click("#moves >> text=stick")
    assert re.search(r"stick (is the best move|costs 0\.\d+ against hit)", page.inner_text("#coach"))
    page.evaluate(f"for (let i = 2; i < {2 * rounds}; i++) document.querySelector('#moves button').click()")
    expected, skill, luck, result = (
        float(one.replace("\N{MINUS SIGN}", "-")) for one in page.locator("#tally td + td").all_inner_texts()
    )
    sticking = twentyone.evaluate("stick-2", "classic")
    assert expected + skill + luck == pytest.approx(result, abs=0.003)
    assert abs(luck) < Z * sticking.std * rounds**0.5
    assert -skill / rounds == pytest.approx(sticking.regret, abs=Z * 0.25 / rounds**0.5)


def test_every_view_fits_a_phone(visit):
    page = visit("game=blackjack&view=inspect&rounds=10000", 390)
    for game in ("blackjack", "twenty-one"):
        page.select_option("#game", game)
        for view in ("Learn", "Edit", "Inspect", "Play"):
            page.click(f"nav >> text={view}")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "infinite deck" in page.inner_text("#caption")


def test_a_bad_setting_is_named(visit):
    page = visit("alpha=<b>7&game=poker&rounds=10000")
    assert all(words in page.inner_text("#problem") for words in ('not "<b>7"', 'no game "poker"'))
    page.fill("[name=epsilon]", "2")
    page.click("#step")
    assert "epsilon must be from 0 to 1" in page.inner_text("#problem")


def test_rules_are_built_in(visit, cli, file):
    rules = (
        "--rule natural_pays=6:5 --rule hit_split_aces=true --rule card_weights=1,1,1,1,0,1,1,1,1,5 --rule players=3"
    )
    found = cli(f"playground never-bust {rules} --out page.html --json").json
    assert max(found["bytes"], file.stat().st_size) < 3_000_000
    for game in ("blackjack", "twenty-one"):
        page = visit(f"game={game}&view=edit&start=2", path=Path("page.html").resolve())
        assert score_of_the_download(page, cli)["value"] == pytest.approx(shown(page, "Exact value"), abs=1e-9)
    assert cli("playground --rule decks=6").is_error("infinite deck")
    assert cli("playground --rule peak=true").is_error("did you mean 'peek'")
    assert cli("playground --rule max_hands=4 --rule ledger=true").is_error("states")
    assert cli("playground --out page.csv").is_error(".html")


def test_what_is_paid_early_counts_in_play_and_for_monte_carlo(visit, tmp_path):
    """From a deck of tens, insurance always wins 1, at once, and standing is then a push."""
    path = write_playground(tmp_path / "tens.html", card_weights=[0] * 9 + [1], max_hands=1)
    page = visit("game=blackjack&view=play", path=path)
    page.click("#moves >> text=insure")
    assert "That bet is finished, and pays +1.0" in page.inner_text("#hand")
    page.click("#moves >> text=stand")
    assert "pays +1.0 in all" in page.inner_text("#hand")
    assert page.locator("#tally td + td").all_inner_texts()[-1] == "+1.000"
    assert (
        shown(visit("game=blackjack&method=mc&view=edit&start=learned&learned=10000", path=path), "Exact regret") == 0
    )


@pytest.mark.slow
def test_resplits_are_shown_without_the_ledger(visit, cli):
    cli("playground --rule preset=vegas --rule decks=none --out vegas.html")
    page = visit("game=blackjack&view=edit&start=learned&learned=20000", path=Path("vegas.html").resolve())
    found = score_of_the_download(page, cli)
    assert (found["value"], found["rules"]["max_hands"]) == (pytest.approx(shown(page, "Exact value"), abs=1e-9), 4)


@pytest.mark.slow
def test_the_ledger_is_kept_for_a_policy_that_plays_by_it(visit, tmp_path, file):
    policy = arbitrary_policy(gym.make("twentyone/Blackjack-v0"))
    page = visit("game=blackjack&view=edit&start=2", path=write_playground(tmp_path / "page.html", [policy]))
    assert shown(page, "Exact value") == pytest.approx(twentyone.evaluate(policy).value, abs=1e-9)
    assert "ledger" not in page.inner_text("#caption")
    assert "ledger=False" in visit("game=blackjack&view=edit").inner_text("#caption")


def test_rules_may_be_a_dict_or_keywords(tmp_path):
    as_dict = write_playground(tmp_path / "dict.html", rules={"max_hands": 1})
    assert as_dict.read_bytes() == write_playground(tmp_path / "keywords.html", max_hands=1).read_bytes()
    with pytest.raises(twentyone.InputError, match="leave out decks"):
        write_playground(tmp_path / "decks.html", rules={"decks": 6})
