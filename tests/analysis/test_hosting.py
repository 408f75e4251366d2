"""A build folder answers as its host would, and every file of it is judged."""

import json

import pytest

from tests.analysis.folders import audit_rows, links, write


def faults(cli, *args, status=4):
    return {(row["problem"], row["url"], row["from"]) for row in audit_rows(cli, *args, status=status)}


def answers(cli, paths, *args):
    """What each path answers: its status, and where a redirect ends."""
    write(cli, {"index.html": links(*paths)})
    cli("audit", "public", *args, status=None)
    pages = {url.removeprefix("http://public.invalid"): row for url, row in cli.pages().items()}
    ends = {path: pages[path]["final_url"].removeprefix("http://public.invalid") for path in paths}
    return [f"{pages[p]['status']} {ends[p]}" if ends[p] != p else pages[p]["status"] for p in paths]


SPELLINGS = ["/post", "/post/", "/post.html", "/dir", "/dir/", "/dir/index.html"]


@pytest.mark.parametrize(
    ("args", "files", "named", "expected"),
    [
        ((), {}, "a plain static host", [200, 404, 200, "301 /dir/", 200, 200]),
        ((), {"CNAME": "a.test"}, "GitHub Pages", [200, 404, 200, "301 /dir/", 200, 200]),
        (("--served-by", "nginx"), {}, "nginx", [404, 404, 200, "301 /dir/", 200, 200]),
        ((), {"../netlify.toml": ""}, "Netlify", [200, "301 /post", 200, "301 /dir/", 200, 200]),
        (
            ("--served-by", "cloudflare"),
            {},
            "Cloudflare Pages",
            [200, "308 /post", "308 /post", "308 /dir/", 200, "308 /dir/"],
        ),
        ((), {"../vercel.json": "{}"}, "Vercel", [404, 404, 200, 200, 200, 200]),
        (
            (),
            {"../vercel.json": '{"cleanUrls": true, "trailingSlash": true}'},
            "Vercel",
            ["308 /post/", 200, "308 /post/", "308 /dir/", 200, "308 /dir/"],
        ),
    ],
)
def test_each_host_has_its_way_with_slashes_and_extensions(cli, args, files, named, expected):
    write(cli, {"post.html": "post", "dir/index.html": "dir"} | files)
    assert answers(cli, SPELLINGS, *args) == expected
    assert f"served as by {named}" in cli("audit", status=None).stdout


NETLIFY = """\ufeff# moved\r
/prices /menu/ 301\r
/docs/latest/* /docs/v2/:splat 302
/news/:year/:slug/ /blog/:slug/
/store id=:id /blog/:id/ 301
/shadowed.html /menu/
/forced.html /menu/ 307!
/pretty /menu/index.html 200
/retired /menu/ 410
"""
PAGES = {name: name for name in ("menu/index.html", "docs/v2/ovens/index.html", "blog/rye/index.html")}


def test_netlify_obeys_its_two_files_in_order(cli):
    toml = (
        '[[redirects]]\nfrom = "/prices"\nto = "/blog/rye/"\n[[redirects]]\nfrom = "/t/*"\nto = "/:splat"\n'
    )
    write(
        cli,
        PAGES | {"_redirects": NETLIFY, "../netlify.toml": toml, "shadowed.html": "1", "forced.html": "2"},
    )
    expected = {
        "/prices/": "301 /menu/",
        "/docs/latest/ovens/": "302 /docs/v2/ovens/",
        "/news/2024/rye": "301 /blog/rye/",
        "/store?id=rye": "301 /blog/rye/",
        "/store": 404,
        "/shadowed.html": 200,
        "/forced.html": "307 /menu/",
        "/pretty": 200,
        "/retired": 410,
        "/t/menu/": "301 /menu/",
    }
    assert answers(cli, expected) == list(expected.values())


def test_cloudflare_redirects_before_it_looks_for_a_file(cli):
    write(cli, PAGES | {"../moved.txt": "/old.html /menu/\n", "old.html": "old"})
    assert answers(cli, ["/old.html"], "--served-by", "cloudflare", "--redirects", "moved.txt") == [
        "302 /menu/"
    ]


def test_vercel_redirects_before_the_files_and_rewrites_after_them(cli):
    redirects = [
        {"source": "/old/:path*", "destination": "/:path*"},
        {"source": r"/n/:id(\d+)", "destination": "/menu", "permanent": False},
        {"source": "/x/(.*)", "destination": "/blog/$1", "statusCode": 301},
    ]
    rewrites = [{"source": "/b/:slug", "destination": "/blog/:slug"}]
    write(cli, PAGES | {"../vercel.json": json.dumps({"redirects": redirects, "rewrites": rewrites})})
    paths = ["/old/blog/rye", "/n/12", "/n/a", "/x/rye/", "/b/rye", "/b/wheat"]
    assert answers(cli, paths) == ["308 /blog/rye", "307 /menu", 404, "301 /blog/rye/", 200, 404]


