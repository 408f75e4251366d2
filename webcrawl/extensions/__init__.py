"""Scrapy extensions, one to a file."""
