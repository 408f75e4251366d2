"""Turns a response into a Page."""
