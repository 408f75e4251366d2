"""What Windows lacks is not needed."""

from tests.support.cli import ROOT, crawl_args
from tests.support.crawled import assert_says
from tests.support.gate import Gate
from tests.support.site import page


def test_a_crawl_is_locked_killed_continued_and_read_without_posix(cli, serve):
    cli.env["PYTHONPATH"] += f":{ROOT}/tests/support/bare_system"
    paths = [f"/{number}" for number in range(40)]
    gate = Gate({"/": page(*paths)} | {path: page("/", text=f"Page {path}") for path in paths}, allowed=20)
    site = serve(gate)
    process = cli.start(*crawl_args(site.url, "-o", "edges.jsonl"))
    gate.wait(process)
    assert_says(cli.crawl(site.url, status=1), "in use")
    process.kill()
    process.wait()
    gate.reopen()
    cli.crawl(site.url, "-o", "edges.jsonl")
    assert cli.edges(site, "edges.jsonl") == sorted(
        edge for path in paths for edge in (("/", path), (path, "/"))
    )
    assert len(cli.pages(site)) == 41
