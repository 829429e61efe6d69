"""The report as a newcomer meets it: on a phone, in print, and with no knowledge of the code."""

import re
import warnings
from dataclasses import replace

import gymnasium as gym
import pytest
from helpers import CLASSIC, TWENTY_ONE

import twentyone
from twentyone.agents.adapters.wrappers.stack import UserEnv
from twentyone.cli.demo import GAMES as DEMO_GAMES
from twentyone.envs.common.factory import make_env
from twentyone.evaluations.comparing.group_score import GroupEvaluation
from twentyone.evaluations.reports.findings import findings_for
from twentyone.evaluations.reports.report import write_page, write_report
from twentyone.evaluations.reports.wording import PHRASES, in_words, meaning_of_a_value
from twentyone.games.catalogue import GAMES, make_game

LONG_NAME = "runs/" + "a_very_long_name_" * 5
RULES = {
    "blackjack": {"hit_soft_17": True, "max_hands": 1, "natural_pays": "6:5"},
    "twenty-one": {"players": 3, "decks": None, "dealer_upcard": True},
    "classic": {"sab": False},
    "shoe": {"bets": (1, 4), "penetration": 0.5},
    "match": {"rounds": 3, "pay": "match", "decks": None},
}
_WRITTEN = {}


def write_log(path, env_id, **rules):
    env = twentyone.RecordRegret(gym.make(env_id, **rules), log=path)
    env.reset()
    for _ in range(1200):
        if env.step(0)[2]:
            env.reset()
    env.close()
    return path


@pytest.fixture
def report(request, browser, tmp_path_factory):
    """The page of a report on a game, or on a project's sweep and logs. Each is written once."""
    kind = request.param
    if kind not in _WRITTEN:
        folder = tmp_path_factory.mktemp(kind)
        if kind == "project":
            twentyone.sweep(CLASSIC, ["q-learning"], folder / "sweep", {"steps": [3000]}, range(3), jobs=1)
            log = write_log(folder / "log.csv", TWENTY_ONE, decks=None, dealer_upcard=True)
            write_report({"sweep": folder / "sweep", "watched": log}, folder / "report.html")
        else:
            policies = {LONG_NAME: "stick-15", "cautious": "stick-12", "rule": "dealer"}
            write_report(policies, folder / "report.html", kind, rules=RULES[kind])
        _WRITTEN[kind] = (folder / "report.html").as_uri()
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(_WRITTEN[kind])
    yield page
    page.close()


every_report = pytest.mark.parametrize("report", [*RULES, "project"], indirect=True)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")


def cut_off(page):
    """The text of each cell or picture that is beyond the page's edge, or wider than its own box."""
    return page.evaluate("""[...document.querySelectorAll('td, th, img')]
        .filter(one => one.checkVisibility())
        .filter(one => one.getBoundingClientRect().right > innerWidth || one.scrollWidth > one.clientWidth + 1)
        .map(one => one.innerText || one.alt)""")


def sheets(page, paper):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


def text_of(page, selector):
    return " ".join(" ".join(page.locator(selector).all_inner_texts()).split())


@every_report
def test_every_number_is_in_view_with_its_heading_at_any_width(report):
    unfold(report)
    for width in (1280, 720, 360, 390):
        report.set_viewport_size({"width": width, "height": 800})
        assert (cut_off(report), report.evaluate("document.documentElement.scrollWidth")) == ([], width)
    gain = report.locator("td[data-column=Gain]").first
    assert gain.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Gain"'


@every_report
def test_pictures_and_heat_maps_can_be_read_on_a_phone(report):
    unfold(report)
    dots_a_point = 180 / 72
    scales = report.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    sizes = report.locator(".chart td").evaluate_all(
        "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    )
    assert min([10 * dots_a_point * scale for scale in scales] + sizes, default=11) >= 11


@pytest.mark.parametrize("report", ["classic"], indirect=True)
def test_a_heat_map_has_each_value_in_its_own_row_and_column(report):
    hard = report.locator(".heat").first
    cells = hard.locator("tr:has(th:text-is('20')) td").all_inner_texts()
    by_upcard = dict(zip(hard.locator("th[scope=col]").all_inner_texts(), cells, strict=True))
    assert [by_upcard[upcard] for upcard in ("2", "8", "A")] == [".64", ".79", ".15"]


@every_report
def test_in_print_no_heading_is_over_nothing_and_nothing_is_cut_off(report):
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 703, "height": 1000})  # A4 within its margins
    over_nothing = """[...document.querySelectorAll('summary')]
        .filter(one => one.checkVisibility() && !one.nextElementSibling.checkVisibility()).map(one => one.innerText)"""
    assert report.evaluate(over_nothing) == []
    folded = sheets(report, "A4")
    unfold(report)
    assert cut_off(report) == [] and folded <= min(5, sheets(report, "A4"))


@every_report
def test_no_heading_shows_code(report):
    unfold(report)
    headings = text_of(report, "h1, h2, h3, h4, caption, summary, figcaption, td[data-column=Game]")
    assert not re.findall(r"\S*(?:=|_|True|None)\S*", headings.replace(LONG_NAME, ""))


