"""The sites that these tests crawl."""

from html import escape

from tests.support.site import Reply, page, plain, redirect

HOSTILE = '=1+1 </script><img src=x onerror="document.title=1"> ]]> &amp; $data \\N \\'
_HOSTILE_MARKUP = escape(HOSTILE[:4] + "\x1b\x07" + HOSTILE[4:])


def faulty_site(origin, other):
    def titled(name, *hrefs, text="", **more):
        return page("/", *hrefs, title=name, text=f"{name} {text}", **more)

    sitemap = "".join(f"<url><loc>{origin}{path}</loc></url>" for path in ("/a", "/orphan"))
    return {
        "/": titled("Home", "/b", "/a", "/old", "/loop1", "/hostile?a=1&b=2", "/hidden", "/shy"),
        "/a": titled(
            "Apples",
            *("/c", "/b#there", "/b#nowhere", "/b#caf%C3%A9", "/b#top", "/b#:~:text=pears", "#absent"),
            *("/moved#lost", "/moved#here", "/pinned#overridden", "/notes.txt#line=2", "/private"),
            text='<a href="/gone">Old price list</a><img src="/lost.png" alt="Logo"><img src="/logo.png">',
        ),
        "/b": titled(
            "Pears",
            *("/c", "/gone", "/to-gone", "/new", "/moved", "/twin1", "/twin2"),
            *(f"{other}/fine", f"{other}/missing", f"{other}/forbidden"),
            text='<h2 id="there">There</h2><a name="café"></a>',
        ),
        "/c": titled("Cherries", "/c", "/d"),
        "/d": titled("Dates", "/e"),
        "/e": titled("Elderberries"),
        "/old": redirect("/moved", 301),
        "/moved": redirect("/new"),
        "/new": titled("New", text='<p id="here">'),
        "/pinned": redirect("/new#here"),
        "/to-gone": redirect("/gone"),
        "/loop1": redirect("/loop3"),
        "/loop3": redirect("/loop2"),
        "/loop2": redirect("/loop3"),
        "/twin1": page(text="The same words"),
        "/twin2": page(text="<b>The same</b> words"),
        "/hidden": titled("Hidden", head='<meta name="robots" content="noindex">'),
        "/shy": titled("Shy", "/e", head='<meta name="robots" content="nofollow">'),
        "/hostile?a=1&b=2": page(title=_HOSTILE_MARKUP, text=f'<a href="/gone">{_HOSTILE_MARKUP}</a>'),
        "/orphan": titled("Orphan"),
        "/notes.txt": plain("Notes"),
        "/logo.png": Reply(b"\x89PNG", headers={"Content-Type": "image/png"}),
        "/robots.txt": plain(f"User-agent: *\nDisallow: /private\nSitemap: {origin}/map.xml\n"),
        "/map.xml": Reply(
            f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{sitemap}</urlset>',
            headers={"Content-Type": "application/xml"},
        ),
    }


def other_site():
    return {"/fine": page(), "/forbidden": plain("No robots", 403)}


HEBREW = "שלום עולם 2026!"
LONG = "Very long words " * 40


def awkward_site():
    """30 posts with a dead link in their footer, names beyond ASCII, and a page that only redirects lead to."""
    posts = [f"/post/{number}" for number in range(30)]
    odd = ("/о-нас", "/über-uns", "/a%E2%80%AEb", "/hebrew", "/long", "/loop1", "/direct", "/moved")
    return {
        "/": page(*posts, *odd, title="Home", text=f'<a href="/rare">{LONG}</a>'),
        "/%D0%BE-%D0%BD%D0%B0%D1%81": page(title="About", text="Russian"),
        "/%C3%BCber-uns": page(title="Team", text="German"),
        "/a%E2%80%AEb": page(title="Disguised", text="Disguised"),
        "/hebrew": page(title=HEBREW, text="Hebrew"),
        "/long": page(title=LONG, text="Long"),
        "/loop1": redirect("/loop2"),
        "/loop2": redirect("/loop1"),
        "/direct": page(title="Direct", text="Direct"),
        "/moved": redirect("/arrived", 301),
        "/arrived": page(title="Arrived", text="Arrived"),
    } | {post: page(title=f"Post {post[6:]}", text=f'{post} <a href="/footer">Imprint</a>') for post in posts}


def shop(*, edited=False, menu=()):
    """The edits: /tea deleted, /cocoa added, /about reworded, /help mended, /blog unlinked, /stock down."""

    def titled(name, *hrefs):
        return page("/", *menu, *hrefs, title=name, text=f"{name}<!-- nonce {edited} -->")

    fixed = ("/drinks", "/about", "/help", "/stock", "/tea")
    return {
        "/": titled("Shop", *fixed, *(() if edited else ("/blog",))),
        "/drinks": titled("Drinks", "/tea", "/coffee", *(("/cocoa",) if edited else ())),
        "/coffee": titled("Coffee"),
        "/cocoa": titled("Cocoa"),
        "/tea": None if edited else titled("Tea"),
        "/about": titled("About us" if edited else "About"),
        "/help": titled("Help") if edited else None,
        "/blog": titled("Blog", "/post"),
        "/post": titled("Post", "/blog"),
        "/stock": plain("Not now", 403) if edited else titled("Stock", "/shelf"),
        "/shelf": titled("Shelf"),
        "/sale": titled("Sale"),
    }
