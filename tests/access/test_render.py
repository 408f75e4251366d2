import json
import os
import shutil
import signal
import subprocess
from importlib.util import find_spec

import pytest

from tests.access.test_login import ENV, Members
from tests.support.cli import crawl_args
from tests.support.crawled import assert_plain_failure
from tests.support.site import Reply, page, plain, redirect

needs_browser = pytest.mark.skipif(
    not (shutil.which("chromium") and find_spec("scrapy_playwright")),
    reason="install chromium and the render extra",
)

GRAPH = {
    "/": ["/a", "/old", "/private", "http://elsewhere.test/"],
    "/a": ["/", "/b", "/missing"],
    "/b": ["/too-deep"],
}
SHELL = "<!DOCTYPE html><div id=app></div><img src=/logo.png><script src=/app.js></script>"
APP = """
fetch('/api' + location.pathname).then(r => r.json()).then(links => {
    for (const href of links) app.append(Object.assign(document.createElement('a'), {href, textContent: 'link'}));
});
"""
COMMON = {"/robots.txt": plain("User-agent: *\nDisallow: /private"), "/old": redirect("/a")}


def single_page_application():
    routes = COMMON | {"/app.js": Reply(APP, headers={"Content-Type": "text/javascript"})}
    for path, links in GRAPH.items():
        routes |= {path: Reply(SHELL), f"/api{path}": Reply(json.dumps(links), delay=0.1)}
    return routes


@needs_browser
def test_a_kept_connection_that_was_closed_does_not_lose_a_script(cli, serve):
    routes = single_page_application() | {"/": Reply("<script src=/first.js></script>")}
    load = "document.write('<div id=app></div><script src=/app.js></script>')"  # on the connection that it leaves
    routes["/first.js"] = Reply(load, headers={"Content-Type": "text/javascript"})
    site = serve(
        lambda hit: Reply(raw=b"") if hit.reused and hit.target == "/app.js" else routes.get(hit.target)
    )
    cli.crawl(site.url, render="yes", DEPTH_LIMIT=1, RETRY_TIMES=0)
    assert {("/", "/a"), ("/a", "/b")} <= set(cli.edges(site))
    assert any(hit.reused and hit.target == "/app.js" for hit in site.log)


@needs_browser
def test_an_application_gives_the_graph_of_its_server_rendered_twin(cli, other_cli, serve):
    twin = serve(COMMON | {path: page(*links) for path, links in GRAPH.items()})
    other_cli.crawl(twin.url, DEPTH_LIMIT=2)
    site = serve(single_page_application())
    cli.crawl(site.url, render="yes", DEPTH_LIMIT=2)
    assert cli.edges(site) == other_cli.edges(twin)
    assert cli.summary["outcomes"] == other_cli.summary["outcomes"]
    assert sorted(site.targets) == sorted([*twin.targets, "/app.js", "/api/", "/api/a", "/api/b"])


def test_a_plain_crawl_of_a_script_shell_suggests_rendering(cli, serve):
    assert "render=yes" in cli.crawl(serve(single_page_application()).url).stderr


MORE = """<button id=more>More</button><script>let n = 0; more.onclick = () => {
    document.body.insertAdjacentHTML('beforeend', `<a href="http://elsewhere.test/${++n}">item</a>`);
    if (n == LAST) more.remove();
}</script>"""


@needs_browser
def test_buttons_script_redirects_and_a_hanging_page_behind_a_login(cli, serve):
    routes = {
        "/": page("/hangs", "/few", "/endless", "/moves"),
        "/hangs": page(text="<script>while (true);</script>"),
        "/few": page(text=MORE.replace("LAST", "2")),
        "/endless": page(text=MORE.replace("LAST", "-1")),
        "/moves": page(text="<script>fetch('/logout'); location.href = '/few'</script>"),
    }
    site = serve(Members(routes))
    login = {"login_url": "/login", "login_user": "ada", "env": ENV}
    cli.crawl(site.url, render="yes", click="#more", max_clicks=3, DOWNLOAD_TIMEOUT=10, **login)
    pages = cli.pages(site)
    assert (pages["/few"]["outlinks"], pages["/endless"]["outlinks"]) == (2, 3)
    assert pages["/hangs"]["outcome"] == "network_error"
    assert ("/moves", "/few") in cli.edges(site)
    assert sorted(site.targets) == sorted([*routes, "/login", "/session", "/welcome"])


