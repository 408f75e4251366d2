"""A corpus that keeps an index fresh, and that respects what a site reserves."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.crawled import assert_says
from tests.support.prose import prose
from tests.support.site import HTML, Reply, page, plain, with_etags


def guide(install="install"):
    parts = (
        f"<h1>Guide</h1><section id=setup><h2>Setup</h2><h3 id=pip>With pip</h3><p>{prose(install)}</section>"
    )
    return page(text=f"<main>{parts}<h2 id=use>Use</h2><p>{prose('use')}</main>")


def test_chunks_updates_and_the_folder_change_only_with_the_site(cli, serve):
    routes = {"/": page("/guide", "/stays", "/goes"), "/guide": guide()}
    site = serve(routes | {path: page(text=prose(path)) for path in ("/stays", "/goes", "/new")})
    cli.crawl(site.url, corpus="yes")
    cli("export", "corpus", "notes:md")
    (cli.folder / "notes/mine.md").write_text("My own")
    before = {path.name: path.stat().st_mtime_ns for path in (cli.folder / "notes").glob("*.md")}
    chunks = [row for row in cli.export("corpus", "--chunks", 2000) if "/guide" in row["url"]]
    assert [(row["url"].partition("#")[2], row["headings"]) for row in chunks] == [
        ("pip", ["Guide", "Setup", "With pip"]),
        ("use", ["Guide", "Use"]),
    ]

    site.routes |= {"/": page("/guide", "/stays", "/new"), "/guide": guide("anew")}
    cli.crawl(site.url, corpus="yes")
    changes = {
        (row["change"], row["url"].removeprefix(site.origin)) for row in cli.export("corpus", "--since", 1)
    }
    assert changes == {("changed", "/guide"), ("added", "/new"), ("removed", "/goes")}
    updates = [row for row in cli.export("corpus", "--since", 1, "--chunks", 2000) if "/guide" in row["url"]]
    assert [(row["change"], row["id"] == chunks[0]["id"]) for row in updates] == [
        ("added", False),
        ("removed", True),
    ]
    cli("export", "corpus", "notes:md")
    after = {path.name: path.stat().st_mtime_ns for path in (cli.folder / "notes").glob("*.md")}
    assert [name.split("-")[-2] for name in before.keys() - after.keys()] == ["goes"]
    assert sum(after.get(name) == time for name, time in before.items()) == 2  # /stays and mine.md
    cli("export", "corpus", "all.md")
    assert all(prose(seed) in (cli.folder / "all.md").read_text() for seed in ("anew", "/stays", "/new"))
    assert_says(cli("export", "corpus", "notes:md", "--since", 1, status=2), ".jsonl")


@pytest.mark.parametrize(
    ("options", "documents"), [({}, 100), ({"DEPTH_LIMIT": 0}, 110), ({"max_pages": 500}, 110)]
)
def test_a_corpus_has_its_default_ends_only_without_a_bound_of_the_users(cli, serve, options, documents):
    paths = [f"/{number}" for number in range(110)]
    cli.crawl(
        serve({"/": page(*paths)} | {path: page(text=prose(path)) for path in paths}).url,
        corpus="yes",
        **options,
    )
    assert cli.summary["documents"] == documents


def test_long_prose_is_no_index_page_and_a_huge_page_is_not_converted(cli, serve):
    links = "".join(f'<li><a href="/x#{n}">{prose(n, 12)}</a>' for n in range(150))
    essay = "".join(f"<p>{prose(f'p{n}', 90)}" for n in range(10))
    routes = {
        "/": page("/huge", text=f"<main>{essay}<ul>{links}</ul></main>"),
        "/huge": page(text="<p>word" * 30_000),
    }
    cli.crawl((site := serve(routes)).url, corpus="yes", max_length=50_000)
    assert [cli.pages(site)[path]["corpus"] for path in routes] == ["accepted", "MaximumLengthFilter"]


ROBOTS = """User-agent: *
Content-Signal: /signal ai-train=no, search=yes, ai-input=no
Content-Usage: /usage/ train-ai=n
Content-Usage: /usage/open train-ai=y

