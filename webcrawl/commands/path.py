"""scrapy path FROM TO"""

from argparse import Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.reading import ANY_TABLE, ReadsCrawl, show, tell
from webcrawl.errors import UsageError


class Command(ReadsCrawl, ScrapyCommand):
    """Show a shortest click path from one page to another. Name each by its path or its URL."""

    usage = "FROM TO [-O FILE] [options]"
    writes = ANY_TABLE
    takes_text = True

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.caveats import state_of
        from webcrawl.analysis.path import Step, shortest_path
        from webcrawl.analysis.wording import counted
        from webcrawl.extract.text import without_controls
        from webcrawl.output.table import Table

        if len(args) != 2:
            raise UsageError("name two pages: path / /pricing.")
        destinations = self.destinations(opts)
        crawl = self.open(opts)
        tables = self.load(crawl, crawl.run_with_pages(opts.run))
        steps = shortest_path(tables, *args)
        caveats = state_of(tables.run)
        if unread := tables.value("SELECT count(*) FROM nodes WHERE internal AND is_cut_off"):
            caveats.append(f"{counted(unread, 'URL')} that the run did not get to may hold another path.")
        verdict = (
            f"{counted(steps[-1].clicks, 'click')}."
            if steps
            else "No click path leads from the one to the other."
        )
        if destinations:
            self.put(Table.of(tables.duck, Step, steps), destinations)
            tell(verdict)
        else:
            labels = [
                f'  "{step.text}" -> ' if step.text else f"  ({step.kind}) -> " if step.kind else ""
                for step in steps
            ]
            show(
                [
                    *(without_controls(label + step.url) for label, step in zip(labels, steps, strict=True)),
                    verdict,
                ]
            )
        tell(*caveats)
