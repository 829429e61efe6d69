"""The playground, driven in Chromium, and held against `evaluate`."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import CHARTS, TWENTY_ONE, Z, arbitrary_policy, slow

import twentyone
from twentyone.envs.common.factory import make_env
from twentyone.evaluations.playground.deals import MOST_DEALS, deals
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

    def open_at(fragment, width=1280, path=file, wait=True):
        page = browser.new_page(viewport={"width": width, "height": 720}, offline=True)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
        page.goto(f"{path.as_uri()}#{fragment}")
        page.wait_for_selector("section:visible table")
        if wait:
            caught_up(page)
        pages.append(page)
        return page

    yield open_at
    for page in pages:
        page.close()
    assert faults == []


def caught_up(page):
    page.wait_for_selector("section:visible table")
    page.wait_for_selector("#working", state="hidden")


def address_of(page):
    """The page's own address. Playwright hears of a change a moment later, so its `page.url` may be out of date."""
    return page.evaluate("location.href")


def reloaded(page):
    page.reload()
    caught_up(page)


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
    assert shown(visit(address_of(page).partition("#")[2]), "Exact value") == value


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
    assert (page.locator("#plot polyline").count(), "seed=2" in address_of(page)) == (2, True)
    assert shown(visit("view=edit&start=learned&rounds=10000"), "Exact regret") == first


def test_inspect_shows_the_true_values(visit):
    page, mdp = visit("game=blackjack&view=inspect&rounds=100000"), twentyone.mdp(ledger=False)
    cell(page, "Hard totals: 16 against 10").click()
    rows = [row.split("\t") for row in page.locator("#values tr").all_inner_texts()[1:]]
    truth = mdp.q_values()[mdp.state_of([16, 10, 0, 1, 0, 0, 0, 0, 0])][[0, 1, 2, 4]]
    assert [row[0] for row in rows] == ["stand", "hit", "double", "surrender"]
    assert [-float(re.search(r"[\d.]+", row[1])[0]) for row in rows] == pytest.approx(truth, abs=5e-5)
    assert "once in" in page.inner_text("#cell-met")


def tally(page):
    return [float(one.replace("\N{MINUS SIGN}", "-")) for one in page.locator("#tally td + td").all_inner_texts()]


def test_play_prices_each_move_and_its_luck_averages_out(visit):
    page, rounds = visit("view=play"), MOST_DEALS
    page.click("#moves >> text=stick")
    assert re.search(r"was (stick|hit, and stick costs 0\.\d+)", page.inner_text("#coach"))
    page.evaluate(f"for (let i = 2; i < {2 * rounds}; i++) document.querySelector('#play button:enabled').click()")
    expected, skill, luck, result = tally(page)
    sticking = twentyone.evaluate("stick-2", "classic")
    assert expected + skill + luck == pytest.approx(result, abs=0.003)
    assert abs(luck) < Z * sticking.std * rounds**0.5
    assert -skill / rounds == pytest.approx(sticking.regret, abs=Z * 0.25 / rounds**0.5)
    page.wait_for_url(lambda url: url.count("0-") == rounds - 1)  # however fast the clicks came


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
    assert cli("playground --rule preset=vegas").is_error("preset=vegas has 6 packs", "decks=none")
    assert cli("playground --rule composition=4,4,4,4,4,4,4,4,4,16").is_error("leave out composition")
    assert cli("playground --rule max_hands=4 --rule ledger=true").is_error("states with max_hands=4")
    assert cli("playground --out page.csv").is_error(".html")


def test_insurance_counts_in_play_and_for_monte_carlo(visit, tmp_path):
    """From a deck of tens, insurance always wins 1, and standing is then a push."""
    path = write_playground(tmp_path / "tens.html", card_weights=[0] * 9 + [1], max_hands=1)
    page = visit("game=blackjack&view=play", path=path)
    page.click("#moves >> text=insure")
    assert "20, insured" in page.inner_text("#felt")
    page.click("#moves >> text=stand")
    assert page.inner_text("#headline") == "Over all your bets, you won. Your reward is\N{NO-BREAK SPACE}+1."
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
    assert "each bet paid" not in page.inner_text("#caption")
    assert "each bet paid" in visit("game=blackjack&view=edit").inner_text("#caption")


