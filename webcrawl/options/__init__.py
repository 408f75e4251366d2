"""Checks what the user typed, before any request."""

from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import timedelta

from webcrawl.errors import UsageError
from webcrawl.options.declared import Declaration, Options
from webcrawl.options.values import nearest

__all__ = ["DECLARED", "ELSEWHERE", "Options", "read_option", "read_options"]

DECLARED: dict[str, Declaration] = {field.name: field.metadata["option"] for field in fields(Options)}

# What people try for things that are settings, or that no spelling resembles.
ELSEWHERE = {
    "depth": "-s DEPTH_LIMIT=N",
    "depth_limit": "-s DEPTH_LIMIT=N",
    "delay": "-s DOWNLOAD_DELAY=SECONDS",
    "download_delay": "-s DOWNLOAD_DELAY=SECONDS",
    "user_agent": "-s USER_AGENT=TEXT",
    "timeout": "-s DOWNLOAD_TIMEOUT=SECONDS",
    "concurrency": "-s CONCURRENT_REQUESTS_PER_DOMAIN=N",
    "retries": "-s RETRY_TIMES=N",
    "checks": "the command audit",
    "exclude": "-a deny=REGEX",
    "include": "-a allow=REGEX",
    "url": "-a start_url=URL",
    "password": "the environment variable WEBCRAWL_PASSWORD",
    "login_password": "the environment variable WEBCRAWL_PASSWORD",
}


_BOUNDS = (
    "max_docs",
    "max_time",
    "max_pages",
    "max_depth",
    "min_score",
    "until",
    "max_hops",
    "max_host_pages",
)


def read_options(given: Mapping[str, object]) -> Options:
    options = Options(**{name: read_option(name, str(value).strip()) for name, value in given.items()})  # type: ignore[arg-type]
    for name in given:
        needs = DECLARED[name].needs
        if needs and not getattr(options, needs):
            typed = f"{needs}=yes" if isinstance(getattr(options, needs), bool) else needs
            raise UsageError(f"-a {name} has no effect without -a {typed}. Add that.")
    for low, high in (("min_length", "max_length"), ("min_links", "max_links")):
        if getattr(options, low) > getattr(options, high):
            raise UsageError(
                f"-a {low} ({getattr(options, low)}) is above -a {high} ({getattr(options, high)}). Change one of them."
            )
    if options.budget is not None and options.revisit == "none":
        raise UsageError("-a budget has no effect with -a revisit=none. Leave one of them out.")
    if options.warc and "assets" not in given:
        options = replace(options, assets=True)
    if options.corpus and not given.keys().isdisjoint(_BOUNDS):  # then ours are not needed
        max_docs = options.max_docs if "max_docs" in given else 0
        options = replace(options, max_docs=max_docs, max_time=options.max_time or timedelta())
    if options.max_hops is not None and "scope" not in given:
        options = replace(options, scope="any")
    return options


def read_option(name: str, value: str) -> object:
    if name not in DECLARED:
        meant = ELSEWHERE.get(name.lower()) or f"-a {nearest(name, DECLARED)}=..."
        raise UsageError(f"there is no option {name}. Did you mean {meant}? `crawl -h` lists them all.")
    try:
        return DECLARED[name].read(value)
    except ValueError as error:
        shown = name if DECLARED[name].secret else f"{name}={value}"
        raise UsageError(f"-a {shown}: {error}.") from None
