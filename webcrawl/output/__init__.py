"""Writes rows to feeds and files."""
