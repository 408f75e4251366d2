"""A later run equals a fresh one."""

from email.utils import formatdate

from tests.support.site import HTML, Reply, page


def test_a_304_with_other_headers_or_a_date_that_is_no_validator_does_not_stand(cli, serve):
    def answer(hit):
        headers = HTML | routes[hit.target]
        is_known = (
            '"v"' in hit.headers.get("If-None-Match", "").split(", ") or hit.headers["If-Modified-Since"]
        )
        return Reply(status=304, headers=headers) if is_known else page(*routes, headers=headers)

    now, tagged = formatdate(1.7e9, usegmt=True), {"ETag": '"v"', "X-Robots-Tag": "noindex"}
    routes = {"/": {"ETag": '"v-gzip"'}, "/loses": tagged, "/gains": {"ETag": '"v"'}, "/keeps": tagged}
    routes |= {"/clock": {"Date": now, "Last-Modified": now}, "/rolled-back": {"Last-Modified": now}}
    site = serve(lambda hit: answer(hit) if hit.target in routes else None)
    cli.crawl(site.url)
    routes |= {"/loses": routes["/gains"], "/gains": tagged}
    routes["/rolled-back"] = {"Last-Modified": formatdate(1.6e9, usegmt=True)}
    site.log.clear()
    cli.crawl(site.url)
    assert {path for path, row in cli.pages(site).items() if row["noindex"]} == {"/gains", "/keeps"}
    assert {hit.target for hit in site.log if hit.status == 200} == {
        "/loses",
        "/gains",
        "/clock",
        "/rolled-back",
    }
