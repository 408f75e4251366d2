"""Finds the sitemaps to read, once a start URL has led to a page."""

from webcrawl.frontier.discovery import GUESSED, Discovery
from webcrawl.frontier.robots import RobotsCache
from webcrawl.plan import Plan
from webcrawl.policies.robots import Rules
from webcrawl.store.entries import SITEMAP, Entry
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve


def sitemaps_of(start_page: str, plan: Plan, robots: RobotsCache, discovery: Discovery) -> list[Entry]:
    if plan.sitemap:
        return [discovery.root(plan.sitemap, SITEMAP)]
    if not plan.options.sitemap:
        return []
    rules = robots.rules(origin_of(start_page)) or Rules()
    named = [url for typed in rules.sitemaps if (url := resolve(typed, start_page))]
    guessed = discovery.root(origin_of(start_page) + "/sitemap.xml", SITEMAP, GUESSED)
    return [discovery.root(url, SITEMAP) for url in named] or [guessed]
