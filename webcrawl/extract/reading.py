"""How much a run reads from each page."""

from dataclasses import dataclass, replace

from webcrawl.items import Page


@dataclass(frozen=True, kw_only=True)
class Reading:
    assets: bool = False
    fragments: bool = False
    text: bool = False
    context: bool = False
    variant: str = ""  # whatever else changes the links: the canonical form, rendering, rules, the login

    @property
    def key(self) -> str:
        wanted = (self.assets, self.fragments, self.text, self.context)
        return "".join(letter for letter, on in zip("aftc", wanted, strict=True) if on) + ":" + self.variant

    def is_met_by(self, key: str) -> bool:
        """Whether a page that was read as `key` says holds all that this run needs."""
        needs, _, variant = self.key.partition(":")
        has, colon, its_variant = key.partition(":")
        return bool(colon) and variant == its_variant and set(needs) <= set(has)

    def narrow(self, page: Page) -> Page:
        """A stored page without the assets that only an earlier run asked for."""
        has, colon, variant = page.reading.partition(":")
        if self.assets or not colon or "a" not in has:
            return page
        links = [link for link in page.links if link.kind != "asset"]
        return replace(page, links=links, reading=f"{has.replace('a', '')}:{variant}")
