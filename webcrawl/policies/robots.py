"""What an origin's robots.txt permits (RFC 9309)."""

import re
from functools import cached_property

import msgspec
from protego import Protego

from webcrawl.extract.reservations import USES, preferences
from webcrawl.items import Cause, Reason
from webcrawl.signatures import entries

MAX_BYTES = 512 << 10  # section 2.5 asks for at least 500 KiB
LIFETIME = 24 * 3600  # section 2.4


FORBIDDEN = Cause("robots", "forbidden by robots.txt", Reason.FORBIDDEN)
NOT_FOR_TRAINING = Cause("robots", "forbidden to training crawlers by robots.txt", Reason.FORBIDDEN)
_LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<rule>allow|di[sa]{1,4}l{1,2}[oa]w)|site-?maps?"
    r"|(?P<pace>crawl[- ]delay|request[- ]rate)|(?P<usage>content-(?:signal|usage)))(?:\s*:|\s)\s*(?P<value>[^#]*)",
    re.IGNORECASE,
)


class RobotsFile(msgspec.Struct, array_like=True):
    """What is stored with the run, so that a resumed run or another worker need not ask again."""

    status: int = 0
    body: bytes = b""
    url: str = ""  # that gave it, after any redirects
    refusal: Cause | None = None


def only_directives(body: bytes) -> bytes:
    return b"\n".join(line for line in body.splitlines() if _LINE.match(line.decode("utf-8-sig", "replace")))


def _lines(body: bytes) -> list[re.Match[str]]:
    lines = re.split(r"\r\n?|\n", body[:MAX_BYTES].decode("utf-8-sig", "replace"))
    if len(body) > MAX_BYTES:
        lines.pop()  # half of "Disallow: /private" would forbid everything
    return list(filter(None, map(_LINE.match, lines)))


def stated_rules(body: bytes) -> set[str]:
    """Return each rule with the crawler that it is for, spelt so that two files can be compared."""
    rules, agents, is_naming = set[str](), list[str](), False
    for line in _lines(body):
        value = " ".join(line["value"].replace(", ", ",").split())
        if line["agent"]:
            agents = [*agents, value.lower()] if is_naming else [value.lower()]
            is_naming = True
        elif name := (line["rule"] or line["pace"] or line["usage"] or "").capitalize().replace(" ", "-"):
            name = "Disallow" if name.startswith("Di") else name
            # An empty rule frees a crawler that is named from the rules for all.
            rule = f"{name}: {value}" if value else "Allow: /"
            rules.update(f"{rule} (for {agent})" for agent in agents if value or agent != "*")
            is_naming = False
    return rules


def _agent_line(line: re.Match[str], token: str) -> str:
    """Protego takes any agent that begins as ours does for us."""
    name = _product(line["value"])
    return f"User-agent: {name if name in ('*', token) else '-'}"


def _access_rules(body: bytes, token: str) -> Protego:
    """Protego lets an unknown line end a group (2.2.4), so it gets none."""
    kept = []
    for line in _lines(body):
        if line["agent"]:
            kept.append(_agent_line(line, token))
        elif line["usage"]:  # it is a rule, so it ends its group's list of agents
            kept.append("Allow:")
        else:
            kept.append(_keep_escapes(line[0]) if line["rule"] else line[0])
    return Protego.parse("\n".join(kept))


def _usage_rules(body: bytes, token: str, use: str) -> Protego:
    """`Content-Usage: /path train-ai=n` holds for a group and a path as Disallow does, so Protego can match it."""
    kept = ["User-agent: *", "Allow:"]  # for a line that stands before any group
    for line in _lines(body):
        if line["agent"]:
            kept.append(_agent_line(line, token))
        elif line["usage"] and (is_allowed := preferences(value := line["value"]).get(use)) is not None:
            path = _keep_escapes(value.split()[0]) if value.startswith(("/", "*")) else "/"
            kept.append(f"{'Allow' if is_allowed else 'Disallow'}: {path}")
        else:
            kept.append("Allow:")  # which says nothing, but ends the group's list of agents
    refused = {line.replace("Disallow", "Allow", 1) for line in kept if line.startswith("Disallow")}
    # Where a path is both allowed and refused, the refusal wins.
    return Protego.parse("\n".join("Allow:" if line in refused else line for line in kept))


def _product(agent: str) -> str:
    """Section 2.2.1: the token of `webcrawl/0.1.0` is `webcrawl`."""
    name = re.search(r"[\w-]+", re.sub(r"^\*\s.*", "", agent))
    return name[0].lower() if name else "*" if agent.startswith("*") else ""


def _keep_escapes(text: str) -> str:
    """Protego would take an escaped ?, & or = for the delimiter itself (2.2.2)."""
    return re.sub("%(3[FfDd]|26)", lambda match: f"%25{match[1].upper()}", text) if "%" in text else text


class Rules:
    def __init__(
        self, body: bytes = b"", token: str = "", *, refusal: Cause | None = None, is_training: bool = False
    ) -> None:
        """With a `refusal`, robots.txt could not be had and nothing may be fetched."""
        self.blanket = refusal
        self._token = _product(token)
        self._parser = _access_rules(body, self._token) if body else None
        self._usage = body if b"content-" in body.lower() else b""
        named = {_product(line["value"]) for line in _lines(body) if line["agent"]} if is_training else set()
        self._trainers = [Rules(body, name) for name in entries("crawlers", "training") if name in named]

    def refusal(self, url: str) -> Cause | None:
        if self._parser and not self._parser.can_fetch(_keep_escapes(url.partition("#")[0]), self._token):
            return FORBIDDEN
        return NOT_FOR_TRAINING if any(rules.refusal(url) for rules in self._trainers) else self.blanket

    def reserved(self, url: str) -> set[str]:
        """Return the uses that Content-Signal and Content-Usage lines refuse."""
        return {
            use for use, rules in self._by_use.items() if not rules.can_fetch(_keep_escapes(url), self._token)
        }

    @cached_property
    def _by_use(self) -> dict[str, Protego]:
        return {use: _usage_rules(self._usage, self._token, use) for use in USES} if self._usage else {}

    @cached_property
    def delay(self) -> float:
        if not self._parser:
            return 0.0
        rate = self._parser.request_rate(self._token)
        return max(
            self._parser.crawl_delay(self._token) or 0.0, rate.seconds / rate.requests if rate else 0.0
        )

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parser.sitemaps) if self._parser else []
