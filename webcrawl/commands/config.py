"""Reads webcrawl.toml: options, SETTINGS and an [audit] table."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapy.settings import Settings

from webcrawl.errors import UsageError
from webcrawl.options import DECLARED, read_option, values
from webcrawl.options.page_limits import PageLimits
from webcrawl.options.spelling import SETTING_FLAGS
from webcrawl.signatures.secrets import is_secret

DEFAULT_FILE = Path("webcrawl.toml")
STARTS = frozenset({"start_url", "start_file", "moves"})
_AUDIT_PATHS = ("baseline", "built_from")
_AUDIT_KEYS = ("ignore", "checks", "fail_on", "warn_on", "accept", *_AUDIT_PATHS)
_LIMITS = tuple(vars(PageLimits()))
_OF_THE_CRAWL = ("external", "recheck", "served_by", "redirects")  # which may stand under [audit] too
_OF_A_BUILD = ("served_by", "redirects")
# What stands between the values of a list, by the option's reader.
_SEPARATORS: dict[Callable[[str], Any], str] = {
    values.names: ",",
    values.header_lines: "\n",
}
# The options that may be written as a table, with what joins a name to its value, and one pair to the next.
_TABLES = {"request_headers": (": ", "\n"), "fields": ("=", "; ")}
_FLAGS = re.compile(r"^\(\?([aims]+)\)(.*)", re.DOTALL)
_USER_AND_PASSWORD = re.compile(r"(?:\w+://)?[^/?#:@\s]*:[^/?#\s]+@")
_PARAMETER_NAME = re.compile(r"(?:^|[?&])([^=&/?]*)=")
_MAY_HOLD_A_LOGIN = ("start_url", "login_url", "login_fields", "store", "source", "sitemap")


@dataclass
class Config:
    path: Path | None = None
    options: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    audit: dict[str, list[str]] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)  # of [audit]
    queries: dict[str, str] = field(default_factory=dict)  # of [audit.queries]

    def under(self, typed: dict[str, str]) -> dict[str, str]:
        """The command line wins. A start that is typed replaces the file's, of either kind."""
        replaced = STARTS if typed.keys() & STARTS else ()
        options = {name: value for name, value in self.options.items() if name not in replaced} | typed
        if "source" not in options:  # the file's may be for the audit of a build
            return {
                name: value for name, value in options.items() if name in typed or name not in _OF_A_BUILD
            }
        return options

    def apply_settings(self, settings: Settings) -> None:
        """Call it before the command line's own are set, which then win."""
        if self.path:
            settings.setdict(self.settings | {"CONFIG_FILE": str(self.path)}, "cmdline")


