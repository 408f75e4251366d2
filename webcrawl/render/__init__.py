"""Reads pages as headless Chromium draws them. Only a crawl with render=yes imports this."""
