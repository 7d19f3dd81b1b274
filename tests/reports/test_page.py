"""The HTML page, as a real browser shows it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import askless
from askless.reports.page import page
from askless.reports.timeline import Timeline

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")]

NAMES = ["<script>alert(1)</script>", '"><img src=x> {{ 7 * 7 }}', r"$\bad{$ 語 " + "long" * 40]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def visit(browser, tmp_path):
    def visit(text, width=900):
        (path := tmp_path / "page.html").write_text(text, "utf-8")
        tab = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return tab

    return visit


def planned(expression, **options):
    return askless.plan(expression, probabilities=dict.fromkeys(NAMES, 0.5), **options)


def checks():
    return [askless.check(bool, name=name, cost=cost) for cost, name in enumerate(NAMES, 1)]


def test_bars_are_as_wide_as_their_figures(visit):
    plan = planned(askless.all_of(checks()[::-1]))
    tab = visit(page("plan", "three checks", [plan], plan.pictures()))
    widths = [bar.bounding_box()["width"] for bar in tab.locator(".funnel i").all()]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 0.5, 0.25], abs=0.01)
    assert tab.locator(".funnel data").all_inner_texts() == ["100.0%", "50.0%", "25.0%"]
    # 3 + 2/2 + 1/4 as written, and 1 + 2/2 + 3/4 as planned
    assert tab.locator("dd").all_inner_texts()[:2] == ["4.25", "2.75"]


@pytest.mark.parametrize("width", [360, 1200])
def test_names_stay_text_and_fit_the_screen(visit, width):
    a, b, c = checks()
    plan = planned(a & b | a & c | b & c, method="interleave")
    line = Timeline([(1, 2.0)], {NAMES[2].replace("語", "")[:20]: [(1, 1.0)]}).figure()
    tab = visit(page(NAMES[0], NAMES[1], [plan], [*plan.pictures(), line]), width)
    assert tab.title() == f"{NAMES[0]}: {NAMES[1]}"
    assert sorted(tab.locator(".funnel bdi").all_inner_texts()) == sorted(NAMES)
    assert set(tab.locator(".tree .ask").all_inner_texts()) == set(NAMES)
    assert tab.locator("script").count() == 0
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
