"""scrapy export WHAT FILE"""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand

from webcrawl.commands.reading import ReadsCrawl, tell
from webcrawl.errors import UsageError
from webcrawl.output.destination import TABLE_FORMATS, Destination

if TYPE_CHECKING:
    from webcrawl.store.runs import Run

_FORMATS = {
    "links": (*TABLE_FORMATS, "txt"),
    "pages": (*TABLE_FORMATS, "txt"),
    "corpus": ("jsonl", "csv", "parquet", "md"),
    "items": TABLE_FORMATS,
    "sites": TABLE_FORMATS,
    "graph": ("graphml", "dot"),
    "picture": ("svg",),
    "tree": ("txt",),
    "sitemap": ("xml",),
    "database": ("duckdb",),
}
_FOLDER_FORMATS = ("txt", "md")
_SITE_GRAPH_FORMATS = ("graphml", "gexf", "dot", "csv")
_ONLY_FOR = {
    "resolve_redirects": ("links",),
    "by": ("sites", "graph", "picture"),
    "top": ("corpus",),
    "sample": ("corpus",),
    "chunks": ("corpus",),
    "since": ("corpus",),
}


class Command(ReadsCrawl, ScrapyCommand):
    def syntax(self) -> str:
        return f"{'|'.join(_FORMATS)} FILE [options]"

    def short_desc(self) -> str:
        return "Write a crawl's links, pages, corpus, items, sites, graph, picture, tree, sitemap or database"

    def long_desc(self) -> str:
        formats = "; ".join(f"{what}: .{' .'.join(known)}" for what, known in _FORMATS.items())
        return (
            f"{self.short_desc()}. The extension gives the format ({formats}), and a corpus can also be a"
            " folder of .txt files, or of Markdown as FOLDER:md. .gz after the extension compresses a file."
            " - is standard output, and -:csv gives it a format."
        )

    def add_own_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--resolve-redirects",
            action="store_true",
            default=None,
            help="links: point each link at its last target",
        )
        parser.add_argument(
            "--by", choices=("host", "domain"), help="sites, graph, picture: fold the pages into such sites"
        )
        parser.add_argument("--top", metavar="K", type=int, help="corpus: keep the K most like the sample")
        parser.add_argument("--sample", metavar="FILE", type=Path, help="corpus: in place of the crawl's own")
        parser.add_argument(
            "--chunks", metavar="N", type=int, help="corpus: cut into pieces of at most N characters"
        )
        parser.add_argument(
            "--since", metavar="RUN", type=int, help="corpus: only what differs from that run"
        )

    def read(self, args: list[str], opts: Namespace) -> None:
        from webcrawl.analysis.caveats import lack_of_text, state_of

        if len(args) != 2 or args[0] not in _FORMATS:
            raise UsageError(f"type export {'|'.join(_FORMATS)} FILE, with - for standard output.")
        what, name = args
        for option, owners in _ONLY_FOR.items():
            if getattr(opts, option) is not None and what not in owners:
                raise UsageError(
                    f"--{option.replace('_', '-')} is only for export {', '.join(owners)}. Leave it out."
                )
        if what == "corpus":
            run = self._export_corpus(name, opts)
        elif what == "items":
            run = self._export_items(name, opts)
        else:
            run = self._export_tables(what, name, opts)
        tell(*(lack_of_text(run) if what == "database" and not run.has_text else ()), *state_of(run))

    def _export_tables(self, what: str, name: str, opts: Namespace) -> "Run":

        module, function, formats = what, f"export_{what}", _FORMATS[what]
        if what == "graph" and opts.by:
            module, function, formats = "sites", "export_site_graph", _SITE_GRAPH_FORMATS
        alternative = ", or add --by host for .gexf or .csv" if function == "export_graph" else ""
        destination = self.encoded(Destination.choose(name, formats, alternative=alternative))
        more = {option: value for option in ("resolve_redirects", "by") if (value := getattr(opts, option))}
        if what == "database":
            more["selection"] = self.choose_checks(opts)
        crawl = self.open(opts)
        # The pages of a run that got nowhere say why.
        run = crawl.run(opts.run) if what in ("pages", "database") else crawl.run_with_pages(opts.run)
        export = getattr(import_module(f"webcrawl.analysis.exports.{module}"), function)
        export(self.load(crawl, run), destination, **more)
        return run

    def _export_items(self, name: str, opts: Namespace) -> "Run":
        import msgspec

        from webcrawl.output.duck import Duck
        from webcrawl.output.table import Table
        from webcrawl.store.reading import RunReader

        destination = self.encoded(Destination.choose(name, _FORMATS["items"]))
        crawl = self.open(opts)
        reader = RunReader(crawl.db, (run := crawl.run(opts.run)).id)
        if next(reader.items(), None) is None:
            raise UsageError(f"run {run.id} has no items: a spider's callbacks yield them. Try export pages.")
        if destination.format == "jsonl":  # each keeps its own keys, and its lists and dicts
            destination.write_lines(msgspec.json.encode(item).decode() for item in reader.items())
        else:
            self.put(Table.of_items(self.held(Duck()), reader.items), [destination])
        return run

    def _export_corpus(self, name: str, opts: Namespace) -> "Run":
        from webcrawl.analysis.chunks import SMALLEST
        from webcrawl.analysis.corpus import Corpus
        from webcrawl.analysis.exports.corpus import (
            corpus_table,
            export_corpus_folder,
            export_corpus_markdown,
        )
        from webcrawl.options.sample import read_sample
        from webcrawl.output.duck import Duck

        if opts.chunks is not None and opts.chunks < SMALLEST:
            raise UsageError(f"--chunks: type a number of characters, {SMALLEST} or more, such as 2000.")
        if opts.top is not None and opts.top < 1:
            raise UsageError("--top: type a whole number, 1 or more, such as 100.")
        output = Destination.choose_or_folder(name, _FORMATS["corpus"], _FOLDER_FORMATS)
        is_table = isinstance(output, Destination) and output.format != "md"
        if not is_table and (opts.chunks or opts.since is not None):
            raise UsageError(
                "--chunks and --since give rows. End the file's name in .jsonl, .csv or .parquet."
            )
        sample = read_sample(opts.sample) if opts.sample else ""
        crawl = self.open(opts)
        run = crawl.run_with_pages(opts.run)
        corpus = Corpus(crawl.db, run, sample=sample, top=opts.top)
        if isinstance(output, Destination) and is_table:
            earlier = (
                None
                if opts.since is None
                else Corpus(crawl.db, crawl.run(opts.since), sample=sample, top=opts.top)
            )
            self.put(corpus_table(self.held(Duck()), corpus, earlier, opts.chunks), [self.encoded(output)])
        elif isinstance(output, Destination):
            export_corpus_markdown(corpus, self.encoded(output))
        elif others := export_corpus_folder(corpus, output):
            tell(
                f"{output.path} also holds .{output.format} files that are not part of this export: {others:,}."
            )
        if not run.tally.documents:
            tell(
                f"Run {run.id} accepted no document. `scrapy export pages -` names the filters, in `corpus`."
            )
        return run
