"""Reads the text that `sample` names."""

import re
from functools import cache
from pathlib import Path

from webcrawl.errors import UsageError
from webcrawl.options.files import read_bytes, read_text


@cache
def read_sample(path: Path) -> str:
    import turbohtml

    from webcrawl.extract.main.text import main_text
    from webcrawl.extract.metadata import read_metadata

    text = read_text("sample", path)
    if text.startswith(("%PDF-", "{\\rtf")):
        raise UsageError(f"sample {path} is neither text nor HTML. Save it as plain text.")
    if path.suffix.lower() in (".html", ".htm", ".xhtml") or re.match(r"\s*<[!?a-zA-Z]", text):
        tree = turbohtml.parse(read_bytes("sample", path))
        text = main_text(tree, read_metadata(tree, tree.json_ld())).text
    elif "\ufffd" in text:
        raise UsageError(f"sample {path} is not UTF-8. Save it as UTF-8.")
    if not re.search(r"[^\W\d_]", text):
        raise UsageError(f"sample {path} has no words. Put a few paragraphs on your subject in it.")
    return text
