"""Spells the options in a message as the user types them. Messages are written for `scrapy crawl site`."""

import re

from webcrawl.options import DECLARED, values

SETTING_FLAGS = {
    "depth": ("DEPTH_LIMIT", "N", "Most clicks from the start. 0 lifts it."),
    "delay": ("DOWNLOAD_DELAY", "SECONDS", "The pause between requests to a host."),
}
_OPTION = re.compile(r"(?<![\w-])-[as] (\w+)(=(?:yes\b|no\b)?)?")
_COMMAND = re.compile(r"`scrapy (?:crawl site -a start_url=)?")
_typed_webcrawl = False


def speak_as_webcrawl() -> None:
    global _typed_webcrawl
    _typed_webcrawl = True


def respelt(message: str) -> str:
    return _OPTION.sub(_flag, _COMMAND.sub("`webcrawl ", message)) if _typed_webcrawl else message


def _flag(found: re.Match[str]) -> str:
    name, value = found[1], found[2] or ""
    flag = next(
        (flag for flag, (setting, *_) in SETTING_FLAGS.items() if setting == name), name.replace("_", "-")
    )
    if name in DECLARED and DECLARED[name].read is values.yes_or_no:
        return f"--no-{flag}" if value == "=no" else f"--{flag}"
    return f"--{flag}{value.replace('=', ' ')}" if name in DECLARED or flag in SETTING_FLAGS else found[0]
