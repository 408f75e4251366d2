"""Opens reports in Chromium."""

import shutil
from contextlib import contextmanager

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="install the render extra")
expect = playwright.expect
CHROMIUM = shutil.which("chromium")

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="install Debian's chromium")


@contextmanager
def chromium():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()


def written(cli, *args):
    cli("report", "report.html", *args)
    return cli.folder / "report.html"


@contextmanager
def opened(browser, path, width=1400, fragment="", **options):
    """Whatever a test does there, the report must log no error and ask for nothing."""
    tab = browser.new_page(viewport={"width": width, "height": 1100}, offline=True, **options)
    errors, requests = [], []
    tab.on("console", lambda message: errors.append(message.text))
    tab.on("pageerror", errors.append)
    tab.on("request", lambda request: requests.append(request.url))
    tab.set_default_timeout(10_000)
    tab.goto(path.as_uri() + fragment)
    yield tab
    tab.close()
    assert (errors, set(requests)) == ([], {path.as_uri()})
