"""A generated build with its Markdown sources: the audit's options for CI, and the exports of its corpus."""

import random
from contextlib import nullcontext
from pathlib import Path

from tests.benchmark.generated import WORDS, Shape
from tests.benchmark.large import cells, python
from tests.benchmark.measure import BenchmarkError, count_lines, measure, scratch, webcrawl
from tests.benchmark.tables import print_table, progress

_SITE = "https://example.test"
_CORPUS = (_SITE, "--source", "public", "--corpus", "--depth", "0", "-O", "edges.jsonl")


def add_flags(parser):
    parser.add_argument("--pages", nargs="+", type=int, default=[50, 100_000], help="each has 300 words")
    parser.add_argument("--folder", type=Path, help="keep the builds and their crawls here")


def run(flags):
    with nullcontext(flags.folder) if flags.folder else scratch() as top:
        for pages in flags.pages:
            (folder := top / str(pages)).mkdir(parents=True)
            progress(f"Writing {pages:,} pages")
            for number in range(pages):
                write_page(folder, number, pages)
            rows = [*audits(folder, pages), *corpus(folder, pages)]
            print_table(f"A build of {pages:,} pages", ["Command", "Wall s", "CPU s", "Peak MB"], rows)


def row(folder, title, command):
    progress(title)
    return [title, *cells(measure(command, folder, statuses=(0, 4)))]


def audits(folder, pages):
    yield row(folder, "`audit FOLDER`", webcrawl("audit", "public", "-s", "JOBDIR=audited", "-O", "a.csv"))
    stored = webcrawl("audit", "--crawl", "audited")
    yield row(folder, "`audit --update-baseline`", [*stored, "--baseline", "known.txt", "--update-baseline"])
    yield row(folder, "`audit --baseline`", [*stored, "--baseline", "known.txt"])
    yield row(folder, "`audit --built-from`", [*stored, "--built-from", "sources", "-O", "a.csv"])
    if (traced := (folder / "a.csv").read_text().count(".md:")) != len(range(0, pages, 10)):
        raise BenchmarkError(f"{traced} broken links were traced to their sources")


def corpus(folder, pages):
    yield row(folder, "The crawl for a corpus", webcrawl(*_CORPUS))
    for number in (edited := range(0, pages, 100)):
        write_page(folder, number, pages, last_words="It has been edited.")
    yield row(folder, "The same, after edits", webcrawl(*_CORPUS))
    export = webcrawl("export", "corpus")
    yield row(folder, "`export corpus`", [*export, "corpus.jsonl"])
    yield row(folder, "`export corpus` as Parquet", [*export, "corpus.parquet"])
    yield row(folder, "`export corpus` as a folder of Markdown", [*export, "corpus:md"])
    yield row(folder, "`export corpus --chunks 500`", [*export, "chunks.jsonl", "--chunks", "500"])
    yield row(folder, "`export corpus --since 1`", [*export, "since.jsonl", "--since", "1"])
    yield row(folder, "Both together", [*export, "both.jsonl", "--since", "1", "--chunks", "500"])
    yield row(folder, "`run.documents()`", python("run.documents()"))
    counts = count_lines(folder / "corpus.jsonl"), count_lines(folder / "since.jsonl")
    if counts != (pages, len(edited)):
        raise BenchmarkError(f"the corpus has {counts[0]} documents, of which {counts[1]} have changed")


def _path(number):
    return f"{number // 1000}/{WORDS[number % len(WORDS)]}-{number}" if number else "index"


def write_page(folder, number, pages, last_words=""):
    """Write a page and its source. One page in ten has a broken link."""
    chance = random.Random(number)
    links = [(_path(target), WORDS[target % len(WORDS)]) for target in Shape(size=pages).targets(number)]
    links += [(f"gone/{number}", "missing")] * (number % 10 == 0)
    title = " ".join(chance.choices(WORDS, k=3))
    markdown, html = f"# {title}\n\n", f"<!DOCTYPE html><title>{title}</title><main><h1>{title}</h1>"
    for heading in chance.choices(WORDS, k=3):
        text = " ".join(f"{' '.join(chance.choices(WORDS, k=10)).capitalize()}." for _ in range(10))
        markdown += f"## {heading}\n\n{text}\n\n"
        html += f'\n<h2 id="{heading}">{heading}</h2><p>{text}'
    markdown += "".join(f"- [{text}](/{path}.md)\n" for path, text in links) + f"\n{last_words}"
    html += "<ul>" + "".join(f'\n<li><a href="/{path}.html">{text}</a>' for path, text in links)
    files = {
        f"sources/{_path(number)}.md": markdown,
        f"public/{_path(number)}.html": f"{html}</ul>{last_words}",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
