"""One finished crawl that several tests look at."""

from functools import cached_property

from tests.support.cli import short


class Crawled:
    """`start` is a URL, or a list of them for a start file. It defaults to the site's root."""

    def __init__(self, cli, site, *args, start=None, **options):
        self.cli = cli
        self.site = site
        if isinstance(start, list):
            (cli.folder / "starts.txt").write_text("\n".join(start))
            self.done = cli.crawl(None, *args, start_file="starts.txt", **options)
        else:
            self.done = cli.crawl(start or site.url, *args, **options)

    @cached_property
    def pages(self):
        return self.cli.pages(self.site)

    @cached_property
    def links(self):
        """The rows of links.jsonl by their pair, which must not repeat."""
        rows = self.cli.rows(self.cli.crawl_folder / "links.jsonl")
        links = {(short(row["from"], self.site), short(row["to"], self.site)): row for row in rows}
        assert len(links) == len(rows), "an edge is repeated"
        return links

    def targets_of(self, source):
        return {target for start, target in self.links if start == source}

    def outcome(self, url):
        return self.pages[url]["outcome"]


def assert_plain_failure(done, *words):
    """One or two lines that say these words."""
    assert 1 <= len(done.stderr.strip().splitlines()) <= 2, done.stderr
    assert_says(done, *words)


def assert_says(done, *words):
    for word in words:
        assert word.lower() in done.stderr.lower(), done.stderr
