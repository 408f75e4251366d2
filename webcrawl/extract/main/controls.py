"""Turns the labels of tabs and of folding buttons into text, which the panels would make no sense without."""

from turbohtml import Element, Text

from webcrawl.extract.text import one_line

# A set of labels, one label, and one of the panels beside that set. The second is how Python-Markdown writes tabs.
_TABS = (("[role=tablist]", "[role=tab]", "[role=tabpanel]"), (".tabbed-labels", "label", ".tabbed-block"))
_FOLDS = (
    "[aria-expanded]:not([aria-haspopup]),[data-toggle=collapse],[data-bs-toggle=collapse],"
    "[class*=accordion i],[class*=faq i]"
)
_IN_A_LINE = "h1,h2,h3,h4,h5,h6,dt,summary"
_MOST_STEPS_UP = 3


def keep_labels(body: Element) -> None:
    for labels, label, panel in _TABS:
        for tabs in body.select(labels):
            _label_panels(tabs, tabs.select(label), panel)
    for label_element in body.select("input[type=radio] + label:has(+ div pre, + div p)"):
        label_element.tag = "p"
    for button in body.select("button"):
        words = button.text.split()
        # A sign such as + may follow the question mark.
        is_question = any(word.endswith(("?", "\uff1f")) for word in words[-2:])
        if words and (is_question or button.matches(_FOLDS)) and button.attr("role") != "tab":
            in_heading = button.closest(_IN_A_LINE)
            if (
                in_heading
                or is_question
                or len(words) > 2
                or button.matches("[aria-controls],[class*=accordion i]")
            ):
                button.tag = "span" if in_heading else "div"


def _label_panels(tabs: Element, labels: list[Element], selector: str) -> None:
    """Without aria-controls they come in the same order. Where all tabs filter one panel, they label nothing."""
    around, panels = tabs, list[Element]()
    for _ in range(_MOST_STEPS_UP):
        around = around.parent if isinstance(around.parent, Element) else around
        if panels := around.select(selector):
            break
    by_id = {panel.attr("id"): panel for panel in panels if panel.attr("id")}
    named = [by_id[name] for label in labels if (name := label.attr("aria-controls")) in by_id]
    # A panel may hold tabs of its own.
    panels = list(dict.fromkeys(named)) or [panel for panel in panels if panel.parent == panels[0].parent]
    if len(panels) == len(labels) > 1:
        for label, panel in zip(labels, panels, strict=True):
            if text := one_line(label.text):
                panel.insert(0, Element("p", children=[Element("strong", children=[Text(text)])]))
        tabs.extract()
