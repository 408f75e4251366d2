"""A site that is not itself tonight never gives status 0 with a wrong graph."""

import math
import secrets
from collections import Counter
from email.utils import formatdate

import pytest

from tests.support.cli import short
from tests.support.crawled import assert_says
from tests.support.network import StubNetwork, by_host
from tests.support.site import HTML, Reply, page, plain, redirect
from webcrawl.extract.fingerprint import fingerprint
from webcrawl.items import Page

SIZE = 250
EDGES = sorted(
    [(f"/{n // 2 or ''}".replace("/1", "/", n < 4), f"/{n}") for n in range(2, SIZE + 1)]
    + [(f"/{n}", "/") for n in range(2, SIZE + 1)]
)
BAD = {
    "a challenge": lambda hit: page(
        title="One moment", text=f"Checking {hit.target}. Ray {secrets.token_hex()}1"
    ),
    "a redirect": lambda hit: redirect(f"/maintenance?from={hit.target}"),
    "a waiting room": lambda hit: page(title=hit.target, text=f"You are number {secrets.randbelow(999)}."),
    "JSON": lambda hit: Reply("{}", headers={"Content-Type": "application/json"}),
    "403 and 404 in turn": lambda hit: Reply(status=403 + int(hit.target[1:] or 0) % 2),
    "403": lambda hit: Reply(status=403),
    "404": lambda hit: Reply(status=404),
    "502 behind a cached front page": lambda hit: None if hit.target == "/" else Reply(status=502),
}


class Tree:
    """A binary tree of pages, which answers with `bad` for the requests in `bad_span`."""

    def __init__(self):
        self.bad, self.bad_span, self.count = None, (0, 0), 0

    def go_bad(self, bad, start, end=math.inf):
        self.bad, self.bad_span, self.count = bad, (start, end), 0

    def __call__(self, hit):
        self.count += hit.target != "/robots.txt"
        if hit.target.startswith("/maintenance"):
            return page(title="Back soon", text="Maintenance")
        if self.bad_span[0] <= self.count < self.bad_span[1] and (reply := self.bad(hit)):
            return reply
        if hit.target == "/robots.txt":
            return None
        n = int(hit.target[1:] or 1)
        children = [f"/{child}" for child in (2 * n, 2 * n + 1) if child <= SIZE]
        return page(*children, *["/"] * (n > 1), title=f"Page {n}", text=f"Words of page {n}.")


def night(cli, site, status=0, **options):
    return cli.crawl(site.url, "-O", "graph.jsonl", DEPTH_LIMIT=0, status=status, **options)


@pytest.mark.parametrize("bad", BAD)
def test_an_outage_leaves_the_good_file_alone_and_the_next_night_is_whole(cli, serve, bad):
    site = serve(tree := Tree())
    night(cli, site)
    good = (cli.folder / "graph.jsonl").read_bytes()
    tree.go_bad(BAD[bad], 60)
    night(cli, site, status=3, OUTAGE_TIMEOUT=0)
    assert (cli.folder / "graph.jsonl").read_bytes() == good
    assert cli.summary["outcomes"].keys() == {"ok", "pending"}
    tree.go_bad(None, 0, 0)
    night(cli, site)
    assert cli.edges(site, "graph.jsonl") == EDGES


DROPS_SECOND_ANSWERS = """
class Middleware:
    seen = set()

    async def process_spider_output(self, response, result):
        async for output in result:
            if response.url not in self.seen:
                yield output
        self.seen.add(response.url)
"""


def test_the_links_of_a_notice_are_not_written_though_the_pages_next_answer_is_lost(cli, serve):
    site = serve(tree := Tree())
    tree.go_bad(lambda hit: page("http://status.test/", title="One moment", text="We are back soon."), 60, 80)
    (cli.folder / "drops.py").write_text(DROPS_SECOND_ANSWERS)
    night(cli, site, status=None, SPIDER_MIDDLEWARES='{"drops.Middleware": 500}')
    assert cli.summary["outcomes"]["excluded"] > 0
    assert cli.edges(site) == sorted(
        (short(row["from"], site), short(row["to"], site)) for row in cli.export("links")
    )


@pytest.mark.parametrize(("bad", "requests"), [("a challenge", 20), ("a redirect", 9), ("404", 20)])
def test_the_crawl_waits_out_a_short_one_even_on_its_first_night(cli, serve, bad, requests):
    site = serve(tree := Tree())
    tree.go_bad(BAD[bad], 60, 60 + requests)
    night(cli, site, CONCURRENT_REQUESTS_PER_DOMAIN=1 if requests < 16 else 16)
    assert (cli.summary["outcomes"], cli.edges(site, "graph.jsonl")) == ({"ok": SIZE}, EDGES)


