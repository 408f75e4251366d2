"""The report, used in a real browser."""

import csv
import re
from collections import Counter
from contextlib import closing
from functools import partial

import pytest

from tests.analysis.browser import chromium, expect, needs_chromium, opened, written
from tests.analysis.sites import HEBREW, HOSTILE, LONG, awkward_site
from tests.support.cli import Cli
from tests.support.site import Site, page
from webcrawl.analysis.audit import Check, Problem
from webcrawl.analysis.audit.kinds import CHECKS, AuditOptions, Selection
from webcrawl.analysis.crawls import open_crawl
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.report import data
from webcrawl.analysis.report.facts import FACTS
from webcrawl.analysis.report.page import render
from webcrawl.analysis.tables.session import Tables

pytestmark = [pytest.mark.xdist_group("analysis"), needs_chromium]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def faulty_report(faulty):
    return written(faulty.cli)


@pytest.fixture
def tab(browser, faulty_report):
    with opened(browser, faulty_report) as tab:
        yield tab


@pytest.fixture(scope="module")
def awkward_report(tmp_path_factory):
    cli, site = Cli(tmp_path_factory.mktemp("awkward") / "work"), Site(awkward_site())
    try:
        cli.crawl(site.url)
    finally:
        site.stop()
    return written(cli)


@pytest.fixture
def awkward(browser, awkward_report):
    with opened(browser, awkward_report) as tab:
        yield tab


def labels(tab, selector=""):
    return tab.locator(f".item{selector} text:not(.count)").all_text_contents()


def find(tab, words):
    tab.keyboard.press("/")
    tab.keyboard.type(words)
    tab.keyboard.press("Enter")


def column(tab, table, name):
    return tab.locator(f"#table-{table} td[data-label='{name}']").all_inner_texts()


def fragment_of(tab):
    return tab.evaluate("location.hash")


def focused(tab):
    return tab.locator(":focus").inner_text()


def saved(tab, table):
    with tab.expect_download() as download:
        tab.click(f"#table-{table} .save")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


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
    for _ in range(2):
        tab.click("#table-broken_link th >> text=Target")
    assert column(tab, "broken_link", "Target")[1:] == ["/to-gone", "/lost.png", "/gone"]
    tab.fill("#table-broken_link input", "price")
    assert tab.locator("#table-broken_link .sources a").all_inner_texts() == ["/a"]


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
        assert "/cocoa" in tab.inner_text("#table-changes tr:has-text('page added')")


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


def test_a_page_a_problem_and_a_filter_each_have_an_address(browser, faulty_report, tab):
    tab.click("#kinds >> text=Broken links")
    assert fragment_of(tab) == "#show=broken_link"
    tab.locator("#table-broken_link input").press_sequentially("logo")
    filtered = fragment_of(tab)
    tab.click("#table-broken_link .sources a")
    assert "page=/a" in fragment_of(tab)

    tab.reload()
    assert tab.inner_text("#details h3") == "Apples"
    assert labels(tab, "[aria-selected=true]") == ["Apples"]
    tab.go_back()
    expect(tab.locator("#details h3")).to_have_text("Home")
    assert column(tab, "broken_link", "Target") == ["/lost.png"]
    tab.go_back()  # one step takes back the whole word
    expect(tab.locator("#table-broken_link tbody tr")).to_have_count(4)

    with opened(browser, faulty_report, fragment=filtered) as sent:
        assert column(sent, "broken_link", "Target") == ["/lost.png"]
        expect(sent.locator("#table-broken_link")).to_be_in_viewport()


def test_a_walk_through_the_tree_is_one_step_back(tab):
    tab.get_by_role("treeitem", name="Apples").click()
    for _ in range(3):
        tab.keyboard.press("ArrowDown")
    assert fragment_of(tab) != "#page=/a"
    tab.go_back()
    expect(tab.locator("#details h3")).to_have_text("Apples")


def test_an_address_that_names_nothing_says_so(browser, faulty_report):
    with opened(browser, faulty_report, fragment="#page=/never&show=data&urls.sort=-x&%") as tab:
        assert "did not meet /never" in tab.inner_text("#details")


