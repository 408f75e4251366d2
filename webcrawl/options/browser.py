"""Finds a browser, and gives the settings under which scrapy-playwright starts it."""

import shutil
from importlib.util import find_spec
from typing import Any

from webcrawl.errors import UsageError, how_to_install
from webcrawl.system import is_root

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
    launch = {
        "executable_path": path,  # with None, Playwright starts its own
        "args": _ARGUMENTS,
        "chromium_sandbox": not is_root(),  # it does not run as root
        "handle_sigint": False,
        "handle_sigterm": False,
    }
    return {"PLAYWRIGHT_LAUNCH_OPTIONS": launch, "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None}
