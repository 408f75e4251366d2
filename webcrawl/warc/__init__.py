"""Writes and reads WARC files, through warcio. Only a crawl that asks for an archive imports this."""
