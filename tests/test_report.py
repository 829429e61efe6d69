import shutil

import pytest
from helpers import CHARTS, CLASSIC
from playwright.sync_api import sync_playwright

import twentyone
from twentyone.envs.making import make_env
from twentyone.evaluations.plots import plot_chart, plot_curves, plot_values
from twentyone.evaluations.report import write_report
from twentyone.solvers.solver import solver_for

HOSTILE = "<script>document.title='run'</script> $x^$ & \"é\""
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")
def test_the_page_in_a_browser(tmp_path):
    run = twentyone.train(steps=100_000, out=tmp_path / "run")
    write_report({HOSTILE: "dealer", "chart": CHARTS / "plain.csv", "run": run}, tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert (page.title(), page.locator("script").count()) == ("Policies at blackjack", 0)
        assert HOSTILE in page.locator("h2").all_inner_texts()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
        assert page.locator("#policy-1 td.wrong").count() == 0

        cell = page.locator("section", has_text="document.title").locator("td.wrong", has_text="Pairs, A,A and 6:")
        for show in (cell.hover, cell.focus):
            page.mouse.move(0, 0)
            assert not cell.locator(".tip").is_visible()
            show()
            assert "the best is P. stand -0.1537" in cell.locator(".tip").inner_text()
            assert cell.locator(".tip").is_visible()
        page.emulate_media(media="print")
        assert not cell.locator(".tip").is_visible()
        browser.close()


@pytest.mark.parametrize(
    ("game", "pictures"), [("twenty-one --rule players=3", 1), ("classic", 1), ("shoe", 1), ("match", 0)]
)
def test_every_game_has_a_report(cli, game, pictures, tmp_path, monkeypatch):
    monkeypatch.setattr("twentyone.evaluations.valuing.ROUNDS", 20_000)
    assert cli(f"report {game} dealer --json").json["report"] == "report.html"
    assert (tmp_path / "report.html").read_text().count("<img") == pictures


def test_curves_have_one_band_for_the_seeds_of_each_learner(cli, tmp_path):
    runs = [twentyone.train(CLASSIC, steps=5000, seed=seed, recency=recency) for seed in (0, 1) for recency in (1, 2)]
    (axes,) = plot_curves(runs).axes
    assert [line.get_label() for line in axes.lines] == [
        "q-learning recency=1.0 (n=2)",
        "q-learning recency=2.0 (n=2)",
    ]
    assert len(axes.collections) == 2
    assert cli(f"report {runs[0].path} --json").json["game"] == "classic"


def test_value_surfaces_and_pictures_for_notebooks():
    classic, full = make_env(CLASSIC), make_env("blackjack")
    assert solver_for(classic.game).state_values(twentyone.as_policy("stick-20", classic))[1, 13, 2] == pytest.approx(
        -0.277204, abs=1e-6
    )
    assert solver_for(full.game).state_values(twentyone.as_policy("optimal"))[1, 13, 5] == pytest.approx(
        0.13336273848
    )  # MGP's analyser
    for figure in (plot_values("dealer"), plot_chart("dealer", title=HOSTILE)):
        assert figure._repr_png_().startswith(b"\x89PNG")
