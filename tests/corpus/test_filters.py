import hashlib

from tests.support.prose import article, prose
from tests.support.site import HTML, Reply, page, plain

GERMAN = """Am frühen Morgen ging der Lehrer mit den Kindern durch das Dorf und erzählte ihnen, warum der Fluss
im Winter so viel Wasser führt. Später saßen sie in der Küche und schrieben einen langen Brief an ihre Eltern."""


def test_each_filter_rejects_its_kind_and_the_links_are_still_followed(cli, serve):
    long = prose("long", 600)
    routes = {
        "/first": article(long, "/later"),
        "/short": article("Too short.", "/behind"),
        "/huge": article(prose("huge", 3000)),
        "/hidden": article(prose("hidden"), head="<meta name=robots content=noindex>"),
        "/german": article(GERMAN),
        "/crowded": article(prose("crowded"), *(f"http://elsewhere.test/{n}" for n in range(21))),
        "/index": page(text="".join(f"<p><a href='/#{n}'>{prose(n, 12)}</a>" for n in range(9))),
        "/data": Reply(prose("data"), headers={"Content-Type": "application/json"}),
        "/notes.txt": plain(prose("notes")),
        "/draft": article(prose("draft"), headers=HTML | {"X-State": "draft"}),
    }
    routes["/"] = article(prose("home"), *routes)
    routes |= {
        "/behind": article(prose("behind") + "</p><p>Second paragraph."),
        "/later": article(prose("later"), "/copy", "/near"),
        "/copy": article(long),
        "/near": article(long + " Printed on Monday."),
    }
    for reply in routes.values():
        reply.headers.setdefault("X-State", "published")
    site = serve(routes)
    done = cli.crawl(
        site.url, corpus="yes", language="en", max_length=9000, max_links=20, header="X-State:^pub"
    )
    documents = {row["url"].removeprefix(site.origin): row for row in cli.export("corpus")}
    assert sorted(documents) == ["/", "/behind", "/first", "/later", "/notes.txt"]
    assert documents["/behind"]["text"] == prose("behind") + "\n\nSecond paragraph."
    assert documents["/first"]["sha256"] == hashlib.sha256(long.encode()).hexdigest()
    assert documents["/first"]["language"] == "en"
    assert cli.summary["rejected"] == {
        "DuplicateFilter": 1,
        "IndexPageFilter": 1,
        "LanguageFilter": 1,
        "MaximumLengthFilter": 1,
        "MetadataRegexpFilter": 2,
        "MinimumLengthFilter": 1,
        "NearDuplicateFilter": 1,
        "NoIndexFilter": 1,
        "URLCountFilter": 1,
    }
    assert "1 as near duplicates" in done.stderr
    cli.crawl(site.url, corpus="yes", near_duplicates="no")
    assert cli.summary["rejected"]["DuplicateFilter"] == 1
    assert "NearDuplicateFilter" not in cli.summary["rejected"]
