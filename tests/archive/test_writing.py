import gzip
import itertools
import random
import resource
import shutil
import time

import pytest

from tests.access.test_login import ENV, PASSWORD, Members
from tests.support.cli import Cli, crawl_args, wait_until
from tests.support.crawled import Crawled
from tests.support.gate import Gate, flat_site
from tests.support.site import HTML, Reply, page, redirect, with_etags
from tests.support.warc import answers, read_records

NOISE = random.Random(0).randbytes(1_200_000)
ZIPPED = gzip.compress(b"<a href=/behind-gzip>link</a>")
BINARY = {"Content-Type": "image/png"}
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def radio(hit):
    return Reply((time.sleep(0.05) or b"noise" for _ in itertools.count()), headers=BINARY)


ROUTES = {
    "/zipped": Reply(ZIPPED, headers=HTML | {"Content-Encoding": "gzip"}),
    "/chunked": Reply(
        raw=HEAD + b"Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"
    ),
    "/moved": redirect("/café", 301),
    "/gone": Reply(NOISE[:400_000], 404),
    "/huge-page": Reply(NOISE),
    "/huge-file": lambda hit: Reply(iter([NOISE, NOISE]), headers=BINARY),
    "/torn": Reply(raw=HEAD + b"Content-Length: 100\r\n\r\nhalf"),
    "/radio": radio,
}


@pytest.fixture(scope="module")
def archived(tmp_path_factory, serve_shared):
    start = page(*ROUTES, text="<img src=/photo.png>")
    site = serve_shared(ROUTES | {"/": start, "/photo.png": Reply(NOISE[:600_000], headers=BINARY)})
    limits = {"DOWNLOAD_MAXSIZE": 10**6, "DOWNLOAD_TIMEOUT": 3, "WARC_FILE_SIZE": 700_000, "RETRY_TIMES": 0}
    crawled = Crawled(Cli(tmp_path_factory.mktemp("warc") / "work"), site, warc="yes", **limits)
    crawled.records = read_records(crawled.cli)
    crawled.answers = answers([r for r in crawled.records if r.kind != "revisit"], site)  # a canary's
    return crawled


pytestmark = pytest.mark.xdist_group("warc")


def test_every_exchange_is_a_response_with_its_request(archived):
    responses = {r.fields["WARC-Record-ID"]: r for r in archived.records if r.kind in ("response", "revisit")}
    requests = [r for r in archived.records if r.kind == "request"]
    assert sorted(r.http.statusline for r in requests) == sorted(
        f"{h.target} HTTP/1.1" for h in archived.site.log
    )
    assert len(responses) == len(requests)
    for request in requests:
        response = responses[request.fields["WARC-Concurrent-To"]]
        assert (response.url, response.file) == (request.url, request.file)
    assert requests[0].http.headers == archived.site.log[0].headers.items()
    assert "warc" in archived.done.stderr.splitlines()[-1]


def test_bodies_are_whole_and_as_they_were_sent(archived):
    found = archived.answers
    assert (found["/zipped"].payload, found["/zipped"].http["Content-Encoding"]) == (ZIPPED, "gzip")
    assert (found["/chunked"].payload, found["/chunked"].http["Transfer-Encoding"]) == (b"abc", None)
    assert (found["/photo.png"].payload, found["/gone"].payload) == (NOISE[:600_000], NOISE[:400_000])
    assert found["/moved"].http["Location"] == "/café"


def test_a_body_that_is_not_whole_says_why(archived):
    marked = {path: why for path, r in archived.answers.items() if (why := r.fields.get("WARC-Truncated"))}
    assert marked == {"/huge-page": "length", "/huge-file": "length", "/torn": "disconnect", "/radio": "time"}
    assert archived.answers["/huge-file"].payload.startswith(NOISE[: 10**6])
    assert [archived.outcome(path) for path in ("/huge-page", "/huge-file", "/radio")] == [
        "too_large",
        "ok",
        "ok",
    ]


def test_files_roll_over(archived):
    large = [archived.answers[path].file for path in ("/photo.png", "/gone", "/huge-file")]
    assert len(set(large)) == 3


