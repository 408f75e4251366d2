"""Pure functions and rules about URLs: no Scrapy, no SQL."""
