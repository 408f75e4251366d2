"""Applies a spider's own rules to a page: they choose which of its links are followed."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import scrapy.link
from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import Rule

from webcrawl.items import Link, Page
from webcrawl.urls.resolve import resolve


def apply_rules(
    rules: Sequence[Rule], page: Page, response: Response, canonical: Callable[[str], str]
) -> Iterator[tuple[str, Request]]:
    """Give each link the first rule that takes it. Yields the requests that `process_request` has seen."""
    by_target: dict[str, list[Link]] = {}
    for link in page.links:
        by_target.setdefault(canonical(link.url), []).append(link)
    taken: set[str] = set()
    for index, rule in enumerate(rules):
        for found, request in _requests(rule, response):
            url = resolve(request.url, response.url)
            target = url and canonical(url)
            if not url or not target or target in taken:
                continue
            taken.add(target)
            if target not in by_target:  # the rule rewrote it, or reads other tags
                by_target[target] = [Link(url.partition("#")[0], " ".join(found.text.split()))]
                page.links += by_target[target]
            for link in by_target[target]:
                link.rule = index
            yield target, request


def _requests(rule: Rule, response: Response) -> Iterator[tuple[scrapy.link.Link, Request]]:
    links = cast(Any, rule.process_links)(rule.link_extractor.extract_links(cast(Any, response)))
    for link in links:
        request = Request(link.url, meta={"verbatim_url": True, "link_text": link.text})
        if request := cast(Any, rule.process_request)(request, response):
            yield link, request
