"""`audit --moves`: a migration against its plan."""

import json

import pytest

from tests.analysis.folders import audit_rows, write
from tests.support.site import page, plain, redirect
from webcrawl.errors import UsageError
from webcrawl.options.moves import read_moves


def test_each_faulty_move_is_named(cli, serve):
    routes = {
        "/robots.txt": plain("User-agent: Googlebot\nDisallow: /barred"),
        "/new": page(text="new"),
        "/other": page(text="other"),
        "/hidden": page(head='<meta name="robots" content="noindex">'),
        "/barred": page(text="barred"),
        "/good": redirect("/new", 301),
        "/stub": page(head='<meta http-equiv="refresh" content="0; url=/new">'),
        "/stays": page(text="old"),
        "/wrong": redirect("/other", 301),
        "/temporary": redirect("/new", 302),
        "/chain": redirect("/good", 301),
        "/loop": redirect("/loop", 301),
    } | {f"/to-{name}": redirect(f"/{name}", 308) for name in ("gone", "hidden", "barred")}
    site = serve(routes)
    moves = [
        f"/{old},/new" for old in ("good", "stub", "stays", "lost", "wrong", "temporary", "chain", "loop")
    ]
    moves += [f"/to-{name},{site.url}{name}" for name in ("gone", "hidden", "barred")] + ["/other,/other"]
    (cli.folder / "moves.csv").write_text("\n".join(["old,new", *moves]))

    rows = map(
        json.loads, cli("audit", site.url, "--moves", "moves.csv", "-O", "-", status=4).stdout.splitlines()
    )
    assert {row["url"].removeprefix(site.url): row["detail"].replace(site.origin, "") for row in rows} == {
        "stays": "no redirect: it answers 200 (line 4)",
        "lost": "no redirect: 404 Not Found (line 5)",
        "wrong": "the wrong target: it leads to /other (line 6)",
        "temporary": "a temporary redirect: 302 (line 7)",
        "chain": "a chain: it leads there by /good, which redirects again (line 8)",
        "loop": "it redirects in a loop (line 9)",
        "to-gone": "the target is broken: 404 Not Found (line 10)",
        "to-hidden": "the target is noindex (line 11)",
        "to-barred": "the target is barred by robots.txt (line 12)",
    }


def test_a_build_is_checked_by_its_redirect_rules(cli):
    write(
        cli,
        {"index.html": "", "new.html": "new", "_redirects": "/a /new", "../moves.csv": "/a,/new\n/b,/new"},
    )
    assert [(row["problem"], row["url"]) for row in audit_rows(cli, "--moves", "moves.csv")] == [
        ("bad_move", "/b")
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "/a,/ü\n/b,/c".encode(),
        "\ufeffOld URL;New URL;Note\r\n/a;/ü;see, later\r\n;;\r\n/b;https://a.test/c;\r\n".encode(),
        "Old\tNew\r\n/a\t/ü\r\n/b\t/c\r\n".encode("utf-16"),
        'sep=,\n"No.","To","From"\n1,"/ü","/a"\n2, /c , a.test/b'.encode(),
        "# plan\n/a /ü 301\r/b   /c 301".encode(),
    ],
)
def test_a_plan_is_read_as_a_spreadsheet_saves_it(tmp_path, saved):
    (path := tmp_path / "moves.csv").write_bytes(saved)
    expected = [("https://a.test/a", "https://a.test/%C3%BC"), ("https://a.test/b", "https://a.test/c")]
    assert [move[:2] for move in read_moves(path, "https://a.test/")] == expected


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"/a\n/b", "two columns"),
        (b"a.html,b.html\n/a,/b", "line 1 needs an old and a new address"),
        (b"/a,/b,/c", "more than two columns"),
        (b"/a,/b\n/c,", "line 2 needs an old and a new address"),
        ("/a,/ü".encode("cp1252"), "line 1 is not UTF-8"),
    ],
)
def test_an_ambiguous_plan_is_refused_with_its_cause(tmp_path, saved, cause):
    (path := tmp_path / "moves.csv").write_bytes(saved)
    with pytest.raises(UsageError, match=cause):
        read_moves(path, "https://a.test/")
