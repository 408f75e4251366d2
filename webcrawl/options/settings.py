"""Checks the settings that Scrapy would answer with a traceback."""

import codecs
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings, default_settings

from webcrawl.errors import UsageError
from webcrawl.options import DECLARED

_Check = Callable[[BaseSettings, str], object]

_BY_TYPE: dict[type, tuple[_Check, str]] = {
    bool: (BaseSettings.getbool, "True or False"),
    int: (BaseSettings.getfloat, "a number"),
    float: (BaseSettings.getfloat, "a number"),
}
_BY_NAME: dict[str, tuple[_Check, str]] = {
    "LOG_LEVEL": (lambda s, name: logging.Handler(s[name]), "DEBUG, INFO, WARNING, ERROR or CRITICAL"),
    "LOG_FILE": (lambda s, name: Path(s[name]).open("a").close(), "a file that can be written"),
    "RETRY_HTTP_CODES": (lambda s, name: list(map(int, s.getlist(name))), "statuses such as 500,503"),
    "FEED_EXPORT_ENCODING": (lambda s, name: codecs.lookup(s[name]), "an encoding such as utf-8"),
    "DOWNLOAD_SLOTS": (
        lambda s, name: [value + 0 for slot in s.getdict(name).values() for value in slot.values()],
        'JSON such as {"example.com": {"delay": 5}}',
    ),
}


def check_settings(settings: BaseSettings) -> None:
    for name in settings:
        if name in DECLARED:
            raise UsageError(f"{name} is an option, not a setting. Type -a {name}=...")
        default: Any = getattr(default_settings, name, None)
        check, wanted = _BY_NAME.get(name) or _BY_TYPE.get(type(default)) or (None, "")
        try:
            if check and settings[name] not in (None, default):
                check(settings, name)
        except (ValueError, TypeError, LookupError, AttributeError, OSError):
            raise UsageError(f"{name}={settings[name]}: type {wanted}.") from None
