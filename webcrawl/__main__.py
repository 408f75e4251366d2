"""The `webcrawl` command: `scrapy` with this project loaded, from any folder."""

import os
import re
import sys
from difflib import get_close_matches
from importlib.util import find_spec

from webcrawl import __version__
from webcrawl.commands.overview import COMMANDS, HELP
from webcrawl.system import pause_collector, stop_on_signals

_IS_FOR_A_CRAWL = re.compile(r"localhost$|-|.*[.:/]")  # an address, or an option


def _problem_with(first: str) -> str:
    is_path = first.startswith((".", "/")) and not first.startswith("//")
    if first in COMMANDS or (_IS_FOR_A_CRAWL.match(first) and not is_path):
        return ""
    if first.isidentifier() and find_spec(f"scrapy.commands.{first}"):
        return ""
    if os.path.isdir(first):  # noqa: PTH112 (Path.is_dir can raise)
        return f"{first} is a folder. To check it, type: webcrawl audit {first}"
    if meant := get_close_matches(first, COMMANDS, n=1, cutoff=0.75):
        return f"there is no command {first}. Did you mean {meant[0]}?"
    return f"{first} is neither a command nor a URL. webcrawl -h lists the commands."


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webcrawl.settings")
    args = sys.argv[1:] or ["--help"]
    if args[0] in ("-h", "--help", "help"):
        print(HELP, end="")
        return
    if args[0] in ("-V", "--version"):
        print(f"webcrawl {__version__}")
        return
    if problem := _problem_with(args[0]):
        sys.stderr.write(f"webcrawl: {problem}\n")
        sys.exit(2)
    if _IS_FOR_A_CRAWL.match(args[0]):
        args = ["crawl", "site", *args]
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
