import signal
from base64 import b64encode
from dataclasses import replace
from secrets import token_hex
from urllib.parse import parse_qs, quote_plus

import pytest

from tests.support.cases import behind_cookie
from tests.support.cli import crawl_args, wait_until
from tests.support.crawled import assert_plain_failure
from tests.support.prose import prose
from tests.support.site import HTML, Reply, page, redirect, with_etags

PASSWORD = "s3cret pa$$word"
ENV = {"WEBCRAWL_PASSWORD": PASSWORD}
FORMS = """
<form action=/search><input name=q></form>
<form method=post action=/register><input name=name><input name=mail><input type=password name=a></form>
<form method=post action=/session><input type=hidden name=csrf value=t0ken><input name=who>
<input type=password name=word><button name=go value=1>Sign in</button></form>
"""


class Members:
    """A member area whose sessions last for so many pages."""

    says_no = page(text="Wrong password.")
    session_id = "session-cookie"

    def __init__(self, routes, *, lasts=10**9, turns_away=lambda: redirect("/login?next=x")):
        self.routes, self.lasts, self.turns_away = routes, lasts, turns_away
        self.posts, self.session, self.left = [], "", 0

    def __call__(self, hit):
        if hit.target in ("/robots.txt", "/public"):
            return None
        if hit.target.startswith("/login"):
            return page(text=FORMS, title="Sign in")
        if hit.target == "/session":
            self.posts.append(parse_qs(hit.body.decode()))
            if self.posts[-1]["word"] != [PASSWORD]:
                return self.says_no
            self.session, self.left = f"sid={self.session_id}-{len(self.posts)}", self.lasts
            return redirect("/welcome", Set_Cookie=self.session)
        self.left -= 1
        if self.left < 0 or hit.headers["Cookie"] != self.session or hit.target == "/staff":
            return self.turns_away()
        return page(text="Welcome back") if hit.target == "/welcome" else self.routes.get(hit.target)


def test_secrets_reach_only_their_origin_and_no_file(cli, serve):
    other = serve(lambda hit: page())
    links = ("/out", other.url + "direct", "/logout", "/post/1/delete")
    members = Members({"/": page(*links), "/out": redirect(other.url + "redirected")})
    site = serve(members)
    cli.crawl(
        site.url.replace("//", "//basic:url-password@"),
        *("-L", "DEBUG", "-O", "feed.csv"),
        env=ENV,
        login_url=site.url + "login",
        login_user="ada",
        login_fields="otp=123",
        login_proof="Welcome back",
        request_headers="X-Api-Key: header-token",
        DEFAULT_REQUEST_HEADERS='{"X-Auth": "setting-token"}',
        COOKIES_DEBUG=True,
        external="yes",
        corpus="yes",
    )
    cli("report", "report.html")
    assert members.posts == [
        {"csrf": ["t0ken"], "who": ["ada"], "word": [PASSWORD], "otp": ["123"], "go": ["1"]}
    ]
    basic = b64encode(b"basic:url-password").decode()
    secrets = ["session-cookie", "header-token", "setting-token", basic]
    assert all(secret in str(site.log[-1].headers) for secret in secrets)
    assert sorted(other.targets) == ["/direct", "/redirected"]
    leaks = cli.written() + "".join(str(hit.headers) for hit in other.log).encode()
    for secret in (*secrets, PASSWORD, quote_plus(PASSWORD), "url-password"):
        assert secret.encode() not in leaks
    pages = cli.pages(site)
    assert [pages[path]["detail"] for path in links[2:]] == ["looks like logging out", "looks like deleting"]
    assert not set(links[2:]) & set(site.targets)


