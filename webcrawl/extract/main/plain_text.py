"""Writes an element as plain text: paragraphs a blank line apart, a table row to a line, and code verbatim."""

import re
import secrets

from turbohtml import Element, PlainText

from webcrawl.extract.text import without_controls

_LAYOUT = PlainText(bullet="- ")
_BLANK_LINES = re.compile(r"\n\n\n+")
_PADDING = re.compile(r"   (?<=\S   ) *")  # between table cells; a literal start makes the search fast
_MARK = secrets.token_hex(8)  # stands for a code block, and no page can guess it
_MARKED = re.compile(rf"{_MARK}(\d+);")


def plain_text(content: Element) -> str:
    """This empties the code blocks in the tree, so read everything else first."""
    # Code sits out the layout, which would indent it in a list, join its lines in a cell and squeeze its spaces.
    blocks: list[tuple[str, bool]] = []
    for pre in content.select("pre:not(pre pre)"):
        code = without_controls(pre.text).strip("\n")
        pre.text = f"{_MARK}{len(blocks)};"
        blocks.append((code if code.strip() else "", pre.closest("table") is None or "\n" in code))
    text = _PADDING.sub("  ", without_controls(content.to_text(_LAYOUT)))
    text = _BLANK_LINES.sub("\n\n", "\n".join(map(str.rstrip, text.split("\n")))).strip()

    paragraphs: list[str] = []
    first, *rest = _MARKED.split(text)
    run = [first]
    for number, after in zip(rest[::2], rest[1::2], strict=True):
        code, stands_alone = blocks[int(number)]
        if stands_alone:
            paragraphs += ["".join(run).rstrip(), code]
            run = [after.lstrip()]
        else:
            run += [code, after]
    return "\n\n".join(filter(None, [*paragraphs, "".join(run)]))
