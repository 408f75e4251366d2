"""The parts of a serialised URL that say where it is served."""

import sys
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

if TYPE_CHECKING:
    from tldextract import TLDExtract

_NAT64 = IPv6Network("64:ff9b::/96")


def origin_of(url: str) -> str:
    """Scheme, host and port: https://example.com:8443."""
    end = url.find("/", 8)
    return (url if end < 0 else url[:end]).partition("?")[0]  # a spider may write no slash before a query


def after_origin(url: str) -> str:
    """Return the path and all that follows it: /docs/?page=2."""
    return url[len(origin_of(url)) :]


def path_of(url: str) -> str:
    """Return the path without its escapes, as a file would be named."""
    return unquote(after_origin(url).partition("?")[0].partition("#")[0], errors="surrogateescape")


def readable_path(url: str) -> str:
    """Return the path as people read it. A character that cannot be seen keeps its escape."""
    return "".join(c if c.isprintable() else quote(c, errors="surrogateescape") for c in path_of(url))


def site_key(url: str) -> str:
    """Equal for http and https, with and without www."""
    return url.partition("://")[2].removeprefix("www.")


def name_and_port(url: str) -> tuple[str, str]:
    """Return the host's name, and the port unless it is the scheme's own."""
    authority = origin_of(url).partition("://")[2]
    name, _, port = authority.rpartition(":")
    return (name, port) if name and port.isdigit() else (authority, "")


def name_of(url: str) -> str:
    return name_and_port(url)[0]


@lru_cache(maxsize=1024)  # the frontier asks several times for each URL, until it is committed
def host_of(url: str) -> str:
    """The unit of pacing. A `www.` name shares its server, and so do ports, except on this machine."""
    return _host_of_origin(origin_of(url))


@lru_cache(maxsize=4096)
def _host_of_origin(origin: str) -> str:
    name, port = name_and_port(origin)
    name, port = name.removeprefix("www.").removesuffix("."), port if is_this_machine(name) else ""
    # No real name is longer, and an index has limits. Many tables hold the name, so they share one object.
    return sys.intern((f"{name}:{port}" if port else name)[-300:])


def literal_address(name: str) -> IPv4Address | IPv6Address | None:
    if not (name[-1:].isdigit() or ":" in name):  # spares two exceptions for each ordinary name
        return None
    try:
        return ip_address(name.strip("[]"))
    except ValueError:
        return None


def is_this_machine(name: str) -> bool:
    name = name.removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return True
    address = literal_address(name)
    return address is not None and address.is_loopback


@lru_cache(maxsize=1024)
def is_local(url: str) -> bool:
    return is_this_machine(name_of(url))


def is_private(name: str) -> bool:
    """Whether the name says by itself that the host is not on the Internet."""
    if address := literal_address(name):
        return not is_public(address)
    return is_this_machine(name) or name.endswith((".local", ".internal", ".lan", ".home.arpa"))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = inner or address.ipv4_mapped or address.sixtofour or address
    return address.is_global and not address.is_multicast


@cache
def suffix_list() -> "TLDExtract":
    """The public suffix list that tldextract ships. Its default would download one."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@lru_cache(maxsize=4096)
def registered_domain(name: str) -> str:
    if literal_address(name):
        return name
    if is_this_machine(name):
        return "localhost"
    if name.count(".") < 2:  # whichever it is, a suffix or a domain; the list takes 0.1 s and 15 MB to load
        return name.removesuffix(".")
    parts = suffix_list()(name)
    if not parts.suffix:  # the list's default rule: an unknown last label is a suffix
        return ".".join(name.split(".")[-2:])
    return parts.top_domain_under_public_suffix or name
