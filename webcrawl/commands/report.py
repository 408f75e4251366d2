"""scrapy report FILE.html"""

from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.reading import ReadsCrawl, add_check_options, add_run_option
from webcrawl.errors import UsageError


class Command(ReadsCrawl, ScrapyCommand):
    """Write a crawl's site tree, problems and changes as one HTML file."""

    usage = "FILE.html [options]"

    def add_own_options(self, parser: ArgumentParser) -> None:
        add_check_options(parser)
        add_run_option(parser)

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.diff.changes import share_a_start
        from webcrawl.analysis.graph import Graph
        from webcrawl.analysis.output import Output
        from webcrawl.analysis.report.data import gather
        from webcrawl.analysis.report.page import render

        if len(args) != 1:
            raise UsageError("say where to write it: report FILE.html, or - for standard output.")
        output = Output.choose(args[0], ("html", "htm"))
        selection = self.choose_checks(opts, "all")
        crawl = self.open(opts)
        run = crawl.run_with_pages(opts.run)
        earlier = crawl.finished_before(run)
        before = Graph(crawl.db, earlier) if earlier and share_a_start(earlier, run) else None
        output.write(render(gather(Graph(crawl.db, run, like=before), before, selection)))
