"""Only a whole answer is read, and what a browser accepts is whole."""

import gzip
import random
import shutil
import signal
import socket
import struct
import threading
import time

import brotli
import pytest
import zstandard

from tests.support.cli import crawl_args, wait_until
from tests.support.gate import Gate, flat_site
from tests.support.site import Reply, page, plain, redirect
from webcrawl.errors import UsageError
from webcrawl.options.start_file import read_start_file

CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"


def outcomes(cli, site):
    return {path: row["outcome"] for path, row in cli.pages(site).items()}


@pytest.mark.parametrize(
    ("coding", "compress"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstandard.compress)]
)
def test_a_compressed_stream_with_no_end_is_no_page_and_no_304_keeps_it(cli, serve, coding, compress):
    whole = compress(b"<p>" + random.Random(0).randbytes(150_000).hex().encode() + b"<a href=/last>x</a>")
    headers = {"Content-Type": "text/html", "Content-Encoding": coding, "ETag": '"1"'}
    reply = Reply(whole[: len(whole) * 3 // 4], headers=headers)

    def answer(hit):
        return Reply(status=304) if hit.headers["If-None-Match"] else reply

    site = serve({"/": page("/big"), "/big": answer, "/last": page()})
    cli.crawl(site.url)
    assert outcomes(cli, site)["/big"] == "network_error"
    reply.body = whole
    cli.crawl(site.url)
    assert outcomes(cli, site) == {"/": "ok", "/big": "ok", "/last": "ok"}


def test_a_body_that_a_reset_ends_is_no_page(cli, serve):
    def reset_each(listener):
        while True:
            try:
                connection = listener.accept()[0]
            except OSError:
                return
            with connection:
                is_robots = b"robots" in connection.recv(9999)
                connection.sendall(
                    b"HTTP/1.1 %d OK\r\nContent-Type: text/html\r\n\r\n<p>Half" % (200 + 204 * is_robots)
                )
                time.sleep(0.1)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reset_each, args=(listener,), daemon=True).start()
        done = cli.crawl(f"http://127.0.0.1:{listener.getsockname()[1]}/", status=1)
    assert "cut short" in done.stderr


@pytest.mark.parametrize(
    "body",
    [
        b"10\r\n<a href=/b>x</a>\r\n0\r\n\r\n<!-- cached -->\n",
        b"9;a=b\n<a href=/\n7 \nb>x</a>\n0\nLate: 1\n\n",
    ],
    ids=["stray output", "bare line feeds"],
)
def test_a_chunked_body_that_chromium_accepts_is_whole(cli, serve, body):
    site = serve({"/": page("/a"), "/a": Reply(raw=CHUNKED + body), "/b": page()})
    cli.crawl(site.url, RETRY_TIMES=0)
    assert outcomes(cli, site) == {"/": "ok", "/a": "ok", "/b": "ok"}


def test_a_bracket_in_a_script_is_no_tag(cli, serve):
    site = serve({"/": page("/a", head="<script>a='" + "<b>x</b>" * 800_000 + "'</script>"), "/a": page()})
    cli.crawl(site.url)
    assert outcomes(cli, site) == {"/": "ok", "/a": "ok"}


def test_a_text_file_that_was_cut_has_not_changed(cli, serve):
    site = serve({"/": page("/a.txt"), "/a.txt": plain("Hello")})
    cli.crawl(site.url)

    def slowly():
        yield b"Hello"
        time.sleep(1.5)

    site.routes["/a.txt"] = Reply(slowly(), headers={"Content-Type": "text/plain"})
    cli.crawl(site.url)
    assert "1 not compared" in cli("diff").stdout


def test_a_timeout_while_we_were_suspended_uses_up_no_try(cli, serve):
    site = serve(gate := Gate({"/": page("/a"), "/a": page()}, allowed=1))
    gate.wait(process := cli.start(*crawl_args(site.url, DOWNLOAD_TIMEOUT=2, RETRY_TIMES=0)))
    process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    process.send_signal(signal.SIGCONT)
    time.sleep(0.5)
    gate.reopen()
    cli.finish(process)
    assert outcomes(cli, site) == {"/": "ok", "/a": "ok"}


def test_a_gate_whose_cookie_has_expired_is_passed_again(cli, serve):
    routes, _ = flat_site(40)

    def answer(hit):
        cookie = f"gate={len(site.log) > 15}"
        if hit.target.startswith("/gate"):
            return redirect(hit.target[11:], **{"Set-Cookie": f"{cookie}; Path=/"})
        if hit.target == "/robots.txt":
            return None
        return (
            routes[hit.target]
            if cookie in (hit.headers["Cookie"] or "")
            else redirect(f"/gate?next={hit.target}")
        )

    site = serve(answer)
    cli.crawl(site.url, OUTAGE_TIMEOUT=3, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert cli.summary["pages"] == len(routes)


@pytest.mark.parametrize("answer", [page(title="Maintenance", text="Back soon."), redirect("/maintenance")])
def test_one_answer_behind_a_cached_start_page_is_an_outage(cli, serve, answer):
    paths = [f"/{n}" for n in range(5)]
    site = serve({"/": page(*paths)} | dict.fromkeys(paths, answer))
    assert "max_loss=1" in cli.crawl(site.url, sitemap="auto", OUTAGE_TIMEOUT=0, status=3).stderr
    assert cli.summary["waiting"] == 5
    cli.crawl(site.url, max_loss=1)


def test_a_killed_run_leaves_no_summary_of_an_earlier_one(cli, serve):
    site = serve(gate := Gate(flat_site(30)[0], allowed=1000))
    cli.crawl(site.url)
    gate.reopen(10)
    gate.wait(process := cli.start(*crawl_args(site.url)))
    wait_until(lambda: not (cli.crawl_folder / "summary.json").exists())
    process.kill()


def test_a_late_redirect_that_widens_the_scope_mends_what_was_written(cli, serve):
    third = serve({"/": page(), "/a": page()})
    first, second = (
        serve({"/": page(third.url + "a")}),
        serve({"/": Reply(status=301, headers={"Location": third.url}, delay=1)}),
    )
    (cli.folder / "starts.txt").write_text(f"{first.url}\n{second.url}\n")
    cli.crawl(None, "-O", "edges.csv", "-O", "edges.jsonl", start_file="starts.txt")
    for name in ("edges.jsonl", cli.crawl_folder / "links.jsonl"):
        assert [row["internal"] for row in cli.rows(name)] == [True, True]
    assert (cli.folder / "edges.csv").read_text().count(",True,") == 2


def test_a_logins_session_id_and_keys_stay_out_of_all_files(cli, serve):
    session, key = "s3ss10n7f9a77c1d2e", "0123456789abcdef0123456789abcdef"

    def answer(hit):
        if hit.target == "/in" and hit.method == "POST":
            return redirect(f"/home?PHPSESSID={session}", **{"Set-Cookie": f"PHPSESSID={session}"})
        if hit.target == "/in":
            return Reply("<form method=post><input name=u><input type=password name=p></form>")
        if session in (hit.headers["Cookie"] or ""):
            return page("/", f"/feed.atom?key={key}", f"/print?s={session}", text="For members")
        return None

    cli.env["WEBCRAWL_PASSWORD"] = "Pw-123456"
    cli.crawl(
        (site := serve(answer)).url,
        "-O",
        "edges.csv",
        login_url="/in",
        login_user="ada",
        LOG_LEVEL="DEBUG",
        LOG_FILE="log",
    )
    assert {f"/feed.atom?key={key}", f"/print?s={session}"} < set(site.targets)
    assert not [secret for secret in (session, key) if secret.encode() in cli.written()]


def test_a_login_page_that_is_down_is_an_outage_and_leaves_the_feed_alone(cli, serve):
    (cli.folder / "edges.csv").write_text("last night's")
    cli.env["WEBCRAWL_PASSWORD"] = "Pw-123456"
    site = serve({"/in": Reply(status=502)})
    cli.crawl(site.url, "-O", "edges.csv", login_url="/in", login_user="ada", OUTAGE_TIMEOUT=0, status=3)
    assert (cli.folder / "edges.csv").read_text() == "last night's"


def test_an_archive_asks_for_codings_that_replay_and_its_run_needs_it(cli, serve):
    site = serve(gate := Gate(flat_site(30)[0], allowed=10))
    gate.wait(process := cli.start(*(command := crawl_args(site.url, warc="yes"))))
    process.terminate()
    cli.finish(process, status=3)
    assert {hit.headers["Accept-Encoding"] for hit in site.log} == {"gzip, deflate"}
    shutil.rmtree(cli.crawl_folder / "warc")
    assert "resume=no" in cli(*command, status=2).stderr
    gate.reopen()
    assert "Continuing" not in cli.crawl(site.url, assets="yes").stderr


@pytest.mark.parametrize("rest", ["first\tpage", "first;page", "a; b\tc"])
def test_a_start_file_is_split_at_its_commas_whatever_other_cells_hold(tmp_path, rest):
    (path := tmp_path / "starts.csv").write_text(f"http://a.test/,{rest}\nhttp://b.test/x,second page\n")
    assert [url.href for url in read_start_file(path)] == ["http://a.test/", "http://b.test/x"]
    path.write_text(f"http://a.test/,{rest} one\n")
    assert [url.href for url in read_start_file(path)] == ["http://a.test/"]


def test_a_start_file_that_may_be_split_in_two_ways_is_refused(tmp_path):
    (path := tmp_path / "starts.csv").write_text("http://a.test/x,first\tpage\n")
    with pytest.raises(UsageError, match="header line"):
        read_start_file(path)
    path.write_text("http://a.test/@1.5,2.5\tmap\n")
    assert [url.href for url in read_start_file(path)] == ["http://a.test/@1.5,2.5"]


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
