"""What fails on our side is never held against a site."""

import resource
import signal
import time

import pytest

from tests.support.cli import crawl_args
from tests.support.crawled import assert_plain_failure, assert_says
from tests.support.gate import Gate
from tests.support.network import StubNetwork, by_host
from tests.support.site import Reply, page
from webcrawl.errors import UsageError
from webcrawl.options.proxies import Proxies

SERVFAIL = "SERVFAIL"


def hub(cli, serve, count, names=None):
    hosts = [f"host{n}.test" for n in range(count)]
    site = serve(lambda hit: page(*(f"http://{host}/" for host in hosts if hit.host == "hub.test")))
    StubNetwork(cli, site, names and {host: names(n) for n, host in enumerate(hosts)})
    return crawl_args("http://hub.test/", external="yes", DOWNLOAD_DELAY=0)


def test_many_hosts_need_few_open_files(cli, serve):
    cli(*hub(cli, serve, 600), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    assert cli.summary["outcomes"] == {"ok": 601}


def test_a_failing_resolver_is_asked_again_and_only_a_name_that_does_not_exist_is_broken(cli, serve):
    cli(*hub(cli, serve, 9, lambda n: [SERVFAIL, ["192.88.99.7"] if n else []]), "-s", "RETRY_TIMES=0")
    assert cli.summary["outcomes"] == {"network_error": 1, "ok": 9}


@pytest.mark.parametrize(("failing", "status", "outcome"), [(8, 3, "pending"), (1, 0, "excluded")])
def test_a_resolver_that_stays_down_stops_the_run_but_one_such_name_does_not(
    cli, serve, failing, status, outcome
):
    command = hub(cli, serve, 9, lambda n: [SERVFAIL if n < failing else ["192.88.99.7"]])
    assert_says(cli(*command, "-s", "OUTAGE_TIMEOUT=0", status=status), "name lookup fails")
    assert cli.summary["outcomes"] == {outcome: failing, "ok": 10 - failing}


def test_a_kept_connection_that_was_closed_costs_no_try(cli, serve):
    def answer(hit):  # it hangs up on each connection's second request
        return Reply(raw=b"") if hit.reused else page(*paths)

    paths = [f"/{n}" for n in range(10)]
    cli.crawl(serve(answer).url, RETRY_TIMES=0, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert cli.summary["outcomes"] == {"ok": 11}


@pytest.mark.parametrize(
    ("environment", "url", "proxy"),
    [
        ({"https_proxy": "proxy:3128"}, "https://a.test/", "http://proxy:3128"),
        ({"https_proxy": "proxy:3128"}, "http://a.test/", None),
        ({"all_proxy": "http://me:pw@proxy:1/"}, "http://a.test/", "http://me:pw@proxy:1"),
        ({"all_proxy": "socks5://proxy", "http_proxy": "proxy"}, "http://a.test/", "http://proxy:1080"),
        ({"all_proxy": "proxy:1", "no_proxy": "b.test, 10.0.0.0/8"}, "http://10.2.3.4:81/", None),
        ({"all_proxy": "proxy:1", "no_proxy": "fd00::/8"}, "http://[fd00::1]/", None),
        ({"all_proxy": "proxy:1", "no_proxy": ".a.test"}, "http://www.a.test/", None),
        ({"all_proxy": "proxy:1", "no_proxy": "a.test"}, "http://aa.test/", "http://proxy:1"),
    ],
)
def test_proxies_are_read_as_curl_reads_them(monkeypatch, environment, url, proxy):
    monkeypatch.setattr("os.environ", environment)
    assert Proxies([], is_enabled=True).for_url(url) == proxy


def test_a_proxy_gets_the_requests_and_one_that_we_cannot_speak_to_is_refused(cli, serve, monkeypatch):
    proxy = serve(by_host({"a.test": {"/": page()}}))
    cli.crawl("http://a.test/", DOWNLOAD_DELAY=0, env={"all_proxy": f"me:pw@127.0.0.1:{proxy.port}"})
    assert [hit.headers["Proxy-Authorization"] for hit in proxy.log] == ["Basic bWU6cHc="] * 2
    assert_plain_failure(
        cli.crawl(proxy.url, env={"all_proxy": "socks5h://127.0.0.1:1"}, status=2), "all_proxy"
    )
    assert len(proxy.log) == 2
    monkeypatch.setattr("os.environ", {"http_proxy": "not a proxy"})
    with pytest.raises(UsageError, match="http_proxy"):
        Proxies(["http://a.test/"], is_enabled=True)


@pytest.mark.parametrize(
    ("url", "reply", "outcome", "status_as_start"),
    [
        ("http://a.test/", Reply(status=407), "excluded", 3),
        ("https://a.test/", Reply(status=407), "excluded", 3),
        ("https://a.test/", Reply(raw=b"SSH-2.0\r\n\r\n"), "excluded", 3),
        ("http://a.test/", Reply(raw=b"SSH-2.0\r\n\r\n"), "excluded", 3),
        ("https://a.test/", Reply(status=429), "excluded", 3),
        ("https://a.test/", Reply(status=403), "excluded", 1),
        ("https://a.test/", Reply(status=502), "network_error", 1),
    ],
)
def test_what_a_proxy_answers_is_never_a_broken_link(
    cli, other_cli, serve, url, reply, outcome, status_as_start
):
    env = {"all_proxy": serve(lambda hit: reply).origin, "no_proxy": "127.0.0.1"}
    options = {"DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0, "OUTAGE_TIMEOUT": 1, "env": env}
    cli.crawl(serve({"/": page(url)}).url, external="yes", **options)
    assert cli.pages()[url]["outcome"] == outcome
    assert (cli.summary["broken"], cli.summary["unreachable"]) == (0, outcome in ("network_error", "robots"))
    assert_plain_failure(other_cli.crawl(url, status=status_as_start, **options), "proxy")


def test_a_timeout_while_we_were_suspended_uses_up_no_try(cli, serve):
    site = serve(gate := Gate({"/": page("/a"), "/a": page()}, allowed=1))
    gate.wait(process := cli.start(*crawl_args(site.url, DOWNLOAD_TIMEOUT=2, RETRY_TIMES=0)))
    process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    process.send_signal(signal.SIGCONT)
    time.sleep(0.5)
    gate.reopen()
    cli.finish(process)
    assert cli.outcomes(site) == {"/": "ok", "/a": "ok"}
