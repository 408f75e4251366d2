"""`--checks all` on a generated site: a planted fault of each kind gives just its row, and a clean site none."""

import json

import pytest

from tests.analysis.folders import write
from tests.support.prose import prose
from tests.support.site import HTML, Reply, page, plain

SITE = "https://a.test"
NOINDEX = '<meta name="robots" content="noindex">'


def html(path, number, *, head="", body="", **parts):
    parts = {
        "html": '<html lang="en">',
        "title": f"<title>All about {path}</title>",
        "description": f'<meta name="description" content="What a visitor should know about {path}.">',
        "viewport": '<meta name="viewport" content="width=device-width">',
        "canonical": canonical(path),
        "menu": '<nav><a href="/">Home</a></nav>',
        "h1": f"<h1>About {path}</h1>",
        "text": f"<p>{prose(number, 300)}</p>",
    } | parts
    start = "".join(parts[name] for name in ("html", "title", "description", "viewport", "canonical"))
    return f"<!doctype html>{start}{head}<body>{parts['menu']}<main>{parts['h1']}{parts['text']}{body}</main>"


def canonical(path):
    return f'<link rel="canonical" href="{SITE}{path}">'


def versions(**paths):
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{path}">' for code, path in paths.items())


def link(href, text="More"):
    return f'<a href="{href}">{text}</a>'


# What looks like a fault and is none.
SOUND = {
    "/plain": {},
    "/example": {"body": "<pre>{{ name }}</pre><code>{% if x %}</code><p class=math>\\frac{{a}}{b}</p>"},
    "/icons": {
        "body": '<a href="/plain"><img src="/a.png" alt=""></a>'
        + link("/plain")
        + '<a href="/en" title=En></a>'
    },
    "/share": {
        "body": link("mailto:?subject=Look")
        + '<svg><title>Icon</title></svg><img src="" data-src="/a.png" alt="">'
    },
    "/data": {
        "head": '<script type="application/ld+json">{"text": "two\nlines"}</script>' + canonical("/data")
    },
    "/en": {"head": versions(en="/en", **{"de-CH": "/de"})},
    "/de": {"head": versions(en="/en", **{"de-CH": "/de"}), "html": '<html lang="de-CH">'},
    "/list": {"body": link("/list?sort=name") + '<a rel=nofollow href="/login?next=list">Log in</a>'},
    "/d1": {"body": link("/d2")},
    "/d2": {"body": link("/d3")},
    "/d3": {"body": link("/d4")},
    "/d4": {},
}
# Each page, with the rows that it gives.
FAULTY = {
    "/no-title": ({"title": ""}, "missing_title"),
    "/same-title": ({"title": "<title>All about /plain</title>"}, "duplicate_title"),
    "/two-titles": ({"head": "<title>Another</title>"}, "multiple_titles"),
    "/long-title": ({"title": f"<title>{'Long ' * 20}</title>"}, "title_length"),
    "/no-description": ({"description": ""}, "missing_description"),
    "/short-description": ({"description": '<meta name="description" content="Hi">'}, "description_length"),
    "/no-h1": ({"h1": ""}, "missing_h1"),
    "/two-h1": ({"body": "<h1>Another</h1>"}, "multiple_h1"),
    "/same-h1": ({"h1": "<h1>About /plain</h1>"}, "duplicate_h1"),
    "/late-noindex": ({"head": f"<div></div>{NOINDEX}"}, "outside_head"),
    "/no-lang": ({"html": "<html>"}, "missing_lang"),
    "/bad-lang": ({"html": '<html lang="en-EN">'}, "missing_lang"),
    "/no-viewport": ({"viewport": ""}, "missing_viewport"),
    "/bad-data": ({"head": '<script type="application/ld+json">{"a": 1,}</script>'}, "invalid_json_ld"),
    "/hidden": ({"head": '<meta name="googlebot" content="noindex">'}, "noindex"),
    "/barred": ({}, "blocked_by_robots"),
    "/bad-code": ({"head": versions(**{"en-EN": "/bad-code"})}, "bad_hreflang"),
    "/not-itself": ({"head": versions(de="/names-both")}, "bad_hreflang"),
    "/names-both": ({"head": versions(de="/names-both", en="/not-itself")}, None),
    "/hidden-version": ({"head": versions(en="/hidden-version", de="/hidden")}, "bad_hreflang"),
    "/no-canonical": ({"canonical": ""}, "missing_canonical"),
    "/two-canonicals": ({"head": canonical("/plain")}, "conflicting_canonicals"),
    "/copy": ({"canonical": canonical("/plain")}, None),
    "/chain": ({"canonical": canonical("/copy")}, "bad_canonical"),
    "/loop-a": ({"canonical": canonical("/loop-b")}, "bad_canonical"),
    "/loop-b": ({"canonical": canonical("/loop-a")}, "bad_canonical"),
    "/fragment": ({"canonical": canonical("/fragment#top")}, "bad_canonical"),
    "/unlisted": ({}, "not_in_sitemap"),
    "/thin": ({"text": "<p>Soon.</p>"}, "thin_content"),
    "/nearly-plain": ({"text": f"<p>{prose(1, 300)} And more.</p>"}, "near_duplicate"),
    "/lorem": ({"body": "<p>Lorem ipsum dolor sit amet</p>"}, "placeholder"),
    "/leak": ({"body": "<p>Hello {{ user.name }}</p>"}, "placeholder"),
    "/no-alt": ({"body": '<img src="/a.png">'}, "missing_alt"),
    "/wordless": ({"body": '<a href="/plain"><i class=icon></i></a>'}, "empty_link_text"),
    "/no-src": ({"body": '<img src="" alt="A loaf">'}, "empty_target"),
    "/no-mail": ({"body": link("mailto:")}, "empty_target"),
    "/nofollow": ({"body": '<a rel=nofollow href="/plain">Plain</a>'}, "internal_nofollow"),
    "/dead-end": ({"menu": ""}, "dead_end"),
    "/d4": ({"body": link("/d5")}, None),
    "/d5": ({}, "deep_page"),
    "/form": ({"body": '<form method=post action="http://a.test/send"></form>'}, "insecure_form"),
    "/local": ({"body": link("http://localhost:8000/")}, "local_link"),
    "/lan": ({"body": link("http://192.168.1.5/")}, "local_link"),
    "/disk": ({"body": link("file:///C:/notes.doc")}, "local_link"),
    "/http": ({"body": link("http://a.test/plain")}, "insecure_link"),
}
UNLISTED = ("/hidden", "/barred", "/copy", "/chain", "/loop-a", "/loop-b", "/unlisted")
OF_LINKS = ("internal_nofollow", "local_link", "insecure_link")


