"""Writes an element as GitHub-flavoured Markdown, with absolute links."""

import copy
import re
import secrets

from turbohtml import Element, Markdown, Text

from webcrawl.extract.main.blocks import HEADINGS
from webcrawl.extract.main.formulas import FORMULA
from webcrawl.extract.main.idioms import write_as_manuals_mean
from webcrawl.extract.text import one_line, without_controls
from webcrawl.items import Heading
from webcrawl.urls.resolve import Base

_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_MARK = secrets.token_hex(8)  # which no page can guess
_FORMULA_MARK = re.compile(rf"{_MARK}f(\d+);")
_HEADING_MARK = re.compile(rf"{_MARK}h(\d+);")
_LAZY = ("data-src", "data-lazy-src", "data-original")


def to_markdown(content: Element, base: Base) -> tuple[str, list[Heading]]:
    """Return it with its headings. `content` is left as it was."""
    content = copy.deepcopy(content)
    write_as_manuals_mean(content)
    _make_links_absolute(content, base)
    # The writer would escape a formula, and knows no heading's id. So each stands as a mark while it writes.
    formulas = [formula.text for formula in content.select(f"[{FORMULA}]")]
    for number, formula in enumerate(content.select(f"[{FORMULA}]")):
        formula.text = f"{_MARK}f{number};"
    headings = [heading for heading in content.iter_elements(HEADINGS) if heading.text.strip()]
    names = [(one_line(heading.text), _fragment_of(heading)) for heading in headings]
    for number, heading in enumerate(headings):
        heading.append(Text(f"{_MARK}h{number};"))
    # A cell cannot hold a fence, and turbohtml would write such a table as raw HTML. So the cell gets the code
    # on one line, and a block of several lines is repeated below the table.
    for pre in reversed(content.select("table pre")):
        if "\n" in pre.text.strip() and (holder := pre.closest("table")):
            holder.insert_after(copy.deepcopy(pre))
        pre.text, pre.tag = pre.text, "code"
    markdown = content.to_markdown(_STYLE)
    if "&#160;" in markdown and "&#160;" not in content.text:  # how turbohtml writes a no-break space
        markdown = markdown.replace("&#160;", "\xa0")
    return _without_marks(without_controls(markdown), formulas, names)


def _without_marks(
    markdown: str, formulas: list[str], names: list[tuple[str, str]]
) -> tuple[str, list[Heading]]:
    def filled(text: str, *, in_table: bool = False) -> str:
        return _FORMULA_MARK.sub(lambda mark: _safe(formulas[int(mark[1])], in_table), text)

    lines, headings = markdown.split("\n"), []
    for number, line in enumerate(lines):
        if _MARK in line:
            if line.startswith("#") and (mark := _HEADING_MARK.search(line)):
                text, fragment = names[int(mark[1])]
                headings.append((number, filled(text), fragment))
            lines[number] = filled(_HEADING_MARK.sub("", line).rstrip(), in_table=line.startswith("|"))
    return "\n".join(lines), headings


def _safe(formula: str, is_in_table: bool) -> str:
    """To a reader that knows no formulas, < would begin a tag, ]( a link, and | the next cell."""
    formula = re.sub(r"<(?=\S)|\](?=\()", r"\g<0> ", without_controls(formula))
    return formula.replace("|", "\\|") if is_in_table else formula


def _fragment_of(heading: Element) -> str:
    """Return the heading's id, or that of an anchor in it, or of the section that it opens."""
    inner = heading.select_one("[id],a[name]")
    if name := heading.attr("id") or (inner and (inner.attr("id") or inner.attr("name"))):
        return name
    element = heading
    while isinstance(parent := element.parent, Element) and not any(
        node.text.strip() for node in element.previous_siblings
    ):
        if name := parent.attr("id"):
            return name
        element = parent
    return ""


def text_to_markdown(text: str, *, verbatim: bool) -> str:
    """For a document with no markup: one fenced block, or paragraphs in which nothing reads as markup."""
    parts, tag = ([text], "pre") if verbatim else (text.split("\n\n"), "p")
    return Element("div", children=[Element(tag, children=[Text(part)]) for part in parts]).to_markdown(
        _STYLE
    )


def _make_links_absolute(content: Element, base: Base) -> None:
    """A link or a picture at another kind of address, such as javascript: or data:, loses the address."""
    for element in list(content.iter_elements(("a", "img"))):
        name = "href" if element.tag == "a" else "src"
        written = element.attr(name) if name == "href" else _real_address(element)
        if written is not None and (url := base.resolve(written)):
            element.attrs[name] = url
        elif name == "src":
            element.extract()
        elif not (written or "").startswith(("mailto:", "tel:", "ftp://")):
            element.tag = "span"


def _real_address(picture: Element) -> str | None:
    """A lazy picture's src is a stand-in, until a script puts the real one there."""
    address = next(filter(None, map(picture.attr, (*_LAZY, "src"))), None)
    if address and not address.startswith("data:"):
        return address
    source = (holder := picture.closest("picture")) and holder.select_one("source[srcset]")
    candidates = (
        picture.attr("data-srcset") or picture.attr("srcset") or (source and source.attr("srcset")) or ""
    )
    return next(iter(candidates.split()), "").rstrip(",") or None
