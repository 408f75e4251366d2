"""Small sites, each with a kind of fault that is known to break crawlers."""

import gzip
from dataclasses import dataclass, field
from itertools import pairwise

from tests.support.site import HTML, Reply, page, plain, redirect


@dataclass
class Case:
    """A right crawler sends each of `routes` and `leaves` once, apart from the exceptions below."""

    routes: dict
    leaves: list = field(default_factory=list)  # pages without links
    edges: list = field(default_factory=list)  # that the output must hold
    never: list = field(default_factory=list)
    may_repeat: list = field(default_factory=list)
    one_of: list = field(default_factory=list)  # groups of spellings, of which exactly one is sent

    def answer(self, hit):
        return page() if hit.target in self.leaves else self.routes.get(hit.target)

    @property
    def needed(self):
        spellings = {target for group in self.one_of for target in group}
        return {*self.routes, *self.leaves} - {"/robots.txt", *self.never, *spellings}


def typed(content_type, text, encoding="utf-8"):
    return Reply(text.encode(encoding), headers={"Content-Type": content_type} if content_type else {})


def behind_cookie(cookie, reply, otherwise):
    return lambda hit: reply if cookie in hit.headers.get("Cookie", "") else otherwise


def nested(depth):
    return page(f"/after-{depth}", text=f'<div>{"<span>x" * depth}<a href="/under-{depth}">link</a></div>')


def with_robots(robots, never):
    return Case(
        {"/robots.txt": robots, "/": page("/open", "/private/x")}, ["/open", "/private/x"], never=never
    )


def rotating(spelling, letters, leaf):
    """Each answer links to the same page under the next session id."""
    ids = [spelling.format(letter * 32) for letter in letters]
    return {this: page(following, leaf) for this, following in pairwise(ids)}


LOGIN = rotating("/login;jsessionid={}", "ABCD", "/help")
BOARD = rotating("/board.php?f=2&PHPSESSID={}", "abcd", "/rules")
FIRST_LOGIN, *LATER_LOGINS = LOGIN
FIRST_BOARD, *LATER_BOARDS = BOARD
QUERIES = ["/index.php?/thread/12-hello/&view=last&at=3", "/service?schema", "/list?z=1&a=x+y"]
BOGUS = ["http://[your-server/setup", "http://demo.invalid:port/", "http://", "tel:5550100"]
BOGUS += ["mailto:someone@mail.invalid", "JavaScript:void(0)"]
POLICY = "img-src " + " ".join(f"cdn{number:04}.invalid" for number in range(1250))

