"""Crawl, and read a crawl, from Python."""

from webcrawl.api.launch import crawl
from webcrawl.api.run import Run, load
from webcrawl.errors import CrawlError

__all__ = ["CrawlError", "Run", "crawl", "load"]
