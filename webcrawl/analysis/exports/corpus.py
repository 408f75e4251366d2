"""The corpus as a folder, with a file for each document."""

import hashlib
import json
import re

import msgspec

from webcrawl.analysis.corpus import Corpus, Document
from webcrawl.errors import OutputError
from webcrawl.output.destination import Destination, DocumentFolder

# YAML reads these as line breaks, even within quotes, or refuses them.
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def export_corpus_folder(corpus: Corpus, folder: DocumentFolder) -> int:
    """Returns how many other files of its format the folder holds. They may be the user's, so they stay."""
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(folder.path, error) from None
    others = set(folder.path.glob(f"*.{folder.format}"))
    for row in corpus.rows():
        path = folder.path / f"{_file_stem(row.url)}.{folder.format}"
        text = f"---\n{_front_matter(row)}---\n\n{row.markdown}\n" if folder.format == "md" else row.text
        Destination(str(path), folder.format).write(text)
        others.discard(path)
    return len(others)


def _front_matter(row: Document) -> str:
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
