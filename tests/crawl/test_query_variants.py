"""Query variants that bring nothing new are cut, and real pagination is not."""

import secrets
from itertools import count

import pytest

from tests.support.crawled import Crawled, assert_says
from tests.support.site import page

VIEWS = count()


def forum(hit):
    links = (
        f"/{target}sid={secrets.token_hex(16)}"
        for target in ("index.php?", "topic.php?t=1&", "topic.php?t=2&")
    )
    return page(*links, text=f"Topic {hit.target.partition('sid')[0]}")


def shop(hit):
    query = hit.target.partition("?")[2]
    chosen = ", ".join(part[2:] for part in query.split("&"))
    filters = (
        f"/?{query}&f={name}".replace("?&", "?") for name in ("red", "blue", "oak", "pine", "big", "small")
    )
    return (
        page("/item/1", *filters, text=f"<p>Filtered by {chosen}</p>") if "item" not in hit.target else page()
    )


def gallery(hit):
    """Only its links tell one page of it from the next."""
    n = int(hit.target.partition("=")[2] or 1)
    links = [f"/photo/{n}", f"/?page={min(n + 1, 60)}"] if "photo" not in hit.target else []
    return page(*links, head='<link rel="canonical" href="/">')


def forum_with_counter(hit):
    reply = forum(hit)
    reply.body += f"<p>Viewed {next(VIEWS)} times</p>"
    return reply


@pytest.mark.parametrize(("routes", "parameter"), [(forum, "sid"), (forum_with_counter, "sid"), (shop, "f")])
def test_variants_that_bring_nothing_new_end_and_the_summary_names_the_parameter(
    cli, serve, routes, parameter
):
    crawled = Crawled(cli, serve(routes), DEPTH_LIMIT=0, max_pages=400)
    assert len(crawled.site.log) < 200
    assert_says(crawled.done, "trap (query_variants)", f"-a drop_params={parameter} ")


def test_pagination_that_leads_to_new_pages_is_never_cut(cli, serve):
    cli.crawl(serve(gallery).url, DEPTH_LIMIT=0)
    assert cli.summary["outcomes"] == {"ok": 120}


def test_filters_do_not_cut_the_pagination_of_products_that_only_their_query_tells_apart(cli, serve):
    def answer(hit):
        name, _, number = hit.target.partition("?")[2].partition("=")
        n, tags = int(number or 0), [f"/?tag={tag}" for tag in range(25)]
        following = [f"/?page={n + 1}"] if name != "tag" and n < 39 else []
        return page() if name == "id" else page(f"/p?id={2 * n}", f"/p?id={2 * n + 1}", *tags, *following)

    cli.crawl((site := serve(answer)).url, DEPTH_LIMIT=0)
    assert sum(target.startswith("/p?") for target in site.targets) == 80
