"""What a check is, what it is given and what it finds."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar, Literal

import msgspec

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import originals
from webcrawl.analysis.nodes import Node
from webcrawl.items import Link, Page

Weight = Literal["failure", "warning", "note"]  # only a failure fails the audit


class Problem(msgspec.Struct, gc=False, rename={"source": "from"}):
    problem: str  # the name of the check
    url: str
    source: str | None = None
    text: str = ""
    status: int | None = None
    detail: str = ""
    final_url: str | None = None

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return any(url and pattern.search(url) for url in (self.url, self.final_url))


class Site:
    """One run, with what several checks need of it worked out once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @cached_property
    def originals(self) -> list[Node]:
        return originals(self.graph)

    @cached_property
    def html_pages(self) -> list[Node]:
        """The originals whose titles, headings and other facts were read."""
        return [node for node in self.originals if node.has_html and node.has_facts]

    @cached_property
    def sources(self) -> list[Node]:
        """Those whose links are judged. A file that nothing leads to may be a template, whose links mean nothing."""
        return [
            n for n in self.graph.nodes if n.depth is not None or n.is_page or n.is_sitemap or not n.has_html
        ]

    @cached_property
    def not_ok(self) -> list[Node]:
        """The URLs that redirected, failed or were not requested."""
        return [node for node in self.graph.nodes if node.outcome != "ok"]

    @cached_property
    def listed_in(self) -> dict[str, str]:
        """The first sitemap that lists each URL."""
        sitemaps = (node for node in reversed(self.graph.nodes) if node.is_sitemap)
        return {link.url: node.url for node in sitemaps for link in node.links if link.kind == "listed"}

    def links_to(self, targets: Mapping[Node, object]) -> Iterator[tuple[Node, Link, Node]]:
        """Source, link and target. A redirect is no source: its faults are those of the links to it."""
        by_url = {node.url: node for node in targets}
        numbers = {node.number for node in targets}
        for node in self.sources if targets else ():
            if node.is_sitemap or not numbers.isdisjoint(node.target_numbers):
                for link in node.links_to(by_url):
                    if link.kind != "redirect":
                        yield node, link, by_url[link.url]


class Check:
    name: ClassVar[str]  # as in the `problem` column, such as missing_title
    remedy: ClassVar[str] = ""  # one sentence on how to mend it
    heading: ClassVar[str] = ""  # of its list, if not its name
    weight: ClassVar[Weight] = "warning"
    of_links: ClassVar[bool] = False  # its `url` is a link's target, and not the page to edit
    source: ClassVar[str] = "On page"  # what its `from` is, as the heading of a column
    needs: ClassVar[str] = ""  # the option without which a crawl cannot find it, as it is typed

    def find(self, site: Site) -> Iterable[Problem]:
        raise NotImplementedError

    def can_tell(self, site: Site) -> bool:
        """Whether finding nothing in this run means anything, apart from `needs`."""
        return True

    def at(self, node: Node, detail: str, source: str | None = None, text: str = "") -> Problem:
        return Problem(self.name, node.url, source, text, node.status, detail)


class PageCheck(Check):
    """Looks at each of the site's HTML pages by itself. Copies, stubs and noindex pages are left out."""

    def fault(self, page: Page) -> str | None:
        """What is wrong with it, in a few words, or nothing."""
        raise NotImplementedError

    def find(self, site: Site) -> Iterable[Problem]:
        return (self.at(node, str(fault)) for node in site.html_pages if (fault := self.fault(node.page)))

    def can_tell(self, site: Site) -> bool:
        return bool(site.html_pages)


class TargetCheck(Check):
    """Judges each URL once, and reports it for every page that links to it."""

    of_links = True
    of_start_urls: ClassVar[bool] = True

    def fault(self, node: Node) -> str | None:
        raise NotImplementedError

    def counts(self, link: Link, target: Node) -> bool:
        """A form that is sent empty may rightly be refused or redirected."""
        return link.purpose != "form"

    def suspects(self, site: Site) -> Iterable[Node]:
        """Those that may have the fault."""
        return site.graph.nodes

    def find(self, site: Site) -> Iterator[Problem]:
        faults = {node: fault for node in self.suspects(site) if (fault := self.fault(node))}

        def problem(node: Node, source: str | None = None, text: str = "") -> Problem:
            final = node.final
            status = (final or node).status
            return Problem(
                self.name, node.url, source, text, status, faults[node], final.url if final else None
            )

        yield from (problem(node) for node in site.graph.starts if node in faults and self.of_start_urls)
        for source, link, target in site.links_to(faults):
            if self.counts(link, target):
                yield problem(target, source.url, link.text)
