"""Keeps the meaning of formulas, powers and footnote marks, which would run into their neighbours as plain text."""

import re

from turbohtml import Element, Text

from webcrawl.extract.text import one_line

FORMULA = "data-formula"  # marks an element whose text is TeX between dollars
_DELIMITED = re.compile(r"\\\((.*)\\\)|(?:\\\[|\$\$)(.*?)(?:\\\]|\$\$)|(\\begin\{.*)")
_TEX = {
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": "{0}^{{{1}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
_AROUND = {
    "msqrt": ("\\sqrt{", "", "}"),
    "mfenced": ("(", ",", ")"),
    "mtable": ("\\begin{matrix}", " \\\\ ", "\\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_DEEPEST = 40
_A_NUMBER = re.compile(r"[-+\u2212]?\d+(?:[.,]\d+)?|[nkx]")


def keep_formulas(body: Element) -> None:
    for math in body.select("math"):
        source = math.select_one("annotation[encoding*=tex i]")
        tex = source.text if source else math.attr("alttext") or _as_tex(math, 0)
        # KaTeX and MediaWiki put a drawing of the formula beside it.
        _replace(
            math.closest(".katex,.mwe-math-element,mjx-container") or math,
            tex,
            math.attr("display") == "block",
        )
    for element in body.select(".math,.arithmatex,img.latex"):
        if picture := element if element.tag == "img" else element.select_one("img[alt]"):
            _replace(element, picture.attr("alt") or "", element.tag == "div")
            continue
        element.remove(".eqno")
        if found := _DELIMITED.fullmatch(one_line(element.text)):
            _replace(element, found[found.lastindex or 0], found.lastindex != 1)
    for mark in body.select(":is(sup,sub):not(pre *)"):
        _set_apart(mark)


def _replace(element: Element, tex: str, is_display: bool) -> None:
    if (tex := " ".join(tex.split())) and element.parent:
        dollars = "$$" if is_display else "$"
        element.replace_with(
            Element("div" if is_display else "span", {FORMULA: ""}, [Text(dollars + tex + dollars)])
        )


def _as_tex(element: Element, depth: int) -> str:
    children = [one for one in element.children if isinstance(one, Element) and "annotation" not in one.tag]
    if not children or depth > _DEEPEST:
        return element.text.strip()
    parts = [_as_tex(child, depth + 1) for child in children]
    if pattern := _TEX.get(element.tag):
        return pattern.format(*parts, "", "")
    opening, between, closing = _AROUND.get(element.tag, ("", "", ""))
    return opening + between.join(parts) + closing


def _set_apart(mark: Element) -> None:
    """Write 10<sup>6</sup> as 10^6, and a footnote's link as [6], or each would join the number before it."""
    text, link = mark.text.strip(), mark.select_one("a[href]") or mark.closest("a[href*='#']")
    if not _A_NUMBER.fullmatch(text):
        return
    before = mark.previous_sibling.text[-1:] if mark.previous_sibling else ""
    if link and mark.tag == "sup":
        (mark.select_one("a") or mark).text = f"[{text}]"
    elif before.isdigit() or (mark.tag == "sup" and (before.isalpha() or before == ")")):
        mark.text = ("^" if mark.tag == "sup" else "_") + text
