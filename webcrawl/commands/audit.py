"""scrapy audit [URL | FOLDER]"""

import os
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.crawler import AsyncCrawlerProcess

from webcrawl.analysis.wording import counted
from webcrawl.commands.audit_options import add_audit_options
from webcrawl.commands.config import STARTS
from webcrawl.commands.flags import add_flags, refuse_yes_or_no, typed_options, typed_settings
from webcrawl.commands.reading import (
    ReadsCrawl,
    show,
    tell,
)
from webcrawl.commands.running import run_spider
from webcrawl.errors import Status, UsageError
from webcrawl.output.destination import Destination
from webcrawl.system import stop_on_signals

if TYPE_CHECKING:
    from webcrawl.analysis.audit.findings import Findings

_EVERYTHING = {
    "assets": "yes",
    "fragments": "yes",
    "alternates": "yes",
    "sitemap": "auto",
    "exhaustive": "yes",
}
_ONLY_MOVES = {"max_depth": "0", "exhaustive": "yes", "max_loss": "1"}


class Command(ReadsCrawl, ScrapyCommand):
    """Find what is wrong with a site or a build folder.

    With neither, it reads a stored crawl. Exits 4 on broken links, fragments or loops, 3 on an unfinished run.
    """

    usage = "[URL | FOLDER] [-O FILE] [options]"
    writes = ".jsonl, .csv, .xlsx, .parquet, .md, .sarif, JUnit .xml or -:github"

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--by",
            choices=("problem", "page"),
            default="problem",
            help="group the table by problem, or by the page to edit",
        )
        parser.add_argument(
            "--update-baseline", action="store_true", help="write today's failures to the --baseline FILE"
        )
        add_audit_options(parser)
        parser.add_argument(
            "-a",
            dest="spargs",
            metavar="NAME=VALUE",
            action="append",
            default=[],
            help="an option of the crawl",
        )
        add_flags(parser)

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.audit.baseline import read_baseline, refuse_other_file, write_baseline
        from webcrawl.analysis.audit.files import FORMATS
        from webcrawl.analysis.audit.findings import Findings

        if "external=warn" in opts.spargs:
            opts.spargs.remove("external=warn")
            opts.external = ["warn"]
        selection, outputs = self.choose_checks(opts), self.destinations(opts, FORMATS)
        baseline = selection.options.baseline
        if opts.update_baseline and not baseline:
            raise UsageError("--update-baseline needs the file's name: --baseline FILE.")
        if baseline and opts.update_baseline:
            refuse_other_file(baseline)
            selection.options.baseline = None
        elif baseline:
            read_baseline(baseline)  # so that a damaged file costs no crawl
        options = self._crawl_options(args, opts)
        if options and not self._crawl(options, opts):
            return
        crawl = self.open(opts)
        tables = self.load(crawl, crawl.run(opts.run) if options else crawl.run_with_pages(opts.run))
        findings = Findings(tables, selection)
        summary = [findings.totals(), *findings.notes()]
        is_accepted = opts.update_baseline and findings.is_complete
        if baseline and is_accepted:
            summary.append(
                f"{baseline} now has {counted(write_baseline(tables, baseline), 'line')}. Commit it."
            )
        elif opts.update_baseline:
            summary.append(f"{baseline} was left alone, as the run is not whole.")
        if self.config.path and not options:
            summary.append(f"Options were read from {self.config.path}.")
        # Set first, so that `| head` cannot turn a failure into a pass.
        if self.exitcode != Status.FAILED:
            if findings.has_failed and not is_accepted:
                self.exitcode = Status.FOUND
            elif not findings.is_complete:
                self.exitcode = Status.UNFINISHED
        _present(findings, summary, outputs, by_page=opts.by == "page")

    def _crawl_options(self, args: list[str], opts: Namespace) -> dict[str, str]:
        """Return the options of the crawl that goes first, or none if a stored run is to be read."""
        from webcrawl.options.source import is_url

        if "warn" in args and opts.flag_external:
            raise UsageError("type --external=warn, with the equals sign.")
        if len(args) > 1:
            refuse_yes_or_no(args)
            raise UsageError("name one URL or one folder. For several URLs, type --start-file FILE.")
        typed = typed_options(opts)
        if args and is_url(args[0]):
            typed["start_url"] = args[0]
        elif args and not os.path.isdir(args[0]):  # noqa: PTH112 (Path.is_dir can raise)
            raise UsageError(
                f"{args[0].rpartition('@')[2]} is neither a folder nor a URL. An archive goes after --source."
            )
        elif args:
            typed["source"] = args[0]
        options = self.config.under(typed)
        if not (typed or typed_settings(opts)) and (
            opts.run is not None or opts.names_crawl or not options.keys() & {*STARTS, "source"}
        ):
            return {}
        if opts.run is not None:
            raise UsageError("--run reads a stored run, and the other options make a new one. Leave it out.")
        is_build = os.path.isdir(options.get("source", ""))  # noqa: PTH112
        if not (is_build or options.keys() & STARTS):
            raise UsageError("those options are for a crawl. Say what to crawl: audit URL, or audit FOLDER.")
        if is_build and not options.keys() & {"start_url", "start_file"}:
            from webcrawl.sources.builds import site_address

            options["start_url"] = site_address(Path(options["source"]))
        if "moves" in options and (opts.checks or opts.fail_on):
            raise UsageError("--moves checks only the moves. Run the other checks in an audit of their own.")
        implied = (_ONLY_MOVES if "moves" in options else _EVERYTHING).copy()
        implied |= {"follow_nofollow": "yes"} if is_build else {}
        options |= {"external": "yes"} if opts.external else {}
        return implied | options | ({"store": opts.store} if opts.store else {})

    def _crawl(self, options: dict[str, str], opts: Namespace) -> bool:
        """Returns whether there is a run to audit, which `opts` then names."""
        from webcrawl.options.settings import check_settings

        assert self.settings is not None
        stop_on_signals()
        sys.path.append(str(Path.cwd()))  # for components of the user's own
        self.settings.setdict({"DEPTH_LIMIT": 0, "PRINT_LINKS": False}, "spider")
        if opts.names_crawl and not opts.store:
            self.settings.set("JOBDIR", opts.crawl, "cmdline")
        check_settings(self.settings)
        self.crawler_process = AsyncCrawlerProcess(self.settings)
        crawl = run_spider(self, self.crawler_process.spider_loader.load("site"), options, "audit")
        stop_on_signals()  # at once, now that no crawl has to be wound up
        if not (crawl and crawl.ending):
            return False
        # A run that failed by max_loss is whole, and so is a list of URLs that are all dead.
        if not (
            crawl.ending.state == "failed"
            and (crawl.ending.is_doubtful or options.keys() & {"start_file", "moves"})
        ):
            if crawl.ending.is_error or self.exitcode == Status.FAILED:
                return False
            self.exitcode = Status.DONE
        opts.store, opts.run = options.get("store"), crawl.run.id
        opts.crawl = crawl.plan.starts.name if opts.store else str(crawl.folder.path)
        return True


def _present(findings: "Findings", summary: list[str], outputs: list[Destination], *, by_page: bool) -> None:
    from webcrawl.analysis.audit.files import write_audit
    from webcrawl.analysis.audit.terminal import table, table_by_page

    for output in outputs:
        write_audit(output, findings, by_page=by_page)
    # A CI job's log has the table too, unless standard output is taken.
    if not any(output.is_stream and output.format != "github" for output in outputs):
        lines = table_by_page(findings) if by_page else table(findings)
        show(lines if outputs else chain(lines, summary))
    if outputs:
        tell(*summary)
