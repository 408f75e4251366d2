"""The checks of where links lead."""

import re
from collections.abc import Iterator

from webcrawl.analysis.audit.check import Check, Problem, Site, TargetCheck
from webcrawl.analysis.nodes import Node
from webcrawl.items import Link
from webcrawl.signatures import any_of
from webcrawl.urls.hosts import host_of, is_this_machine, origin_of, split_origin

GONE = (404, 410)
PERMANENT = (301, 308)

# A whole part of a title or heading must say so: "Why is my file not found?" is an article.
_NOT_FOUND = re.compile(
    rf"(?:(?:oops|sorry|error|http|404)\W*)*{any_of('not_found', 'phrases')}\W*(?:404\W*)?", re.IGNORECASE
)
_TITLE_PARTS = re.compile(r" [-–—·»] |[|:]")
_LEADS_HOME = re.compile(r"/(?:home|index|(?:log|sign)[-_]?(?:in|out)|lang(?:uage)?|locale)\b", re.IGNORECASE)


def refuses_crawlers(node: Node) -> bool:
    return not node.internal and node.version is not None and node.page.turns_crawlers_away


def is_broken(node: Node) -> bool:
    return node.outcome in ("http_error", "network_error") and not refuses_crawlers(node)


def why_broken(node: Node) -> str | None:
    final = node.final
    if final is None or not is_broken(final):
        return None
    detail = f"{final.status or ''} {final.page.detail}".strip()
    return detail if final is node else f"{detail}, after a redirect to {final.url}"


def says_not_found(node: Node) -> bool:
    if not (node.has_html and node.has_facts and node.is_short):
        return False
    parts = [*_TITLE_PARTS.split(node.page.title), node.page.h1]
    return any(len(part) < 100 and _NOT_FOUND.fullmatch(part.strip()) for part in parts)


def why_soft_404(node: Node) -> str | None:
    final = node.final
    if final is None or final.outcome != "ok":
        return None
    if says_not_found(final) and "?" not in node.url.partition("/search")[2]:
        where = "it" if final is node else f"it redirects to {final.url}, which"
        return f"{where} answers {final.status} but says that it is not found"
    if final is node or node.page.sets_cookie:
        return None
    path = node.url[len(origin_of(node.url)) :].partition("?")[0]
    is_deep = "/" in path.strip("/") and not _LEADS_HOME.search(path)
    fronts = (step for step in node.chain[1:] if step.url == origin_of(step.url) + "/")
    # After a move to another host, the old start URLs lead to that host's front page.
    if is_deep and any(node.depth == 0 or host_of(front.url) == host_of(node.url) for front in fronts):
        return "it redirects to the front page"
    return None


def _hops(node: Node) -> str:
    return " -> ".join(step.url for step in node.chain)


class _OutcomeCheck(TargetCheck):
    def suspects(self, site: Site) -> list[Node]:
        return site.not_ok


class BrokenLink(_OutcomeCheck):
    name, heading, weight = "broken_link", "Broken links", "failure"
    remedy = "Correct or remove the link, or bring its target back."

    def fault(self, node: Node) -> str | None:
        return why_broken(node)

    def counts(self, link: Link, target: Node) -> bool:
        return link.purpose != "form" or (target.final or target).status in GONE

    def find(self, site: Site) -> Iterator[Problem]:
        yield from super().find(site)
        for node in (node for node in site.sources if node.has_malformed):
            for written, text in node.page.malformed.items():
                yield Problem(self.name, written, node.url, text, None, "no browser can open this address")


class RedirectLoop(_OutcomeCheck):
    name, heading, weight = "redirect_loop", "Redirect loops", "failure"
    remedy = "Change one of the redirects so that it leads to a page."

    def fault(self, node: Node) -> str | None:
        return None if node.final else _hops(node)


class RedirectChain(_OutcomeCheck):
    name, heading = "redirect_chain", "Redirect chains"
    remedy = "Link straight to the last address of the chain."

    def fault(self, node: Node) -> str | None:
        return _hops(node) if node.forward and node.final and len(node.chain) > 2 else None


class Soft404(TargetCheck):
    name, heading = "soft_404", "Soft 404s"
    remedy = "Correct or remove the link, and have the server answer 404 for what is gone."

    def fault(self, node: Node) -> str | None:
        return why_soft_404(node)


class Redirect(_OutcomeCheck):
    """A link that another check reports is left to that one."""

    name, heading, of_start_urls = "redirect", "Redirects", False
    remedy = "Link to the address that it redirects to."

    def fault(self, node: Node) -> str | None:
        final = node.final
        if (
            final is None
            or final is node
            or len(node.chain) != 2
            or not (node.internal or node.status in PERMANENT)
        ):
            return None
        return None if is_broken(final) or why_soft_404(node) else f"{node.status}: write {final.url}"

    def counts(self, link: Link, target: Node) -> bool:
        return super().counts(link, target) and link.kind not in ("listed", "sitemap", "alternate")


class MixedContent(Check):
    name, heading, of_links, needs = "mixed_content", "Mixed content", True, "assets=yes"
    remedy = "Load it over https: browsers block it, or mark the page as not secure."

    def find(self, site: Site) -> Iterator[Problem]:
        plain = {
            node: None
            for node in site.graph.nodes
            if node.url.startswith("http:") and not is_this_machine(split_origin(origin_of(node.url))[0])
        }
        for source, link, target in site.links_to(plain):
            is_loaded = link.kind in ("asset", "frame") and link.purpose != "mention"
            if is_loaded and source.url.startswith("https:"):
                yield self.at(target, "over http, on an https page", source.url, link.text)
