import pytest
from helpers import CHARTS, CLASSIC, TWENTY_ONE
from matplotlib.figure import Figure
from scipy.stats import trim_mean

import twentyone
from twentyone.envs.common.factory import make_env
from twentyone.evaluations.figures.plots import plot_chart, plot_curves, plot_edge, plot_values
from twentyone.evaluations.reports.report import write_report
from twentyone.solvers.solver import solver_for

HOSTILE = "<script>document.title='run'</script> $x^$ & \"é\""


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    twentyone.sweep(CLASSIC, ["q-learning"], folder, {"steps": [5000], "restarts": [0, 0.5]}, range(5), jobs=1)
    return folder


def test_the_page_in_a_browser(browser, tmp_path):
    run = twentyone.train(steps=100_000, out=tmp_path / "run")
    write_report({HOSTILE: "dealer", "chart": CHARTS / "plain.csv", "run": run}, tmp_path / "report.html")
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert (page.title(), page.locator("script").count()) == ("Policies at Blackjack", 0)
    assert f"{HOSTILE} (the documented rule)" in page.locator("h3").all_inner_texts()
    page.locator("summary", has_text="document.title").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
    assert "chart makes -0.0042 a round (exact). It does 0.053 better" in page.locator("#findings").inner_text()
    beside_the_rule, beside_the_best = page.locator("#policy-1-1 details:has(.key)").all()
    assert (
        "the documented rule is H" in beside_the_rule.locator("td.gains", has_text="totals, 11 and 6:").text_content()
    )
    assert beside_the_best.locator("td.loses").count() == 0

    cell = page.locator(".policy", has_text="document.title").locator("td.loses", has_text="Pairs, A,A and 6:")
    for show in (cell.hover, cell.focus):
        page.mouse.move(0, 0)
        assert not cell.locator(".tip").is_visible()
        show()
        assert all(words in cell.locator(".tip").inner_text() for words in ("the best play is P", "stand -0.1537"))
        assert cell.locator(".tip").is_visible()
    page.emulate_media(media="print")
    assert not cell.locator(".tip").is_visible()


@pytest.mark.parametrize(("game", "pictures"), [("twenty-one", 2), ("classic", 2), ("shoe", 1), ("match", 0)])
def test_every_game_has_a_report(cli, game, pictures, tmp_path):
    assert cli(f"report {game} stick-16 --json").json["report"] == "report.html"
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") + page.count('class="chart heat"') == pictures


def test_a_project_has_a_section_for_each_game_and_set_of_rules(sweep, cli):
    for name, players in (("two", 2), ("two-again", 2), ("three", 3)):
        twentyone.train(TWENTY_ONE, steps=5000, rules={"decks": None, "players": players}, out=name)
    sections = cli(f"report {sweep} two three two-again equilibrium --json").json["sections"]
    names = [(one["game"], one["rules"].get("players"), len(one["ranking"])) for one in sections]
    assert names == [("classic", None, 2), ("twenty-one", 2, 3), ("twenty-one", 3, 2)]
    assert "interquartile mean of 5 runs" in sections[0]["findings"][1]


def test_a_sweep_is_compared_as_groups_of_seeds(sweep, cli):
    rows = cli(f"compare classic {sweep} dealer --json").json["ranking"]
    (row,) = (row for row in rows if row["policy"].endswith("q-learning restarts=0.5, with resets"))
    values = [twentyone.Run(path).result["value"] for path in sweep.glob("*restarts=0.5*")]
    assert (len(rows), row["runs"], row["value"]) == (3, 5, pytest.approx(trim_mean(values, 0.25)))
    assert min(values) <= row["interval"][0] < row["value"] < row["interval"][1] <= max(values)
    assert len(cli(f"compare classic {sweep} dealer --csv").out.splitlines()) == 4
    assert cli(f"evaluate classic {sweep}").is_error("holds 10 runs")
    assert cli(f"compare twenty-one {sweep}").is_error("no finished run for twenty-one")


def test_curves_have_a_band_for_each_learner_and_a_line_for_the_rule(sweep):
    figure = plot_curves(sweep)
    (axes,) = figure.axes
    labels = ["q-learning restarts=0.0 (n=5)", "q-learning restarts=0.5, with resets (n=5)", "the documented rule"]
    assert ([line.get_label() for line in axes.lines], len(axes.collections)) == (labels, 2)
    assert axes.lines[-1].get_ydata()[0] == twentyone.evaluate("dealer", CLASSIC).regret
    assert axes.get_title() == "classic (one player, infinite deck): documented rules"


def test_a_curve_of_self_play_has_a_line_for_the_rules_nash_conv(tmp_path):
    run = twentyone.train("twenty-one", steps=2000, self_play=True, rules={"decks": None}, out=tmp_path)
    rule = twentyone.evaluate("dealer", "twenty-one", decks=None, opponents="dealer")
    assert plot_curves(run).axes[0].lines[-1].get_ydata()[0] == pytest.approx(rule.nash_conv)


def test_curves_held_in_memory_with_long_labels_stay_on_the_canvas():
    curves = {
        f"learner {n} " + "with a very long name " * 6: [[{"steps": 10**k, "regret": n / k} for k in (1, 2)]] * 2
        for n in range(1, 9)
    }
    figure = plot_curves(curves, CLASSIC)
    figure.draw_without_rendering()
    box, page = figure.legends[0].get_window_extent(), figure.bbox
    assert page.x0 <= box.x0 and box.x1 <= page.x1 and page.y0 <= box.y0 < box.y1 < figure.axes[0].bbox.y0
    assert figure.axes[0].bbox.height > 200


def test_every_plot_draws_in_the_callers_axes_and_saves_as_vectors(sweep, tmp_path):
    figure = Figure((16, 12))
    grid = figure.subplots(3, 2)
    shoe = twentyone.evaluate("dealer", "shoe", simulate=5000)
    drawn = [
        plot_chart("optimal", against="dealer", ax=grid[0, 0]),
        plot_edge(shoe, ax=grid[0, 1]),
        plot_values("dealer", TWENTY_ONE, ax=grid[1]),
        plot_curves([sweep], measure="bias", ax=grid[2, 0]),
    ]
    assert drawn == [figure] * 4 and len(figure.axes) == 6 and not figure.legends
    assert [len(axes.images) for axes in grid[1]] == [1, 1]
    picture = plot_values("dealer", TWENTY_ONE, players=3, decks=None, opponents="stick-15")
    assert all(
        words in " ".join(picture.get_suptitle().split())
        for words in ("3 players, infinite deck", "opponents=stick-15")
    )
    for suffix, opening in (("pdf", b"%PDF"), ("svg", b"<?xml")):
        picture.save(tmp_path / f"values.{suffix}")
        assert (tmp_path / f"values.{suffix}").read_bytes().startswith(opening)


def test_values_and_pictures_for_notebooks():
    classic, full = make_env(CLASSIC), make_env("blackjack")
    soft_13 = solver_for(classic.game).state_values(twentyone.as_policy("stick-20", classic))[1, 13, 2]
    assert soft_13 == pytest.approx(-0.277204, abs=1e-6)
    soft_13 = solver_for(full.game).state_values(twentyone.as_policy("optimal"))[1, 13, 5]
    assert soft_13 == pytest.approx(0.13336273848)  # MGP's analyser
    for figure in (plot_values("dealer"), plot_chart("dealer", title=HOSTILE)):
        assert figure._repr_png_().startswith(b"\x89PNG")
