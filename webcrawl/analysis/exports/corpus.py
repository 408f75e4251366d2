"""The main text of the pages that the filters accepted."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from webcrawl.analysis.output import Output
from webcrawl.analysis.tables import write_table
from webcrawl.analysis.wording import timestamp
from webcrawl.errors import OutputError, UsageError
from webcrawl.policies.similarity import Subject, terms
from webcrawl.store.database import Database
from webcrawl.store.entries import FIRST
from webcrawl.store.reading import RunReader
from webcrawl.store.runs import Run
from webcrawl.store.versions import Versions


class DocumentRow(msgspec.Struct, kw_only=True, gc=False):
    url: str
    title: str
    text: str
    language: str
    fetched_at: str
    score: float
    sha256: str


class Corpus:
    """Texts are read one at a time, as often as needed: a corpus may not fit in memory."""

    def __init__(self, db: Database, run: Run, *, sample: str, top: int | None) -> None:
        if not run.options.get("corpus"):
            raise UsageError(f"run {run.id} kept no text. Crawl again with -a corpus=yes.")
        sample = sample or run.options.get("sample_text", "")
        if top and not sample:
            raise UsageError("--top needs a sample to compare with. Add --sample FILE.")
        self._versions = Versions(db)
        self._documents = RunReader(db, run.id).documents()
        # Start URLs go first whatever the ranker thinks, so their stored score means nothing.
        self._scores = {url: score if abs(score) < FIRST else 0.0 for url, _, _, score in self._documents}
        if sample:
            self._score_by(Subject(sample))
        if top:
            self._documents = sorted(self._documents, key=lambda document: -self._scores[document[0]])[:top]

    def _score_by(self, subject: Subject) -> None:
        for row in self.rows():
            subject.learn(terms(f"{row.title} {row.text}"))
        for row in self.rows():
            self._scores[row.url] = round(subject.likeness(terms(f"{row.title} {row.text}")), 6)

    def rows(self) -> Iterable[DocumentRow]:
        for url, version, checked, _ in self._documents:
            page = self._versions.page(url, version)
            yield DocumentRow(
                url=url,
                title=page.title,
                text=page.text,
                language=page.language,
                fetched_at=timestamp(checked),
                score=self._scores[url],
                sha256=hashlib.sha256(page.text.encode()).hexdigest(),
            )


def export_corpus(corpus: Corpus, output: Output) -> None:
    write_table(output, DocumentRow, corpus.rows())


def export_corpus_folder(corpus: Corpus, folder: Path) -> int:
    """Returns how many other .txt files the folder holds. They may be the user's, so they stay."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(folder, error) from None
    others = set(folder.glob("*.txt"))
    for row in corpus.rows():
        path = folder / _file_name(row.url)
        Output(str(path), "txt").write(row.text)
        others.discard(path)
    return len(others)


def _file_name(url: str) -> str:
    """The hash keeps apart URLs that differ only in case, in punctuation or far along."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    return f"{slug}-{hashlib.sha256(url.encode()).hexdigest()[:10]}.txt"
