"""scrapy audit"""

from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand

from webcrawl.commands.reading import ReadsCrawl, add_run_option, refuse_arguments, show, tell
from webcrawl.errors import Status, UsageError


class Command(ReadsCrawl, ScrapyCommand):
    """List broken links, redirect loops and a crawl's other problems.

    Exits 4 on broken links, fragments or loops, 3 on an unfinished run.
    """

    usage = "[-O FILE] [options]"

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("-O", dest="output", metavar="FILE", help="write .jsonl, .csv or JUnit .xml")
        parser.add_argument(
            "--ignore",
            metavar="REGEX",
            action="append",
            default=[],
            help="leave out the problems whose URL matches (may be repeated)",
        )
        add_run_option(parser)

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.audit.junit import junit
        from webcrawl.analysis.audit.kinds import FAILURES
        from webcrawl.analysis.audit.problems import Problem, find_problems
        from webcrawl.analysis.audit.terminal import table, totals
        from webcrawl.analysis.caveats import Coverage
        from webcrawl.analysis.graph import Graph
        from webcrawl.analysis.output import Output
        from webcrawl.analysis.tables import TABLE_FORMATS, write_table
        from webcrawl.options.values import regex

        refuse_arguments(args, "Type -O FILE for a file, or --crawl FOLDER for a crawl.")
        try:
            patterns = [regex(typed) for typed in opts.ignore]
        except ValueError as error:
            raise UsageError(f"--ignore: {error}.") from None
        output = Output.choose(opts.output, (*TABLE_FORMATS, "xml")) if opts.output else None
        crawl = self.open(opts)
        graph = Graph(crawl.db, crawl.run_with_pages(opts.run))
        found, coverage = find_problems(graph), Coverage(graph)
        problems = [p for p in found if not any(p.matches(pattern) for pattern in patterns)]

        # Set first, so that `| head` cannot turn a failure into a pass.
        if any(problem.problem in FAILURES for problem in problems):
            self.exitcode = Status.FOUND
        elif graph.run.state != "finished":
            self.exitcode = Status.UNFINISHED
        summary = [totals(problems, len(found) - len(problems)), *coverage.lines()]
        if output is None:
            show([*table(problems), *summary])
            return
        if output.format == "xml":
            output.write(junit(problems, coverage))
        else:
            write_table(output, Problem, problems)
        tell(*summary)