User-agent: GPTBot
Content-Signal: search=no
Disallow: /not-for-bots
"""
RESERVED = {
    "/signal": ({}, "", ["ai-train", "ai-input"]),
    "/usage/shut": ({}, "", ["ai-train"]),
    "/usage/open": ({}, "", []),
    "/noai": ({}, '<meta name="robots" content="noai, noimageai">', ["ai-train"]),
    "/noai-header": ({"X-Robots-Tag": "noai"}, "", ["ai-train"]),
    "/tdm": ({"TDM-Reservation": "1"}, "", ["ai-train"]),
    "/tdm-lifted": ({"TDM-Reservation": "1"}, '<meta name="tdm-reservation" content="0">', []),
    "/header": ({"Content-Usage": "search=n"}, "", ["search"]),
    "/free": ({}, '<link rel="license" href="/terms">', []),
    "/file/shut": ({}, "", []),
    "/file/open": ({}, "", []),
    "/not-for-bots": ({}, "", []),
}


def reserving_site(robots=ROBOTS):
    rules = [{"location": "/file/open", "tdm-reservation": 0}, {"location": "/file/*", "tdm-reservation": 1}]
    routes = {
        path: page(text=prose(path), head=head, headers=HTML | more)
        for path, (more, head, _) in RESERVED.items()
    }
    return with_etags(
        routes
        | {
            "/": page(*RESERVED),
            "/robots.txt": plain(robots),
            "/.well-known/tdmrep.json": Reply(json.dumps(rules)),
        }
    )


def test_a_document_lists_what_its_site_reserves(cli, serve):
    done = cli.crawl((site := serve(reserving_site())).url, corpus="yes")
    rows = {row["url"].removeprefix(site.origin): row for row in cli.export("corpus")}
    assert {path: row["reserved"] for path, row in rows.items()} == {
        path: uses for path, (*_, uses) in RESERVED.items()
    }
    assert rows["/free"]["license"] == f"{site.origin}/terms"
    assert "/.well-known/tdmrep.json" not in site.targets
    assert_says(done, "5 from ai-train")
    site.routes = reserving_site("Content-Signal: search=no")
    cli.crawl(site.url, corpus="yes")
    assert all("search" in row["reserved"] for row in cli.export("corpus"))  # though each page answered 304


def test_a_reserved_document_is_stored_once_however_many_runs_confirm_it(cli, serve):
    site = serve(with_etags({"/": guide(), "/robots.txt": plain("Content-Signal: ai-train=no")}))
    for _ in range(3):
        cli.crawl(site.url, corpus="yes")
    assert [row["reserved"] for row in cli.export("corpus")] == [["ai-train"]]
    with closing(sqlite3.connect(cli.crawl_folder / "crawl.sqlite")) as store:
        assert store.execute("SELECT count(*) FROM versions").fetchone() == (1,)


def test_a_corpus_for_training_leaves_out_all_that_is_reserved_from_that(cli, serve):
    cli.crawl((site := serve(reserving_site())).url, corpus="yes", use="ai-train")
    kept = {row["url"].removeprefix(site.origin) for row in cli.export("corpus")}
    assert kept == {"/usage/open", "/tdm-lifted", "/header", "/free", "/file/open"}
    assert "/not-for-bots" not in site.targets
    assert site.targets.count("/.well-known/tdmrep.json") == 1


def test_a_field_is_found_after_a_stray_end_of_the_page(cli, serve):
    site = serve({"/": Reply("<html><body>Top</body></html><p id=price>9.90</p>")})
    cli.crawl(site.url, fields="price=#price::text")
    assert cli.pages(site)["/"]["price"] == "9.90"
