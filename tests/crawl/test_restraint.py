"""A crawl changes nothing on a live application, and does not get lost in it."""

import secrets
from dataclasses import replace
from itertools import count

import pytest

from tests.support.cases import behind_cookie
from tests.support.crawled import Crawled, assert_says
from tests.support.network import StubNetwork, by_host, requested
from tests.support.site import HTML, Reply, page, redirect

VIEWS = count()
ACTING = ["/wiki?do=edit", "/shop?add-to-cart=7", "/c?_wpnonce=9f2c41d07b", "/posts/3", "/wipe"]
PLAIN = ["/sql-delete.html", "/index.php?action=view&id=3", "/members", "/posts/4", "/marked"]
MARKUP = """<a href="/posts/3" data-method="delete">x</a> <a href="/members" rel="nofollow">x</a>
<a href="/posts/4" data-turbo-method="delete">x</a> <a href="/wipe" onclick="return confirm('Sure?')">x</a>
<a href="/?replytocom=1" rel="nofollow">x</a>"""


def application(hit):
    if hit.target == "/":
        return page(*ACTING[:3], "/wipe", *(p for p in PLAIN if p != "/members"), text=MARKUP)
    return page("/behind", head="<meta name=robots content=nofollow>") if hit.target == "/marked" else page()


@pytest.mark.parametrize(
    ("options", "more"),
    [
        ({}, []),
        ({"follow_nofollow": "yes"}, ["/?replytocom=1", "/behind"]),
        ({"ROBOTSTXT_OBEY": False}, ["/?replytocom=1", "/behind"]),
        ({"actions": "yes"}, ACTING),
    ],
)
def test_links_that_act_or_are_nofollow_with_a_query_are_edges_and_are_not_requested(
    cli, serve, options, more
):
    crawled = Crawled(cli, serve(application), **options)
    assert sorted(crawled.site.targets) == sorted(["/", *PLAIN, *more])
    assert crawled.targets_of("/") == {*ACTING, *PLAIN, "/?replytocom=1"}
    if not options:
        assert {crawled.outcome(path) for path in ACTING} == {"excluded"}
        assert crawled.pages["/posts/3"]["detail"] == "it acts: a script sends it"
        assert_says(crawled.done, "-a actions=yes", "-a follow_nofollow=yes")


def with_cookie(reply, cookie):
    reply.headers["Set-Cookie"] = cookie
    return reply


