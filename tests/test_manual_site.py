"""The manual as Sphinx builds it, in Chromium."""

import subprocess
import sys

import pytest
from helpers import ROOT

WIDTH_OF_A4 = 718
CUT_OFF = """() => [...document.querySelectorAll("article :is(pre, .table-wrapper, td)")]
    .filter((part) => part.scrollWidth > part.clientWidth + 1 || part.getBoundingClientRect().right > innerWidth)
    .map((part) => part.innerText.slice(0, 60))"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "sphinx", "-q", ROOT / "docs", folder], check=True)
    return folder


def test_nothing_is_cut_off_and_a_search_for_sb3_finds_how_to_score_one(browser, site):
    page = browser.new_page()
    for path in sorted(site.rglob("*.html")):
        page.goto(path.as_uri())
        for media, width in (("screen", 1280), ("print", WIDTH_OF_A4)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 720})
            assert page.evaluate(CUT_OFF) == [], (path.name, media)
        assert not page.is_visible(".skip-to-content")  # in print, it would cover text on every sheet
    page.goto(f"{(site / 'search.html').as_uri()}?q=SB3")
    assert page.locator("ul.search li > a").first.inner_text().startswith("Scoring an agent")
