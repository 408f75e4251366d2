"""On applications that the rules were not made for: no harm, nothing lost by caution, and nothing false."""

from html import escape
from urllib.parse import parse_qs

import pytest

from tests.support.cases import behind_cookie
from tests.support.crawled import Crawled, assert_says
from tests.support.site import HTML, Reply, page, redirect

TOKEN = {"request_headers": "Authorization: Bearer sample-token-1"}
PASSWORD = {"WEBCRAWL_PASSWORD": "sample-password-1"}
LOGIN_FORM = '<form method="post"><input name="user"><input type="password" name="pw"></form>'


def listing(texts):
    return page(text=" ".join(f'<a href="{escape(href)}">{text}</a>' for href, text in texts.items()))


def application(routes):
    """Any other address is a page with words of its own."""
    return lambda hit: routes.get(hit.target) or page(text=f"All about {escape(hit.target)}")


def audit(cli, site, *args, status=0):
    cli("audit", site.url, "--sitemap", "no", "-O", "rows.jsonl", *args, status=status)
    return {(row["problem"], row["url"].removeprefix(site.origin)) for row in cli.rows("rows.jsonl")}


def test_logged_in_a_verb_acts_wherever_it_stands(cli, serve):
    acting = [
        "/index.php?flush_privileges=1&route=/users",
        "/index.php?add_favorite=1&route=/tables",
        "/index.php?route=/table/maintenance/optimize",
        "/index.php?route=/processes/kill/27",
        "/processes/kill/27",
        "/pages/3/edit/",
        "/issue7?@action=retire",
    ]
    reading = ["/index.php?route=/users", "/wiki/Install", "/cars?buy=used", "/news/update-on-our-plans"]
    crawled = Crawled(cli, serve(application({"/": page(*acting, *reading)})), **TOKEN)
    assert set(crawled.site.targets) == {"/", *reading}
    assert_says(crawled.done, "account that can only read")


def test_a_link_that_a_script_sends_is_no_page(cli, serve):
    marks = ['data-post="job=27"', 'data-remote="true"', 'data-request="onStop"', 'wire:confirm="Sure?"']
    links = "".join(f'<a href="/jobs/{n}" {mark}>Go</a>' for n, mark in enumerate(marks))
    site = serve(application({"/": page("/star?ajax_request=1", "/about", text=links)}))
    assert audit(cli, site) == set()
    assert site.targets == ["/", "/about"]


