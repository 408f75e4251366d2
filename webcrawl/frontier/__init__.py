"""Decides what is fetched next, and when."""
