"""Finds a browser, and gives the settings under which scrapy-playwright starts it."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from webcrawl.errors import UsageError, how_to_install
from webcrawl.system import is_root

INSTALL_BROWSER = "Install your system's, or run: playwright install --with-deps chromium"

# The browser has no network of its own: the crawler fetches all that a page asks for.
_ARGUMENTS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def browser_settings() -> dict[str, Any]:
    if not (find_spec("scrapy_playwright") and find_spec("playwright")):
        raise UsageError(f"-a render=yes needs the render extra. {how_to_install('render')}")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path and not _has_playwrights_browser():
        raise UsageError(f"-a render=yes needs Chromium, and found none. {INSTALL_BROWSER}")
    launch = {
        "executable_path": path,
        "args": _ARGUMENTS,
        "chromium_sandbox": not is_root(),  # it does not run as root
        "handle_sigint": False,
        "handle_sigterm": False,
    }
    return {"PLAYWRIGHT_LAUNCH_OPTIONS": launch, "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None}


def _has_playwrights_browser() -> bool:
    """Playwright itself would say so only during a run, and that would replace one that is unfinished."""
    caches = [Path.home() / ".cache", Path.home() / "Library/Caches"]
    caches += map(Path, filter(None, map(os.environ.get, ("XDG_CACHE_HOME", "LOCALAPPDATA"))))
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    folders = [Path(chosen)] if chosen else [cache / "ms-playwright" for cache in caches]
    return chosen == "0" or any(any(folder.glob("chromium*")) for folder in folders)
