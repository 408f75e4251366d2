"""The checks of what a page holds."""

from typing import ClassVar

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.tables.session import Tables

LARGE = 1_000_000  # bytes
SLOW = 2.0  # seconds

# The site's pages and assets. A download may well be large.
_IS_LOADED = """is_source AND internal AND outcome = 'ok' AND NOT is_sitemap
    AND (has_html OR regexp_matches(content_type, '^(image/|font/|text/css|(text|application)/javascript)'))"""


def _repeats(column: str, among: str, what: str, text: str) -> str:
    """Each page whose value a shallower one has, with the first that has it. Error pages are alike by design."""
    return f"""
        SELECT url, status, first_value(url) OVER (PARTITION BY {column} ORDER BY standing) AS "from",
            {text} AS text, 'the same {what} as ' || "from" AS detail
        FROM {among} WHERE {column} <> '' AND NOT names_another AND NOT says_not_found QUALIFY "from" <> url
    """


class Duplicate(Check):
    name, heading, source = "duplicate", "Duplicates", "Same text as"
    remedy = "Keep one address for the text, and redirect the others to it."

    def query(self, tables: Tables) -> str:
        hashes = (
            "SELECT count(text_hash) > count(DISTINCT text_hash) FROM nodes WHERE is_page AND text_hash <> ''"
        )
        # It takes far longer to tell the originals.
        return _repeats(
            "text_hash",
            "originals" if tables.value(hashes) else "(FROM originals LIMIT 0)",
            "visible text",
            "''",
        )


class _HtmlCheck(Check):
    faulty: ClassVar[str]  # a condition on `html_pages`
    detail: ClassVar[str]  # an expression over it

    def query(self, tables: Tables) -> str:
        return f"SELECT url, status, {self.detail} AS detail FROM html_pages WHERE {self.faulty}"

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("true", "html_pages")


class MissingTitle(_HtmlCheck):
    name, heading = "missing_title", "Missing titles"
    remedy = "Give the page a <title> that says what it is about."
    faulty, detail = "title = ''", "'no <title>'"


class DuplicateTitle(_HtmlCheck):
    name, heading, source = "duplicate_title", "Duplicate titles", "Same title as"
    remedy = "Give each page a title that tells it from the others."
    fact = "title"

    def query(self, tables: Tables) -> str:
        return _repeats(self.fact, "html_pages", self.fact, self.fact)


class MissingDescription(_HtmlCheck):
    name, heading, weight = "missing_description", "Missing descriptions", "note"
    remedy = 'Add a <meta name="description"> of a sentence or two, for search results to show.'
    faulty, detail = "description = ''", "'no meta description'"


class DuplicateDescription(DuplicateTitle):
    name, heading, weight = "duplicate_description", "Duplicate descriptions", "note"
    remedy = "Describe each page in words of its own."
    source, fact = "Same description as", "description"


class MissingH1(_HtmlCheck):
    name, heading, weight = "missing_h1", "Missing headings", "note"
    remedy = "Make the page's main heading an <h1>."
    faulty, detail = "h1 = ''", "'no <h1>'"


class MissingAlt(_HtmlCheck):
    name, heading = "missing_alt", "Pictures without alt"
    remedy = 'Describe each picture in its alt attribute, or write alt="" if it is only decoration.'
    faulty = "len(images_without_alt) > 0"
    detail = """'no alt on ' || array_to_string([if(src = '', 'an <img>', src) FOR src IN images_without_alt[:3]], ', ')
        || if(len(images_without_alt) > 3, ' and more', '')"""


class NoIndex(Check):
    name, heading, weight = "noindex", "Noindex pages", "note"
    remedy = "If search engines should list the page, remove its robots meta tag or X-Robots-Tag header."

    def query(self, tables: Tables) -> str:
        return "SELECT url, status, 'marked noindex' AS detail FROM nodes WHERE is_page AND noindex AND NOT is_stub"


class Large(Check):
    name, heading, weight = "large", "Large files", "note"
    remedy = "Split the page, or compress or scale down the file."

    def query(self, tables: Tables) -> str:
        return f"""
            SELECT url, status, printf('%.1f MB', size / 1e6) AS detail FROM nodes WHERE size > {LARGE} AND {_IS_LOADED}
            UNION ALL SELECT url, status, detail FROM nodes WHERE is_page AND outcome = 'too_large'
        """

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("is_page AND has_facts")


class Slow(Check):
    name, heading, weight = "slow", "Slow answers", "note"
    remedy = "Cache the page, or find out what the server waits for."

    def query(self, tables: Tables) -> str:
        detail = "printf('%.1f s to answer', seconds)"
        return f"SELECT url, status, {detail} AS detail FROM nodes WHERE seconds > {SLOW} AND {_IS_LOADED}"

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("is_page AND seconds IS NOT NULL")
