"""sql, search, path and checks that are queries. The questions of docs/ask.md are run as they are written."""

import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import openpyxl
import pytest

from tests.analysis.finished import Finished
from tests.analysis.sites import HOSTILE
from tests.support.cli import ROOT, Cli, wait_until
from tests.support.site import Reply, Site, page, redirect

pytestmark = pytest.mark.xdist_group("ask")

DOC = (ROOT / "docs" / "ask.md").read_text()
MENU = '<nav><a href="/pricing"><img src="/i.png"></a> <a href="/about">About</a></nav>'


def laid_out(title, content):
    return Reply(f"<title>{title}</title>{MENU}\n<main>{content}</main>\n<footer>Made in Zürich</footer>")


def company(words):
    return {
        "/": laid_out(
            "Home", '<a href="/pricing#plans">Our plans</a>\n<a href="/docs">Docs</a> ' + "word " * 200
        ),
        "/about": laid_out("About", "<p>Once <b>ACME</b>\n corp’s, since 2019.<p>See the pricing."),
        "/pricing": laid_out(
            "Pricing", '<a href="/gone">a</a>\n<a href="gone" rel="nofollow">b</a> ' + "x " * words
        ),
        "/docs": redirect("/docs/"),
        "/docs/": laid_out(
            "Docs", '<a href="install">Install it</a><table><td>one<td>two</table>' + "y " * 300
        ),
        "/docs/install": laid_out(
            "Install", '<a href="//a.test/" rel="sponsored">A</a><a href="//a.test/b">=B</a>' + " z" * 300
        ),
    }


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    cli, site = Cli(tmp_path_factory.mktemp("ask") / "work"), Site({})
    try:
        for words in (900, 300):
            site.routes = company(words)
            cli.crawl(site.url)
    finally:
        site.stop()
    return Finished(cli, site)


def section(heading):
    return DOC.partition(f"## {heading}")[2].partition("\n## ")[0]


def commands(heading):
    block = re.search(r"```sh\n(.*?)```", section(heading), re.DOTALL)[1]
    return [shlex.split(command) for command in re.split(r"^webcrawl ", block, flags=re.MULTILINE)[1:]]


ANSWERS = {
    "Which pages have under 200 words?": [("/about", 8)],
    "On which lines are the dead links?": [("/pricing", 2, "/gone"), ("/pricing", 3, "gone")],
    "Which pages does only a menu link to?": [("/about",), ("/docs/",)],
    "With which words do we link to a page?": [("", 5), ("Our plans", 1)],
    "Which pages name a product and do not link to it?": [("/about",)],
    "Which other sites do we link to most?": [("a.test", 2)],
    "Which links to other sites are not marked as sponsored?": [("/docs/install", "//a.test/b")],
    "How large is each section?": [("docs", 2, 2), ("", 1, 0), ("about", 1, 1), ("pricing", 1, 1)],
    "Which page should be mended first?": [("/pricing", 2)],
    "Which pages lost half of their text since an earlier run?": [("/pricing", 902, 302)],
    "How does a visitor get from here to there?": [
        (0, "/", None, None),
        (1, "/docs", "link", "Docs"),
        (1, "/docs/", "redirect", ""),
        (2, "/docs/install", "link", "Install it"),
    ],
}


@pytest.mark.parametrize("question", ANSWERS)
def test_the_docs_answer(asked, question):
    (command,) = commands(question)
    assert [tuple(row.values()) for row in asked.rows(*command, "-O", "-")] == ANSWERS[question]


def test_search_ignores_case_tags_and_line_breaks_and_marks_the_surroundings(asked):
    for command in (*commands("Which pages mention the old name?"), ["search", "corp's"]):
        assert (
            asked.cli(*command).stdout
            == f"{asked.site.url}about\n    Once ACME corp’s, since 2019. See the pricing.\n"
        )
    rows = asked.rows("search", "ZÜRICH", "-O", "-")
    assert [(row["part"], row["match"]) for row in rows] == [("surroundings", "Zürich")] * 5
    assert re.fullmatch(r"Install it one two( y)+…", asked.rows("search", "one two", "-O", "-")[0]["excerpt"])
    assert "No page has it" in asked.cli("search", "a.*' OR 1=1 --").stdout
    assert "--regex" in asked.cli("search", "--regex", "(", status=2).stderr


