"""scrapy diff"""

import os
import sys
from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.audit_options import add_accept_option
from webcrawl.commands.reading import (
    ReadsCrawl,
    refuse_arguments,
    show,
    tell,
)
from webcrawl.errors import Status, UsageError
from webcrawl.output.destination import TABLE_FORMATS


class Command(ReadsCrawl, ScrapyCommand):
    """List what changed between two runs of a crawl. Exits 4 if anything did."""

    usage = "[-O FILE] [options]"
    writes = ".jsonl, .csv, .xlsx, .parquet or .md"
    default_run = "the newest that finished"

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--only",
            metavar="CHANGE",
            action="append",
            default=[],
            help="count only these changes, such as newly_broken,page_removed",
        )
        parser.add_argument(
            "--all",
            action="store_true",
            help="also count edits to pages that are not indexable, and the like",
        )
        add_accept_option(parser)
        parser.add_argument(
            "--against", metavar="M", type=int, help="the run to compare it with (default: the one before)"
        )

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.caveats import Comparison, passed_over
        from webcrawl.analysis.diff.changes import find_changes
        from webcrawl.analysis.diff.digest import digest, totals
        from webcrawl.analysis.diff.pair import Pair, share_a_start
        from webcrawl.analysis.diff.rows import NAMES, Change
        from webcrawl.analysis.diff.showing import markdown, table
        from webcrawl.output.duck import Duck
        from webcrawl.output.table import Table

        refuse_arguments(args, "Type -O FILE for a file, or --run N --against M for two runs.")
        only = {name.strip() for typed in opts.only for name in typed.split(",")}
        if not only.issubset(NAMES):
            raise UsageError(f"--only: type one or more of {', '.join(NAMES)}.")
        outputs = self.destinations(opts, (*TABLE_FORMATS, "md"))
        crawl = self.open(opts)
        old, new = crawl.pair(opts.against, opts.run)

        changes: list[Change] = []
        folded: list[Change] = []
        caveats = passed_over(crawl.run(None), new) if opts.run is None else []
        if old is None:
            summary = [f"Only one run to go by: no run finished before run {new.id}, so nothing is compared."]
        elif not share_a_start(old, new):
            first, second = (run.options["start_urls"][0] for run in (old, new))
            raise UsageError(
                f"runs {old.id} and {new.id} have no start URL in common ({first} and {second})."
                " To compare staging with production, crawl production's URL with -a source=STAGING_URL."
            )
        else:
            pair = Pair.of(old, self.load(crawl, new))
            changes = find_changes(pair, with_noise=opts.all)
            comparison = Comparison(pair, changes)
            caveats += comparison.caveats
            changes = [change for change in changes if not only or change.change in only]
            folded = digest(changes)
            verdict = totals(changes) or comparison.no_changes
            summary = [f"Run {new.id} against run {old.id}: {verdict}.", *comparison.counts()]
        self.exitcode = Status.FOUND if changes else Status.DONE
        if outputs:
            for output in outputs:
                if output.format == "md":
                    output.write_lines(markdown(folded, [*summary, *caveats]))
                else:
                    self.put(Table.of(self.held(Duck()), Change, changes), [output])
            tell(*summary)
        else:
            is_coloured = sys.stdout.isatty() and "NO_COLOR" not in os.environ
            show([*table(folded, is_coloured=is_coloured), *summary])
        tell(*caveats)
