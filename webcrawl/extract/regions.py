"""Tells a page's content from its surroundings, by the landmarks of HTML and ARIA, or else by their usual names."""

from turbohtml import Document, Element, Text

from webcrawl.items import Position

LANDMARK_TAGS = ("header", "aside", "footer", "nav", "main")
# Where regions nest, a later one here wins: a menu in a footer is a menu.
_BY_TAG: dict[str, Position] = {"header": "header", "aside": "aside", "footer": "footer", "nav": "nav"}
_TAG_BY_ROLE = {
    "banner": "header",
    "complementary": "aside",
    "contentinfo": "footer",
    "navigation": "nav",
    "main": "main",
}
_MAIN = "main,[role=main]"
_OWNERS = f"article,section,{_MAIN}"
_TAG_BY_NAME = {"header": "header", "footer": "footer", "nav": "nav", "navbar": "nav", "sidebar": "aside"}
_NAMED = f":is(div,p,ul,section,table,td):is({','.join(f'#{name},.{name}' for name in _TAG_BY_NAME)})"
_CONTENT = "article,#content,.content,.post,.card,.product"
_PLACEHOLDER = "\0"  # which the parser leaves in no text


class Regions:
    def __init__(self, tree: Document, tagged: list[Element], with_roles: list[Element]) -> None:
        """A role overrides the tag: <aside role="note"> is a footnote."""
        self._found: dict[str, list[Element]] = {tag: [] for tag in LANDMARK_TAGS}
        for element in with_roles:
            if tag := _TAG_BY_ROLE.get(element.attr("role") or ""):
                self._found[tag].append(element)
        for element in tagged:
            tag = element.tag
            # An article's or a section's own header and footer are part of it (HTML-AAM, "header" and "footer").
            if not (element.attr("role") or (tag in ("header", "footer") and element.closest(_OWNERS))):
                self._found[tag].append(element)
        if not self._found["main"] and (lacking := {tag for tag in _BY_TAG if not self._found[tag]}):
            self._add_named(tree, lacking)

    def _add_named(self, tree: Document, lacking: set[str]) -> None:
        """A wrapper of the whole page may be named for its sidebar, and a post has a header of its own."""
        for element in tree.select(_NAMED):
            names = f"{element.attr('id') or ''} {element.attr('class') or ''}".lower().split()
            tag = next((_TAG_BY_NAME[name] for name in names if name in _TAG_BY_NAME), None)
            if tag in lacking and not (element.select_one(_CONTENT) or element.closest(_CONTENT)):
                self._found[tag].append(element)

    def positions(self, tags: tuple[str, ...]) -> dict[Element, Position]:
        """Return the position of each element with these tags that is outside the content."""
        found: dict[Element, Position] = {}
        for tag, position in _BY_TAG.items():
            for region in self._found[tag]:
                inside = region.select(tags[0]) if len(tags) == 1 else region.iter_elements(tags)
                found.update(dict.fromkeys(inside, position))
        return found

    def main(self, body: Element) -> Element:
        """Return the page's one main landmark, or else its body."""
        mains = [main for main in self._found["main"] if body in main.ancestors]
        return mains[0] if len(mains) == 1 else body

    def around(self, body: Element) -> list[Element]:
        """Return the visible menus, headers, footers and sidebars, in the page's order."""
        regions = [region for tag in _BY_TAG for region in self._found[tag] if body in region.ancestors]
        return sorted(regions, key=lambda region: region.position or (0, 0))

    def texts(self, body: Element) -> tuple[bytes, bytes]:
        """All the text and the content's alone, without white space. The long part is read only once."""
        regions = [region for tag in _BY_TAG for region in self._found[tag]]
        if (main := self.main(body)) != body:
            content, placeholder = squeezed(main.text), Text(_PLACEHOLDER)
            main.replace_with(placeholder)
            whole = squeezed(body.text).replace(_PLACEHOLDER.encode(), content, 1)
            placeholder.replace_with(main)
            regions = [region for region in regions if region.closest(_MAIN)]
        else:
            whole = content = squeezed(body.text)
        for text in sorted((squeezed(region.text) for region in regions[:50]), key=len, reverse=True):
            content = content.replace(text, b"", 1)
        return whole, content


def squeezed(text: str) -> bytes:
    return text.encode().translate(None, b" \t\r\n")