def test_a_path_takes_urls_and_says_if_there_is_none(asked):
    lines = asked.cli("path", asked.site.url + "?utm_source=x#top", "pricing").stdout.splitlines()
    assert lines == [asked.site.url, f'  "Our plans" -> {asked.site.url}pricing', "1 click."]
    assert "No click path" in asked.cli("path", "/about", "/docs/install").stdout
    assert "did not meet" in asked.cli("path", "/", "/nowhere", status=2).stderr


def test_an_edge_is_content_if_any_occurrence_is_and_has_the_first_text(asked):
    (edge,) = asked.rows("sql", "FROM links l WHERE l.to LIKE '%/pricing' AND depth = 0", "-O", "-")
    assert (edge["position"], edge["text"]) == ("content", "Our plans")
    query = (
        "SELECT href, fragment, position, line FROM occurrences o WHERE o.from LIKE '%/' AND href LIKE '%#%'"
    )
    assert asked.rows("sql", query, "-O", "-") == [
        {"href": "/pricing#plans", "fragment": "plans", "position": "content", "line": 2}
    ]


def test_the_listing_and_the_database_have_every_table(asked, tmp_path):
    listed = [line for line in asked.cli("sql").stdout.splitlines() if line[:1].strip()]
    asked.cli("export", "database", path := tmp_path / "site.duckdb")
    with duckdb.connect(path, read_only=True) as database:
        assert sorted(name for (name,) in database.sql("SHOW TABLES").fetchall()) == sorted(listed)
        assert len(listed) == 9
        assert database.execute("SELECT count(*) FROM links").fetchone() == (len(asked.cli.export("links")),)
        assert database.execute("SELECT count(text), count(pagerank) FROM pages").fetchone() == (5, 7)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT urll FROM pages", "urll"),
        ("FROM page", "there is no table page. Choose from pages, links,"),
        ("SELEC 1", "syntax error"),
        ("SELECT url::INT FROM pages", "Conversion"),
        ("INSTALL httpfs", "extension"),
        ("FROM 'https://127.0.0.1:9/a.csv'", "httpfs"),
        ("DELETE FROM links", "Error"),
        ("", "SELECT"),
    ],
)
def test_a_bad_query_is_wrong_usage(asked, query, said):
    done = asked.cli("sql", query, status=2)
    assert said in done.stderr
    assert "Traceback" not in done.stderr


def test_a_query_is_written_in_each_format_and_text_stays_text(asked, tmp_path):
    query = (
        "-- odd values\nSELECT 1234567890123456789 AS \"=1+1\", ' =2+2' AS f, 12 AS n, [1] AS n, -1.5 AS m;"
    )
    files = [tmp_path / f"out.{extension}" for extension in ("xlsx", "csv", "parquet", "txt")]
    asked.cli("sql", query, *(word for file in files for word in ("-O", file)))
    header, row = openpyxl.load_workbook(files[0]).active
    assert (header[0].value, header[0].data_type) == ("=1+1", "s")
    assert [cell.value for cell in row] == ["1234567890123456789", " =2+2", 12, "[1]", -1.5]
    assert files[1].read_bytes() == b"'=1+1,f,n,n_1,m\r\n1234567890123456789,' =2+2,12,[1],-1.5\r\n"
    assert duckdb.sql(f"SELECT n FROM '{files[2]}'").fetchall() == [(12,)]
    assert files[3].read_text() == "1234567890123456789\t=2+2\t12\t[1]\t-1.5\n"


