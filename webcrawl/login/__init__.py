"""Credentials, and the session that a login form gives."""
