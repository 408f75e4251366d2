"""A site's /.well-known/tdmrep.json (W3C TDM Reservation Protocol)."""

import msgspec
from protego import Protego

PATH = "/.well-known/tdmrep.json"
_MOST_RULES = 1000


class _Rule(msgspec.Struct, rename={"reservation": "tdm-reservation"}):
    location: str = ""
    reservation: object = None


class MiningRules:
    def __init__(self, body: bytes = b"[]") -> None:
        """Anything but such a file, as a page that a site gives for every address, reserves nothing."""
        try:
            rules = msgspec.json.decode(body.decode("utf-8-sig", "replace"), type=list[_Rule])
        except (msgspec.DecodeError, RecursionError):
            rules = []
        # A location is a path pattern as in robots.txt.
        self._rules = [
            (
                Protego.parse(f"User-agent: *\nDisallow: {''.join(rule.location.split())}"),
                rule.reservation in (1, "1"),
            )
            for rule in rules[:_MOST_RULES]
        ]

    def reserve(self, url: str) -> bool:
        """The first rule that matches decides."""
        return next((is_reserved for path, is_reserved in self._rules if not path.can_fetch(url, "*")), False)