@pytest.mark.parametrize("secret", ["sk_live_4eC39HqLyj", "x7Kq92Lm0Zr4-1", "Jf83hq0Zk29dLx"])
def test_a_secret_that_a_page_repeats_is_stored_nowhere(cli, serve, secret):
    head = f'<meta name=description content="{secret}"><meta name=author content="{secret}">'
    body = f"""<main><h1 id="{secret}">Key {secret}</h1><p>{prose("keys")} {secret}<pre>  {secret}</pre>
        <img src="/{secret}.png"> <a href="/a#{secret}">{secret}</a> <a href="/a#b">b {secret}</a>
        <a href="#no-{secret}">{secret}</a> <a href="htp://x/{secret}">{secret}</a></main>"""
    echo = page(title=secret, head=head, text=body, headers=HTML | {"X-Echo": secret, "ETag": secret})
    echo.headers["Set-Cookie"] = "sid=Jf83hq0Zk29dLx"  # which renews the login's
    members = Members({"/": echo})
    members.session_id = "x7Kq92Lm0Zr4"
    site = serve(lambda hit: page() if hit.target == "/a" else members(hit))
    options = dict.fromkeys(("text", "corpus", "fragments", "assets"), "yes")
    login = {"login_url": "/login", "login_user": "ada", "request_headers": "X-Key: sk_live_4eC39HqLyj"}
    cli.crawl(site.url, "-O", "feed.csv", env=ENV, fields="first=h1::text", deny="png", **login, **options)
    row = cli.pages(site)["/"]
    assert (row["title"], row["h1"], row["first"], row["corpus"]) == ("***", "Key ***", "Key ***", "accepted")
    assert secret.rpartition("_")[2].encode() not in cli.written()  # Markdown escapes the _


@pytest.mark.parametrize(
    "given",
    [
        {"request_headers": "Cookie: lang=en; sid=Zebra1f8e7d6c5b4a"},
        {"HTTPAUTH_USER": "ada", "HTTPAUTH_PASS": "Zebra1f8e7d6c5b4a", "HTTPAUTH_DOMAIN": "127.0.0.1"},
    ],
)
def test_a_cookie_header_and_scrapys_own_password_are_secrets_too(cli, serve, given):
    site = serve({"/": page("/b?s=Zebra1f8e7d6c5b4a", title="Zebra1f8e7d6c5b4a")})
    cli.crawl(site.url, **given)
    assert cli.edges(site) == [("/", "/b?s=***")]
    assert b"Zebra1" not in cli.written()


def test_a_cookie_that_holds_the_last_page_is_no_secret_and_a_short_key_is_one(cli, serve):
    def answer(hit):
        headers = HTML | {"Set-Cookie": f"last={hit.target}"}
        return page("/user-manual-2/", "intro", title="s3cr3t99", text=hit.target, headers=headers)

    cli.crawl((site := serve(answer)).url, request_headers="Cookie: auth=s3cr3t99; last=/account/Home2.html")
    assert cli.pages(site)["/user-manual-2/intro"]["title"] == "***"


def test_a_session_that_every_page_renews_is_in_no_file_and_no_log(cli, serve):
    def answer(hit):
        session = f"Zebra{token_hex(8)}"
        links = [f"/me/{session}", *(f"/{n}" for n in range(100))] if hit.target == "/" else []
        return page(
            *links,
            title=session,
            text=prose(hit.target.split("Z")[0]),
            headers=HTML | {"Set-Cookie": f"sid={session}"},
        )

    site = serve(lambda hit: None if hit.target == "/robots.txt" else answer(hit))
    cli.crawl(
        site.url,
        "-L",
        "DEBUG",
        CONCURRENT_REQUESTS_PER_DOMAIN=1,
        request_headers="Cookie: sid=Zebra0123456789",
    )
    assert cli.summary["pages"] == 102
    assert b"Zebra" not in cli.written()


def test_a_header_with_a_plain_number_masks_nothing(cli, serve):
    site = serve({"/": page(title="1234 lamps")})
    cli.crawl(site.url, request_headers="X-Shop-Id: 1234")
    assert cli.pages(site)["/"]["title"] == "1234 lamps"


def test_a_page_that_was_masked_is_fetched_in_full_under_another_password(cli, serve):
    site = serve(with_etags({"/": page(title="A test")}))
    for password, title in (("test", "A ***"), ("other", "A test")):
        cli.crawl(site.url, env={"WEBCRAWL_PASSWORD": password}, login_user="ada")
        assert cli.pages(site)["/"]["title"] == title


@pytest.mark.parametrize(
    "turns_away",
    [lambda: redirect("/login?next=x"), lambda: page(text=FORMS, title="Sign in"), lambda: Reply(status=401)],
    ids=["redirect", "form in place", "401"],
)
def test_an_expired_login_is_renewed_and_never_recorded_as_a_page(cli, serve, turns_away):
    paths = [f"/p{n}" for n in range(40)]
    routes = {"/": page(*paths, "/staff")} | {path: page(title=path) for path in paths}
    site = serve(Members(routes, lasts=15, turns_away=turns_away))
    cli.crawl(site.url, env=ENV, login_url="/login", login_user="ada")
    pages = cli.pages(site)
    assert [pages[path]["title"] for path in paths] == paths
    assert pages["/staff"]["outcome"] == "excluded"
    assert pages.keys() - {*paths} == {"/", "/staff", "/welcome"}


