"""Which static host a build is meant for, and the redirect rules that come with it."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from webcrawl.sources.redirects import RedirectRules
from webcrawl.sources.rule_files import RuleFile

_CLOUDFLARE_SIGNS = (
    "../wrangler.toml",
    "../wrangler.json",
    "../wrangler.jsonc",
    "_routes.json",
    "_worker.js",
)
_CONFIGS = ("netlify.toml", "vercel.json")


class StaticHost(msgspec.Struct, frozen=True):
    """hosts.toml explains the fields."""

    name: str
    file: list[str]
    folder: list[str]
    prefers_folder: bool = False  # for /a, if the build has both a.html and a/index.html
    status: int = 301
    rule_files: list[str] = []
    own_paths: list[str] = []


@dataclass(frozen=True)
class Hosting:
    host: StaticHost
    sign: Path | None  # the file that it was told by, unless the user has named it
    rules: RedirectRules


def find_hosting(folder: Path, served_by: str, redirects: Path | None) -> Hosting:
    found = [RuleFile(redirects)] if redirects else _rule_files(folder)
    key, sign = (served_by, None) if served_by else _guess(folder, found)
    entry = _tables()["hosts"][key]
    obeyed = [file for file in found if redirects or file.format in entry.get("rule_files", ())]
    if key == "vercel" and obeyed:
        entry = entry | _tables()["vercel"].get(obeyed[0].url_style, {})
    rules = RedirectRules()
    for file in obeyed:
        file.read_into(rules, is_cloudflare=key == "cloudflare")
    return Hosting(StaticHost(**entry), sign, rules)


def _rule_files(folder: Path) -> list[RuleFile]:
    """A host's config file further up counts only if it names this folder as the one to publish."""
    found = [RuleFile(folder / "_redirects")] if (folder / "_redirects").is_file() else []
    for name in _CONFIGS:
        for height, above in enumerate([folder, *folder.parents][:5]):
            if (above / name).is_file():
                file = RuleFile(above / name)
                if height <= 1 or file.publishes(folder):
                    found.append(file)
                break
    return found


def _guess(folder: Path, found: list[RuleFile]) -> tuple[str, Path | None]:
    paths = {file.format: file.path for file in found}
    if "netlify.toml" in paths:
        return "netlify", paths["netlify.toml"]
    if "vercel.json" in paths:
        return "vercel", paths["vercel.json"]
    for sign in _CLOUDFLARE_SIGNS:
        if (folder / sign).is_file():
            return "cloudflare", (folder / sign).resolve()
    if "_redirects" in paths:
        return "netlify", paths["_redirects"]
    return ("github", folder / "CNAME") if (folder / "CNAME").is_file() else ("static", None)


@cache
def type_of(extension: str) -> str:
    types = (
        name for name, extensions in _tables()["types"].items() if extension.lower() in extensions.split()
    )
    return next(types, "application/octet-stream")


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("hosts.toml").read_text(encoding="utf-8"))
