"""Reads a site's sources, and lists every place in them that looks like the address of a link."""

import os
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from html import unescape
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

_PROSE = ".md .markdown .mdx .mdoc .qmd .rmd .rst .txt .adoc .org .ipynb .inc".split()  # noqa: SIM905
_MARKUP = (".html", ".htm", ".xhtml", ".xml", ".svg")
_CODE = """.jinja .jinja2 .j2 .njk .liquid .tmpl .gohtml .hbs .mustache .ejs .erb .twig .pug .php .html_t .vue .astro
    .svelte .js .jsx .mjs .ts .tsx .mts .py .yml .yaml .toml .json .css .scss .sass .less""".split()  # noqa: SIM905
_SUFFIXES = frozenset((*_PROSE, *_MARKUP, *_CODE))
_NO_SOURCES = re.compile(r"node_modules|__pycache__|crawls|\.(?!vitepress|vuepress).*")
_LARGEST = 2 << 20  # bytes

_TEMPLATE_SYNTAX = re.compile(r"\{[{%]|<%|<\?php")
_HOLE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|\$\{.*?\}")
_COMMENTS = re.compile(r"<!--.*?-->|\{#\s.*?#\}|\{\{-?\s*/\*.*?\*/\s*-?\}\}", re.DOTALL)
# Examples are shown as they are, and so write no link. A fence with {braces} is a directive of MyST.
_MARKDOWN_CODE = re.compile(
    r"^[ \t>]*(`{3,}|~{3,})(?!`|\{(?!code))[^\n`]*\n.*?^[ \t>]*\1"
    r"|(?P<role>\{[\w:]+\}`[^`]*`)|(?<!`)(``?)(?!`)(?:[^`\n]|\n(?!\s*\n))+\3(?!`)",
    re.DOTALL | re.MULTILINE,
)
_REST_CODE = re.compile(
    r"^(?P<indent> *)(?:"
    r"\.\. (?:code|code-block|sourcecode)::.*"
    r"|\.\. (?!.*::|[_\[|]).*"  # a comment
    r"|(?![. ]).*::$"
    r")(?:\n(?:(?P=indent) +.*|[ \t]*(?=\n)))*|``[^`\n]+``",
    re.MULTILINE,
)
# Between brackets, quotes or backticks a bare word may be an address. Elsewhere it takes a slash, a dot or a #.
_ADDRESS = re.compile(
    r"""(?<=\]\()<?(?P<markdown>(?:[^\s()<>{}]|\([^\s()]*\)| (?=[^"'(){}\n]+\)))+)"""
    r"""|(?<=["'`<])(?P<quoted>[^\s"'`<>{}]+)(?=["'`>])"""
    r"""|(?:(?<=\]: )|(?<=:: ))(?P<defined>[^\s"'`<>{}]+)$"""
    r"""|(?<![^\s"'`<>(){}\[\]=,|])(?P<bare>[^\s"'`<>(){}\[\]=,|/.#]*+[/.#][^\s"'`<>(){}\[\],|]+)""",
    re.MULTILINE,
)
# An attribute, a bracket, a role, a shortcode, a key of the front matter, a list's item or a reference.
_OPENS_A_LINK = re.compile(
    r"""(?:=["']?|[<`(\[]|link:|xref:|::)$|\{[{%]|^\s*(?:[\w-]+\s*[:=]|-|\[.*\]:|\.\. )[\s"'\[]*$|^\.\. """
)
_WITH_HOLES = re.compile(
    r"""(?:href|src)=(["'])((?:\{\{.*?\}\}|[^"'{\n])*?\{\{.*?\}\}(?:\{\{.*?\}\}|[^"'{\n])*)\1"""
)
_NO_WORDS = re.compile(r"\]\([^)\n]*\)|<[^<>\n]*>|https?://\S+|:\w+:(?=`)")
_PAGE_ENDING = re.compile(r"(?:^|/)(?:_?index|README)(?:\.\w+)?$|\.(?:html?|mdx?|markdown|rst|adoc|ipynb)$")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")

Shingles = set[int]  # the hash of each pair of neighbouring words, which takes a third of the memory


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shingles_of(text: str) -> Shingles:
    return set(map(hash, pairwise(words_of(text))))


def parts_of(address: str) -> tuple[tuple[str, ...], str]:
    """Return the path's names and the fragment. They are equal for ../guide/setup.md#a and /guide/setup/#a."""
    path, _, fragment = unquote(address.strip()).partition("#")
    path = _PAGE_ENDING.sub("", re.sub(r"^\w+://|\?.*|/+$", "", path))
    return tuple(name for name in path.split("/") if name.strip(".")), fragment


