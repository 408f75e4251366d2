"""What makes an audit fit for a pull request: places, suggestions, causes, annotations and a baseline."""

import json
import shutil

import pytest

from tests.analysis.folders import audit_rows, links, write
from tests.support.prose import prose
from tests.support.site import Reply, page, redirect


def test_a_page_that_links_twice_has_two_rows_each_with_its_place(cli):
    front = '<a href="gone">one</a>\n\n<a href="./gone#x">two</a>\n<a href="#no">own</a>\n'
    front += '<a href="htps://a.test">bad</a>'
    write(
        cli,
        {
            "index.html": front + '<link rel=stylesheet href="a.css">',
            "a.css": "\n\na { background: url(x.png) }",
        },
    )
    assert [(row["href"], row["text"], row["line"], row["file"]) for row in audit_rows(cli)] == [
        ("htps://a.test", "bad", 5, "public/index.html"),
        ("gone", "one", 1, "public/index.html"),
        ("./gone#x", "two", 3, "public/index.html"),
        ("x.png", "", 3, "public/a.css"),
        ("#no", "own", 4, "public/index.html"),
    ]


def test_a_row_says_what_was_probably_meant(cli):
    meant = {
        "/guide/#instal": "/guide/#install",
        "/guide/#upgrading": "/faq.html#upgrading",
        "/guide/#nothing-like-it": None,
        "/Logo.PNG": "/logo.png",
        "/old/faq.html": "/faq.html",
        "/guide.md": "/guide/",
        "/gudie/": "/guide/",
        "/page-3.html": None,
        "/guide#install": "/guide/#install",
    }
    files = {
        "guide/index.html": "<h2 id=install>a",
        "faq.html": "<h2 id=upgrading>b",
        "logo.png": "",
        "page-2.html": "",
    }
    write(cli, files | {"index.html": links(*meant, "/faq.html")})
    assert {row["href"]: row["suggestion"] for row in audit_rows(cli) if row["href"]} == meant


def templated(names, content=None):
    footer = '<footer><a href="/imprint">Imprint</a> <a href="print.html">Print</a></footer>'
    pages = {
        f"{name}/index.html": f"<main>{name} {(content or {}).get(name, '')}</main>\n{footer}"
        for name in names
    }
    return pages | {"index.html": links(*(f"/{name}/" for name in names))}


def test_rows_of_one_cause_are_shown_as_one(cli):
    write(cli, templated("abcdef"))
    said = cli("audit", "public", "-O", "all.csv", status=4).stdout
    assert "/a/print.html  404 Not Found (and 5 more, written as print.html)" in said
    assert "/f/print.html" not in said
    assert "/f/print.html" in (cli.folder / "all.csv").read_text()
    by_page = cli("audit", "--by", "page", status=4).stdout
    assert "public/f/index.html\n  2  failure  broken_link  print.html: 404 Not Found\n" in by_page


def test_annotations_name_the_line_and_keep_crawled_text_as_text(cli):
    write(cli, {"index.html": links("/a,b.html"), "a,b.html": '\n<a href="/x%0A::error::[y](z){0}">t</a>'})
    done = cli("audit", "public", "-O", "-:github", "-O", "audit.sarif", status=4)
    commands = [line for line in done.stdout.splitlines() if line.startswith("::")]
    assert commands == [
        "::error file=public/a%2Cb.html,line=2,title=broken_link::/x%250A::error::[y](z){0}: 404 Not Found"
    ]
    (result,) = json.loads((cli.folder / "audit.sarif").read_text())["runs"][0]["results"]
    assert result["message"]["text"] == r"/x%0A::error::\[y\](z){{0}}: 404 Not Found"
    place = {"artifactLocation": {"uri": "public/a%2Cb.html"}, "region": {"startLine": 2}}
    assert (result["level"], result["locations"]) == ("error", [{"physicalLocation": place}])


OLD = {"a": '<a href="notes.pdf">Notes</a> <a href="#lost">Up</a>', "b": '<a href="/gone">Gone</a>'}


@pytest.mark.parametrize(
    ("names", "content", "new"),
    [
        ("abcd", OLD, []),
        ("abcde", OLD, []),
        ("zbcd", {"z": OLD["a"], "b": OLD["b"]}, []),
        ("abcd", OLD | {"c": links("/imprint")}, ["/imprint"]),
        ("abcd", OLD | {"c": OLD["b"]}, ["/gone"]),
        ("abcd", OLD | {"b": OLD["b"] * 2}, ["/gone"]),
    ],
    ids=[
        "untouched",
        "new page",
        "renamed page",
        "link to a template's target",
        "copied link",
        "second link",
    ],
)
def test_only_what_the_baseline_lacks_fails(cli, names, content, new):
    write(cli, templated("abcd", OLD))
    cli("audit", "public", "--baseline", "known.txt", "--update-baseline")
    for folder in ("crawls", "public"):
        shutil.rmtree(cli.folder / folder)
    write(cli, templated(names, content))
    assert [row["url"] for row in audit_rows(cli, "--baseline", "known.txt", status=4 if new else 0)] == new


