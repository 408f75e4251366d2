"""Which cookies a crawl without a login keeps."""

from dataclasses import replace
from itertools import count

import pytest

from tests.support.cases import behind_cookie
from tests.support.gate import flat_site
from tests.support.site import HTML, Reply, page, redirect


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
