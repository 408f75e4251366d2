"""The main text of the pages that the filters accepted."""

import hashlib
from collections.abc import Iterable

import msgspec

from webcrawl.analysis.wording import timestamp
from webcrawl.errors import UsageError
from webcrawl.extract.main.markdown import text_to_markdown
from webcrawl.items import Heading
from webcrawl.policies.similarity import Subject, terms
from webcrawl.store.database import Database
from webcrawl.store.entries import FIRST
from webcrawl.store.reading import RunReader
from webcrawl.store.runs import Run
from webcrawl.store.versions import Versions


class Document(msgspec.Struct, kw_only=True, gc=False):
    url: str
    title: str
    text: str
    language: str
    fetched_at: str
    score: float
    sha256: str
    markdown: str
    author: str
    published: str
    description: str
    canonical: str
    reserved: list[str]
    license: str


class Corpus:
    """Texts are read one at a time, as often as needed: a corpus may not fit in memory."""

    def __init__(self, db: Database, run: Run, *, sample: str = "", top: int | None = None) -> None:
        if not run.options.get("corpus"):
            raise UsageError(f"run {run.id} has no corpus. Only a crawl with -a corpus=yes keeps one.")
        sample = sample or run.options.get("sample_text", "")
        if top and not sample:
            raise UsageError("--top needs a sample to compare with. Add --sample FILE.")
        self.run = run
        self._versions = Versions(db)
        self.documents = RunReader(db, run.id).documents()
        # Start URLs go first whatever the ranker thinks, so their stored score means nothing.
        self._scores = {url: score if abs(score) < FIRST else 0.0 for url, _, _, score in self.documents}
        if sample:
            self._score_by(Subject(sample))
        if top:
            self.documents = sorted(self.documents, key=lambda document: -self._scores[document[0]])[:top]

    def _score_by(self, subject: Subject) -> None:
        for row in self.rows():
            subject.learn(terms(f"{row.title} {row.text}"))
        for row in self.rows():
            self._scores[row.url] = round(subject.likeness(terms(f"{row.title} {row.text}")), 6)

    def drop_shared(self, other: "Corpus") -> None:
        """Take out of both corpora the documents that are one stored version, and so need no comparing."""
        shared = {one[:2] for one in self.documents} & {one[:2] for one in other.documents}
        for corpus in (self, other):
            corpus.documents = [one for one in corpus.documents if one[:2] not in shared]

    def rows(self) -> Iterable[Document]:
        return (document for document, _ in self.with_headings())

    def with_headings(self) -> Iterable[tuple[Document, list[Heading]]]:
        for url, version, checked, _ in self.documents:
            page = self._versions.page(url, version)
            document = Document(
                url=url,
                title=page.title,
                text=page.text,
                language=page.language,
                fetched_at=timestamp(checked),
                score=self._scores[url],
                sha256=hashlib.sha256(page.text.encode()).hexdigest(),
                markdown=page.markdown
                or text_to_markdown(page.text, verbatim=page.content_type == "text/plain"),
                author=page.author,
                published=page.published,
                description=page.description,
                canonical=page.canonical,
                reserved=page.reserved,
                license=page.license,
            )
            yield document, page.headings