def test_the_docs_check_fails_the_audit(asked, tmp_path):
    config = re.search(r"```toml\n(.*?)```", DOC, re.DOTALL)[1]
    (path := tmp_path / "webcrawl.toml").write_text(config)
    rows = asked.rows("audit", "--config", path, "--ignore", "gone", "-O", "-", status=4)
    assert [(row["url"], row["detail"]) for row in rows if row["problem"] == "old_name"] == [
        ("/about", "it still says Acme")
    ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT content AS url FROM read_text('SECRET')",
        "SELECT file AS url FROM glob('FOLDER/*')",
        "COPY (SELECT 1 AS url) TO 'FOLDER/written'",
        "SET enable_external_access = true; SELECT content AS url FROM read_text('SECRET')",
        "SELECT 1 AS link",
    ],
)
def test_a_check_that_is_a_query_can_touch_no_file(asked, tmp_path, query):
    (secret := tmp_path / "secret").write_text("hunter2")
    query = query.replace("SECRET", str(secret)).replace("FOLDER", str(tmp_path))
    (path := tmp_path / "webcrawl.toml").write_text(f'[audit.queries]\nmine = "{query}"')
    done = asked.cli("audit", "--config", path, status=2)
    assert "audit.queries.mine" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    assert not (tmp_path / "written").exists()


def test_a_check_in_python_gets_the_text_the_links_and_the_tables(asked):
    (asked.cli.folder / "own_checks.py").write_text(
        "from webcrawl.analysis.audit import Check, PageCheck, Problem\n"
        "class Old(PageCheck):\n    name = 'old'\n"
        "    def fault(self, page): return 'ACME' in page.text and f'{len(page.links)} links'\n"
        "class Thin(Check):\n    name = 'thin'\n    def find(self, site):\n"
        "        return [Problem('thin', r['url']) for r in site.sql('FROM pages WHERE words < ?', 9)]\n"
    )
    rows = asked.rows("audit", "--checks", "own_checks.Old,own_checks.Thin", "-O", "-", status=4)
    assert [(r["problem"], r["url"], r["detail"]) for r in rows[-2:]] == [
        ("old", "/about", "2 links"),
        ("thin", "/about", ""),
    ]


def test_the_name_of_a_users_check_is_counted_as_it_is_written(asked, tmp_path):
    (path := tmp_path / "webcrawl.toml").write_text(
        "[audit.queries]\nold_address = 'SELECT min(url) AS url FROM pages'"
    )
    assert "1 old address" in asked.cli("audit", "--config", path, status=4).stdout


def test_the_docs_python_runs(asked):
    code = re.search(r"```python\n(.*?)```", DOC, re.DOTALL)[1]
    said = subprocess.check_output(
        [sys.executable, "-c", code], cwd=asked.cli.folder, env=asked.cli.env, text=True
    )
    assert said == "Install\n"


def test_what_a_site_wrote_is_only_data(cli, serve):
    odd = "/a'); DROP TABLE nodes; --{0}"
    cli.crawl(serve({"/": page(odd, title=HOSTILE, text="\x1b[31m red 日本語")}).url)
    assert cli("sql", "SELECT text, words FROM pages WHERE depth = 0").stdout.split()[2:] == [
        "[31m",
        "red",
        "日本語",
        "link",
        "6",
    ]
    assert "DROP" in cli("audit", status=4).stdout


@pytest.mark.parametrize(
    ("options", "why"), [({"text": "no"}, "text=no"), ({"login_user": "me"}, "credentials")]
)
def test_a_run_without_text_keeps_none_and_says_so(cli, serve, options, why):
    cli.env["WEBCRAWL_PASSWORD"] = "hunter2"
    site = serve({"/": page(text="Your key is opensesame")})
    cli.crawl(site.url, **options)
    assert why in cli("search", "key", status=2).stderr
    done = cli("sql", "SELECT text, words FROM pages", "-O", "-")
    assert (done.stdout, why in done.stderr) == ('{"text":null,"words":4}\n', True)
    assert b"opensesame" not in cli.written()
    cli.crawl(site.url, **options | {"text": "yes"})
    assert "opensesame" in cli("search", "key").stdout


