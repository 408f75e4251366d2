"""The corpus as rows, as a folder with a file for each document, or as one Markdown file."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import msgspec

from webcrawl.analysis.chunks import Chunk, chunks_of
from webcrawl.analysis.corpus import Corpus, Document
from webcrawl.analysis.updates import ChunkUpdate, DocumentUpdate, updates
from webcrawl.errors import OutputError
from webcrawl.output.destination import Destination, DocumentFolder
from webcrawl.output.duck import Duck
from webcrawl.output.table import Table

# YAML reads these as line breaks, even within quotes, or refuses them.
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_IN_FRONT = ("text", "markdown", "sha256", "score", "fetched_at")  # the last two differ in every run


def corpus_table(duck: Duck, corpus: Corpus, earlier: Corpus | None, size: int | None) -> Table:
    """Return the documents, or with a `size` their chunks. With an `earlier` corpus, only those that differ."""
    rows: Callable[[Corpus], Iterable[Any]] = partial(chunks_of, size=size) if size else Corpus.rows
    if earlier is None:
        return Table.of(duck, Chunk if size else Document, rows(corpus))
    corpus.drop_shared(earlier)
    changed = updates(partial(rows, earlier), rows(corpus), is_whole=corpus.run.state == "finished")
    return Table.of(duck, ChunkUpdate if size else DocumentUpdate, changed)


def export_corpus_folder(corpus: Corpus, folder: DocumentFolder) -> int:
    """Returns how many other files of its format the folder holds. They may be the user's, so they stay."""
    # The list of what was written is this crawl's own, so that several crawls can share a folder.
    crawl = hashlib.sha256(repr(corpus.run.options["start_urls"]).encode()).hexdigest()[:10]
    listing = folder.path / f".webcrawl-{crawl}-{folder.format}"
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        present = {path.name for path in folder.path.glob(f"*.{folder.format}")}
        earlier = present.intersection(listing.read_text("utf-8").split() if listing.exists() else ())
        written = {_write(row, folder) for row in corpus.rows()}
        gone = earlier - written if corpus.run.state == "finished" else set()
        for name in gone:
            (folder.path / name).unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(folder.path, error) from None
    Destination(str(listing), "txt").write_lines(sorted((earlier | written) - gone))
    return len(present - earlier - written)


def _write(row: Document, folder: DocumentFolder) -> str:
    """Return the file's name. One that would not change is not touched."""
    path = folder.path / f"{_file_stem(row.url)}.{folder.format}"
    text = _with_front_matter(row) if folder.format == "md" else row.text
    if not (path.is_file() and path.read_bytes() == text.encode()):
        Destination(str(path), folder.format).write(text)
    return path.name


def export_corpus_markdown(corpus: Corpus, destination: Destination) -> None:
    destination.write_lines(map(_with_front_matter, corpus.rows()))


def _with_front_matter(row: Document) -> str:
    return f"---\n{_front_matter(row)}---\n\n{row.markdown}\n"


def _front_matter(row: Document) -> str:
    """A JSON string is a quoted YAML string, so a title can neither add a key nor end the block."""
    fields = msgspec.structs.asdict(row)
    lines = "".join(
        f"{name}: {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in fields.items()
        if name not in _NOT_IN_FRONT and value
    )
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", lines)


def _file_stem(url: str) -> str:
    """The hash keeps apart URLs that differ only in case, in punctuation or far along."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    return f"{slug}-{hashlib.sha256(url.encode()).hexdigest()[:10]}"
