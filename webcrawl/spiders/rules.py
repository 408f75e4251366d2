"""Applies the spider's rules to a page. Every link stays an edge: the rules choose which are followed."""

from collections.abc import Callable, Sequence
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.extract.links import PageLinkExtractor
from webcrawl.items import UNCLICKED_KINDS, Link, Page
from webcrawl.plan import Plan
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve

_Pack = Callable[[str, Request], bytes]
_META = {"verbatim_url": True}


def apply_rules(rules: Sequence[Any], page: Page, response: Response, plan: Plan, pack: _Pack) -> None:
    """Give each link the first rule that takes it."""
    PageLinkExtractor.known[response] = page.links
    chosen: dict[str, int] = {}
    for index, rule in enumerate(rules):
        links = rule.process_links(rule.link_extractor.extract_links(response))
        if plan.overrides.has_rules or plan.overrides.has_callbacks:
            links = _with_requests(rule, links, page, response, plan, pack)
        if links is page.links and not index:
            return  # a link is the first rule's to begin with
        chosen = dict.fromkeys([link.url for link in links], index) | chosen
    for link in page.links:
        link.rule = 0 if link.kind in UNCLICKED_KINDS else chosen.get(link.url)


def _with_requests(
    rule: Any, links: list[Any], page: Page, response: Response, plan: Plan, pack: _Pack
) -> list[Link]:
    """A user's rule may rewrite a link, read other tags, and change or drop the request for it."""
    by_target: dict[str, list[Link]] = {}
    for link in page.links:
        by_target.setdefault(plan.canonical(link.url), []).append(link)
    taken = []
    for link in links:
        request = rule.process_request(Request(link.url, meta=_META | {"link_text": link.text}), response)
        url = request and resolve(request.url, response.url)
        if url and (target := plan.canonical(url)) not in page.requests:
            if target not in by_target:
                by_target[target] = [Link(url.partition("#")[0], " ".join(link.text.split()))]
                page.links = page.links + by_target[target]
            if plan.limits.sends_referer and origin_of(target) == origin_of(page.url):
                request.headers.setdefault("Referer", response.url)
            page.requests[target] = pack(target, request)
            taken += by_target[target]
    return taken
