"""The progress line on a terminal."""

import os
import pty
import re

import pytest

from tests.support.cli import crawl_args, wait_until
from tests.support.network import StubNetwork
from tests.support.site import page


@pytest.mark.parametrize(
    ("pages", "files", "options", "said"),
    [
        (900, 0, {}, "15 min left (your site? -a fast=yes)"),
        (300, 1500, {}, "5 min left"),
        (0, 5800, {}, "12 min left (your site? -a fast=yes)"),
        (300, 600, {"DOWNLOAD_DELAY": 2}, "30 min left"),
    ],
)
def test_it_says_how_long_is_left_and_names_the_remedy_for_a_long_wait(
    cli, serve, pages, files, options, said
):
    paths = [f"/story-{number}" for number in range(pages)]
    pictures = "".join(f'<img src="/{number}.png">' for number in range(files))
    StubNetwork(cli, serve({"/": page(*paths, text=pictures)} | {path: page() for path in paths}))
    screen, terminal = pty.openpty()
    cli.start(
        *crawl_args("http://slow.test/", assets="yes", **options), env={"TERM": "xterm"}, stderr=terminal
    )
    shown = bytearray()

    def estimates():
        shown.extend(os.read(screen, 4096))
        return re.findall("at least (.*?)\r", shown.decode())

    wait_until(estimates)
    assert estimates()[0] == said
    os.close(screen)
    os.close(terminal)
