"""What a page says of itself, and the flaws that can be told from it alone."""

import json
import re

from turbohtml import Element, Text

from webcrawl.extract.document import Document
from webcrawl.extract.targets import label_of
from webcrawl.extract.text import one_line, without_controls
from webcrawl.items import Page
from webcrawl.urls.hosts import host_of, is_local

_MEDIA = ("img", "source", "embed", "iframe", "video", "audio")
_LOOKED_AT = ("h1", "form", "pre", *_MEDIA)
_NEEDS_NO_ALT = "[aria-label],[aria-labelledby],[aria-hidden=true],[role=presentation],[role=none]"
# By a script, or by the browser.
_FILLED_LATER = "[data-src],[data-srcset],[srcset],[data-lazy-src],[srcdoc],[name],[id],[hidden]"
_MOST_IMAGES = 20
_WRAPPED = re.compile(
    r"^\s*(?://\s*|/\*\s*)?(?:<!\[CDATA\[|<!--)(?:\s*\*/)?|(?://\s*|/\*\s*)?(?:\]\]>|-->)(?:\s*\*/)?\s*$"
)
_INDENTED = re.compile(r"^[ \t]+\S.*", re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"(?i:lorem ipsum,? dolor)|(?<![\w\\^_{}])\{\{[-<%]? ?[.$]?[A-Za-z_][^{}\\]{0,80}\}\}"
    r"|\{%-? ?[a-z]+\b[^{}]{0,80}%\}|<%=.{1,80}?%>"
)
# Where a placeholder is an example or a formula.
_AS_MEANT = "pre,code,kbd,samp,tt,var,textarea,math,.math,.arithmatex,.code,[v-pre]"
_FILLED_BY_SCRIPT = "[v-cloak],[ng-app],[data-ng-app],[x-data],#app"


def read_facts(page: Page, document: Document) -> None:
    if root := document.tree.root:
        page.lang = one_line(root.attr("lang") or root.attr("xml:lang") or "")
    found: dict[str, list[Element]] = {tag: [] for tag in _LOOKED_AT}
    for element in document.tree.iter_elements(_LOOKED_AT):
        found[element.tag].append(element)
    _read_head(page, document)
    _read_headings(page, document, found["h1"])
    _read_scripts(page, document)
    for tag in _MEDIA:
        for element in found[tag]:
            _read_picture(page, document, element)
    for form in found["form"]:
        _check_form(document, form)
    if document.reading.visible_text and found["pre"]:
        lines = _INDENTED.findall("\n".join([block.text for block in found["pre"]]))
        page.code = without_controls("\n".join(lines))


def _read_head(page: Page, document: Document) -> None:
    has_viewport = False
    for meta in document.metas:
        name = (meta.attr("name") or "").lower()
        has_viewport |= name == "viewport"
        if name == "description":
            page.description = page.description or one_line(meta.attr("content") or "")
    if not has_viewport:
        document.note_flaw("missing_viewport", "no viewport meta tag")
    if len(titles := document.titles) > 1:
        document.note_flaw("multiple_titles", f"{len(titles)} <title> elements", titles[1])
    elif titles and titles[0].closest("body"):
        document.note_flaw("outside_head", "its <title> is in <body>", titles[0])


def _read_headings(page: Page, document: Document, headings: list[Element]) -> None:
    for heading in headings:
        for line_break in list(heading.iter_elements("br")):
            line_break.insert_before(Text(" "))
        if text := one_line(heading.text) or label_of(heading):
            page.h1 = text.removesuffix("¶").rstrip()  # a manual's link to the heading
            break
    if len(headings) > 1:
        document.note_flaw("multiple_h1", f"{len(headings)} <h1> elements", headings[1])


def _read_scripts(page: Page, document: Document) -> None:
    hosts = set()
    for script in document.scripts:
        if (source := script.attr("src")) is not None:
            if "//" in source and (url := document.base.resolve(source)):
                hosts.add(host_of(url))
            elif not source.strip() and not script.matches(_FILLED_LATER):
                document.note_flaw("empty_target", "a <script> has an empty src", script)
        elif (script.attr("type") or "").strip().lower() == "application/ld+json" and script.text.strip():
            try:
                # Search engines allow line breaks in strings, so the parser is not strict.
                block = json.loads(_WRAPPED.sub("", script.text), strict=False, parse_constant=_refuse)
                document.json_ld.append(block)
            except (ValueError, RecursionError) as error:
                document.note_flaw("invalid_json_ld", f"it is no JSON: {error}", script)
    if hosts:
        page.script_hosts = sorted(hosts - {host_of(page.url)})


def _refuse(constant: str) -> None:
    """Python takes NaN and Infinity for JSON."""
    raise ValueError(f"{constant} is no value")


def _read_picture(page: Page, document: Document, element: Element) -> None:
    source = element.attr("src")
    if source is not None and not source.strip() and not element.matches(_FILLED_LATER):
        document.note_flaw("empty_target", f"an empty src in <{element.tag}>", element)
    lacks_alt = element.attr("alt") is None and element.tag == "img"
    if lacks_alt and len(page.images_without_alt) < _MOST_IMAGES and not element.matches(_NEEDS_NO_ALT):
        page.images_without_alt.append(one_line(source or element.attr("data-src") or "")[:200])


def _check_form(document: Document, form: Element) -> None:
    action = form.attr("action") or ""
    target = document.base.resolve(action) if action else document.url
    if not target or is_local(target):
        return
    if document.url.startswith("https:") and (
        target.startswith("http:") or form.select_one("[formaction^='http:']")
    ):
        document.note_flaw("insecure_form", "a form is sent over http", form, action)
    elif document.url.startswith("http:") and form.select_one("input[type=password i]"):
        document.note_flaw("insecure_form", "a password is asked for over http", form)


def _may_hold_placeholder(text: bytes) -> bool:
    """Looking for one byte is many times as fast as looking for two, so that comes first."""
    has_braces = b"{" in text and b"{{" in text
    return has_braces or b"psum" in text or (b"%" in text and (b"{%" in text or b"<%=" in text))


def check_placeholders(document: Document, visible: bytes) -> None:
    """`visible` is the page's text without white space."""
    if found := _PLACEHOLDER.search(document.title):
        document.note_flaw("placeholder", f"its title has {found[0]}", document.titles[0])
    elif _may_hold_placeholder(visible) and (body := document.body):
        for node in body.descendants:
            found = _PLACEHOLDER.search(node.text) if isinstance(node, Text) else None
            as_meant = _AS_MEANT if found and found[0][0].isalpha() else f"{_AS_MEANT},{_FILLED_BY_SCRIPT}"
            if found and isinstance(parent := node.parent, Element) and not parent.closest(as_meant):
                document.note_flaw("placeholder", f"its text has {found[0]}", parent)
                return