def test_a_later_run_refers_to_what_is_archived_and_fetches_the_rest_in_full(cli, serve):
    tagged = {
        "/": page("/same", "/edited", "/untagged"),
        "/same": page(text="same"),
        "/edited": page(text="old"),
    }
    site = serve(lambda hit: page() if hit.target == "/untagged" else with_etags(tagged))

    def statuses(**options):
        site.log.clear()
        cli.crawl(site.url, **options)
        return {hit.target: hit.status for hit in site.log if hit.target in ("/same", "/edited")}

    statuses(warc="yes")
    tagged["/edited"] = page(text="new")
    assert statuses(assets="yes") == {"/same": 304, "/edited": 200}
    assert statuses(warc="yes") == {"/same": 304, "/edited": 200}
    first, third = (answers(read_records(cli), site, run) for run in (1, 3))
    assert b"new" in third["/edited"].payload
    assert third["/same"].http is None  # a replay then takes the original's head, and not a 304
    (note,) = (r for r in read_records(cli) if r.kind == "metadata" and r.url == site.url + "same")
    assert note.payload.startswith(b"status: 304")
    for path, profile in (("/same", "server-not-modified"), ("/untagged", "identical-payload-digest")):
        revisit, original = third[path].fields, first[path].fields
        assert revisit["WARC-Profile"] == f"http://netpreserve.org/warc/1.1/revisit/{profile}"
        assert revisit["WARC-Refers-To"] == original["WARC-Record-ID"]
        assert revisit["WARC-Refers-To-Date"] == original["WARC-Date"]
        assert revisit["WARC-Payload-Digest"] == original["WARC-Payload-Digest"]

    shutil.rmtree(cli.crawl_folder / "warc")
    assert statuses(warc="yes", revisit="none") == {"/same": 200, "/edited": 200}
    assert {record.kind for record in answers(read_records(cli), site, 4).values()} == {"response"}


def chain(length, **reply):
    text = [random.Random(n).randbytes(3000).hex() for n in range(length)]
    return {f"/{n or ''}": page(f"/{(n + 1) % length or ''}", text=text[n], **reply) for n in range(length)}


def assert_holds_every_page(cli, site):
    found = answers(read_records(cli), site)
    originals = {r.fields["WARC-Record-ID"]: r for r in read_records(cli)}
    for path, reply in site.routes.items():
        record = originals.get(found[path].fields.get("WARC-Refers-To"), found[path])
        assert record.payload == reply.body.encode()


def test_after_a_kill_the_resumed_run_has_valid_files_with_every_page(cli, serve):
    site = serve(chain(40, delay=0.02))
    for requests in (12, 28):
        process = cli.start(*crawl_args(site.url, warc="yes", DEPTH_LIMIT=0))
        wait_until(lambda: len(site.log) >= requests)  # noqa: B023
        process.kill()
        process.wait()
        (left_open,) = (cli.crawl_folder / "warc").glob("*.open")
        with left_open.open("ab") as file:  # a kill seldom falls inside a write
            file.write(gzip.compress(b"WARC/1.1\r\n" + NOISE[:5000])[:-100])
    cli.crawl(site.url, warc="yes", DEPTH_LIMIT=0)
    assert cli.summary["resumed"]
    assert site.targets.count("/") == 1
    assert_holds_every_page(cli, site)


def test_a_page_that_cannot_be_archived_is_not_committed(cli, serve):
    site = serve(chain(4) | {"/2": page("/3", text=NOISE.hex())})
    args = crawl_args(site.url, warc="yes")
    done = cli(*args, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)))
    assert "cannot write" in done.stderr and "warc" in done.stderr
    cli(*args)
    assert cli.summary["resumed"]
    assert_holds_every_page(cli, site)


def test_no_cookie_credential_or_login_is_archived(cli, serve):
    echo = page(headers=HTML | {"Set-Cookie": "theme=cookie-value", "X-Echo": "header-token"})
    site = serve(Members({"/": page("/echo"), "/echo": echo}))
    start = site.url.replace("//", "//basic:url-password@")
    login = {"login_url": "/login", "login_user": "ada", "request_headers": "X-Preview: header-token"}
    cli.crawl(start, warc="yes", env=ENV, **login)
    assert site.log[-1].headers["Cookie"] and site.log[-1].headers["Authorization"]
    assert answers(read_records(cli), site).keys() == {"/robots.txt", "/", "/echo", "/welcome"}
    (path,) = (cli.crawl_folder / "warc").iterdir()
    written = gzip.decompress(path.read_bytes()).decode().lower()
    for secret in ("cookie", "authorization", "header-token", "url-password", PASSWORD[:6], "t0ken"):
        assert secret not in written


def test_a_token_that_the_crawl_was_not_told_is_left_out(cli, serve):
    tokens = {"X-JWT": "hush", "X-CSRF": "hush", "X-Access": "Bearer hush", "X-Id": "eyJhbGc.eyJzdWI.hush"}
    cli.crawl(serve({"/": page(headers=HTML | tokens | {"X-Kept": "yes"})}).url, warc="yes")
    (path,) = (cli.crawl_folder / "warc").iterdir()
    written = gzip.decompress(path.read_bytes())
    assert b"X-Kept" in written and b"hush" not in written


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
