"""Tables go to standard output, ready for the docs. Progress goes to standard error."""

import sys


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for cells in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def progress(text):
    print(text, file=sys.stderr, flush=True)