def test_each_page_is_requested_as_by_a_first_time_visitor_but_a_gate_is_passed_once(cli, serve):
    members = {f"/m{n}": behind_cookie("ok=1", page(f"/m{n + 1}"), redirect("/consent")) for n in range(3)}
    routes = members | {
        "/": with_cookie(page("/moved", "/m0"), "trail=1"),
        "/moved": redirect("/here", Set_Cookie="passing=1"),
        "/here": page("/later"),
        "/consent": redirect("/m0", Set_Cookie="ok=1"),
    }
    cli.crawl((site := serve(routes)).url, DEPTH_LIMIT=0, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    sent = {hit.target: hit.headers.get("Cookie", "") for hit in site.log}
    assert {target for target in sent if "passing" in sent[target] or "trail" in sent[target]} == {"/here"}
    assert [site.targets.count(target) for target in ("/consent", "/m0", "/m1", "/m2", "/m3")] == [
        1,
        2,
        1,
        1,
        1,
    ]


def test_kept_cookies_have_a_cap_and_secure_ones_come_back_to_this_machine(cli, serve):
    def answer(hit):
        cookie = "session=1; Secure; HttpOnly" if hit.target == "/" else f"seen{next(numbers)}=1"
        return page(*(f"/{n}" for n in range(250)), headers=HTML | {"Set-Cookie": cookie})

    numbers = count()
    cli.crawl((site := serve(answer)).url, COOKIES_ENABLED=True)
    cookies = site.log[-1].headers["Cookie"].split("; ")
    assert ("session=1" in cookies, len(cookies)) == (True, 180)


def forum(hit):
    links = (
        f"/{target}sid={secrets.token_hex(16)}"
        for target in ("index.php?", "topic.php?t=1&", "topic.php?t=2&")
    )
    return page(*links, text=f"Topic {hit.target.partition('sid')[0]}")


def shop(hit):
    query = hit.target.partition("?")[2]
    chosen = ", ".join(part[2:] for part in query.split("&"))
    filters = (
        f"/?{query}&f={name}".replace("?&", "?") for name in ("red", "blue", "oak", "pine", "big", "small")
    )
    return (
        page("/item/1", *filters, text=f"<p>Filtered by {chosen}</p>") if "item" not in hit.target else page()
    )


def gallery(hit):
    """Only its links tell one page of it from the next."""
    n = int(hit.target.partition("=")[2] or 1)
    links = [f"/photo/{n}", f"/?page={min(n + 1, 60)}"] if "photo" not in hit.target else []
    return page(*links, head='<link rel="canonical" href="/">')


def forum_with_counter(hit):
    reply = forum(hit)
    reply.body += f"<p>Viewed {next(VIEWS)} times</p>"
    return reply


@pytest.mark.parametrize(("routes", "parameter"), [(forum, "sid"), (forum_with_counter, "sid"), (shop, "f")])
def test_variants_that_bring_nothing_new_end_and_the_summary_names_the_parameter(
    cli, serve, routes, parameter
):
    crawled = Crawled(cli, serve(routes), DEPTH_LIMIT=0, max_pages=400)
    assert len(crawled.site.log) < 200
    assert_says(crawled.done, "trap (query_variants)", f"-a drop_params={parameter} ")


def test_pagination_that_leads_to_new_pages_is_never_cut(cli, serve):
    cli.crawl(serve(gallery).url, DEPTH_LIMIT=0)
    assert cli.summary["outcomes"] == {"ok": 120}


def test_filters_do_not_cut_the_pagination_of_products_that_only_their_query_tells_apart(cli, serve):
    def answer(hit):
        name, _, number = hit.target.partition("?")[2].partition("=")
        n, tags = int(number or 0), [f"/?tag={tag}" for tag in range(25)]
        following = [f"/?page={n + 1}"] if name != "tag" and n < 39 else []
        return page() if name == "id" else page(f"/p?id={2 * n}", f"/p?id={2 * n + 1}", *tags, *following)

    cli.crawl((site := serve(answer)).url, DEPTH_LIMIT=0)
    assert sum(target.startswith("/p?") for target in site.targets) == 80


@pytest.mark.parametrize("refusal", [redirect("/"), Reply("No session", 403)])
def test_a_session_that_the_start_opens_is_kept_if_the_pages_need_it(cli, serve, refusal):
    routes = {f"/{n}": behind_cookie("ok=1", page(text=f"Page {n}"), refusal) for n in range(30)}
    # This refusal comes only when the cookie is in use.
    routes["/0"] = behind_cookie("ok=1", page(text="Late"), replace(refusal, delay=1))
    routes |= {
        "/home": behind_cookie("ok=1", page(*routes), refusal),
        "/": redirect("/home", Set_Cookie="ok=1"),
    }
    cli.crawl(serve(routes).url)
    assert cli.summary["outcomes"] == {"ok": 31, "redirect": 1}


def test_the_scope_follows_an_instant_refresh_and_covers_the_folder_that_it_leads_into(cli, serve):
    stub = page(head='<meta http-equiv="refresh" content="0; url=http://new.test/en/docs/intro">')
    docs = {"/en/docs/intro": page("setup", "/en/pricing"), "/en/docs/setup": page()}
    StubNetwork(cli, site := serve(by_host({"old.test": {"/docs/": stub}, "new.test": docs})))
    done = cli.crawl("http://old.test/docs/", scope="path", DOWNLOAD_DELAY=0)
    assert requested(site) == ["new.test/en/docs/intro", "new.test/en/docs/setup", "old.test/docs/"]
    assert_says(done, "another host", "http://new.test/en/docs/intro")


def test_a_start_that_leads_to_another_hosts_sign_in_form_fails(cli, serve):
    sso = serve({"/login?service=site": page("/help", text="<form><input type=password name=p></form>")})
    done = cli.crawl(serve({"/": redirect(sso.url + "login?service=site")}).url, status=1)
    assert_says(done, "sign-in form", "docs/map.md")
    assert sso.targets == ["/login?service=site"]


def test_the_page_that_a_login_leads_to_is_crawled(cli, serve):
    def login(hit):
        form = "<form method=post><input name=user><input type=password name=p></form>"
        return redirect("/inside", Set_Cookie="sid=1; Secure") if hit.body else page(text=form)

    inside = behind_cookie("sid=1", page("/more"), redirect("/login"))
    site = serve({"/": page(), "/login": login, "/inside": inside, "/more": page()})
    cli.crawl(site.url, login_url="/login", login_user="ada", env={"WEBCRAWL_PASSWORD": "s3cret"})
    assert {path: row["depth"] for path, row in cli.pages(site).items()} == {"/": 0, "/inside": 0, "/more": 1}
    assert site.targets.count("/inside") == 1
