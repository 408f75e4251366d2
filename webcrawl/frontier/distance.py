"""Measures how far a URL is from the start hosts, for max_hops.

A distance counts half hops. It is odd for a URL that a link from another host has just arrived at, and even for the
pages within that host. A redirect from an odd distance is free, so that a link through a shortener is one hop.
"""

from collections.abc import Container

from webcrawl.items import Link, Page
from webcrawl.store.entries import Entry
from webcrawl.urls.hosts import host_of


def distance_of(link: Link, source: Entry, page: Page, start_hosts: Container[str]) -> int:
    host, has_just_arrived = host_of(link.url), source.distance % 2 == 1
    if host in start_hosts:
        return 0
    if (link.kind == "redirect" or link.url == page.forwards_to) and has_just_arrived:
        return source.distance
    within = source.distance + has_just_arrived
    return within if host == host_of(source.url) else within + 1


def hops_of(distance: int) -> int:
    return (distance + 1) // 2
