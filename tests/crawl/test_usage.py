"""What people type, and the exit status and message that they get."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.cli import crawl_args
from tests.support.crawled import assert_plain_failure, assert_says
from tests.support.gate import flat_site
from tests.support.network import PUBLIC, StubNetwork, requested
from tests.support.ports import refusing_port
from tests.support.site import page, plain


@pytest.mark.parametrize(
    ("options", "words"),
    [
        pytest.param({"start_url": "ftp://files.invalid/"}, ["ftp", "https://"], id="another scheme"),
        pytest.param({"deny": "(unclosed"}, ["deny"], id="a bad regex"),
        pytest.param({"max_pages": "many"}, ["max_pages", "number"], id="a bad number"),
        pytest.param({"DEPTH_LIMIT": "deep"}, ["DEPTH_LIMIT", "number"], id="a bad number in a setting"),
        pytest.param({"scoep": "host"}, ["scoep", "scope"], id="a misspelt option"),
        pytest.param({"start_file": "absent.txt"}, ["absent.txt"], id="a missing start file"),
    ],
)
def test_wrong_usage_is_refused_before_any_request_with_what_to_type(cli, serve, options, words):
    site = serve({"/": page()})
    done = cli.crawl(site.url, status=2, **options)
    assert_plain_failure(done, *words)
    assert (site.log, done.stdout, list(cli.folder.iterdir())) == ([], "", [])


def test_without_a_start_the_message_shows_how_to_give_one(cli):
    assert_plain_failure(cli.crawl(None, status=2), "-a start_url=")


def test_addresses_are_taken_as_an_address_bar_takes_them(cli, serve):
    site = serve(lambda hit: page())
    network = StubNetwork(cli, site)
    (cli.folder / "starts.txt").write_text("bare.test\nhttp://Bücher.test/ä\nlocalhost:8123/here\n")
    cli.crawl(" HTTP://Shouted.TEST ", start_file="starts.txt", DOWNLOAD_DELAY=0, RETRY_TIMES=0, _job="7")

    assert requested(site) == ["localhost:8123/here", "shouted.test/", "xn--bcher-kva.test/%C3%A4"]
    assert (PUBLIC, 443) in network.connections  # bare.test, over https, which this server does not speak


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param("\ufeffURL\r\n\r\n# our sites\r\n{0}/a\r\n  {0}/b?x=1,2  \r\n", id="a list"),
        pytest.param(
            '\ufeffName,Address,Visits\r\n"Shop, old",{0}/a,3\r\nBlog,"{0}/b?x=1,2",\r\n', id="a CSV"
        ),
    ],
)
def test_a_start_file_as_people_save_it_gives_the_same_crawl_as_a_clean_one(cli, serve, saved):
    site = serve(lambda hit: page())
    (cli.folder / "starts.csv").write_bytes(saved.format(site.origin).encode())
    cli.crawl(None, start_file="starts.csv")
    assert sorted(site.targets) == ["/a", "/b?x=1,2"]


def test_a_bad_line_in_a_start_file_is_named(cli, serve):
    site = serve({})
    (cli.folder / "starts.txt").write_text(f"{site.url}\n\nhttp://[oops\n")
    assert_plain_failure(cli.crawl(None, start_file="starts.txt", status=2), "starts.txt", "line 3")
    assert not site.log


def test_a_start_url_that_refuses_connections_fails_by_itself(cli):
    with refusing_port() as port:
        done = cli.crawl(f"http://127.0.0.1:{port}/", status=1, timeout=30)
    assert_says(done, f"127.0.0.1:{port}", "refused")


@pytest.mark.parametrize(
    ("routes", "word"),
    [
        pytest.param({}, "404", id="a missing page"),
        pytest.param(
            {"/robots.txt": plain("User-agent: *\nDisallow: /"), "/": page()}, "robots.txt", id="forbidden"
        ),
        pytest.param(
            {"/robots.txt": plain("Later", 503), "/": page()}, "robots.txt", id="robots.txt is a 503"
        ),
    ],
)
def test_without_a_start_page_the_crawl_fails_and_says_why(cli, serve, routes, word):
    done = cli.crawl(serve(routes).url, status=1, timeout=30)
    assert_says(done, word)
    assert done.stdout == ""


def test_a_crawl_folder_that_cannot_be_made_is_a_plain_failure(cli, serve):
    site = serve({"/": page()})
    (cli.folder / "file").touch()
    assert_plain_failure(cli.crawl(site.url, JOBDIR="file/job", status=1), "file/job")
    assert not site.log


def test_a_reader_that_stops_early_gets_no_traceback(cli, serve):
    site = serve(flat_site(1500)[0])  # more lines than a pipe holds
    process = cli.start(*crawl_args(site.url), stdout=subprocess.PIPE)
    assert process.stdout.readline().startswith(b"LINK: ")
    process.stdout.close()
    errors = cli.finish(process, status=None).stderr
    assert "Traceback" not in errors
    assert "Exception" not in errors


def test_a_terminal_gets_a_live_display(cli, serve):
    site = serve({"/": page("/slow"), "/slow": page(delay=1)})
    ours, theirs = pty.openpty()
    process = cli.start(*crawl_args(site.url, "-O", "out.jsonl"), stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal's output with EIO
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    cli.finish(process)
    assert b"\x1b[" in shown
    assert shown.index(b"waiting") < shown.index(b"2 pages")


def test_the_webcrawl_command_names_flags_where_scrapy_names_options(cli, serve):
    site = serve({"/": page("/a", "https://other.test/"), "/a": page("/b")})
    command = [sys.executable, "-m", "webcrawl", site.url, "--depth", "1"]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True, check=True)
    assert_says(
        done, "--depth 2 goes a click further", "--external checks such links, a wider --scope crawls"
    )


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("URL --depth x", "--depth x: type a whole number"),
        ("URL --scope foo", "--scope foo: type one of"),
        ("URL --max-docs 5", "--max-docs has no effect without --corpus. Add that."),
        ("URL URL", "two start URLs are given"),
        ("crawl URL --max-pages 1", "Stopped: --max-pages 1 was reached."),
        ("audit URL -O -:md", "crawl with --external"),
        ("audit URL -O -:xml", "crawl with --external"),
        ("testserver -h", "usage: webcrawl testserver"),
        ("crawl -h", "is short for -a name=VALUE"),
    ],
)
def test_the_webcrawl_command_answers_in_the_words_that_were_typed(cli, serve, typed, said):
    site = serve({"/": page("/a", "https://other.test/"), "/a": page()})
    command = [sys.executable, "-m", "webcrawl", *typed.replace("URL", site.url).split()]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True)
    assert said in done.stdout + done.stderr