def test_rules_may_be_a_dict_or_keywords(tmp_path):
    as_dict = write_playground(tmp_path / "dict.html", rules={"max_hands": 1})
    assert as_dict.read_bytes() == write_playground(tmp_path / "keywords.html", max_hands=1).read_bytes()
    with pytest.raises(twentyone.InputError, match="leave out decks"):
        write_playground(tmp_path / "decks.html", rules={"decks": 6})


# Work is kept


def go_to(page, view):
    page.click(f"nav >> text={view}")
    caught_up(page)


def test_the_edits_of_every_game_survive_a_reload(visit):
    page, values = visit("view=edit"), {}
    for game in RULES:
        page.select_option("#game", game)
        before = shown(page, "Exact value")
        page.click('#edit [data-cell="25"]')
        values[game] = shown(page, "Exact value")
        assert values[game] != before
    reloaded(page)
    for game in RULES:
        page.select_option("#game", game)
        assert shown(page, "Exact value") == values[game]


def test_undo_brings_back_the_edits_that_another_start_replaced(visit):
    page = visit("view=edit&edits=3.40")
    edited = shown(page, "Exact value")
    page.press("#start", "ArrowDown")
    assert shown(page, "Exact regret") == pytest.approx(0, abs=1e-12)
    page.press("#start", "ArrowDown")
    reloaded(page)
    page.click("#undo")
    assert (shown(page, "Exact value"), page.input_value("#start")) == (edited, "0")


def test_edits_to_the_learned_policy_outlast_a_change_of_method(visit):
    page = visit("view=edit&played=5000")
    page.select_option("#start", "learned")
    page.click('#edit [data-cell="40"]')
    edited = shown(page, "Exact value")
    go_to(page, "Learn")
    page.select_option("[name=method]", "sarsa")
    go_to(page, "Edit")
    assert shown(page, "Exact value") == edited
    reloaded(page)
    assert shown(page, "Exact value") == edited
    assert "Q-learning, alpha 1/N, epsilon 0.2, seed 1, after 5,000 rounds" in page.inner_text("#change")


def curves(page):
    """Each curve's colour and points, by its label."""
    lines = page.locator("#plot polyline").all()
    labels = page.locator("#plot li").all_inner_texts()
    drawn = [(line.get_attribute("stroke"), line.get_attribute("points")) for line in lines]
    return dict(zip(labels, drawn, strict=True))


def test_a_link_has_the_earlier_curves_in_their_colours_and_stops_where_the_run_did(visit):
    page = visit("played=2000")
    [(first, (colour, _))] = curves(page).items()
    page.select_option("[name=method]", "mc")
    page.click("#run")
    page.wait_for_function("document.querySelector('#learn [data-name=Rounds]').dataset.value > 20")
    for button in ("#run", "#step", "#step"):
        page.click(button)
    drawn, rounds = curves(page), shown(page, "Rounds")
    assert drawn[first][0] == colour and len({colour for colour, _ in drawn.values()}) == 2
    linked = visit(address_of(page).partition("#")[2])
    assert (curves(linked), shown(linked, "Rounds"), linked.inner_text("#run")) == (drawn, rounds, "Run")
    for one in (page, linked):
        one.click("#step")
    assert linked.inner_text("#update") == page.inner_text("#update")


def test_back_goes_to_the_last_view_and_loses_no_later_work(visit):
    page = visit("played=1000")
    page.click('#learn [data-cell="40"]')
    assert page.is_visible("#inspect")
    go_to(page, "Edit")
    page.click('#edit [data-cell="3"]')
    for view in ("#inspect", "#learn"):
        page.go_back()
        page.wait_for_selector(view)
    assert "edits=3" in address_of(page)
    page.evaluate("location.hash = 'view=edit&edits=7'")  # a link that is pasted replaces the work, until Back
    page.wait_for_selector("#edit")
    assert "edits=7" in address_of(page)
    page.go_back()
    page.wait_for_selector("#learn")
    assert "edits=3" in address_of(page)


def test_work_survives_a_jump_off_the_page_and_forward_again(visit):
    page = visit("played=1000")
    go_to(page, "Edit")
    page.click('#edit [data-cell="3"]')
    go_to(page, "Play")
    page.evaluate("setTimeout(() => history.go(-3), 100)")
    page.wait_for_url("about:blank")
    for view in ("#learn", "#edit", "#play"):
        page.go_forward()
        page.wait_for_selector(view)
    assert "edits=3" in address_of(page)