@pytest.mark.parametrize(
    ("report", "unit", "columns"),
    [
        ("blackjack", "money won in a round for a bet of 1", "dealer's upcard"),
        ("twenty-one", "chance of winning a round", "cards held"),
        ("shoe", "money won in a round, with a bet of 1 or 4", None),
        ("match", "chance of winning a match", None),
    ],
    indirect=["report"],
)
def test_a_newcomer_is_told_the_unit_and_what_a_chart_shows(report, unit, columns):
    assert unit in text_of(report, "#findings") and unit in text_of(report, "#section-1")
    unfold(report)
    charts = report.locator(".chart thead").all_inner_texts()
    assert bool(charts) == bool(columns) and all(columns in one for one in charts)
    assert ("only the policy's usual move" in text_of(report, "body")) == (columns == "cards held")


@pytest.mark.parametrize("report", ["project"], indirect=True)
def test_a_band_is_promised_only_for_several_seeds(report):
    of_three_seeds, of_one = report.locator("figcaption").all_inner_texts()
    assert "band" in of_three_seeds and "single run" not in of_three_seeds
    assert "single run" in of_one and "band" not in text_of(report, "#logs")
    assert "resets" not in of_one


def test_the_least_bet_is_not_called_standing(browser, tmp_path):
    write_report(["hi-lo"], tmp_path / "report.html", "shoe", bets=(1, 50))
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert set(page.locator("tr:has(th:text('betting')) td[data-column=Other]").all_inner_texts()) == {"bet 1"}


def test_findings_as_large_as_the_demos_print_on_one_sheet(browser, tmp_path):
    found = []
    for _, _, _, budgets in DEMO_GAMES.values():  # a match is quick, and has long headings and intervals
        policies = {algo: f"stick-{14 - place}" for place, algo in enumerate([*budgets, "the best response"])}
        found.append(findings_for(policies, UserEnv("match", players=4, dealer_upcard=True, decks=None, rounds=1)))
    write_page(found, tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".answer li").count() == 9
    assert sheets(page, "A4") <= 10
    page.add_style_tag(content="section { display: none }")
    assert (sheets(page, "A4"), sheets(page, "Letter")) == (1, 1)


def test_the_findings_say_whether_each_policy_beat_the_rule_and_where(browser, tmp_path):
    policies = {
        "better": lambda seen: seen[0] < 17 and (seen[0], seen[1], seen[2]) != (16, 6, 0),
        "the same": lambda seen: seen[0] < 17,
        "worse": lambda seen: seen[0] < 20,
    }
    write_report(policies, tmp_path / "report.html", "classic")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("#findings td[data-column='Beat the rule?']").all_inner_texts()[:3] == [
        "Yes",
        "No, a tie",
        "No",
    ]
    assert "Yes. better makes" in text_of(page, "#findings")
    assert text_of(page, "#findings li").startswith("Sticking on hard 16 against 6, where the rule hits, gains")


def test_a_gain_within_its_interval_is_too_close_to_call(browser, tmp_path, monkeypatch):
    def nearly_the_rule(seen):
        return seen[0] < 17 or (seen[0], seen[2], seen[3]) == (18, 1, 3)

    monkeypatch.setattr("twentyone.evaluations.scoring.policy_value.ROUNDS", 20_000)  # too few to show so small a gain
    report = write_report([twentyone.as_policy(nearly_the_rule, "twenty-one")], tmp_path / "report.html", "match")
    low, high = report.evaluations[0].against.gap_interval
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert low < 0 < high and text_of(page, ".verdict") == "Too close to call."
    assert "(exact)" not in text_of(page, "#findings")


def test_seeds_beat_the_rule_only_if_the_low_end_of_their_interval_does():
    findings = findings_for(["optimal"], UserEnv("classic"))
    rule, (best,) = findings.documented.value, findings.ranking
    group = GroupEvaluation.across("seeds", [replace(best, value=rule + gain) for gain in (-0.05, 0.03, 0.03, 0.03)])
    low, high = findings.gain_interval(group)
    assert low < 0 < high == pytest.approx(0.03) and findings.verdict(group) == "Too close to call"


@pytest.mark.parametrize("game", GAMES)
def test_every_option_has_words(game):
    usual = make_game(game)
    assert set(usual.options()) <= set(PHRASES)
    for name, option in usual.declared_options().items():
        for value in option.priced if name in usual.options() and name != "decks" else ():
            with warnings.catch_warnings(action="ignore"):
                caption = make_env(game, {name: value}).caption()
            assert "=" not in in_words(caption)


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ("shoe (one player, 6 packs): bets=(1.0, 2.5), play=a, b", "bets of 1 and 2.5, hands are played by a, b"),
        ("twenty-one (3 players, one pack): players=3, opponents=stick-15", "pack, opponents stick at 15 or more"),
        ("twenty-one (2 players, one pack): documented rules, opponents={0}", "opponents play as {0}"),
        ("eleven (one player, infinite deck): limit=12", "Eleven: one player, infinite deck, limit=12"),
        ("edited by hand", "edited by hand"),
    ],
)
def test_a_caption_in_words(caption, words):
    assert in_words(caption).endswith(words)


@pytest.mark.parametrize(
    ("game", "rules", "words"),
    [
        ("match", {}, "number of rounds won in a match"),
        ("match", {"reward": "signed"}, "+1 for each round won alone"),
        ("match", {"reward": "share", "pay": "match"}, "winners of a match divide"),
        ("twenty-one", {"reward": "signed"}, "score of a round"),
    ],
)
def test_the_unit_follows_the_rules(game, rules, words):
    assert words in meaning_of_a_value(make_game(game, **rules))
