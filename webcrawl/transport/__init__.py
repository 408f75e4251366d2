"""Sends a request and reads its answer: the HTTP session, the address guard, codings and cookies."""
