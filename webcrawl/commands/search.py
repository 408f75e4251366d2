"""scrapy search WORDS"""

from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.reading import ANY_TABLE, ReadsCrawl, show, tell
from webcrawl.errors import UsageError


class Command(ReadsCrawl, ScrapyCommand):
    """List the pages whose text holds some words, in any letter case."""

    usage = '"WORDS" [--regex] [-O FILE] [options]'
    writes = ANY_TABLE
    takes_text = True

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--regex", action="store_true", help="take the words as a regular expression")

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.caveats import lack_of_text, state_of
        from webcrawl.analysis.search import search
        from webcrawl.analysis.wording import counted
        from webcrawl.extract.text import without_controls

        destinations = self.destinations(opts)
        crawl = self.open(opts)
        run = crawl.run_with_pages(opts.run)
        for lack in lack_of_text(run):
            raise UsageError(f"there is nothing to search. {lack}")
        tables = self.load(crawl, run)
        count, table = search(tables, " ".join(args), is_regex=opts.regex)
        if destinations:
            self.put(table, destinations)
        else:
            marks = {"content": "", "surroundings": "  (in a menu, header, footer or sidebar)"}
            show(
                without_controls(f"{url}{marks[part]}\n    {excerpt}")
                for url, part, _, excerpt in table.rows()
            )
        searched = counted(tables.value("SELECT count(*) FROM texts"), "page")
        verdict = (
            f"Found on {count:,} of {searched}." if count else f"No page has it, of {searched} searched."
        )
        if destinations or count:
            tell(verdict)
        else:
            show([verdict])
        tell(*state_of(run))