def assert_same_caveats(tab, cli, run):
    """Every line with which `audit` and `diff` qualify their verdicts is in the report."""
    audit = cli("audit", "--run", run, "--checks", "all", "-O", "-", status=None).stderr.splitlines()[1:]
    diff = cli("diff", "--run", run, "-O", "-", status=None).stderr.splitlines()[1:]
    assert [line.strip() for line in audit] == tab.locator("#coverage :is(p, li)").all_inner_texts()
    assert [line.strip() for line in diff] == tab.locator("#comparison :is(p, li)").all_inner_texts()


def test_pages_that_were_not_asked_for_are_neither_checked_nor_compared(browser, doubtful):
    with opened(browser, written(doubtful.cli, "--run", "2")) as tab:
        assert "0 URLs checked; 4 linked URLs not checked" in tab.inner_text("#coverage")
        assert "4 URLs is from an earlier run" in tab.inner_text("#alerts")
        assert tab.inner_text("#verdict") == "Since run 1: no page could be compared."
        assert_same_caveats(tab, doubtful.cli, 2)


def test_an_interrupted_run_claims_only_what_it_compared(browser, doubtful):
    with opened(browser, written(doubtful.cli)) as tab:
        assert "Run 3 is unfinished" in tab.inner_text("#alerts")
        assert "no changes in the 1 page that could be compared" in tab.inner_text("#verdict")
        assert "3 that run 3 did not reach" in tab.inner_text("#comparison")
        assert "differ in drop_params" in tab.inner_text("#comparison")
        assert_same_caveats(tab, doubtful.cli, 3)


def test_it_says_when_removals_could_not_be_judged(browser, edited):
    with opened(browser, written(edited.cli, "--run", "3")) as tab:
        assert "Removals could not be judged" in tab.inner_text("#comparison")


def test_the_totals_of_changes_count_pages_and_links_and_not_folded_rows(browser, edited):
    with opened(browser, written(edited.cli, "--run", "4")) as tab:
        names = [row["change"] for row in edited.rows("diff", "--run", "4", "-O", "-", status=4)]
        totals = re.findall(r"(\d+) (\w+?)s? (\w+)[,.]", tab.inner_text("#verdict"))
        assert {f"{noun}_{verb}": int(count) for count, noun, verb in totals} == Counter(names)
        assert len(column(tab, "changes", "Change")) < len(names)


@pytest.fixture(scope="module")
def manual_report(tmp_path_factory):
    """Two runs of a manual with a second host, in which one sentence is edited."""

    def answer(hit, word):
        classes = [f"/java/util/{name}.html" for name in ("HashMap", "Map")]
        if hit.host == "blog.a.test":
            return page(title="News", text="News") if hit.target == "/" else None
        return {
            "/": page(*classes, "http://blog.a.test/", "/gone", "/gone-too", title="Manual"),
            classes[0]: page(
                "/gone", title="HashMap", text=f'It is {word}. <a href="/gone-too">The old notes</a>'
            ),
            classes[1]: page("/gone", title="Why %C3%BC?", text="A map"),
        }.get(hit.target)

    cli, site = Cli(tmp_path_factory.mktemp("manual") / "work"), Site({})
    try:
        for word in ("slow", "quick"):
            site.routes = partial(answer, word=word)
            options = {"scope": "domain", "DOWNLOAD_DELAY": 0, "max_pages": 6}
            cli.crawl("http://a.test/", env={"http_proxy": site.origin}, **options)
    finally:
        site.stop()
    return written(cli)


def test_a_pages_panel_has_its_changed_words_and_its_links_texts(browser, manual_report):
    with opened(browser, manual_report) as tab:
        find(tab, "java.util.HashMap")
        assert tab.locator("#own-changes :is(del, ins)").all_inner_texts() == ["slow. ", "quick. "]
        assert "“The old notes” 404 Not Found" in tab.inner_text("#own-problems")
        tab.click("#own-problems a:has-text('broken link') >> nth=0")
        assert column(tab, "broken_link", "Target") == ["/gone"]
        tab.click("nav a:has-text('Problems')")
        assert column(tab, "broken_link", "Target") == ["/gone", "/gone-too"]