@pytest.mark.parametrize("delay", [0, 0.1], ids=["at once", "while earlier ones are asked for again"])
def test_pages_that_this_user_may_not_see_share_their_second_login(cli, serve, delay):
    paths = [f"/staff/{n}" for n in range(30)]
    refusals = {path: replace(redirect("/login"), delay=delay * (n % 3)) for n, path in enumerate(paths)}
    members = Members({"/": page(*paths)} | refusals)
    cli.crawl(serve(members).url, env=ENV, login_url="/login", login_user="ada")
    assert cli.summary["outcomes"] == {"excluded": 30, "ok": 2}
    assert len(members.posts) <= 3


@pytest.mark.parametrize(
    "says_no", [page(text="Wrong password."), redirect("/public")], ids=["in words", "silently"]
)
def test_a_wrong_password_is_tried_once(cli, serve, says_no):
    site = serve(members := Members({}))
    members.says_no = says_no
    done = cli.crawl(
        site.url, env={"WEBCRAWL_PASSWORD": "guess"}, login_url="/login", login_user="ada", status=1
    )
    assert_plain_failure(done, "WEBCRAWL_PASSWORD")
    assert len(members.posts) == 1


def test_the_password_is_not_posted_to_another_origin(cli, serve):
    other = serve({})
    site = serve({"/login": page(text=FORMS.replace("/session", other.url))})
    assert_plain_failure(
        cli.crawl(site.url, env=ENV, login_url="/login", login_user="ada", status=1), other.origin
    )
    assert not other.log


def test_a_resumed_run_logs_in_afresh(cli, serve):
    members = Members({"/": page("/slow"), "/slow": page(delay=60)})
    site = serve(members)
    arguments = crawl_args(site.url, login_url="/login", login_user="ada")
    process = cli.start(*arguments, env=ENV)
    wait_until(lambda: "/slow" in site.targets)
    process.send_signal(signal.SIGINT)
    cli.finish(process, status=3)
    members.routes["/slow"] = page("/")
    assert "Continuing run 1" in cli(*arguments, env=ENV).stderr
    assert len(members.posts) == 2
    assert cli.edges(site) == [("/", "/slow"), ("/slow", "/")]


def test_http_basic_takes_the_same_user_and_password(cli, serve):
    right = "Basic " + b64encode(f"ada:{PASSWORD}".encode()).decode()
    site = serve(lambda hit: page("/a") if hit.headers["Authorization"] == right else Reply(status=401))
    assert_plain_failure(
        cli.crawl(site.url, env={"WEBCRAWL_PASSWORD": "guess"}, login_user="ada", status=1), "password"
    )
    assert len(site.log) == 1
    cli.crawl(site.url, env=ENV, login_user="ada")
    assert cli.summary["pages"] == 2


def test_a_browsers_cookie_file_logs_in(cli, serve):
    site = serve(
        lambda hit: page("/a", "/sign-out") if hit.headers["Cookie"] == "sid=abc" else Reply(status=403)
    )
    lines = ["#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tabc", ".example.com\tTRUE\t/\tTRUE\t0\tother\tx"]
    (cli.folder / "cookies.txt").write_text("\r\n".join(["# Netscape HTTP Cookie File", *lines]), "utf-8-sig")
    cli.crawl(site.url, cookies="cookies.txt")
    assert site.targets == ["/", "/a"]


def test_a_plain_crawl_imports_no_login_or_browser_code(cli, serve):
    imported = cli.crawl(serve({"/": page()}).url, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "webcrawl.frontier" in imported
    for name in ("webcrawl.login", "webcrawl.render", "form2request", "playwright", "psycopg", "igraph"):
        assert name not in imported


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


def test_the_page_that_a_login_leads_to_is_crawled(cli, serve):
    def login(hit):
        form = "<form method=post><input name=user><input type=password name=p></form>"
        return redirect("/inside", Set_Cookie="sid=1; Secure") if hit.body else page(text=form)

    inside = behind_cookie("sid=1", page("/more"), redirect("/login"))
    site = serve({"/": page(), "/login": login, "/inside": inside, "/more": page()})
    cli.crawl(site.url, login_url="/login", login_user="ada", env={"WEBCRAWL_PASSWORD": "s3cret"})
    assert {path: row["depth"] for path, row in cli.pages(site).items()} == {"/": 0, "/inside": 0, "/more": 1}
    assert site.targets.count("/inside") == 1