def test_a_pattern_that_answers_405_is_soon_left_alone(cli, serve):
    stars = [f"/users/{chr(97 + n % 26) * (1 + n // 26)}/favour" for n in range(30)]
    site = serve(application({"/": page("/about", *stars)} | dict.fromkeys(stars, page(status=405))))
    cli.crawl(site.url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert 3 <= len(set(site.targets) & set(stars)) <= 10


@pytest.mark.parametrize("options", [TOKEN, {}])
def test_a_preference_is_left_alone_only_when_logged_in(cli, serve, options):
    switches = [
        "/commit/1?style=split",
        "/commit/1?whitespace=ignore-all",
        "/commit/1?lang=de",
        "/theme/dark",
        "/setlang?code=de",
    ]
    site = serve(application({"/": page("/commit/1"), "/commit/1": page(*switches)}))
    cli.crawl(site.url, **options)
    assert set(site.targets) == {"/", "/commit/1", *([] if options else switches)}


def test_a_title_among_like_addresses_is_no_button(cli, serve):
    issues = {
        "/issue13": "Remove old logo",
        "/issue14": "Logout button is misaligned",
        "/issue15": "Wrong total",
        "/issue16": "Slow search",
        "/issue17": "Delete account",
    }
    more = {"/?token=c2VlIG1vcmUgaXNzdWVz": "Next"}
    site = serve(
        application({"/": listing(issues | more | {"/issue13/delete": "Remove", "/bye": "Log out"})})
    )
    cli.crawl(site.url, **TOKEN)
    assert set(site.targets) == {"/", *issues, *more}


def test_the_page_that_the_login_leads_to_is_the_start(cli, serve):
    form = page(text=LOGIN_FORM)
    routes = {
        "/": lambda hit: redirect("/?user=ada", Set_Cookie="s=1") if hit.method == "POST" else form,
        "/?user=ada": behind_cookie("s=1", page("/?db=shop&user=ada", text="Databases"), form),
        "/?db=shop&user=ada": behind_cookie("s=1", page(text="Two tables"), form),
    }
    crawled = Crawled(cli, serve(routes), login_url="/", login_user="ada", env=PASSWORD)
    assert ("/?user=ada", "/?db=shop&user=ada") in crawled.links
    assert crawled.outcome("/?db=shop&user=ada") == "ok"


@pytest.mark.parametrize("has_redirect", [True, False])
def test_a_crawl_may_start_at_the_login_page(cli, serve, has_redirect):
    home = page("/a", text="Welcome", headers=HTML | {"Set-Cookie": "s=1"})
    answer = redirect("/home", Set_Cookie="s=1") if has_redirect else home
    routes = {"/home": home, "/a": behind_cookie("s=1", page(text="Secret"), page(status=403))}
    routes["/login"] = routes["/login?next=/home"] = lambda hit: (
        answer if hit.method == "POST" else page(text=LOGIN_FORM)
    )
    site, login_url = serve(routes), "/login?next=/home" if has_redirect else "/login"
    crawled = Crawled(
        cli, site, start=f"{site.url}login", login_url=login_url, login_user="ada", env=PASSWORD
    )
    assert crawled.outcome("/a") == "ok"
    assert sum(hit.method == "POST" for hit in site.log) == 1


def test_basic_credentials_go_first_to_the_one_address_that_asks(cli, serve):
    prompt = Reply("Who?", 401, HTML | {"WWW-Authenticate": 'Basic realm="r"'})
    routes = {
        "/login": lambda hit: redirect("/", Set_Cookie="s=1") if hit.headers["Authorization"] else prompt,
        "/": behind_cookie("s=1", page("/admin"), page("/login")),
        "/admin": behind_cookie("s=1", page(text="Settings"), page(status=403)),
    }
    crawled = Crawled(cli, serve(routes), login_url="/login", login_user="ada", env=PASSWORD)
    assert crawled.site.targets[0] == "/login"
    assert crawled.outcome("/admin") == "ok"


def test_an_archive_that_is_marked_nofollow_is_not_requested(cli, serve):
    links = "".join(f'<a href="{href}" rel="nofollow">Get</a>' for href in ("/a.zip", "/a.tar.gz", "/about"))
    site = serve(application({"/": page(text=links)}))
    cli.crawl(site.url)
    assert site.targets == ["/", "/about"]


def test_the_exports_of_every_view_are_not_all_requested_but_a_list_of_files_is(cli, serve):
    views, files = [f"/table?sort={n}" for n in range(60)], [f"/report.pdf?id={n}" for n in range(60)]

    def answer(hit):
        if hit.target.startswith("/table?"):
            return page(hit.target.replace("?", ".csv?"), text=f"Row {hit.target.encode().hex(' ')}")
        return (
            page(*views, *files) if hit.target == "/" else Reply("a,b", headers={"Content-Type": "text/csv"})
        )

    cli.crawl((site := serve(answer)).url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert {*views, *files} < set(site.targets)
    assert 20 <= sum(".csv" in target for target in site.targets) <= 30


def test_the_hint_names_the_parameter_that_changes_nothing(cli, serve):
    def viewer(hit):
        query = parse_qs(hit.target.partition("?")[2], separator=";")
        views = [f"/git?h={name};look={n}" for name in ("ash", "elm", "oak") for n in range(30)]
        return page(*views, text=f"The file is of {query.get('h', ['no'])[0][::-1]} wood.")

    done = cli.crawl(serve(viewer).url)
    assert_says(done, "drop_params=look")


def test_tabs_and_attachments_and_sign_ins_are_nothing_to_mend(cli, serve):
    issue = page("/issue/1?tab=notes", "/issue/1?tab=history", text="An issue.")
    routes = {
        "/": page("/issue/1", "/raw/a.html#nowhere", "/settings"),
        "/raw/a.html": page("/not-a-link", headers=HTML | {"Content-Disposition": "attachment"}),
        "/settings": redirect("/login?back=/settings"),
        "/login?back=/settings": page(text=LOGIN_FORM),
    }
    site = serve(lambda hit: issue if hit.target.startswith("/issue/1") else routes.get(hit.target))
    assert audit(cli, site) == {("unreachable", "/settings")}
    assert "/not-a-link" not in site.targets


def test_buttons_and_forms_that_need_their_fields_are_not_broken(cli, serve):
    markup = """<a href="#pause" role="button">Pause</a> <div class="hide"><a href="#yes">Yes</a></div>
    <form action="/diff"><input type="hidden" name="version" value="2"></form> <a href="#gone">Gone</a>"""
    assert audit(cli, serve({"/": page(text=markup)}), status=4) == {("broken_fragment", "/#gone")}


ACTING = ["/wiki?do=edit", "/shop?add-to-cart=7", "/c?_wpnonce=9f2c41d07b", "/posts/3", "/wipe"]


PLAIN = ["/sql-delete.html", "/index.php?action=view&id=3", "/members", "/posts/4", "/marked"]


MARKUP = """<a href="/posts/3" data-method="delete">x</a> <a href="/members" rel="nofollow">x</a>
<a href="/posts/4" data-turbo-method="delete">x</a> <a href="/wipe" onclick="return confirm('Sure?')">x</a>
<a href="/?replytocom=1" rel="nofollow">x</a>"""


def wiki_and_shop(hit):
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
    crawled = Crawled(cli, serve(wiki_and_shop), **options)
    assert sorted(crawled.site.targets) == sorted(["/", *PLAIN, *more])
    assert crawled.targets_of("/") == {*ACTING, *PLAIN, "/?replytocom=1"}
    if not options:
        assert {crawled.outcome(path) for path in ACTING} == {"excluded"}
        assert crawled.pages["/posts/3"]["detail"] == "it acts: a script sends it"
        assert_says(crawled.done, "-a actions=yes", "-a follow_nofollow=yes")
