"""Reads a stored run and never crawls."""