def test_the_tree_agrees_with_the_totals_and_the_panel(browser, manual_report):
    with opened(browser, manual_report, fragment="#urls.sort=Title") as tab:
        assert tab.inner_text("#run").endswith("max_pages=6 was reached")
        assert tab.locator("#tree .item title").first.text_content().endswith("2 failures")
        assert column(tab, "urls", "Title") == ["HashMap", "Manual", "News", "Why %C3%BC?", "", ""]
        tab.click("#tree .item:has-text('blog.a.test: News')")
        assert tab.inner_text("#details h3") == "blog.a.test: News"
        tab.click("#collapse")
        assert tab.inner_text("#details h3") == "Manual"
        tab.focus("#tree .item[aria-selected=true]")
        tab.go_back()
        expect(tab.locator("#tree .item:focus")).to_contain_text("News")


def test_a_footer_link_is_one_row_and_the_overview_counts_targets(awkward):
    assert column(awkward, "broken_link", "Target") == ["/footer", "/rare"]
    assert column(awkward, "broken_link", "Links") == ["30", "1"]
    first = awkward.locator("#kinds li:first-child > *").all_inner_texts()
    assert first == ["2", "Broken links", "Fails the audit", CHECKS["broken_link"].remedy]
    clean, unknown = awkward.locator("#others p").all_inner_texts()
    assert "Duplicates" in clean
    assert unknown.split("\n") == [
        "Not checked:",
        "Broken fragments",
        "Orphans",
        "Bad hreflang links",
        "Bad canonical links",
        "Sitemap mismatches",
        "Pages missing from the sitemap",
        "Mixed content",
    ]
    assert len(saved(awkward, "broken_link")) == 31


def test_the_panel_lists_a_pages_facts(tab):
    find(tab, "hidden")
    assert "Type\ntext/html\nRobots\nnoindex" in tab.inner_text("#facts")
    find(tab, "/old")
    tab.click("#facts a")
    assert tab.inner_text("#details h3") == "New"


def test_a_saved_table_has_the_matching_rows_and_no_formula(faulty, tab):
    tab.fill("#table-broken_link input", "hostile")
    (row,) = saved(tab, "broken_link")
    assert (row["Target"], row["Text"]) == (f"{faulty.site.url}gone", f"'{HOSTILE}")
    assert f"'{HOSTILE}" in [row["Title"] for row in saved(tab, "urls")]


def test_a_new_check_fact_or_change_needs_no_script(browser, edited, monkeypatch, tmp_path):
    url = f"{edited.site.url}coffee"

    class Bitter(Check):
        name, heading, weight, remedy = "bitter", "Bitter pages", "note", "Add sugar."

        def find(self, site):
            yield Problem("bitter", url, detail="very")

    monkeypatch.setitem(CHECKS, "bitter", Bitter)
    monkeypatch.setitem(FACTS, "Letters", "length(title)::VARCHAR")
    monkeypatch.setattr(data, "find_changes", lambda pair: [Change("page_sweetened", url)])
    crawl = open_crawl(str(edited.cli.crawl_folder), None)
    with closing(crawl.db), closing(Tables(crawl, crawl.runs[1])) as new:
        report = data.gather(new, Selection(AuditOptions(checks=["all"])))
    (path := tmp_path / "report.html").write_bytes(b"".join(render(report)))
    with opened(browser, path, fragment="#page=/coffee") as tab:
        assert tab.locator("#kinds li:has-text('Bitter') > *").all_inner_texts() == [
            "1",
            "Bitter pages",
            "Note",
            "Add sugar.",
        ]
        assert tab.locator("#table-bitter td").all_inner_texts() == ["/coffee", "very"]
        assert "Letters\n6" in tab.inner_text("#facts")
        assert "bitter" in tab.inner_text("#own-problems")
        assert column(tab, "changes", "Change") == ["page sweetened"]


