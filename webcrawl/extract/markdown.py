"""Writes an element as GitHub-flavoured Markdown, with absolute links."""

from turbohtml import Element, Markdown, Text

from webcrawl.extract.text import without_controls
from webcrawl.urls.resolve import Base

_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"))


def to_markdown(content: Element, base: Base) -> str:
    _make_links_absolute(content, base)
    # A cell cannot hold a fence, and turbohtml would write such a table as raw HTML. So the cell gets the code
    # on one line, and a block of several lines is repeated below the table.
    in_cells, copies = content.select("table pre"), []
    for pre in reversed(in_cells):
        if "\n" in pre.text.strip() and (holder := pre.closest("table")):
            copies.append(Element("pre", children=[Text(pre.text)]))
            holder.insert_after(copies[-1])
        pre.tag = "code"
    markdown = content.to_markdown(_STYLE)
    for pre in in_cells:
        pre.tag = "pre"
    for copy in copies:
        copy.extract()
    if "&#160;" in markdown and "&#160;" not in content.text:  # how turbohtml writes a no-break space
        markdown = markdown.replace("&#160;", "\xa0")
    return without_controls(markdown)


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
        written = element.attr(name)
        if written is not None and (url := base.resolve(written)):
            element.attrs[name] = url
        elif name == "src":
            element.extract()
        elif not (written or "").startswith(("mailto:", "tel:", "ftp://")):
            element.tag = "span"
