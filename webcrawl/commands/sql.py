"""scrapy sql [QUERY]"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand

from webcrawl.commands.audit_options import add_audit_options
from webcrawl.commands.reading import (
    ANY_TABLE,
    ReadsCrawl,
    show,
    tell,
)
from webcrawl.errors import UsageError

if TYPE_CHECKING:
    from webcrawl.analysis.tables.session import Tables


class Command(ReadsCrawl, ScrapyCommand):
    """Ask a crawl a question in SQL. With no query, it lists the tables and their columns."""

    usage = '["QUERY"] [-O FILE] [options]'
    writes = ANY_TABLE
    takes_text = True

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--against", metavar="M", type=int, help="an older run, as the schema `before`")
        add_audit_options(parser)

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.audit.problems import find_problems
        from webcrawl.analysis.caveats import of_query
        from webcrawl.analysis.tables.queries import add_tables, blamed, run_query
        from webcrawl.analysis.tables.session import Tables

        if len(args) > 1:
            raise UsageError('put the whole query in quotes: sql "SELECT url FROM pages".')
        destinations, selection = self.destinations(opts), self.choose_checks(opts)
        crawl = self.open(opts)
        runs = [tables := self.load(crawl, crawl.run(opts.run))]
        if not args:
            show(_listing(tables))
            return
        if opts.against is not None:
            runs.append(Tables(crawl, crawl.run(opts.against), beside=tables))
        for one in runs:
            add_tables(one, args[0], lambda its_tables: find_problems(its_tables, selection))
        with blamed():
            self.put(run_query(tables, args[0]), destinations)
        tell(*[line for one in runs for line in of_query(one.run, args[0])])


def _listing(tables: "Tables") -> Iterator[str]:
    from webcrawl.analysis.audit.problems import record_problems
    from webcrawl.analysis.tables.queries import NAMES, add_tables
    from webcrawl.analysis.wording import columns

    tables.leave_parts_empty()
    add_tables(tables, " ".join(NAMES), lambda _: record_problems(tables, ()))
    for name in NAMES:
        yield name
        yield from columns([(f"  {column}", kind) for column, kind, *_ in tables.rows(f"DESCRIBE {name}")])
        yield ""
