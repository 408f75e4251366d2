"""Removes what surrounds a page's text: menus, footers, controls and cookie notices."""

import re

from turbohtml import Document, Element, Node

_BY_ROLE = (
    "script,style,template,noscript,iframe,svg,nav,select,dialog,del:has(+ ins),"
    "[hidden]:not([role=tabpanel],[hidden=until-found]),"
    "footer:not(blockquote footer,.footnotes),button:not(:is(h2,h3,h4,h5,h6,dt) > [aria-expanded]),"
    # While a dialog is open, the wrapper of the whole page is hidden from screen readers.
    "[aria-hidden=true]:not(main,[role=main],:has(main,[role=main],h1)),"
    "aside:not([role=note],[role=doc-footnote],.footnote,.footnotes,.footnote-list,.topic,.admonition,:has(pre)),"
    "[role=navigation],[role=banner],[role=contentinfo],[role=search],[role=menu],[role=tablist],"
    "rt,rp,annotation,annotation-xml,"  # a ruby reading or a formula's source would be spliced into its word
    "body>header,.navheader,.navfooter,.breadcrumb,.breadcrumbs,.sr-only,.visually-hidden"
)
_UNSEEN = "[style*='display:none' i],[style*='display: none' i]"
# What older pages call their furniture. Such a name on a wrapper of the whole text means a layout.
_NAMED = ",".join(
    f"#{name},.{name}"
    for name in """menu nav navbar navigation sidebar widget-area footer masthead comment-respond share sharedaddy
    ad ads advert related""".split()  # noqa: SIM905
)
_POPUP = "[role=dialog],[role=alertdialog]"
_MAYBE_NOTICE = f"{_POPUP},[id*=cookie i],[class*=cookie i],[id*=consent i],[class*=consent i]"
# "cookie" alone is not enough: a manual has sections with ids such as cookie-objects.
_NOTICE_NAME = re.compile(
    r"(?:cookies?|consent)[-_]*(?:banner|bar|consent|dialog|law|message|modal|noti|overlay|popup|sdk|warning)",
    re.IGNORECASE,
)


def remove_furniture(tree: Document) -> None:
    """Removes what is furniture wherever it stands, even if no text is left."""
    tree.remove(_BY_ROLE)
    for element in tree.select(_MAYBE_NOTICE):
        is_notice = element.matches(_POPUP) or _NOTICE_NAME.search(
            f"{element.attr('id')} {element.attr('class')}"
        )
        # A wrapper of the whole page may carry the notice's state as a class.
        if (
            is_notice
            and element.tag not in ("html", "body")
            and not element.select_one("main,article,h1,pre")
        ):
            element.extract()


def remove_named_furniture(root: Node) -> None:
    """Removes what a name or a style suggests is furniture, unless it holds half of the text, or code."""
    found = [e for e in root.select(f"{_NAMED},{_UNSEEN},form") if e.tag in ("div", "ul", "form", "td", "p")]
    half = len(root.text) / 2 if found else 0
    for element in found:
        if len(element.text) < half and not element.select_one("pre") and not _is_data_cell(element):
            element.extract()


def _is_data_cell(element: Element) -> bool:
    """Without it, the rest of its row would stand under the wrong headings."""
    table = element.closest("table") if element.tag == "td" and not element.matches(_UNSEEN) else None
    return table is not None and table.select_one("th") is not None and table.select_one("table") is None
