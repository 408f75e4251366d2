"""The checks of what a page holds."""

from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from operator import attrgetter

from webcrawl.analysis.audit.check import Check, PageCheck, Problem, Site
from webcrawl.analysis.audit.links import says_not_found
from webcrawl.analysis.indexing import is_stub, names_another
from webcrawl.analysis.nodes import Node
from webcrawl.items import Page

LARGE = 1_000_000  # bytes
SLOW = 2.0  # seconds


def _repeats(nodes: list[Node], fact: Callable[[Node], object]) -> Iterator[tuple[Node, Node]]:
    """Each page whose fact an earlier one has, with the first that has it. Error pages are alike by design."""
    first: dict[object, Node] = {}
    for node in filterfalse(names_another, nodes):
        value = fact(node)
        if value and not says_not_found(node) and (earlier := first.setdefault(value, node)) is not node:
            yield node, earlier


class Duplicate(Check):
    name, heading, source = "duplicate", "Duplicates", "Same text as"
    remedy = "Keep one address for the text, and redirect the others to it."

    def find(self, site: Site) -> Iterator[Problem]:
        keys = [node.text_key for node in site.graph.pages if node.text_key]
        if len(set(keys)) == len(keys):  # it takes far longer to tell the originals
            return
        for node, first in _repeats(site.originals, attrgetter("text_key")):
            yield self.at(node, f"the same visible text as {first.url}", first.url)


class MissingTitle(PageCheck):
    name, heading = "missing_title", "Missing titles"
    remedy = "Give the page a <title> that says what it is about."

    def fault(self, page: Page) -> str | None:
        return None if page.title else "no <title>"


class DuplicateTitle(Check):
    name, heading, source = "duplicate_title", "Duplicate titles", "Same title as"
    remedy = "Give each page a title that tells it from the others."
    fact = "title"

    def find(self, site: Site) -> Iterator[Problem]:
        for node, first in _repeats(site.html_pages, attrgetter(f"page.{self.fact}")):
            yield self.at(
                node, f"the same {self.fact} as {first.url}", first.url, getattr(node.page, self.fact)
            )

    def can_tell(self, site: Site) -> bool:
        return bool(site.html_pages)


class MissingDescription(PageCheck):
    name, heading, weight = "missing_description", "Missing descriptions", "note"
    remedy = 'Add a <meta name="description"> of a sentence or two, for search results to show.'

    def fault(self, page: Page) -> str | None:
        return None if page.description else "no meta description"


class DuplicateDescription(DuplicateTitle):
    name, heading, weight = "duplicate_description", "Duplicate descriptions", "note"
    remedy = "Describe each page in words of its own."
    source, fact = "Same description as", "description"


class MissingH1(PageCheck):
    name, heading, weight = "missing_h1", "Missing headings", "note"
    remedy = "Make the page's main heading an <h1>."

    def fault(self, page: Page) -> str | None:
        return None if page.h1 else "no <h1>"


class MissingAlt(PageCheck):
    name, heading = "missing_alt", "Pictures without alt"
    remedy = 'Describe each picture in its alt attribute, or write alt="" if it is only decoration.'

    def fault(self, page: Page) -> str | None:
        images = [image or "an <img>" for image in page.images_without_alt]
        return f"no alt on {', '.join(images[:3])}{' and more' * (len(images) > 3)}" if images else None


class NoIndex(Check):
    name, heading, weight = "noindex", "Noindex pages", "note"
    remedy = "If search engines should list the page, remove its robots meta tag or X-Robots-Tag header."

    def find(self, site: Site) -> Iterable[Problem]:
        marked = (node for node in site.graph.pages if node.noindex and not is_stub(node))
        return (self.at(node, "marked noindex") for node in marked)


def _loaded(site: Site) -> Iterator[Node]:
    """The site's pages and assets. A download may well be large."""
    own = (node for node in site.sources if node.internal and node.outcome == "ok" and not node.is_sitemap)
    types = ("image/", "font/", "text/css", "text/javascript", "application/javascript")
    return (node for node in own if node.has_html or node.page.content_type.startswith(types))


class Large(Check):
    name, heading, weight = "large", "Large files", "note"
    remedy = "Split the page, or compress or scale down the file."

    def find(self, site: Site) -> Iterator[Problem]:
        for node in _loaded(site):
            if (size := node.page.size or 0) > LARGE:
                yield self.at(node, f"{size / 1e6:.1f} MB")
        for node in site.graph.pages:
            if node.outcome == "too_large":
                yield self.at(node, node.page.detail)

    def can_tell(self, site: Site) -> bool:
        return any(node.has_facts for node in site.graph.pages)


class Slow(Check):
    name, heading, weight = "slow", "Slow answers", "note"
    remedy = "Cache the page, or find out what the server waits for."

    def find(self, site: Site) -> Iterator[Problem]:
        for node in _loaded(site):
            if (seconds := node.page.seconds or 0) > SLOW:
                yield self.at(node, f"{seconds:.1f} s to answer")

    def can_tell(self, site: Site) -> bool:
        return any(node.page.seconds is not None for node in site.graph.pages)
