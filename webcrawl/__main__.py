"""The `webcrawl` command: `scrapy` with this project loaded, from any folder."""

import os
import re
import sys
from difflib import get_close_matches

from webcrawl import __version__
from webcrawl.commands.overview import COMMANDS, HELP
from webcrawl.system import pause_collector, stop_on_signals


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webcrawl.settings")
    args = sys.argv[1:] or ["--help"]
    if args[0] in ("-h", "--help", "help"):
        print(HELP, end="")
        return
    if args[0] in ("-V", "--version"):
        print(f"webcrawl {__version__}")
        return
    if args[0] == "localhost" or re.match(r"-|.*[.:/]", args[0]):
        args = ["crawl", "site", *args]
    elif args[0] not in COMMANDS and (meant := get_close_matches(args[0], COMMANDS, n=1, cutoff=0.75)):
        sys.stderr.write(f"webcrawl: there is no command {args[0]}. Did you mean {meant[0]}?\n")
        sys.exit(2)
    if args[0] in COMMANDS and args[0] != "testserver":
        pause_collector()
    if args[0] == "crawl":
        stop_on_signals()

    from scrapy.cmdline import execute

    from webcrawl.options.spelling import speak_as_webcrawl

    speak_as_webcrawl()
    execute(["webcrawl", *args])


if __name__ == "__main__":
    main()