@needs_browser
def test_an_audit_finds_the_data_that_a_script_lacks_and_sends_nothing_that_writes(cli, serve):
    calls = "fetch('/api'); fetch('/items/3', {method: 'DELETE'}); fetch('/optional')"
    site = serve({"/": page(text=f"<script>{calls}</script>"), "/api": Reply(status=500)})
    cli("audit", site.url, "--render", "--sitemap", "no", "-O", "found.jsonl", status=4)
    assert [(row["problem"], row["url"]) for row in cli.rows("found.jsonl")] == [
        ("broken_link", site.url + "api")
    ]
    assert set(site.targets) == {"/", "/api", "/optional"}


@needs_browser
def test_a_session_that_a_scripts_request_renews_is_masked(cli, serve):
    renewal = Reply("Zebra9f8e7d6c5b4a", headers={"Set-Cookie": "sid=Zebra9f8e7d6c5b4a"})
    script = "<script>fetch('/renew').then(r => r.text()).then(id => document.title = id)</script>"
    site = serve({"/": page(text=script), "/renew": renewal})
    cli.crawl(site.url, render="yes", request_headers="Cookie: sid=abcdef0123456789")
    assert cli.pages(site)["/"]["title"] == "***"


@needs_browser
def test_a_button_that_leads_elsewhere_is_a_link_and_no_redirect(cli, serve):
    site = serve(
        {"/": page(text="<button id=more onclick=\"location.href = '/2'\">More</button>"), "/2": page()}
    )
    cli.crawl(site.url, render="yes", click="#more")
    assert [(row["to"], row["kind"]) for row in cli.export("links")] == [(site.url + "2", "link")]
    assert cli.pages(site)["/"]["indexable"]


@needs_browser
def test_a_page_from_a_public_host_cannot_reach_this_machine_through_the_browser(cli, serve):
    private = serve({})
    script = f"""<script src={private.url}a.js></script><iframe src={private.url}></iframe><script>
        fetch('{private.url}b'); fetch('/bounce'); new WebSocket('ws://127.0.0.1:{private.port}');
        document.write('<a href=http://elsewhere.test/>drawn</a>')</script>"""
    proxy = serve({"/": page(text=script), "/bounce": redirect(private.url)})
    cli.crawl("http://public.test/", env={"http_proxy": proxy.origin}, render="yes", DOWNLOAD_DELAY=0)
    assert ("http://public.test/", "http://elsewhere.test/") in cli.edges()
    assert "/bounce" in proxy.targets
    assert not private.log
    assert {hit.host for hit in proxy.log} == {"public.test"}


@pytest.mark.skipif(not find_spec("scrapy_playwright"), reason="install the render extra")
def test_without_a_browser_the_message_has_the_command_that_installs_one(cli):
    env = {"PATH": "", "PLAYWRIGHT_BROWSERS_PATH": str(cli.folder)}
    assert_plain_failure(
        cli.crawl("http://localhost:1/", env=env, render="yes", status=2), "playwright install"
    )
    assert not (cli.folder / "crawls").exists()


@needs_browser
def test_when_playwright_itself_dies_the_pages_stay_pending(cli, serve):
    def kill_the_driver(hit):
        (driver,) = subprocess.check_output(["pgrep", "-P", str(crawl.pid)]).split()
        os.kill(int(driver), signal.SIGKILL)
        return page()

    crawl = cli.start(*crawl_args(serve({"/": page("/a"), "/a": kill_the_driver}).url, render="yes"))
    cli.finish(crawl, status=3)
    assert cli.summary["outcomes"] == {"ok": 1, "pending": 1}
