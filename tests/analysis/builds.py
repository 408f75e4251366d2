"""A build folder as MkDocs lays one out: clean, or with one fault of every kind that a folder can have."""

import mimetypes

from tests.support.site import Reply, redirect

SITE = "https://docs.example.test"
HOSTILE = "=1+1 <img src=x> [a](http://b) `c` *d* @e"
_MENU = ("/", "/guide/", "/de/")

FAILURES = {
    ("broken_link", "/gone/", "/guide/"),
    ("broken_link", "/absolute/", "/guide/"),
    ("broken_link", "/Guide/", "/guide/"),
    ("broken_link", "htps://example.test/", "/guide/"),
    ("broken_link", "http://", "/guide/"),
    ("broken_link", "http://a b/", "/guide/"),
    ("broken_link", "https://example.test:port/", "/guide/"),
    ("broken_link", "/in-style.png", "/guide/"),
    ("broken_link", "/in-attribute.png", "/guide/"),
    ("broken_link", "/lazy.png", "/guide/"),
    ("broken_link", "/lazy-2x.png", "/guide/"),
    ("broken_link", "/preview.png", "/guide/"),
    ("broken_link", "/feed.xml", "/guide/"),
    ("broken_link", "/search/", "/guide/"),
    ("broken_link", "/guide/2/", "/guide/"),
    ("broken_link", "/assets/lost.css", "/assets/extra.css"),
    ("broken_link", "/assets/deep.png", "/assets/imported.css"),
    ("broken_link", "/from-svg/", "/diagram.svg"),
    ("broken_link", "/from-object/", "/embedded.svg"),
    ("broken_link", "/from-xhtml/", "/old.xml"),
    ("broken_link", "/no-original/", "/dead-canonical/"),
    ("broken_link", "/fr/", "/languages/"),
    ("broken_fragment", "/#nowhere", "/guide/"),
    ("broken_fragment", "/moved/#lost", "/guide/"),
    ("broken_fragment", "/guide/#own", "/based/"),
}
WARNINGS = {
    ("soft_404", "/sorry/", "/guide/"),
    ("redirect", "/de", "/guide/"),
    ("orphan", "/listed/", "/sitemap.xml"),
    ("duplicate", "/twin-b/", "/twin-a/"),
}
UNLINKED_FILE = ("orphan", "/draft.html", None)
FURTHER = {
    ("missing_title", "/bare/", None),
    ("missing_description", "/bare/", None),
    ("missing_h1", "/bare/", None),
    ("missing_alt", "/bare/", None),
    ("duplicate_title", "/twin-b/", "/twin-a/"),
    ("duplicate_description", "/twin-b/", "/twin-a/"),
    ("noindex", "/private/", None),
    ("bad_canonical", "/dead-canonical/", None),
    ("bad_canonical", "/moved-canonical/", None),
    ("bad_canonical", "/hidden-canonical/", None),
    ("bad_canonical", "/foreign-canonical/", None),
    *(("bad_hreflang", "/languages/", code) for code in ("en-UK", "fr", "de")),
    ("sitemap_mismatch", "/private/", "/sitemap.xml"),
    ("mixed_content", "http://cdn.example.test/a.js", "/guide/"),
    ("large", "/photo.png", None),
}


