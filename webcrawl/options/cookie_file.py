"""Reads a cookies.txt in the Netscape format, as browser extensions and curl write it."""

import re
import time
from http.cookiejar import Cookie
from pathlib import Path

from webcrawl.errors import UsageError
from webcrawl.options.files import read_text

# MozillaCookieJar would refuse a file without its title line, and quote a bad line, secret and all.
_LINE = re.compile(
    r"(?:#HttpOnly_)?(\S+)\s+(TRUE|FALSE)\s+(/\S*)\s+(TRUE|FALSE)\s+(?:(-?\d+)(?:\.\d+)?\s+)?(\S+)\s*(.*)",
    re.IGNORECASE,
)


def read_cookie_file(path: Path) -> list[Cookie]:
    cookies = []
    for number, line in enumerate(map(str.strip, read_text("cookies", path).splitlines()), 1):
        if not line or (line.startswith("#") and not line.startswith("#HttpOnly_")):
            continue
        match = _LINE.fullmatch(line)
        is_shifted = match and line.count("\t") == 6 and match[6] != line.split("\t")[5].strip()
        if not match or is_shifted or "\ufffd" in line:
            raise UsageError(
                f"cookies {path}: line {number} is not a cookie. Export them in the Netscape format (cookies.txt)."
            )
        cookies.append(_cookie(*match.groups("")))
    fresh = [cookie for cookie in cookies if not cookie.is_expired(int(time.time()))]
    if not fresh:
        problem = "all its cookies have expired" if cookies else "it holds no cookie"
        raise UsageError(f"cookies {path}: {problem}. Log in with the browser and export them again.")
    return fresh


def _cookie(
    domain: str, subdomains: str, path: str, secure: str, expires: str, name: str, value: str
) -> Cookie:
    host = re.sub(r":\d+$", "", domain.lower().lstrip("."))
    is_wide = subdomains.upper() == "TRUE" and "." in host
    domain = f".{host}" if is_wide else host if "." in host else f"{host}.local"  # as cookiejar names it
    until, is_secure = int(expires) if expires and int(expires) > 0 else None, secure.upper() == "TRUE"
    # Port, domain and path, each followed by how it was given.
    scope = (None, False, domain, is_wide, is_wide, path, True)
    return Cookie(0, name, value, *scope, is_secure, until, False, None, None, {})
