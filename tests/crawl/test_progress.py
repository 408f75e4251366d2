"""The progress line on a terminal."""

import os
import pty
import re

import pytest

from tests.support.cli import crawl_args, wait_until
from tests.support.network import StubNetwork
from tests.support.site import page


@pytest.mark.parametrize(
    ("pages", "options", "said"),
    [
        (900, {}, "15 min left (your site? -a fast=yes)"),
        (300, {}, "5 min left"),
        (900, {"DOWNLOAD_DELAY": 2}, "30 min left"),
    ],
)
def test_it_says_how_long_is_left_and_names_the_remedy_for_a_long_wait(cli, serve, pages, options, said):
    paths = [f"/story-{number}" for number in range(pages)]
    StubNetwork(cli, serve({"/": page(*paths)} | {path: page() for path in paths}))
    screen, terminal = pty.openpty()
    cli.start(*crawl_args("http://slow.test/", **options), env={"TERM": "xterm"}, stderr=terminal)
    shown = bytearray()

    def estimates():
        shown.extend(os.read(screen, 4096))
        return re.findall("at least (.*?)\r", shown.decode())

    wait_until(estimates)
    assert estimates()[0] == said
    os.close(screen)
    os.close(terminal)
