from datetime import UTC, datetime, timedelta

from tests.support.site import page

ONE_BY_ONE = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "DOWNLOAD_DELAY": 0.05}


def test_depth_first_goes_down_before_across_and_depths_stay_shortest(cli, serve):
    site = serve(
        {"/": page("/a", "/b"), "/a": page("/a1"), "/a1": page("/far"), "/b": page("/far"), "/far": page()}
    )
    cli.crawl(site.url, rank="depth", **ONE_BY_ONE)
    assert site.targets == ["/", "/a", "/a1", "/far", "/b"]
    assert cli.pages(site)["/far"]["depth"] == 2


def test_a_waiting_url_rises_when_a_better_link_to_it_is_found(cli, serve):
    (cli.folder / "sample.txt").write_text("Volcanoes erupt lava and ash. Magma rises through the crater.")
    dull = [f"/p{n}" for n in range(30)]
    site = serve(
        {path: page() for path in dull}
        | {
            "/": page(*dull, text="<p><a href='/hub'>Volcano guide</a></p><p>"),
            "/hub": page(text="<a href='/p29'>Lava, magma and ash</a>"),
        }
    )
    cli.crawl(site.url, rank="similarity", sample="sample.txt", max_pages=3, **ONE_BY_ONE)
    assert site.targets == ["/", "/hub", "/p29"]


def test_fresh_takes_the_newest_date_from_a_url_first(cli, serve):
    recent = (datetime.now(UTC) - timedelta(days=3)).strftime("/%Y/%m/%d/post")
    site = serve({"/": page("/undated", "/2011/05/02/post", recent)})
    cli.crawl(site.url, rank="fresh", **ONE_BY_ONE)
    assert site.targets[:4] == ["/", recent, "/2011/05/02/post", "/undated"]
