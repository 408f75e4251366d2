"""Joins the frontier to Scrapy, through its add-on, scheduler, downloader and handler."""
