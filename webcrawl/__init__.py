"""A Scrapy project that writes a site's link graph."""

__version__ = "0.1.0"
