"""Moves bytes: the downloader, the HTTP handler and the private-address guard."""
