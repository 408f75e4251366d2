"""A Scrapy project that writes a site's link graph."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webcrawl.api import CrawlError, Run, crawl, load

__all__ = ["CrawlError", "Run", "crawl", "load"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    """The Python API is loaded when it is first used, so that importing the package is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'webcrawl' has no attribute {name!r}")
    import webcrawl.api

    return getattr(webcrawl.api, name)
