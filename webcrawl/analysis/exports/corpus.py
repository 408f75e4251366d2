"""The main text of the pages that the filters accepted."""

import hashlib
import json
import re
from collections.abc import Iterable

import msgspec

from webcrawl.analysis.output import Folder, Output
from webcrawl.analysis.tables import write_table
from webcrawl.analysis.wording import timestamp
from webcrawl.errors import OutputError, UsageError
from webcrawl.extract.markdown import text_to_markdown
from webcrawl.policies.similarity import Subject, terms
from webcrawl.store.database import Database
from webcrawl.store.entries import FIRST
from webcrawl.store.reading import RunReader
from webcrawl.store.runs import Run
from webcrawl.store.versions import Versions

# YAML reads these as line breaks, even within quotes, or refuses them.
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class DocumentRow(msgspec.Struct, kw_only=True, gc=False):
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
                markdown=page.markdown
                or text_to_markdown(page.text, verbatim=page.content_type == "text/plain"),
                author=page.author,
                published=page.published,
                description=page.description,
                canonical=page.canonical,
            )


def export_corpus(corpus: Corpus, output: Output) -> None:
    write_table(output, DocumentRow, corpus.rows())


def export_corpus_folder(corpus: Corpus, folder: Folder) -> int:
    """Returns how many other files of its format the folder holds. They may be the user's, so they stay."""
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(folder.path, error) from None
    others = set(folder.path.glob(f"*.{folder.format}"))
    for row in corpus.rows():
        path = folder.path / f"{_file_stem(row.url)}.{folder.format}"
        text = f"---\n{_front_matter(row)}---\n\n{row.markdown}\n" if folder.format == "md" else row.text
        Output(str(path), folder.format).write(text)
        others.discard(path)
    return len(others)


def _front_matter(row: DocumentRow) -> str:
    """A JSON string is a quoted YAML string, so a title can neither add a key nor end the block."""
    fields = msgspec.structs.asdict(row)
    lines = "".join(
        f"{name}: {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in fields.items()
        if name not in ("text", "markdown", "sha256", "score") and value
    )
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", lines) + f"score: {row.score:f}\n"


def _file_stem(url: str) -> str:
    """The hash keeps apart URLs that differ only in case, in punctuation or far along."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    return f"{slug}-{hashlib.sha256(url.encode()).hexdigest()[:10]}"
