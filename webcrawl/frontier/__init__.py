"""Decides what is fetched, and when. It knows nothing of Scrapy, and only these names are for use outside."""

from webcrawl.frontier.fetch import Exchange, Failure, Fault, Fetch, Purpose, Result, State, Wanted
from webcrawl.frontier.frontier import Frontier

__all__ = ["Exchange", "Failure", "Fault", "Fetch", "Frontier", "Purpose", "Result", "State", "Wanted"]