def test_a_dead_rule_is_a_broken_link_and_one_that_cannot_be_followed_is_named(cli):
    rules = "/a /menu/\n/b /lost/ 301\n/c /menu/ 302 Country=nz\n/d\n"
    write(cli, {"index.html": links("/menu/"), "menu/index.html": "menu", "_redirects": rules})
    (row,) = audit_rows(cli)
    assert (row["url"], row["from"], row["line"], row["href"]) == ("/lost/", "public/_redirects", 2, "/lost/")
    said = cli("audit", status=4).stdout
    assert "public/_redirects:3 was not followed: it depends on who asks" in said
    assert "public/_redirects:4 was not followed" in said


def test_a_catch_all_rewrite_makes_no_dead_link_good(cli):
    write(cli, {"index.html": links("/route") + '<img src="/lost.png">', "_redirects": "/* /index.html 200"})
    assert faults(cli) == {("broken_link", "/lost.png", "/"), ("soft_404", "/route", "/")}
    assert "only the catch-all rewrite at _redirects:1 answers it" in cli("audit", status=4).stdout


@pytest.mark.parametrize("name", ["netlify.toml", "vercel.json"])
def test_a_damaged_config_is_refused(cli, name):
    write(cli, {"index.html": "", f"../{name}": "[[{"})
    assert f"{name} cannot be read" in cli("audit", "public", status=2).stderr


def test_every_file_of_a_preview_build_is_judged_but_a_template(cli):
    hidden = '<meta name="robots" content="noindex,nofollow">'
    files = {
        "robots.txt": "User-agent: *\nDisallow: /",
        "index.html": hidden + links("/a.html") + '<form action="search.html"></form>',
        "a.html": hidden + links("/gone-a"),
        "search.html": '<script src="searchindex.js"></script>',
        "404.html": links("/gone-404"),
        "unlinked.html": links("/gone-unlinked") + "<pre>{% block example %}</pre><p>Write {% if x %}",
        "theme/base.html": '{% block menu %}<a href="{{ home }}">Home</a>{% endblock %}',
    }
    write(cli, files)
    assert {row for row in faults(cli) if row[0] == "broken_link"} == {
        ("broken_link", "/gone-a", "/a.html"),
        ("broken_link", "/searchindex.js", "/search.html"),
        ("broken_link", "/gone-404", "/404.html"),
        ("broken_link", "/gone-unlinked", "/unlinked.html"),
    }
    assert "unrendered templates: theme/base.html." in cli("audit", status=4).stdout


def test_a_link_that_forgets_the_base_path_is_broken_if_the_build_has_that_path(cli):
    front = '<link rel="canonical" href="https://a.test/book/">' + links(
        "/book/safety/", "/safety/", "/other/", "/"
    )
    write(cli, {"index.html": front, "safety/index.html": "safety"})
    (row,) = audit_rows(cli)
    assert (row["url"], row["suggestion"]) == ("https://a.test/safety/", "https://a.test/book/safety/")


def test_a_list_of_one_hosts_urls_is_answered_by_the_folder(cli):
    write(
        cli,
        {
            "index.html": "",
            "blog/a.html": "a",
            "../old.txt": "https://a.test/blog/a\nhttps://a.test/blog/b\n",
        },
    )
    assert faults(cli, "--start-file", "old.txt") == {("broken_link", "https://a.test/blog/b", None)} | {
        ("orphan", "https://a.test/", None)
    }


def test_a_fragment_passes_through_a_refresh_only_with_a_script(cli):
    stub = '<meta http-equiv="refresh" content="0; url=/new.html">'
    script = "<script>location = '/new.html' + location.hash</script>"
    front = links("/plain.html#part", "/scripted.html#part")
    write(
        cli,
        {
            "index.html": front,
            "plain.html": stub,
            "scripted.html": stub + script,
            "new.html": "<p id=part>new",
        },
    )
    (row,) = audit_rows(cli)
    assert (row["url"], row["suggestion"]) == ("/plain.html#part", "/new.html#part")


def test_a_second_audit_reads_only_the_files_whose_content_changed(cli):
    files = {"index.html": links("/a.html", "/b.html"), "a.html": links("/gone"), "b.html": "b"}
    write(cli, files)
    first = audit_rows(cli)
    write(cli, files | {"b.html": "edited"})
    done = cli("audit", "public", "-s", "LOG_LEVEL=DEBUG", status=4)
    assert done.stderr.count("Crawled (304)") == 2
    assert audit_rows(cli) == first
