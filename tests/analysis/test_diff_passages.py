"""A diff says what changed in the site's own words, and keeps quiet about clocks."""

import json

import pytest

from tests.support.prose import prose
from tests.support.site import page, plain, redirect


@pytest.fixture
def diff(cli, serve):
    site = serve({})

    def compare(old, new, *args, status=4):
        for site.routes in (old, new):
            cli.crawl(site.url, *args, max_loss=1)
        rows = map(
            json.loads, cli("diff", "-O", "-", status=status).stdout.replace(site.origin, "").splitlines()
        )
        return [
            (row["change"], row["url"], row["detail"], row["before"], row["after"])
            for row in rows
            if not row["change"].startswith("link_")
        ]

    compare.site = site
    return compare


def test_an_edit_shows_its_words(cli, diff):
    def shop(title, price, indent):
        return {
            "/": page("/tea", "/code", title=title),
            "/tea": page(text=f"<p>one two three four five six seven costs <b>{price}</b> *each*</p>"),
            "/code": page(text=f"<pre>if hot:\n{indent}pour()</pre>"),
        }

    assert diff(shop("Old shop", "9.90", "    "), shop("New shop", "12.00", "")) == [
        ("page_changed", "/", "title", "Old shop", "New shop"),
        ("page_changed", "/code", "main text", "    pour()", "pour()"),
        (
            *("page_changed", "/tea", "main text"),
            *(
                "… three four five six seven costs 9.90 *each*",
                "… three four five six seven costs 12.00 *each*",
            ),
        ),
    ]
    assert "seven costs [-9.90-] {+12.00+} *each*" in cli("diff", status=4).stdout
    assert r"seven costs ~~9.90~~ **12.00** \*each\*" in cli("diff", "-O", "-:md", status=4).stdout


def test_clocks_and_counters_are_no_change(diff):
    def forum(number):
        footer = f'<div id="footer">{number} guests. Generated in 0.00{number}s</div>'
        return {
            "/": page(
                text=f"<p>Posted {'less than a minute' if number == 1 else '20 minutes'} ago.</p>{footer}"
            )
        }

    assert diff(forum(1), forum(27), status=0) == []


@pytest.mark.parametrize(
    ("old_address", "said"),
    [
        (redirect("/new", 301), "the old address redirects there"),
        (None, "the old address does not redirect: 404 Not Found"),
    ],
)
def test_a_moved_page_is_one_change_that_says_if_its_old_address_redirects(diff, old_address, said):
    post = page("/", text=prose(1))
    rows = diff({"/": page("/old"), "/old": post}, {"/": page("/new"), "/new": post, "/old": old_address})
    assert rows == [("page_moved", "/new", said, "/old", "/new"), ("page_changed", "/", "links", None, None)]


def test_changes_to_the_whole_site_are_named(diff):
    def site(rules, listed, head):
        paths = ["/a", "/b", "/c", "/d"]
        sitemap = plain("\n".join(diff.site.origin + path for path in paths[:listed]))
        routes = {"/": page(*paths, head=head), "/robots.txt": plain(rules), "/sitemap.xml": sitemap}
        return routes | {path: page(text=path) for path in paths}

    barring = "# new\nUser-agent: Googlebot\nDisallow: /a"
    old, new = site("# old", 4, ""), site(barring, 2, '<script src="//ads.test/a.js"></script>')
    assert diff(old, new, "--sitemap", "auto") == [
        ("site_changed", "/", "scripts are now loaded from ads.test, on 1 page", "", "ads.test"),
        ("site_changed", "/robots.txt", "its rules changed", "", "Disallow: /a (for googlebot)"),
        ("site_changed", "/sitemap.xml", "the sitemap shrank by half or more", "4 URLs", "2 URLs"),
        ("page_hidden", "/a", "forbidden by robots.txt", None, None),
    ]


def test_an_unrelated_404_hides_no_removed_page_and_a_mended_link_is_fixed(diff):
    old = {"/": page("/a", "/b", "/typo", "/loop"), "/a": page("/b", text="A"), "/b": page(text="B")}
    old |= {"/loop": redirect("/loop-2"), "/loop-2": redirect("/loop")}
    assert [row[:2] for row in diff(old, {"/": page("/a")})] == [
        ("newly_broken", "/a"),
        ("fixed", "/loop"),
        ("fixed", "/typo"),
        ("page_removed", "/a"),
        ("page_removed", "/b"),
        ("page_changed", "/"),
    ]


def test_a_price_or_an_age_is_no_clock_wherever_it_stands(cli, serve):
    markups = [
        '<div class="header">Pro plan ${}</div><p>Our plans',
        "<section><header><h2>Up to {} users</h2></header></section>",
        "<main><h1>Kettle</h1><aside>{} €</aside></main>",
        "<main>For children {} years old</main>",
        "<main>Response time: {}.5 s guaranteed</main>",
    ]
    site = serve({})
    for number in (3, 12):
        site.routes = {f"/{n}": page(text=markup.format(number)) for n, markup in enumerate(markups)}
        site.routes["/"] = page(*site.routes)
        cli.crawl(site.url)
    cli("diff", "-O", "diff.jsonl", status=4)
    assert [row["url"] for row in cli.rows("diff.jsonl")] == [f"{site.url}{n}" for n in range(len(markups))]
