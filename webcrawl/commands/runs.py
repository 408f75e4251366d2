"""scrapy runs"""

from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.reading import ReadsCrawl, refuse_arguments, show, tell
from webcrawl.errors import UsageError


class Command(ReadsCrawl, ScrapyCommand):
    """List a crawl's runs, or drop the old ones."""

    usage = "[--keep N] [options]"
    default_run = "all"

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--keep", metavar="N", type=int, help="drop all but the newest N runs")

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.runs import drop_old_runs, table
        from webcrawl.analysis.wording import counted

        refuse_arguments(args, "Type --crawl FOLDER for a crawl.")
        if opts.keep is not None:
            if opts.keep < 1:
                raise UsageError("--keep: type a whole number, 1 or more. To drop all, delete the folder.")
            if opts.run is not None:
                raise UsageError("--keep goes by age, not by --run. Leave one of them out.")
            tell(f"Dropped {counted(drop_old_runs(opts.crawl, opts.store, opts.keep), 'run')}.")
        crawl = self.open(opts)
        show(table(crawl.runs if opts.run is None else [crawl.run(opts.run)]))