def test_an_href_is_kept_as_written_but_for_its_secrets(cli, serve):
    hrefs = [
        "//me:hunter2@a.test/",
        "//a.test/A/../b?q=1&api_key=hunter2#access_token=hunter2",
        "//a.test/c@d",
    ]
    cli.crawl(serve({"/": page(*hrefs)}).url)
    assert cli("sql", "SELECT href FROM occurrences ORDER BY line", "-O", "-:txt").stdout.splitlines() == [
        "//***@a.test/",
        "//a.test/A/../b?q=1&api_key=***#access_token=***",
        "//a.test/c@d",
    ]


def test_a_malformed_address_is_reported_with_its_line_but_without_its_secrets(cli, serve):
    cli.crawl(serve({"/": page("htp://me:hunter2@a.test/?api_key=hunter2")}).url)
    cli("audit", "-O", "found.jsonl", status=4)
    (row,) = [row for row in cli.rows("found.jsonl") if "a.test" in row["url"]]
    assert (row["url"], row["line"]) == ("htp://a.test/?api_key=***", 2)
    assert b"hunter2" not in cli.written()


@pytest.mark.parametrize(
    "start",
    [
        "/* it's thin */ SELECT count(url) AS n",
        'SELECT count(url) AS n, 1 AS "what\'s é"',
        "-- é's\nSELECT count(url) AS n",
    ],
)
def test_an_apostrophe_in_a_comment_or_a_name_opens_no_string(asked, start):
    (row,) = asked.rows("sql", f"{start} FROM pages WHERE url LIKE '%/about'", "-O", "-")
    assert row["n"] == 1


def test_a_whole_row_has_the_columns_that_the_query_does_not_name(asked):
    query = "SELECT url FROM pages p WHERE p::VARCHAR LIKE '%ACME%'"
    assert asked.rows("sql", query, "-O", "-") == [{"url": "/about"}]


def test_feeds_have_the_exports_formats(cli, serve):
    cli.crawl(serve({"/": page(text='<a href="//a.test/">=1+1</a>')}).url, "-O", "e.xlsx", "-O", "e.parquet")
    assert duckdb.sql(f"SELECT text, internal FROM '{cli.folder}/e.parquet'").fetchall() == [("=1+1", False)]
    cell = openpyxl.load_workbook(Path(cli.folder, "e.xlsx")).active["D2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_the_text_is_what_a_visitor_sees_without_the_crawls_password(cli, serve):
    cli.env["WEBCRAWL_PASSWORD"] = "hunter2"
    words = "Inter&shy;national<svg><title>icon</title></svg><video>No video</video>"
    words += " <a href=/>a</a> <a href=/>hunter2</a>"
    cli.crawl(serve({"/": page(text=words)}).url, login_user="me", text="yes", fields="Title=a::text")
    assert cli("sql", "SELECT text FROM pages", "-O", "-:txt").stdout == "International a ***\n"
    assert b"hunter2" not in cli.written()
    assert [(row["title"], row["Title"]) for row in cli.export("pages")] == [("A page", "a")]


def test_a_pivot_and_numbers_that_json_lacks(asked):
    pivot = "PIVOT (FROM pages WHERE status >= 300) ON status USING count(*) GROUP BY internal"
    assert asked.rows("sql", pivot, "-O", "-") == [{"internal": True, "302": 1, "404": 1}]
    assert asked.rows("sql", "SELECT 'nan'::DOUBLE AS n", "-O", "-") == [{"n": None}]


def test_ctrl_c_ends_a_query_plainly(asked):
    process = asked.cli.start("sql", "SELECT sum(hash(range) % 7) FROM range(70_000_000_000)")
    wait_until(lambda: int(Path(f"/proc/{process.pid}/stat").read_text().split()[13]) > 150)  # ticks of CPU
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in asked.cli.finish(process, status=3).stderr
