"""Every `-a` option, declared once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from webcrawl.options import values
from webcrawl.urls.scope import ScopeName

_Value = TypeVar("_Value")
_Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Declaration:
    read: Callable[[str], Any]
    help: str
    needs: str  # the option without which it would have no effect
    secret: bool  # its value may hold a password, so it is never shown or stored


def option(
    default: _Value, read: Callable[[str], Any], help: str, *, needs: str = "", secret: bool = False
) -> _Value:
    return field(
        default=default, repr=not secret, metadata={"option": Declaration(read, help, needs, secret)}
    )


@dataclass(frozen=True, kw_only=True)
class Options:
    start_url: str = option("", values.text, "Where to start.", secret=True)
    start_file: Path | None = option(None, values.file, "A file of start URLs: a list, or a CSV column.")
    moves: Path | None = option(None, values.file, "A CSV of old and new URLs, to check a migration against.")
    scope: ScopeName = option(
        "host", values.choice("path", "host", "domain", "any"), "How far to go: path, host, domain or any."
    )
    max_hops: int | None = option(
        None, values.count, "Most changes of host from a start URL. It widens the scope to any."
    )
    max_host_pages: int = option(0, values.count, "Most pages to fetch from each host. 0 lifts it.")
    allow: re.Pattern[str] | None = option(None, values.regex, "Crawl only URLs that match this regex.")
    deny: re.Pattern[str] | None = option(None, values.regex, "Never request URLs that match this regex.")
    drop_params: tuple[str, ...] = option((), values.names, "Query parameters to ignore: a,b or *.")
    keep_params: tuple[str, ...] = option((), values.names, "Query parameters never to ignore: a,b or *.")
    fast: bool = option(
        False, values.yes_or_no, "For a site of your own: no delay, and up to 16 requests at a time."
    )
    traps: bool = option(True, values.yes_or_no, "Cut off endless paths, queries, variants and calendars.")
    actions: bool = option(False, values.yes_or_no, "Also request links that edit, delete or buy.")
    follow_nofollow: bool = option(
        False, values.yes_or_no, "Follow what is marked nofollow. robots.txt holds."
    )
    max_page_links: int = option(50_000, values.count, "A page with more targets is too_large. 0 lifts it.")
    resume: bool | None = option(
        None, values.yes_or_no, "Continue an unfinished run, however old. If off, always start a new run."
    )
    max_loss: float = option(0.5, values.share, "Fail if over this share of the last run's pages is gone.")
    store: str = option("", values.text, "A postgresql:// URL, to share the crawl.", secret=True)

    assets: bool = option(False, values.yes_or_no, "Record and check images, scripts, styles and media.")
    alternates: bool = option(False, values.yes_or_no, "Follow canonical, hreflang, next and prev links.")
    external: bool = option(False, values.yes_or_no, "Check each off-site target once.")
    fragments: bool = option(False, values.yes_or_no, "Find links to a #fragment that the target lacks.")
    text: bool | None = option(
        None,
        values.yes_or_no,
        "Keep each page's visible text. By default only a crawl with credentials does not.",
    )
    sitemap: str = option("", values.sitemap, "Also crawl what a sitemap lists: auto, or its URL.")
    source: str = option(
        "", values.text, "Answer the site from a build folder, a staging URL or WARC files.", secret=True
    )

    served_by: str = option(
        "",
        values.choice("netlify", "cloudflare", "github", "vercel", "nginx", "static"),
        "Answer a folder as this host would: netlify, cloudflare, github, vercel, nginx or static.",
        needs="source",
    )
    redirects: Path | None = option(
        None, values.file, "The folder's _redirects, netlify.toml or vercel.json.", needs="source"
    )
    exhaustive: bool = option(
        False,
        values.yes_or_no,
        "Check the targets of nofollow pages, and all of a folder despite robots.txt.",
    )
    recheck: timedelta | None = option(
        None,
        values.duration,
        "Do not ask another site again for what worked within this time: 7d.",
        needs="external",
    )

    fields: _Pairs = option(
        (), values.selectors, "Values to take from each page: NAME=CSS or XPath; NAME=..."
    )
    rows: str = option(
        "edges", values.choice("edges", "pages"), "What the feeds get a row for: edges or pages."
    )
    warc: bool = option(False, values.yes_or_no, "Archive every exchange as WARC. It implies assets.")

    rank: str = option("breadth", values.text, "What to fetch first: a ranker's name, or a dotted class.")
    sample: Path | None = option(None, values.file, "A text or HTML file on the subject that you want.")
    max_pages: int = option(0, values.count, "End after this many requests for pages. 0 lifts it.")
    max_time: timedelta | None = option(
        None, values.duration, "End after this long: 90s, 6m, 2h. 6m with a corpus. 0 lifts it."
    )
    max_depth: int | None = option(None, values.count, "End once all pages up to this depth are fetched.")
    min_score: float | None = option(None, values.number, "End when nothing waiting scores higher.")
    until: tuple[str, ...] = option((), values.names, "Your own end conditions, as dotted classes.")

    corpus: bool = option(False, values.yes_or_no, "Keep the main text of each accepted page.")
    max_docs: int = option(100, values.count, "End at this many documents. 0 lifts it.", needs="corpus")
    min_length: int = option(100, values.count, "Fewest characters of main text.", needs="corpus")
    max_length: int = option(800_000, values.count, "Most characters of main text.", needs="corpus")
    min_links: int = option(0, values.count, "Fewest links on a document's page.", needs="corpus")
    max_links: int = option(1_000, values.count, "Most links on a document's page.", needs="corpus")
    max_link_text: float = option(
        0.5, values.share, "Largest share of the main text that may be link text.", needs="corpus"
    )
    near_duplicates: bool = option(True, values.yes_or_no, "Reject near duplicates.", needs="corpus")
    noindex: str = option(
        "drop", values.choice("drop", "keep"), "keep: accept pages marked noindex.", needs="corpus"
    )
    use: str = option(
        "",
        values.choice("ai-train", "ai-input", "search"),
        "Leave out what its site reserves from this use: ai-train, ai-input or search.",
        needs="corpus",
    )
    header: tuple[str, re.Pattern[str]] | None = option(
        None, values.header_test, "NAME:REGEX that a response header must match.", needs="corpus"
    )
    language: tuple[str, ...] = option((), values.names, "Languages to accept: en,de.", needs="corpus")
    filter: tuple[str, ...] = option((), values.names, "Your own filters, as dotted classes.", needs="corpus")

    revisit: str = option(
        "uniform",
        values.choice("uniform", "none", "proportional", "optimal"),
        "Which known pages to ask for again: uniform, none, proportional or optimal.",
    )
    budget: int | None = option(None, values.count, "Most revisits in a run.")

    login_url: str = option("", values.text, "The page with the login form.", needs="login_user", secret=True)
    login_user: str = option("", values.text, "The user name. The password is in WEBCRAWL_PASSWORD.")
    login_form: str = option("", values.css, "CSS selector of the form.", needs="login_url")
    login_user_field: str = option("", values.text, "Name of the form's user field.", needs="login_url")
    login_password_field: str = option("", values.text, "Name of its password field.", needs="login_url")
    login_fields: _Pairs = option(
        (), values.form_fields, "More fields to submit: a=1&b=2.", needs="login_url", secret=True
    )
    login_proof: str = option("", values.text, "Text that shows that the login worked.", needs="login_url")
    request_headers: _Pairs = option(
        (), values.header_lines, "Headers for the start URL's origin: 'Name: value' lines.", secret=True
    )
    cookies: Path | None = option(None, values.file, "A cookies.txt exported from a browser.")

    render: bool = option(False, values.yes_or_no, "Read pages as headless Chromium draws them.")
    click: str = option("", values.css, "CSS selector of a 'load more' button.", needs="render")
    max_clicks: int = option(
        50, values.count, "Most presses of it, and scrolls, on one page.", needs="render"
    )
