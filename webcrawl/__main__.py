"""The `webcrawl` command: `scrapy` with this project loaded, from any folder."""

import os
import re
import sys

from webcrawl.commands.signals import stop_on_signals


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webcrawl.settings")
    args = sys.argv[1:]
    if args and (args[0] == "localhost" or re.match(r"[^-].*[.:/]", args[0])):
        args = ["crawl", "site", "-a", f"start_url={args[0]}", *args[1:]]
    elif args and args[0] in ("-a", "-s", "-o", "-O"):
        sys.stderr.write("webcrawl: the address goes first, as in: webcrawl example.com -O links.csv\n")
        sys.exit(2)
    if args[:1] == ["crawl"]:
        stop_on_signals()

    from scrapy.cmdline import execute

    execute(["webcrawl", *args])


if __name__ == "__main__":
    main()
