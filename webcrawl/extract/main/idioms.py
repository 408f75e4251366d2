"""Rewrites the markup that documentation generators use as the elements that Markdown has for the same things."""

import re

from turbohtml import Element, Text

from webcrawl.extract.text import one_line

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:(?:language|lang|highlight(?:-source)?)-|brush: ?|sourceCode )([\w+#.-]{1,30})"
)
# Sphinx's default is Python.
_SPELLINGS = {"default": "python", "python3": "python", "none": "", "plaintext": "text", "nohighlight": ""}
_ADMONITION = (
    ".admonition,.callout,.markdown-alert,.theme-admonition,.custom-block,details[class],"
    "div:is(.note,.tip,.warning,.caution,.important,.deprecation-block)"
)
_ITS_TITLE = "summary,.title,[class*=-title],[class*=admonitionHeading],.deprecated-label"
_SIGNATURE = "dt.sig,dl:is(.function,.class,.method,.attribute,.data,.exception) > dt"
_WRAPPERS = 4  # around a <pre>, any of which may name its language


def write_as_manuals_mean(content: Element) -> None:
    for block in content.select("pre"):
        _name_language(block)
    for listing in content.select("ul:has(> li > section)"):  # Javadoc's sections are the items of lists
        for part in (listing, *listing.select("li:has(> section)")):
            part.tag = "div"
    for box in content.select(_ADMONITION):
        _quote(box)
    for signature in content.select(_SIGNATURE):
        _start_section(signature)
    for box in content.select("li input[type=checkbox]"):
        box.replace_with(Text("☑ " if box.attr("checked") is not None else "☐ "))
    for signature in content.select(".member-signature,.type-signature"):
        code = Element("code", {"class": "language-java"}, [Text(_as_code(signature))])
        signature.replace_with(Element("pre", children=[code]))


def _name_language(block: Element) -> None:
    element, language = block.select_one("code") or block, ""
    has_line_numbers = block.closest(".highlighttable")  # whose table adds as many wrappers again
    for _ in range(2 * _WRAPPERS if has_line_numbers else _WRAPPERS):
        found = _LANGUAGE.search(element.attr("class") or "")
        if (
            language := element.attr("data-lang")
            or element.attr("data-language")
            or (found[1] if found else "")
        ):
            break
        element = element.parent if isinstance(element.parent, Element) else element
    language = "mermaid" if block.has_class("mermaid") else language
    language = re.sub(r"[^\w+#.-]", "", _SPELLINGS.get(language, language))
    text = block.text
    block.clear()
    if text.strip():  # a column of line numbers leaves an empty one
        block.append(Element("code", {"class": f"language-{language}"} if language else {}, [Text(text)]))
    else:
        block.extract()


def _quote(box: Element) -> None:
    if box.select_one("h1") or box.closest("td,th"):
        return
    box.tag = "blockquote"
    title = box.select_one(_ITS_TITLE)
    if title and (text := one_line(title.text)) and one_line(box.text).startswith(text):
        title.replace_with(Element("p", children=[Element("strong", children=[Text(text)])]))


def _start_section(signature: Element) -> None:
    """Make the signature a heading, one level below the section or the class that it stands in."""
    above = sum(
        isinstance(one, Element) and one.matches("section,.section,dl,.api") for one in signature.ancestors
    )
    signature.remove(".viewcode-link")
    code = Element("code", children=[Text(one_line(signature.text))])
    signature.clear()
    signature.append(code)
    signature.tag = f"h{min(max(above, 2), 6)}"
    if isinstance(listing := signature.parent, Element):
        listing.tag, listing.attrs["class"] = "div", "api"
        for description in listing.children:
            if isinstance(description, Element) and description.tag == "dd":
                description.tag = "div"


def _as_code(signature: Element) -> str:
    return signature.text.replace("\xa0", " ").replace("\u200b", "").strip()
