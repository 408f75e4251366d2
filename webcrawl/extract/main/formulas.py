"""Keeps the meaning of formulas, powers and footnote marks, which would run into their neighbours as plain text."""

import re

from turbohtml import Element, Text

FORMULA = "data-formula"  # marks an element whose text is TeX between dollars
_DELIMITED = re.compile(r"\\\((.*)\\\)|(?:\\\[|\$\$)(.*?)(?:\\\]|\$\$)|(\\begin\{.*)", re.DOTALL)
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
# A power or a footnote's number, but not the ending of 1st or 2e.
_SHORT_MARK = re.compile(r"(?!(?:st|nd|rd|th|er|re|e|o|a)$)[-+\u2212\u2013\w/.,]{1,9}")
_FOOTNOTE_LINK = "a[href*='#']:is([class*=footnote i],[role=doc-noteref]):not(sup *,:has(sup))"
_COMMENT = re.compile(r"(?<!\\)%.*")
_SPECIAL = re.compile(r"[{}%#&$]")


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
        element.remove(".eqno")
        picture = element if element.tag == "img" else element.select_one("img[alt]")
        if picture and not element.text.strip():  # with text, it is a page or a box about mathematics
            _replace(element, picture.attr("alt") or "", element.tag == "div")
        elif found := _DELIMITED.fullmatch(element.text.strip()):
            _replace(element, found[found.lastindex or 0], found.lastindex != 1)
    for link in body.select(_FOOTNOTE_LINK):
        if link.text.strip().isdecimal():
            link.text = f"[{link.text.strip()}]"
    for mark in body.select(":is(sup,sub):not(pre *)"):
        _set_apart(mark)


def _replace(element: Element, tex: str, is_display: bool) -> None:
    if (tex := " ".join(_COMMENT.sub("", tex).split())) and element.parent:
        dollars = "$$" if is_display else "$"
        element.replace_with(
            Element("div" if is_display else "span", {FORMULA: ""}, [Text(dollars + tex + dollars)])
        )


def _as_tex(element: Element, depth: int) -> str:
    children = [one for one in element.children if isinstance(one, Element) and "annotation" not in one.tag]
    if not children or depth > _DEEPEST:
        return _SPECIAL.sub(r"\\\g<0>", element.text.strip())
    parts = [_as_tex(child, depth + 1) for child in children]
    if pattern := _TEX.get(element.tag):
        if children[0].tag == "mrow" and pattern.startswith("{0}"):
            parts[0] = f"{{{parts[0]}}}"
        return pattern.format(*parts, "", "")
    opening, between, closing = _AROUND.get(element.tag, ("", "", ""))
    return opening + between.join(parts) + closing


def _set_apart(mark: Element) -> None:
    """Write 10<sup>6</sup> as 10^6, and a footnote's link as [6], or each would join the number before it."""
    text, links = mark.text.strip(), mark.select("a[href]")
    if not _SHORT_MARK.fullmatch(text):
        return
    before = mark.previous_sibling.text[-1:] if mark.previous_sibling else ""
    if mark.tag == "sup" and (links or mark.closest("a[href*='#']")):
        for part in links or [mark]:
            part.text = f"[{part.text.strip()}]"
    elif before.isdigit() or (
        mark.tag == "sup" and (before.isalpha() or before == ")") and not text.isupper()
    ):
        is_one = re.fullmatch(r"[-+\u2212\u2013]?\d+|\w", text)
        mark.text = ("^" if mark.tag == "sup" else "_") + (text if is_one else f"({text})")
