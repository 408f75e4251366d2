"""scrapy report FILE.html"""

from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.audit_options import add_audit_options
from webcrawl.commands.reading import ReadsCrawl
from webcrawl.errors import UsageError
from webcrawl.output.destination import Destination


class Command(ReadsCrawl, ScrapyCommand):
    """Write a crawl's site tree, problems and changes as one HTML file."""

    usage = "FILE.html [options]"

    def add_own_options(self, parser: ArgumentParser) -> None:
        add_audit_options(parser)

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.report.data import gather
        from webcrawl.analysis.report.page import render

        if len(args) != 1:
            raise UsageError("say where to write it: report FILE.html, or - for standard output.")
        destination = Destination.choose(args[0], ("html", "htm"))
        selection = self.choose_checks(opts, "all")
        crawl = self.open(opts)
        run = crawl.run_with_pages(opts.run)
        report = gather(self.load(crawl, run), selection)
        with destination.open() as file:
            file.writelines(render(report))
