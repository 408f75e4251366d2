"""A flag for every option, made from its declaration, and for the two settings that people change most."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from webcrawl.errors import UsageError
from webcrawl.options import DECLARED, ELSEWHERE, values
from webcrawl.options.spelling import SETTING_FLAGS


def add_flags(parser: ArgumentParser) -> None:
    parser.allow_abbrev = False  # a new option must not change what an old command line means
    group = parser.add_argument_group("Crawl options (--name VALUE is short for -a name=VALUE)")
    for name, (setting, metavar, text) in SETTING_FLAGS.items():
        group.add_argument(f"--{name}", dest=f"flag_{name}", metavar=metavar, help=f"{text} Sets {setting}.")
    for name, option in DECLARED.items():
        flag, dest, text = f"--{name.replace('_', '-')}", f"flag_{name}", option.help.replace("%", "%%")
        if "_" in name:
            text += f" (-a {name})"
        if option.read is values.yes_or_no:
            group.add_argument(flag, dest=dest, action=BooleanOptionalAction, help=text)
        else:
            group.add_argument(flag, dest=dest, metavar="VALUE", help=text)


def add_config_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="read options from FILE (default: webcrawl.toml)")


def typed_options(opts: Namespace) -> dict[str, str]:
    """Return the options that were typed, with -a or as flags."""
    if not all("=" in typed for typed in opts.spargs):
        raise UsageError("Invalid -a value, use -a NAME=VALUE")
    flags = ((name, getattr(opts, f"flag_{name}", None)) for name in DECLARED)
    options = dict(typed.split("=", 1) for typed in opts.spargs)
    return options | {name: str(value) for name, value in flags if value is not None}


def typed_settings(opts: Namespace) -> list[str]:
    """Return the settings that were typed as flags, in the form that -s takes."""
    given = (
        (setting, getattr(opts, f"flag_{name}", None)) for name, (setting, _, _) in SETTING_FLAGS.items()
    )
    return [f"{setting}={value}" for setting, value in given if value is not None]


def refuse_yes_or_no(args: list[str]) -> None:
    if word := next((arg for arg in args if arg.lower() in ("yes", "no", "true", "false")), None):
        raise UsageError(f"leave out the {word}: a flag such as --assets is a yes, and --no-assets a no.")


def unknown_flag(typed: str) -> str:
    """Return the message for a flag that does not exist."""
    flag = typed.partition("=")[0]
    if len(flag) == 2:  # a letter is near no option's name
        hint = " Did you mean -O?" if flag == "-o" else ""
        return f"there is no option {flag}.{hint} -h lists them all."
    name = flag.lstrip("-").replace("-", "_")
    meant = ELSEWHERE.get(name) or f"-a {values.nearest(name, [*DECLARED, *SETTING_FLAGS])}="
    if meant.startswith("-a "):
        meant = "--" + meant[3:].partition("=")[0].replace("_", "-")
    return f"there is no option {flag}. Did you mean {meant}? -h lists them all."