def test_several_sites_keep_their_hosts_and_a_dead_start_url_is_marked(browser, cli, serve):
    first, second = serve({"/": page("/lost", text="One")}), serve({"/": page("/lost", text="Two")})
    (cli.folder / "starts.txt").write_text(f"{first.url}\n{second.url}\n{second.url}dead\n")
    cli.crawl(None, start_file="starts.txt", status=None)
    one, two = (site.origin.removeprefix("http://") for site in (first, second))
    with opened(browser, written(cli)) as tab:
        assert tab.inner_text("h1") == f"2 sites, from {one}, {two}"
        rows = zip(column(tab, "broken_link", "Target"), column(tab, "broken_link", "On page"), strict=True)
        assert {target: source.split("\n")[0] for target, source in rows} == {
            f"{one}/lost": f"{one}/",
            f"{two}/lost": f"{two}/",
            f"{two}/dead": "a start URL",
        }
        tab.locator("#table-sites").get_by_text(two).click()
        assert labels(tab, ".broken[aria-level='1']:has(.flag)") == [f"{two}/dead"]
        assert f"{second.url}dead led to no page: 404" in tab.inner_text("#alerts")


@pytest.mark.parametrize(
    ("typed", "path"), [("О-НАС", "/о-нас"), ("über", "/über-uns"), ("%C3%BC", "/über-uns")]
)
def test_urls_beyond_ascii_are_shown_and_found_as_letters(awkward, typed, path):
    awkward.fill("#search", typed)
    assert awkward.locator("#results small").all_inner_texts() == [path]
    awkward.fill("#table-urls input", typed)
    assert column(awkward, "urls", "URL") == [path]


def test_an_escape_that_would_reorder_a_url_stays_an_escape(awkward):
    awkward.fill("#table-urls input", "disguised")
    assert column(awkward, "urls", "URL") == ["/a%E2%80%AEb"]


def test_a_right_to_left_title_ends_on_the_left(awkward):
    ends_on_the_left = """(element) => {
        const range = new Range(), text = element.firstChild;
        const left = (at) => (range.setStart(text, at), range.setEnd(text, at + 1), range.getBoundingClientRect().x);
        return left(text.length - 1) < left(0);
    }"""
    find(awkward, "hebrew")
    awkward.fill("#table-urls input", "hebrew")
    for place in ("#details h3 span", "#table-urls .text span", "[aria-selected=true] text:not(.count)"):
        assert awkward.text_content(place) == HEBREW
        assert awkward.locator(place).evaluate(ends_on_the_left), place
    box, label = (
        awkward.locator(f"[aria-selected=true] {part}").first.bounding_box() for part in (".box", "text")
    )
    assert box["x"] < label["x"] < box["x"] + box["width"] - label["width"]


def test_long_texts_are_clamped_and_cut_ones_end_in_an_ellipsis(awkward):
    find(awkward, "/long")
    assert awkward.locator("#details h3").bounding_box()["height"] < 80
    assert awkward.get_attribute("#details h3 span", "title") == LONG.strip()
    find(awkward, "/rare")
    assert awkward.inner_text("#links-in small").endswith("…”")


def test_a_phone_shows_every_cell_of_every_table(browser, awkward_report):
    with opened(browser, awkward_report, width=390) as tab:
        edges = tab.locator("td, th, .tools").evaluate_all(
            "(all) => all.map((e) => e.getBoundingClientRect().right)"
        )
        assert max(edges) <= 390
        for text in ("“Imprint”", "404 Not Found"):
            assert tab.locator("#table-broken_link").get_by_text(text).first.bounding_box()["height"] < 25
        tab.click("#table-broken_link a >> text=/rare")
        expect(tab.locator("#own-problems")).to_be_in_viewport()


@pytest.mark.parametrize("way", ["Escape", "button", "Back"])
def test_one_key_leads_from_the_panel_back_to_the_table(tab, way):
    tab.locator("#table-broken_link a", has_text="/lost.png").press("Enter")
    assert tab.locator("#details h3:focus").count() == 1
    if way == "Back":
        tab.go_back()
    else:
        for key in ["Shift+Tab", "Enter"] if way == "button" else ["Tab", "Escape"]:
            tab.keyboard.press(key)
    expect(tab.locator("#table-broken_link a:focus")).to_have_text("/lost.png")
    expect(tab.locator(":focus")).to_be_in_viewport()