def test_a_method_that_is_chosen_again_goes_on_from_where_it_stopped(visit):
    page = visit("played=2000")
    before = curves(page)
    for key in ("ArrowDown", "ArrowUp"):
        page.press("[name=method]", key)
    assert (curves(page), shown(page, "Rounds")) == (before, 2000)


def test_a_run_that_is_left_at_once_is_finished_for_inspect_without_scrolling(visit):
    page = visit("game=twenty-one&rounds=100000", 390)
    go_to(page, "Inspect")
    assert "in 100,000 rounds" in page.inner_text("#hand-met") and page.evaluate("scrollY") == 0


# Nothing freezes


@pytest.mark.parametrize("view", ["inspect", "edit"])
def test_the_page_answers_while_it_learns(visit, view):
    page = visit(f"view={view}&rounds=10000000", wait=False)
    if view == "edit":
        page.select_option("#start", "learned")
    else:
        page.select_option("#game", "blackjack")
    assert re.fullmatch(r"Learning: [\d,]+ of 10,000,000 rounds\s*", page.inner_text("#working"))
    assert page.is_visible("#working") and page.is_disabled(f'#{view} [data-cell="3"]')
    page.click("nav >> text=Play")
    assert page.is_visible("#felt") and page.is_hidden("#working")


# Nothing moves under the finger


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("game", RULES)
def test_two_taps_in_one_place_edit_one_cell(visit, game):
    page = visit(f"game={game}&view=edit", 390)
    target = page.locator('#edit [data-cell="25"]')
    target.scroll_into_view_if_needed()
    spot = middle(target)
    for _ in range(2):
        page.mouse.click(*spot)
    assert address_of(page).endswith("edits=25.25")


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize(("view", "numbers"), [("edit", "#edit-figures"), ("inspect", "#values")])
def test_a_chosen_cell_and_its_numbers_are_in_view_together(visit, view, numbers, width):
    page = visit(f"game=blackjack&view={view}&played=1000", width)
    for name in ("Hard totals: 5 against 2", "Hard totals: 21 against 2", "Pairs: 9,9 against 7"):
        cell(page, name).click()
        for part in (cell(page, name), page.locator(numbers)):
            assert part.evaluate("(part, spot) => part.contains(document.elementFromPoint(...spot))", middle(part))


@pytest.mark.parametrize("width", [390, 1280])
def test_the_first_click_on_run_counts_after_an_error_is_corrected(visit, width):
    page = visit("played=100&rounds=10000000", width)
    page.fill("[name=epsilon]", "2")
    page.press("[name=epsilon]", "Tab")
    assert page.is_visible("#problem")
    page.fill("[name=epsilon]", "0.3")
    page.mouse.click(*middle(page.locator("#run")))
    assert (page.inner_text("#run"), page.is_hidden("#problem")) == ("Pause", True)


def test_a_double_click_plays_no_cards_unseen_and_the_focus_stays_on_its_move(visit):
    page = visit("game=blackjack&view=play", 390)  # 13 against 6, and a hit makes 20
    spot = middle(page.locator("#deal"))
    page.dblclick("#moves >> text=hit")
    assert address_of(page).endswith("moves=1") and page.inner_text(":focus") == "hit"
    page.click("#moves >> text=stand")
    assert page.inner_text(":focus") == "Deal again" and middle(page.locator("#deal")) == spot
    page.dblclick("#deal")
    page.keyboard.press("Enter")
    assert address_of(page).endswith("moves=10-")


# Nothing misleads


def test_a_mixed_policy_is_drawn_as_a_mix(visit):
    page = visit("view=edit")
    page.select_option("#start", label=HOSTILE)
    on_21 = cell(page, "Hard totals: 21 against 5")
    assert on_21.inner_text().startswith("mix") and "stick 50%, hit 50%; wrong" in on_21.get_attribute("title")


def test_declining_insurance_is_not_drawn_as_standing(visit):
    page = visit("game=blackjack&view=edit")
    assert cell(page, "Insurance against A").inner_text() == "N" and "N decline" in page.inner_text("#edit .key")