def read_config(typed: str | None) -> Config:
    path = Path(typed).expanduser() if typed else DEFAULT_FILE
    if not typed and not path.is_file():
        return Config()
    import tomllib

    from webcrawl.options.files import read_text

    try:
        table = tomllib.loads(read_text("the config file", path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'{path} is not valid TOML: {error}. Write lines such as scope = "domain".'
        ) from None
    config = Config(path)
    for key, value in table.items():
        try:
            _take(config, key if key.isupper() else key.replace("-", "_"), value, path.parent)
        except UsageError as error:
            problem = str(error).removeprefix("-a ").removeprefix("-s ")  # a file has no such flags
            raise UsageError(f"{path}: {problem if key in problem else f'{key}: {problem}'}") from None
    return config


def _take(config: Config, key: str, value: Any, folder: Path) -> None:
    if key != "audit" and _holds_a_password(key, value):
        raise UsageError(
            f"{key} holds a password, and such a file gets committed. Put it in the environment variable"
            " WEBCRAWL_PASSWORD, or give this one on the command line."
        )
    if key == "audit" and isinstance(value, dict):
        config.queries = _queries(value.pop("queries", {}))
        for name, given in ((name.replace("-", "_"), given) for name, given in value.items()):
            if name in _OF_THE_CRAWL:
                _take(config, name, given, folder)
            elif name in _LIMITS:
                if type(given) not in (int, float) or not 0 <= given < math.inf:
                    raise UsageError(f"audit.{name}: write a number, 0 or more, without quotes.")
                config.limits[name] = given
            else:
                config.audit[name] = _audit_values(name, given, folder)
    elif (key, value) == ("external", "warn"):
        config.options[key], config.audit[key] = "yes", [value]
    elif key.isupper() or key in SETTING_FLAGS:
        name = SETTING_FLAGS[key][0] if key in SETTING_FLAGS else key
        _check_setting(name, value)
        config.settings[name] = value
    elif value != [] or key not in DECLARED:  # an empty list leaves the default
        text = as_typed(key, value, folder) if key in DECLARED else ""
        read_option(key, text)
        config.options[key] = text


def as_typed(key: str, value: Any, folder: Path) -> str:
    """The value as it would follow -a. A path counts from the file's own folder."""
    read = DECLARED[key].read
    if isinstance(value, dict) and key in _TABLES:
        joint, separator = _TABLES[key]
        return separator.join(f"{name}{joint}{part}" for name, part in value.items())
    if isinstance(value, list | tuple) and read is values.regex:
        # A flag such as (?i) holds for its own pattern only.
        return "|".join(_FLAGS.sub(r"(?\1:\2)", str(pattern)) for pattern in value)
    if isinstance(value, list | tuple) and read in _SEPARATORS:
        return _SEPARATORS[read].join(map(str, value))
    if isinstance(value, dict | list):
        raise UsageError(f"{key} takes one value, not a list or a table.")
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = str(value).strip()
    is_path = read is values.file or (key == "source" and (folder / text).is_dir())
    return str(folder / Path(text).expanduser()) if is_path and text else text


def _queries(table: Any) -> dict[str, str]:
    if not isinstance(table, dict) or not all(isinstance(sql, str) for sql in table.values()):
        raise UsageError(
            'under [audit.queries], write lines such as thin = "SELECT url FROM pages WHERE words < 200".'
        )
    if odd := [name for name in table if not re.fullmatch(r"\w[\w-]*", name)]:
        raise UsageError(f"audit.queries: name {odd[0]!r} with letters, digits, _ and - only.")
    return table


def _audit_values(name: str, value: Any, folder: Path) -> list[str]:
    if name not in _AUDIT_KEYS:
        raise UsageError(
            f"[audit] has no key {name}: it takes {', '.join(_AUDIT_KEYS + _OF_THE_CRAWL + _LIMITS)}, queries."
            " Options go above the first table."
        )
    given = value if isinstance(value, list) else [value]
    given = list(map(str, given)) if name == "accept" else given
    if not all(isinstance(one, str) for one in given):
        raise UsageError(f"audit.{name}: write a text in quotes, or a list of them.")
    return [str(folder / Path(one).expanduser()) for one in given] if name in _AUDIT_PATHS else given


def _check_setting(name: str, value: Any) -> None:
    from webcrawl.options.settings import check_effect, check_settings

    settings = Settings()
    try:
        settings.set(name, value, "cmdline")
    except (ValueError, TypeError, AttributeError):
        raise UsageError(f"{name} takes a table.") from None
    check_settings(settings)
    check_effect(settings, has_callbacks=True)


def _holds_a_password(key: str, value: Any) -> bool:
    if is_secret(key) and key not in DECLARED:
        return True
    if key in ("request_headers", "DEFAULT_REQUEST_HEADERS"):
        lines = value if isinstance(value, dict | list) else str(value).splitlines()
        return any(is_secret(str(line).partition(":")[0], is_header=True) for line in lines)
    if isinstance(value, dict):
        return key != "fields" and any(_holds_a_password(name, inner) for name, inner in value.items())
    if key not in _MAY_HOLD_A_LOGIN and "PROXY" not in key:
        return False
    names = _PARAMETER_NAME.findall(str(value))
    return bool(_USER_AND_PASSWORD.match(str(value))) or any(map(is_secret, names))
