"""The scheduler, and the state behind it."""

from webcrawl.frontier.state import Frontier

__all__ = ["Frontier"]