def test_a_right_move_is_not_boxed_for_a_mistake_that_its_cell_hides(visit, tmp_path):
    def stands_on_three_cards(total, two_cards):
        return "hit" if total < 17 and two_cards else "stand"

    path = write_playground(tmp_path / "page.html", [stands_on_three_cards], max_hands=1)
    page = visit("game=blackjack&view=edit&start=2", path=path)
    assert cell(page, "Hard totals: 13 against 8").get_attribute("class") == "hidden-mistake"
    assert cell(page, "Hard totals: 13 against 6").get_attribute("class") in ("wrong", "costly")
    assert cell(page, "Hard totals: 19 against 6").get_attribute("class") == ""


def test_a_hand_that_only_exploring_reaches_is_explained(visit):
    page = visit("game=twenty-one&view=inspect&played=100000")
    cell(page, "Dealer, after 4 cards: soft 16 with 4 cards").click()
    assert int(page.locator("#values td:last-child").first.inner_text()) > 0
    assert re.search("made while exploring.*When it does not explore.* never comes", page.inner_text("#hand-met"))


@pytest.mark.parametrize(("method", "words"), [("sarsa", "A\N{PRIME} is"), ("double-q", "The argmax by Q. is")])
def test_a_step_names_the_next_action_and_gives_alpha_as_a_fraction(visit, method, words):
    page = visit(f"method={method}&played=1000")
    page.click("#step")
    while not page.locator(".next").count():
        page.click("#step")
    assert re.match(f"{words} (stick|hit)", page.inner_text(".next"))
    assert re.search(r"\+ 1/\d+ \N{MULTIPLICATION SIGN}", page.inner_text(".numbers"))


# The card table


def test_the_table_shows_cards_and_results_and_starts_afresh(visit):
    page = visit("game=blackjack&view=play")
    assert [card.split()[0] for card in page.locator(".card").all_inner_texts()] == ["6", "9", "4"]
    for _ in range(2):
        page.click("#moves >> text=hit")
    assert "30, bust" in page.inner_text("#felt") and page.inner_text("#headline").startswith("You lost.")
    assert "On 20, the best move was stand, and hit costs" in page.inner_text("#coach")
    reloaded(page)
    assert tally(page)[-1] == -1
    page.click("#deal")
    assert page.inner_text("#coach") == ""
    said = page.evaluate("""() => Array.from({length: 200}, () => {
        document.querySelector("#play button:enabled").click();
        return document.querySelector("#felt").innerText;
    }).join()""")
    assert all(words in said for words in ("You won.", "A push", "natural"))
    page.click("#afresh")
    assert "Rounds played: 0" in page.inner_text("#tally") and tally(page) == [0, 0, 0, 0]


def test_the_seats_of_twenty_one_are_explained_and_rivals_cards_stay_face_down(visit):
    page = visit("game=twenty-one&view=play&deal=3")
    assert page.locator(".card.back").count() == 2
    page.click("#moves >> text=stick")
    assert page.locator(".card.back").count() == 0 and page.inner_text("#headline").startswith("You share the win.")
    go_to(page, "Edit")
    assert "the seat before you stuck with 2 cards" in page.inner_text("#edit .key")


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("classic", {}),
        ("twenty-one", {"decks": None, "players": 3}),
        slow("blackjack", {"ledger": False}),
        slow("blackjack", {"ledger": False, "max_hands": 4}),
    ],
)
def test_each_dealt_round_is_the_one_that_the_environment_plays(game, rules):
    """The rounds are made by going back and forth in one environment. Here another plays each straight through."""
    env, mdp = make_env(game, **rules), twentyone.mdp(game, **rules)
    table, rng = make_env(game, **{name: rules[name] for name in rules if name != "ledger"}), np.random.default_rng(0)
    for seed, position in enumerate(deals(env, mdp)):
        (observation, info), won, terminated = table.reset(seed=seed), 0, False
        while not terminated:
            legal = np.flatnonzero(info["action_mask"]).tolist()
            action = legal[rng.integers(len(legal))]
            if len(legal) > 1:
                assert list(position["after"]) == legal == np.flatnonzero(mdp.action_mask[position["state"]]).tolist()
                assert mdp.observations[position["state"]][:3].tolist() == list(observation[:3])
                position = position["after"][action]
            observation, reward, terminated, _, info = table.step(action)
            won += reward
        assert (position["won"], position["outcome"]) == (won, info["outcome"])