def test_a_link_in_content_is_a_templates_only_if_nearly_all_pages_of_a_folder_have_it(cli):
    def site(posts, guides):
        pages = {f"posts/{name}.html": f'{name} <a href="/share">Share</a>' for name in posts}
        pages |= {f"docs/{name}.html": name + links("/install") * (name in guides) for name in "abcdefgh"}
        write(cli, pages | {"index.html": links(*pages)})

    site("abc", "abc")
    (cli.folder / "README.md").write_text("Mine")
    assert (
        "is no baseline"
        in cli("audit", "public", "--baseline", "README.md", "--update-baseline", status=2).stderr
    )
    cli("audit", "public", "--baseline", "known.txt", "--update-baseline")
    site("abcd", "abcd")
    assert [row["from"] for row in audit_rows(cli, "--baseline", "known.txt")] == ["/docs/d.html"]


def test_a_baseline_is_sorted_text_and_names_what_is_mended(cli):
    (cli.folder / "webcrawl.toml").write_text('[audit]\nbaseline = "known.txt"')
    write(cli, templated("abcd", OLD))
    assert "there is no baseline" in cli("audit", "public", status=2).stderr
    cli("audit", "public", "--update-baseline")
    text = (cli.folder / "known.txt").read_text()
    assert text.splitlines()[1:] == [
        'broken_fragment /a/#lost on /a/ "Up"',
        'broken_link */print.html in each footer "Print"',
        'broken_link /a/notes.pdf on /a/ "Notes"',
        'broken_link /gone on /b/ "Gone"',
        'broken_link /imprint in each footer "Imprint"',
    ]
    write(cli, templated("abcd", {"a": OLD["a"]}))
    (cli.folder / "known.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert 'drops.\n  broken_link /gone on /b/ "Gone"\n' in cli("audit", "public").stdout
    for damaged in (text + "<<<<<<< HEAD\n", text[:-5], ""):
        (cli.folder / "known.txt").write_text(damaged)
        cli("audit", "public", status=2)


@pytest.mark.parametrize("limit", [("--max-pages", "1"), ("--deny", "b.html")])
def test_a_line_whose_page_was_not_read_is_neither_mended_nor_dropped(cli, limit):
    write(cli, {"index.html": links("a.html"), "a.html": links("b.html"), "b.html": links("dead")})
    audit = ("audit", "public", "--baseline", "known.txt")
    cli(*audit, "--update-baseline")
    assert "dead" in (whole := (cli.folder / "known.txt").read_text())
    assert "Mended" not in cli(*audit, *limit).stdout
    cli(*audit, *limit, "--update-baseline")
    assert (cli.folder / "known.txt").read_text() == whole


def test_a_templates_line_stays_if_a_budget_ends_the_run_before_its_pages(cli):
    menu = '<nav><a href="/gone">Gone</a></nav>'
    write(cli, {"index.html": links("a.html"), "a.html": links("1.html", "2.html", "3.html")})
    write(cli, {f"{n}.html": f"{menu}<p>{prose(n)}" for n in (1, 2, 3)})
    for limit in ((), ("--max-pages", "1")):
        cli("audit", "public", "--baseline", "known.txt", "--update-baseline", *limit)
        assert "/gone in each nav" in (cli.folder / "known.txt").read_text()


def test_updates_under_a_depth_limit_drop_a_mended_template_and_repeat_no_line(cli, serve):
    other = serve(lambda hit: Reply(status=401))
    site = serve(routes := {})
    audit = ("audit", site.url, "--depth", "3", "--external", "--fail-on", "unreachable", "--update-baseline")
    for footer, lines in (('<a href="/dead">Imprint</a>', 2), ("", 1)):
        for n in range(6):
            targets = [f"/{n + 1}", *[other.url] * (n == 0)]
            routes[f"/{n or ''}"] = page(*targets, text=f"{prose(n)}<footer>{footer}</footer>")
        cli(*audit, "--baseline", "known.txt")
        assert len((cli.folder / "known.txt").read_text().splitlines()[1:]) == lines


def test_a_kind_or_another_sites_fault_may_pass(cli, serve):
    other = serve({"/works": page()})
    site = serve(
        {
            "/": page(f"{other.url}gone", f"{other.url}works", "/out", "/#no"),
            "/out": redirect(f"{other.url}x"),
        }
    )
    cli("audit", "--external", site.url, "--warn-on", "broken_fragment", status=4)
    cli("audit", "--external=warn", status=4)
    (cli.folder / "webcrawl.toml").write_text(
        '[audit]\nexternal = "warn"\nwarn_on = "broken_fragment"\nrecheck = "7d"'
    )
    other.log.clear()
    assert "2 broken links to other sites" in cli("audit", site.url).stdout
    assert sorted(other.targets) == ["/gone", "/x"]
    cli("audit", "--fail-on", "broken_fragment", status=4)  # the command line wins over the file
    cli("audit", "--external", site.url, status=4)


def test_a_site_that_worked_lately_is_asked_nothing(cli, serve):
    other = serve({"/": page(text="<h1 id=a>Other</h1>")})
    site = serve({"/": page(f"{other.url}#b")})
    cli("audit", "--external", site.url, status=4)
    other.log.clear()
    cli("audit", "--external", "--recheck", "7d", site.url, status=4)
    assert other.log == []
    cli("audit", "--external", "--recheck", "0", site.url, status=4)
    assert other.targets == ["/"]


def test_the_targets_of_a_nofollow_page_are_checked_but_not_crawled(cli, serve):
    site = serve({"/": page("/a", "/gone", head='<meta name="robots" content="nofollow">'), "/a": page("/b")})
    assert "/gone" in cli("audit", site.url, "--sitemap", "no", status=4).stdout
    assert sorted(site.targets) == ["/", "/a", "/gone"]