def test_the_arrows_enter_the_search_results_and_open_them_again(awkward):
    awkward.keyboard.press("/")
    awkward.keyboard.type("post 2")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        awkward.keyboard.press(key)
    assert focused(awkward) == awkward.inner_text("#details h3") == "Post 20"
    assert awkward.is_hidden("#results")
    awkward.locator("#search").press("ArrowDown")
    assert focused(awkward) == "Post 2"
    awkward.keyboard.press("Escape")
    assert awkward.is_visible("#details")


def test_the_last_show_more_hands_the_focus_to_the_first_new_row(awkward):
    awkward.locator("#table-urls .more").press("Enter")
    assert awkward.is_hidden("#table-urls .more")
    assert focused(awkward) == column(awkward, "urls", "URL")[20]


def test_a_filter_takes_the_words_as_shown_and_counts_the_rows(faulty, tab):
    def matching(typed):
        tab.fill("#table-urls input", typed)
        return column(tab, "urls", "URL")

    total = tab.inner_text("#table-urls .count")
    assert matching("lost  HTTP error") == ["/lost.png"]
    assert tab.inner_text("#table-urls .count") == f"1 of {total}"
    assert "/gone" in matching("http")
    assert "/a" not in matching("http")
    assert matching(f"{faulty.site.url}twin2") == ["/twin2"]


def test_rank_passes_through_redirects_and_a_loop_has_none(awkward):
    awkward.click("#table-urls .more")
    ranks = dict(zip(column(awkward, "urls", "URL"), column(awkward, "urls", "Rank"), strict=True))
    assert ranks["/loop1"] == ranks["/loop2"] == ranks["/moved"] == ""
    assert ranks["/arrived"] == ranks["/direct"] != ""


def test_a_redirect_is_no_click(awkward):
    find(awkward, "arrived")
    assert awkward.locator("#path li").all_inner_texts() == ["Home", "Arrived\nredirected from /moved"]


def test_a_url_that_the_source_does_not_hold_has_not_failed(browser, cli):
    (cli.folder / "index.html").write_text(page("/neighbour/").body)
    cli("audit", "https://docs.test/project/", "--source", ".")
    with opened(browser, written(cli)) as tab:
        counts = tab.locator(".item text.count").all_text_contents()
        assert "excluded" in counts
        assert "failed" not in counts


def test_a_route_that_answers_again_is_fixed_and_links_to_its_own_panel(browser, cli, serve):
    pytest.importorskip("scrapy_playwright")
    site = serve({"/": page("/app#/about")})
    cli.crawl(site.url, render="yes")
    site.routes["/app"] = page(text="About")
    cli.crawl(site.url, render="yes")
    assert "1 fixed" in cli("diff", status=4).stdout
    with opened(browser, written(cli)) as tab:
        tab.locator("#changes").get_by_role("link", name="/app#/about").click()
        assert tab.url.endswith("page=/app%23/about")


def test_a_large_run_keeps_its_counts_and_says_what_is_left_out(browser, edited, tmp_path, monkeypatch):
    seen = []
    for name in ("whole", "brief"):
        crawl = open_crawl(str(edited.cli.crawl_folder), None)
        with closing(crawl.db), closing(Tables(crawl, crawl.runs[1])) as tables:
            report = data.gather(tables, Selection(AuditOptions(checks=["all"])))
        (path := tmp_path / f"{name}.html").write_bytes(b"".join(render(report)))
        with opened(browser, path) as tab:
            counts = [tab.inner_text(part) for part in ("#totals", "#kinds", "#branching", "#table-urls")]
            seen.append((counts, tab.inner_text("#alerts"), tab.locator("#links-out").count()))
        for limit in ("MOST_LINKS", "MOST_WITH_FACTS", "MOST_ROWS"):
            monkeypatch.setattr(data, limit, 2)
    (counts, alerts, lists), (brief_counts, brief_alerts, brief_lists) = seen
    assert (counts, alerts, lists, brief_lists) == (brief_counts, "", 1, 0)
    assert all(words in brief_alerts for words in ("export links", "export pages", "missing_description"))
