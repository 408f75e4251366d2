"""Applies a spider's own rules to a page. Every link stays an edge: the rules choose which are followed."""

from collections.abc import Callable, Sequence
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.items import UNCLICKED_KINDS, Link, Page
from webcrawl.plan import Plan
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve

_Pack = Callable[[str, Request], bytes]


def apply_rules(rules: Sequence[Any], page: Page, response: Response, plan: Plan, pack: _Pack) -> None:
    """Give each link the first rule that takes it. A rule may rewrite a link, and change or drop its request."""
    by_target: dict[str, list[Link]] = {}
    for link in page.links:
        by_target.setdefault(plan.canonical(link.url), []).append(link)
        link.rule = 0 if link.kind in UNCLICKED_KINDS else None
    for index, rule in enumerate(rules):
        for found in rule.process_links(rule.link_extractor.extract_links(response)):
            meta = {"verbatim_url": True, "link_text": found.text}
            request = rule.process_request(Request(found.url, meta=meta), response)
            url = request and resolve(request.url, response.url)
            if not url or (target := plan.canonical(url)) in page.requests:
                continue
            if target not in by_target:
                by_target[target] = [Link(url.partition("#")[0], " ".join(found.text.split()))]
                page.links += by_target[target]
            if plan.limits.sends_referer and origin_of(target) == origin_of(page.url):
                request.headers.setdefault("Referer", response.url)
            page.requests[target] = pack(target, request)
            for link in by_target[target]:
                if link.kind not in UNCLICKED_KINDS:
                    link.rule = index


def redirected(request: Request, url: str) -> Request:
    """What a rule or `start` has set on a request holds after a redirect. Its headers stay with their origin."""
    meta = request.meta | {"redirect_urls": [*request.meta.get("redirect_urls", ()), request.url]}
    headers = request.headers if origin_of(url) == origin_of(request.url) else None
    return request.replace(url=url, meta=meta, headers=headers, cookies=None)