def write_build(folder, *, origin=SITE, faulty=False):
    """`origin` is the address that its own absolute links name."""

    def page(path, body="", *, head="", name=None, canonical=None):
        name = name or f"About {path}"
        menu = "".join(f'<a href="{href}">Menu</a>' for href in _MENU)
        return (
            f'<!DOCTYPE html><html lang="en"><title>{name}</title><meta name="description" content="{name}.">'
            f'<link rel="canonical" href="{canonical or origin + path}">'
            f'<link rel="stylesheet" href="/assets/site.css">{head}'
            f'<header><a href="/logo.png">Logo</a><nav>{menu}</nav></header>'
            f"<main><h1>{name.replace(' ', '<br>')}</h1>{body}</main>"
            '<footer><a href="tel:1">Call</a><a href="slack://open">Chat</a><a href="ftp://f/">Files</a></footer>'
        )

    def versions(**paths):
        return "".join(f'<link rel="alternate" hreflang="{c}" href="{origin}{p}">' for c, p in paths.items())

    def links(*hrefs):
        return "".join(f'<a href="{href}">To it</a>' for href in hrefs)

    noindex = '<meta name="robots" content="noindex">'
    guide = links("../index.html", "/moved/#a%20b", "/#install", "/print/", "/faq", "/#top")
    guide += '<form method="post" action="/subscribe"></form><img src="/logo.png" alt="">'
    pages = {
        "/": page("/", '<p id="a b"><p id="user-content-install">', head=versions(en="/", de="/de/")),
        "/de/": page("/de/", head=versions(en="/", de="/de/")),
        "/guide/": page("/guide/", guide),
        "/print/": page("/guide/", guide),
        "/faq.html": page("/faq"),
        "/moved/": '<meta http-equiv="refresh" content="0; url=/"><script>go(location.hash)</script>Redirecting',
        "/thanks/": page("/thanks/", head=noindex),
        "/404.html": "<h1>404 - Not found</h1>",
        "/500/index.html": "<h1>Sorry</h1>",
        "/google0123456789abcdef.html": "google-site-verification: google0123456789abcdef.html",
        "/assets/site.css": "@namespace url(/no-file); /* url(/no.png) */"
        ' a{background:url(../logo.png);content:"url(x)"}',
        "/logo.png": "PNG",
        "/robots.txt": f"User-agent: *\nSitemap: {origin}/sitemap.xml\n",
    }
    listed = ["/", "/de/", "/guide/"]
    if faulty:
        canonicals = {"dead": "/no-original/", "moved": "/guide", "hidden": "/private/"}
        canonicals |= {"foreign": "https://staging.example.test/"}
        guide += f'<a href="/gone/">{HOSTILE.replace("<", "&lt;")}</a><a href="/#nowhere">Its own text</a>'
        guide += links(
            *(f"{origin}/absolute/", "/Guide/", "/de", "/moved/#lost", "/sorry/", "/old.xml", "/based/"),
            *("htps://example.test/", "http://", "http://a b/", "https://example.test:port/"),
            *("/twin-a/", "/twin-b/", "/bare/", "/private/", "/languages/"),
            *(f"/{name}-canonical/" for name in canonicals),
        )
        guide += (
            '<p style="background: URL( /in-attribute.png )"><form action="/search/?q=1"></form>'
            '<img alt="" data-src="/lazy.png" data-srcset="/lazy-2x.png 2x"><img alt="" src="/photo.png">'
            '<object data="/embedded.svg"></object>'
            '<iframe src="/diagram.svg"></iframe><script src="http://cdn.example.test/a.js"></script>'
        )
        head = (
            '<style>p{background:url("/in-style.png")}</style><link rel="stylesheet" href="/assets/extra.css">'
            f'<meta property="og:image" content="{origin}/preview.png"><link rel="next" href="2/">'
            '<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
        )
        pages |= {
            "/guide/": page("/guide/", guide, head=head),
            "/assets/extra.css": '@import "imported.css"; @import url(lost.css) print;',
            "/assets/imported.css": '@media print{p{background:image-set("deep.png" 1x)}}',
            "/diagram.svg": '<svg xmlns="http://www.w3.org/2000/svg"><a href="/from-svg/"><rect/></a></svg>',
            "/embedded.svg": '<svg xmlns="http://www.w3.org/2000/svg"><a href="/from-object/"><g/></a></svg>',
            "/old.xml": '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><script/>'
            '<title>Old</title><meta name="description" content="Old"/></head>'
            '<body><h1>Old</h1><a href="/from-xhtml/">Link</a></body></html>',
            "/based/": page("/based/", '<a id="own" href="#own">Here</a>', head='<base href="/guide/">'),
            "/sorry/": page("/sorry/", name="Page not found"),
            "/twin-a/": page("/twin-a/", name="Twin"),
            "/twin-b/": page("/twin-b/", name="Twin"),
            "/bare/": '<img src="/logo.png">Bare',
            "/private/": page("/private/", head=noindex),
            "/languages/": page(
                "/languages/", head=versions(fr="/fr/", de="/de/", **{"en-UK": "/languages/"})
            ),
            "/listed/": page("/listed/"),
            "/draft.html": page("/draft.html", links("/")),
            "/photo.png": "x" * 1_200_000,
        } | {f"/{name}-canonical/": page(name, canonical=url) for name, url in canonicals.items()}
        listed += ["/listed/", "/private/"]
    entries = "".join(f"<url><loc>{origin}{path}</loc></url>" for path in listed)
    pages["/sitemap.xml"] = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    for path, text in pages.items():
        file = folder / (path[1:] + "index.html" * path.endswith("/"))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return folder


def static_host(folder):
    """The routes of a Site that serves it."""

    def answer(hit):
        path = hit.target.partition("?")[0]
        for file in (folder / (path[1:] + "index.html" * path.endswith("/")), folder / f"{path[1:]}.html"):
            if file.is_dir():
                return redirect(f"http://{hit.host}{path}/", 301)
            if file.is_file():
                return Reply(file.read_bytes(), headers={"Content-Type": mimetypes.guess_type(file)[0]})
        return None

    return answer