CASES = {
    "a base element counts after a long head": Case(
        {
            "/": lambda hit: page(
                "intro.html", head=f'<!-- {"licence text " * 400}--><base href="http://{hit.host}/manual/">'
            )
        },
        ["/manual/intro.html"],
        [("/", "/manual/intro.html")],
    ),
    "a base tag in a comment moves nothing": Case(
        {"/": page("contact.html", head='<!-- <base href="http://old-site.invalid/v1/"> -->')},
        ["/contact.html"],
        [("/", "/contact.html")],
    ),
    "white space in an href is trimmed, deleted or escaped": Case(
        {"/": page("\n\t  /padded \n", "/split\n/line", "/tab\tbed", "/two words")},
        ["/padded", "/split/line", "/tabbed", "/two%20words"],
        [("/", "/padded"), ("/", "/split/line"), ("/", "/tabbed")],
    ),
    "dot segments go and cannot climb above the root": Case(
        {
            "/": lambda hit: page(
                "../get/", "./././news", f"http://{hit.host}/docs/old/../guide", "/docs/guide"
            )
        },
        ["/get/", "/news", "/docs/guide"],
        [("/", "/get/"), ("/", "/news"), ("/", "/docs/guide")],
    ),
    "a query goes out as it was written": Case({"/": page(*QUERIES)}, QUERIES),
    "brackets in a query stay unescaped": Case(
        {
            "/": page("/shop?cat=5&brand[]=9"),
            "/shop?cat=5&brand[]=9": page("/item"),
            "/shop?cat=5&brand%5B%5D=9": redirect("/shop?cat=5&brand[]=9", 301),
        },
        ["/item"],
        never=["/shop?cat=5&brand%5B%5D=9"],
    ),
    "a bogus link costs no other link": Case(
        {"/": page("/before", *BOGUS, "/after")}, ["/before", "/after"], [("/", "/before"), ("/", "/after")]
    ),
    "a query is in the legacy charset and a path in UTF-8": Case(
        {
            "/": typed(
                "text/html",
                page(
                    "/show.asp?name=河12",
                    "/山/",
                    head='<meta http-equiv="Content-Type" content="text/html; charset=gb2312">',
                ).body,
                "gb2312",
            )
        },
        ["/show.asp?name=%BA%D312", "/%E5%B1%B1/"],
    ),
    "a character outside the charset is a numeric reference in a query": Case(
        {
            "/": typed(
                "text/html; charset=windows-1252",
                page("/café", "/sign/★", "/find?q=é", "/find?q=★").body.replace("★", "&#9733;"),
                "cp1252",
            )
        },
        ["/caf%C3%A9", "/sign/%E2%98%85", "/find?q=%E9", "/find?q=%26%239733%3B"],
    ),
    "links count under and after deep nesting": Case(
        {"/": page("/deep-300", "/deep-2500"), "/deep-300": nested(300), "/deep-2500": nested(2500)},
        ["/under-300", "/after-300", "/under-2500", "/after-2500"],
    ),
    "frames are links": Case(
        {
            "/": Reply('<html><frameset cols="20%,*"><frame src="nav/menu.html"><frame src="main.html">'),
            "/nav/menu.html": page("history.html"),
            "/main.html": page(text='<iframe src="/embed.html"></iframe>'),
        },
        ["/nav/history.html", "/embed.html"],
        [
            ("/", "/nav/menu.html"),
            ("/", "/main.html"),
            ("/main.html", "/embed.html"),
            ("/nav/menu.html", "/nav/history.html"),
        ],
    ),
    "scripts, comments and textareas hold no links": Case(
        {
            "/": page(
                "/real",
                text='<script type="text/x-tmpl"><li><a href="/row/${id}">row</a></li></script>'
                """<script>var s = '<a href="/from-js">x</a>';</script><!-- <a href="/retired">x</a> -->"""
                '<textarea><a href="/paste-me">x</a></textarea>',
            )
        },
        ["/real"],
        [("/", "/real")],
    ),
    "a template holds no links": Case(
        {"/": page("/real", text='<template id="card"><a href="/user/USER_ID">profile</a></template>')},
        ["/real"],
        [("/", "/real")],
    ),
    "a meta refresh is a link however it is spelt": Case(
        {
            "/": page("/r1", "/r2", "/r3", "/r4"),
            "/r1": page(head='<meta content="0;url=t1" http-equiv="refresh">'),
            "/r2": page(head="""<META HTTP-EQUIV=Refresh CONTENT="0; URL='t2'">"""),
            "/r3": page(head='<meta http-equiv="refresh" content="0; /t3">'),
            "/r4": page("/also", head='<meta http-equiv="refresh" content="2; url=/t4">'),
        },
        ["/t1", "/t2", "/t3", "/t4", "/also"],
        [("/r4", "/also")],
    ),
    "without a content type, what starts like HTML is HTML": Case(
        {
            "/": page("/plain", "/old.php", "/bare"),
            "/plain": page("/from-plain", headers={}),
            "/old.php": page("/from-php", headers={}),
            "/bare": typed(None, '\n<BODY><P><a href="/from-bare">link</a>'),
        },
        ["/from-plain", "/from-php", "/from-bare"],
        [("/plain", "/from-plain"), ("/old.php", "/from-php"), ("/bare", "/from-bare")],
    ),
    "script, JSON and plain text are not parsed": Case(
        {
            "/": page("/widget", "/api/posts", "/source.html"),
            "/widget": typed("application/javascript", r'el.innerHTML = "<a href=\"/ghost-js\">x</a>";'),
            "/api/posts": typed("application/json", """{"text": "<a href='/ghost-json'>x</a>"}"""),
            "/source.html": typed("text/plain; charset=utf-8", page("/ghost-text").body),
        }
    ),
    "a 20 kB header line does not lose the page": Case(
        {"/": page("/shop"), "/shop": page("/item", headers=HTML | {"Content-Security-Policy": POLICY})},
        ["/item"],
        [("/shop", "/item")],
    ),
    "a redirect is followed though its body is not the gzip that it claims": Case(
        {
            "/": page("/checkout"),
            "/checkout": Reply(
                "moved, not compressed", 302, {"Location": "/basket", "Content-Encoding": "gzip"}
            ),
            "/basket": Reply(
                gzip.compress(page("/terms").body.encode()), headers=HTML | {"Content-Encoding": "gzip"}
            ),
        },
        ["/terms"],
        [("/basket", "/terms")],
    ),
    "a redirect that sets a cookie may come back": Case(
        {
            "/": page("/news", "/forum"),
            "/news": behind_cookie("a=1", page("/story"), redirect("/news", Set_Cookie="a=1; Path=/")),
            "/forum": behind_cookie("b=1", page("/thread"), redirect("/gate")),
            "/gate": redirect("/forum", Set_Cookie="b=1; Path=/"),
        },
        ["/story", "/thread"],
        [("/news", "/story"), ("/forum", "/thread")],
        may_repeat=["/news", "/forum"],
    ),
    "a redirect to another spelling is followed": Case(
        {
            "/": page("/list?size=9&colour=red"),
            "/list?size=9&colour=red": redirect("/list?colour=red&size=9", 301),
            "/list?colour=red&size=9": page("/item"),
        },
        ["/item"],
    ),
    "a redirect to a page already had fetches nothing": Case(
        {
            "/": page("/about"),
            "/about": page("/old-about", "/old-home", "/#top"),
            "/old-about": redirect("/about", 301),
            "/old-home": redirect("/", 301),
        },
        edges=[("/", "/about"), ("/about", "/")],
    ),
    "redirect loops end": Case(
        {
            "/": page("/self", "/ping", "/fine"),
            "/self": redirect("/self"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "/fine": page("/last"),
        },
        ["/last"],
        [("/fine", "/last")],
        may_repeat=["/self", "/ping", "/pong"],
    ),
    "depth does not depend on which route answers first": Case(
        {
            "/": page("/slow", "/quick"),
            "/slow": page("/hub", delay=1.5),
            "/quick": page("/detour"),
            "/detour": page("/hub"),
            "/hub": page("/leaf"),
            "/leaf": page("/too-deep"),
        },
        ["/too-deep"],
        [("/slow", "/hub"), ("/detour", "/hub"), ("/hub", "/leaf")],
        never=["/too-deep"],
    ),
    "rotating session ids are one page": Case(
        {
            "/": page(FIRST_LOGIN, FIRST_BOARD),
            "/login": LOGIN[FIRST_LOGIN],
            "/board.php?f=2": BOARD[FIRST_BOARD],
            **LOGIN,
            **BOARD,
        },
        ["/help", "/rules"],
        never=[*LATER_LOGINS, *LATER_BOARDS],
        one_of=[{FIRST_LOGIN, "/login"}, {FIRST_BOARD, "/board.php?f=2"}],
    ),
    "a byte order mark does not cancel robots.txt": with_robots(
        plain("\ufeffUser-agent: *\r\nDisallow: /private/\r\n"), never=["/private/x"]
    ),
    "a 503 for robots.txt forbids everything": with_robots(
        page(text="Back soon", status=503), never=["/", "/open", "/private/x"]
    ),
    "a robots rule that is another host's URL matches nothing": with_robots(
        plain(
            "User-agent: *\nDisallow: http://staging.invalid/\nDisallow: https://mirror.invalid/\n"
            "Disallow: /private/\n"
        ),
        never=["/private/x"],
    ),
    "a redirect's target is checked against robots.txt": Case(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /private/\n"),
            "/": page("/open", "/account"),
            "/account": redirect("/private/login"),
        },
        ["/open", "/private/login"],
        never=["/private/login"],
    ),
}
