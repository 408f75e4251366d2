"""Decides what is fetched, and when. It knows nothing of Scrapy, and only these names are for use outside."""

from webcrawl.frontier.fetch import Exchange, Fault, Fetch, Purpose
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.revalidation import plan_revisits

__all__ = ["Exchange", "Fault", "Fetch", "Frontier", "Purpose", "plan_revisits"]
