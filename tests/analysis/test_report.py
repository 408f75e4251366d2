"""The report, used in a real browser."""

import shutil
from contextlib import contextmanager

import pytest

from tests.analysis.sites import HOSTILE
from tests.support.site import page

playwright = pytest.importorskip("playwright.sync_api", reason="install the render extra")
CHROMIUM = shutil.which("chromium")

pytestmark = [
    pytest.mark.xdist_group("analysis"),
    pytest.mark.skipif(not CHROMIUM, reason="install Debian's chromium"),
]


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def faulty_report(faulty):
    return written(faulty.cli)


@pytest.fixture
def tab(browser, faulty_report):
    with opened(browser, faulty_report) as tab:
        yield tab


def written(cli, *args):
    cli("report", "report.html", *args)
    return cli.folder / "report.html"


@contextmanager
def opened(browser, path, width=1400, **options):
    """Whatever a test does there, the report must log no error and ask for nothing."""
    tab = browser.new_page(viewport={"width": width, "height": 1100}, offline=True, **options)
    errors, requests = [], []
    tab.on("console", lambda message: errors.append(message.text))
    tab.on("pageerror", errors.append)
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(path.as_uri())
    yield tab
    tab.close()
    assert (errors, requests) == ([], [path.as_uri()])


def labels(tab, selector=""):
    return tab.locator(f".item{selector} text:not(.count)").all_text_contents()


def find(tab, words):
    tab.keyboard.press("/")
    tab.keyboard.type(words)
    tab.keyboard.press("Enter")


def test_clicks_open_fold_and_zoom_the_tree(tab):
    tab.click("#collapse")
    assert "Cherries" not in labels(tab)
    tab.get_by_role("treeitem", name="Apples").click()
    assert "Cherries" in labels(tab)
    assert tab.inner_text("#details h3") == "Apples"
    tab.get_by_role("treeitem", name="Apples").click()
    assert "Cherries" not in labels(tab)
    before = tab.locator("#tree").bounding_box()["width"]
    tab.click("#zoom-in")
    assert tab.locator("#tree").bounding_box()["width"] > before


def test_the_keyboard_walks_the_tree(tab):
    tab.click("#collapse")
    for key in ("Tab", "Tab", "ArrowDown", "ArrowRight", "ArrowRight"):
        tab.keyboard.press(key)
    assert labels(tab, ":focus") == labels(tab, "[aria-selected=true]") == ["Cherries"]
    for key in ("ArrowLeft", "ArrowLeft"):
        tab.keyboard.press(key)
    assert labels(tab, ":focus") == ["Apples"]
    assert "Cherries" not in labels(tab)


def test_search_shows_a_pages_path_links_and_problems(tab):
    find(tab, "dates")
    assert tab.locator("#path .go").all_inner_texts() == ["Home", "Apples", "Cherries", "Dates"]
    assert tab.locator("#links-in .go").all_inner_texts() == ["Cherries"]
    assert tab.locator("#links-out .go").all_inner_texts() == ["Home", "Elderberries"]
    assert labels(tab, "[aria-selected=true]") == ["Dates"]
    tab.click("#path >> text=Apples")
    assert "broken link /gone" in tab.inner_text("#own-problems")


def test_pages_are_those_that_answered_and_links_come_before_assets(tab):
    assert tab.locator("#totals dd").first.inner_text() == "14"
    find(tab, "apples")
    assert "asset" not in tab.inner_text("#links-out")


def test_tables_sort_and_filter(tab):
    def sources():
        return tab.locator("#broken_link td:nth-child(2)").all_inner_texts()

    for _ in range(2):
        tab.click("#broken_link th >> text=On page")
    assert sources() == ["/hostile?a=1&b=2", "/b", "/b", "/b", "/a", "/a"]
    tab.fill("#broken_link input", "price")
    assert sources() == ["/a"]


def test_a_pages_words_stay_text(tab):
    find(tab, "hostile")
    assert tab.inner_text("#details h3") == HOSTILE
    assert tab.locator("img").count() == 0


def test_it_fits_a_narrow_dark_screen(browser, faulty_report, tab):
    background = "getComputedStyle(document.body).backgroundColor"
    with opened(browser, faulty_report, width=360, color_scheme="dark") as narrow:
        assert narrow.evaluate("document.documentElement.scrollWidth") <= 360
        assert narrow.evaluate(background) != tab.evaluate(background)


def test_it_lists_the_changes_since_the_run_before(browser, edited):
    with opened(browser, written(edited.cli, "--run", "2")) as tab:
        assert "Since run 1: 3 newly broken, 1 fixed, 1 page added, 3 pages removed" in tab.inner_text(
            "#changes"
        )
        assert "/cocoa" in tab.inner_text("#change tr:has-text('page added')")


def test_a_big_fan_is_grouped_by_path_and_every_page_can_be_reached(browser, cli, serve):
    paths = [f"/{folder}/{number}" for folder in ("news", "shop") for number in range(40)]
    paths += [f"/help-{number}" for number in range(5)] + [f"/item?id={number}" for number in range(30)]
    site = serve({"/": page(*paths, title="Home")} | dict.fromkeys(paths, page()))
    cli.crawl(site.url)
    with opened(browser, written(cli)) as tab:
        assert labels(tab, "[aria-level='2']") == ["news/", "shop/", "item?*", "help-*"]
        while tab.locator("[aria-expanded=false]").count():
            tab.locator("[aria-expanded=false]").first.dispatch_event("click")
        assert sorted(labels(tab, ":not(.group)")) == sorted([*paths, "Home"])