def audited(cli, pages, *args):
    front = "".join(link(path) for path in pages if path not in ("/d2", "/d3", "/d4", "/d5"))
    listed = "".join(f"<url><loc>{SITE}{path}</loc></url>" for path in ("/", *pages) if path not in UNLISTED)
    files = {
        f"{path[1:]}.html": html(path, number, **parts)
        for number, (path, parts) in enumerate(pages.items(), 1)
    }
    files |= {
        "index.html": html("/", 0, body=front),
        "a.png": "",
        "login.html": NOINDEX,
        "sitemap.xml": f"<urlset>{listed}</urlset>",
    }
    write(cli, files | {"robots.txt": "User-agent: Googlebot\nDisallow: /barred"})
    done = cli("audit", "public", "--checks", "all", "--deny", "login", "-O", "-", *args)
    rows = map(json.loads, done.stdout.replace(SITE, "").splitlines())
    return sorted((row["from" if row["problem"] in OF_LINKS else "url"], row["problem"]) for row in rows)


def test_a_clean_site_has_no_row(cli):
    assert audited(cli, SOUND) == []


def test_each_planted_fault_gives_its_row_and_no_other(cli):
    found = audited(cli, SOUND | {path: parts for path, (parts, _) in FAULTY.items()})
    assert found == sorted((path, problem) for path, (_, problem) in FAULTY.items() if problem)
    pages = cli.pages()
    facts = [
        (pages[SITE + p]["why_not_indexable"], pages[SITE + p]["in_sitemap"])
        for p in ("/", "/barred", "/copy")
    ]
    assert facts == [
        (None, True),
        ("forbidden by robots.txt", False),
        (f"its canonical is {SITE}/plain", False),
    ]


def test_limits_stand_in_the_config_and_a_fault_of_most_pages_is_one_line(cli):
    (cli.folder / "webcrawl.toml").write_text("[audit]\nmax_title = 8")
    assert len(audited(cli, SOUND)) == len(SOUND) + 1
    lines = cli("audit", "--checks", "all").stdout.split("\n\n")[0].splitlines()
    assert len(lines) == 2
    assert lines[1].endswith("(and 12 more, most of the site)")


@pytest.mark.parametrize(
    ("headers", "problem"),
    [
        ({"Link": '</gone>; rel="canonical"; title="a, b"'}, "bad_canonical"),
        (
            {"Link": ['</a>; rel=alternate; hreflang="en"', '</>; rel="alternate"; hreflang=de']},
            "bad_hreflang",
        ),
        ({"X-Robots-Tag": "googlebot: noindex"}, "noindex"),
    ],
)
def test_headers_are_read_as_search_engines_read_them(cli, serve, headers, problem):
    site = serve({"/": page("/a"), "/a": Reply("A", headers=HTML | headers), "/robots.txt": plain("")})
    rows = cli("audit", site.url, "--checks", problem, "--warn-on", "all", "-O", "-").stdout.splitlines()
    assert [row["url"] for row in map(json.loads, rows) if row["problem"] == problem] == [f"{site.url}a"]


def test_a_site_with_no_canonical_has_one_row_and_no_sitemap_leaves_orphans_unchecked(cli, serve):
    site = serve({"/": page("/a"), "/a": page(text="A")})
    said = cli("audit", site.url, "--checks", "missing_canonical").stdout
    assert "Found 1 missing canonical link." in said
    assert "Not checked, as this run lacks what they need: orphan." in said