class SourceFile:
    def __init__(self, path: Path, text: str) -> None:
        self.path, suffix = path, path.suffix.lower()
        has_front_matter = text.startswith(("---", "+++")) and "{{ content }}" not in text
        # A document is the source of one page, or a part of some. Any other file may write on every page.
        self.is_document = suffix in _PROSE or (
            suffix in _MARKUP and (has_front_matter or not _TEMPLATE_SYNTAX.search(text))
        )
        self._whole = text
        self.text = _COMMENTS.sub(_blank, text)
        if suffix in _PROSE:
            is_rest = suffix in (".rst", ".inc", ".txt")
            self.text = (_REST_CODE if is_rest else _MARKDOWN_CODE).sub(_blank, self.text)

    @cached_property
    def shingles(self) -> Shingles:
        return shingles_of(_prose(self._whole))

    @cached_property
    def words(self) -> str:
        return _spaced(self._whole)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> int:
        return bisect(self._line_starts, offset)

    def around(self, offset: int, lines: int) -> str:
        """Return the line at this offset, with so many on each side. A line of minified text is cut."""
        starts, line = self._line_starts, self.line_at(offset)
        start = starts[max(line - 1 - lines, 0)]
        end = starts[line + lines] if line + lines < len(starts) else len(self.text)
        return self._whole[max(start, offset - 600) : min(end, offset + 600)]


@dataclass(frozen=True, eq=False)
class Mention:
    """A place in a source that may write a link."""

    file: SourceFile
    offset: int
    names: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()  # of a template's address with holes: what stands between them

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(".*".join(map(re.escape, self.literals)) + "$")

    @property
    def line(self) -> int:
        return self.file.line_at(self.offset)

    @property
    def is_in_footnote(self) -> bool:
        return re.match(r"\s*(?:\[\^[^]]+\]:|\.\. \[)", self.file.around(self.offset, 0)) is not None

    def says(self, words: list[str], lines: int) -> bool:
        return f" {' '.join(words)} " in _spaced(self.file.around(self.offset, lines))

    @cached_property
    def shingles(self) -> Shingles:
        return shingles_of(_prose(self.file.around(self.offset, 0)))


class SourceIndex:
    def __init__(self, folder: Path, build: Path | None, wanted: set[str]) -> None:
        """Only the addresses whose key is `wanted` are listed."""
        self.by_key: defaultdict[str, list[Mention]] = defaultdict(list)
        self.with_holes: list[Mention] = []
        for file in _source_files(folder, build):
            for found in _ADDRESS.finditer(file.text):
                address = unescape(found[found.lastgroup or 0])
                names, fragment = parts_of(address.rstrip(".;:!") if found["bare"] else address)
                if (key := key_of(names, fragment)) in wanted and not _is_prose(file, found):
                    self.by_key[key].append(Mention(file, found.start(), names))
            if not file.is_document:
                for found in _WITH_HOLES.finditer(file.text):
                    if len("".join(literals := _HOLE.split(found[2])).strip("/")) > 3:
                        self.with_holes.append(Mention(file, found.start(), literals=tuple(literals)))


def _is_prose(file: SourceFile, found: re.Match[str]) -> bool:
    """A sentence may name a file without linking to it."""
    if file.path.suffix.lower() not in _PROSE or found["markdown"] or found["defined"] or "://" in found[0]:
        return False
    return not _OPENS_A_LINK.search(
        file.text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
    )


def key_of(names: tuple[str, ...], fragment: str) -> str:
    return f"#{fragment}" if fragment else "".join(names[-1:])


def source_paths(folder: Path, build: Path | None) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if Path(parent) == build or "pyvenv.cfg" in names or ".buildinfo" in names:
            folders.clear()
        else:
            folders[:] = sorted(name for name in folders if not _NO_SOURCES.fullmatch(name))
            yield from (Path(parent, name) for name in sorted(names))


def _source_files(folder: Path, build: Path | None) -> Iterator[SourceFile]:
    for path in source_paths(folder, build):
        with suppress(OSError):
            if path.suffix.lower() in _SUFFIXES and path.is_file() and path.stat().st_size < _LARGEST:
                text = path.read_text(encoding="utf-8-sig", errors="replace")
                if not _is_generated(path, text):
                    yield SourceFile(path, text)


def _is_generated(path: Path, text: str) -> bool:
    """Such as a page of an older build, or of another one, that lies among the sources."""
    is_page = path.suffix in _MARKUP and re.search(r"<meta name=.?generator\b(?![^>]*\{)", text[:5000])
    return bool(is_page) or path.name.endswith((".min.js", "search_index.json", "searchindex.js"))


def _blank(found: re.Match[str]) -> str:
    """The paragraph that ends in :: is no part of its example."""
    if found.lastgroup == "role":
        return found[0]
    lead = re.match(r"(?! *\.\. ).*::$", found[0], re.MULTILINE)
    kept = lead[0] if lead else ""
    return kept + re.sub(r"[^\n]", " ", found[0][len(kept) :])


def _prose(text: str) -> str:
    return unescape(_NO_WORDS.sub(" ", _HOLE.sub(" ", text)))


def _spaced(text: str) -> str:
    """With and without its markup: a link's text may be split by tags, or stand in an attribute."""
    return f" {' '.join(words_of(_prose(text)))} {' '.join(words_of(unescape(text)))} "