def test_one_good_page_that_turns_bad_at_the_end_is_checked_too(cli, serve):
    routes = {f"/{n or ''}": page(f"/{n + 1}", "/", text=f"Page {n}") for n in range(20)} | {"/20": page()}
    site = serve(lambda hit: Reply(status=403) if len(site.log) > 36 else routes.get(hit.target))
    night(cli, site)
    night(cli, site, status=3, OUTAGE_TIMEOUT=0)


def test_a_real_section_of_404s_is_a_result_and_costs_a_handful_of_requests(cli, serve):
    gone = [f"/gone/{n}" for n in range(400)]
    site = serve({"/": page("/a", *gone, "/z"), "/a": page(text="A"), "/z": page(text="Z")})
    cli.crawl(site.url)
    assert cli.summary["outcomes"] == {"http_error": 400, "ok": 3}
    assert len(site.targets) <= 403 + 8


LOSSES = {
    "redirect to http": lambda hit: redirect("/maintenance"),
    "robots.txt now forbids": lambda hit: (
        plain("User-agent: *\nDisallow: /2\nDisallow: /6") if hit.target == "/robots.txt" else None
    ),
    "nofollow": lambda hit: page("/2", "/3", head="<meta name=robots content=nofollow>"),
}


def test_a_run_that_loses_most_pages_fails_and_names_the_cause(cli, serve):
    site = serve(tree := Tree())
    night(cli, site)
    for cause, bad in LOSSES.items():
        tree.go_bad(bad, 0)
        assert_says(night(cli, site, status=1), f"of the {SIZE} pages", cause, "max_loss")
        assert (cli.summary["state"], cli.edges(site, "graph.jsonl")) == ("failed", EDGES)
    night(cli, site, max_loss=1)
    assert len(cli.edges(site, "graph.jsonl")) == 2


def test_a_304_does_not_keep_a_maintenance_page_alive(cli, serve):
    def answer(hit):
        if hit.headers["If-Modified-Since"] == newer:
            return Reply(status=304)
        return tree(hit)

    newer, tree = formatdate(2e9, usegmt=True), Tree()
    site = serve(answer)
    night(cli, site)
    tree.go_bad(lambda hit: page(text="Maintenance", headers=HTML | {"Last-Modified": newer}), 1)
    night(cli, site, status=1)
    tree.go_bad(None, 0, 0)
    night(cli, site)
    assert Counter(cli.edges(site, "graph.jsonl")) == Counter(EDGES)


def test_a_subdomains_outage_gives_no_broken_links(cli, serve):
    tree = Tree()
    tree.go_bad(BAD["403"], 60)
    StubNetwork(
        cli, site := serve(by_host({"a.test": {"/": page("http://docs.a.test/")}, "docs.a.test": tree}))
    )
    for _ in ("the run", "its resume"):
        cli.crawl(
            "http://a.test/", scope="domain", DEPTH_LIMIT=0, DOWNLOAD_DELAY=0, OUTAGE_TIMEOUT=0, status=3
        )
        assert (cli.summary["broken"], any(hit.status == 403 for hit in site.log)) == (0, True)


@pytest.mark.parametrize("answer", [page(title="Maintenance", text="Back soon."), redirect("/maintenance")])
def test_one_answer_behind_a_cached_start_page_is_an_outage(cli, serve, answer):
    paths = [f"/{n}" for n in range(5)]
    site = serve({"/": page(*paths)} | dict.fromkeys(paths, answer))
    assert "max_loss=1" in cli.crawl(site.url, sitemap="auto", OUTAGE_TIMEOUT=0, status=3).stderr
    assert cli.summary["waiting"] == 5
    cli.crawl(site.url, max_loss=1)


WELCOME = iter([page(text="Welcome")])


@pytest.mark.parametrize(
    "routes",
    [
        {f"/{name}": redirect("/docs/", 301) for name in "abc"},
        {f"/{name}": redirect(f"/{name}/") for name in "abc"},
        {f"/{name}": Reply(status=403) for name in "abc"} | {"/file": plain("Fine")},
        {"/once": lambda hit: next(WELCOME, redirect("/")), "/bad": Reply(status=500)},
        {f"/{n}": page(text="Coming soon, we hope") for n in range(20)} | {"/z": page(text="Here at last")},
    ],
    ids=["moved", "slashes", "closed folders", "a canary that changes", "like pages first"],
)
def test_a_small_healthy_site_is_no_outage(cli, serve, routes):
    cli.crawl(serve(routes | {"/": page(*routes)}).url, OUTAGE_TIMEOUT=0, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert cli.summary["waiting"] == 0


def test_a_page_that_repeats_its_address_reads_the_same_with_any_query():
    def said(url, shown):
        return fingerprint(Page(f"http://a.test{url}"), f"Sorry, we could not find {shown} on this site.")

    assert (
        said("/offer", "/offer?utm_source=x")
        == said("/old/a", "/old/a")
        == said("/?p=x", "/?p=x&utm_source=x")
    )
