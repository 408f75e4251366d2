"""The checks of what a page holds, and of how it is served."""

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.audit.pages import ALL_PAGES, PARAMETERS, WITHOUT_VIEW, FlawCheck, HtmlCheck, repeats
from webcrawl.analysis.tables.session import Tables

# The site's pages and assets. A download may well be large.
_IS_LOADED = """is_source AND internal AND outcome = 'ok' AND NOT is_sitemap
    AND (has_html OR regexp_matches(content_type, '^(image/|font/|text/css|(text|application)/javascript)'))"""


class Duplicate(Check):
    name, heading, source = "duplicate", "Duplicates", "Same text as"
    remedy = "Keep one address for the text, and redirect the others to it."

    def query(self, tables: Tables) -> str:
        return repeats("text_hash", "originals", "visible text", "''")


class NearDuplicate(Check):
    name, heading, source, may_read_text = "near_duplicate", "Near duplicates", "Nearly the text of", True
    remedy = "Merge the pages, or name the main one as the other's canonical."

    def can_tell(self, tables: Tables) -> bool:
        return tables.run.has_text

    def query(self, tables: Tables) -> str:
        from webcrawl.analysis.audit.near_copies import near_copies  # which loads NumPy

        copies = tables.cached("near_copies", near_copies)
        pages = f"(SELECT *, {WITHOUT_VIEW} AS bare, {PARAMETERS} AS own FROM nodes)"
        return f"""
            SELECT page.url, page.status, first.url AS "from",
                printf('%.0f%% of its content is that of ', least(floor(100 * share), 99)) || first.url AS detail
            FROM {copies} AS copies JOIN {pages} AS page USING (id) JOIN {pages} AS first ON first.id = original
            WHERE page.text_hash <> first.text_hash AND page.bare <> first.bare AND NOT (
                split_part(page.url, '?', 1) = split_part(first.url, '?', 1) AND list_has_all(page.own, first.own)
            )
        """


class ThinContent(HtmlCheck):
    name, heading, weight = "thin_content", "Thin pages", "note"
    remedy = "Add what a visitor came for, merge the page with another, or mark it noindex."
    faulty, detail = "words < {min_words} AND NOT says_not_found", "'words of content: ' || words"

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("words IS NOT NULL", "html_pages")


class Placeholder(FlawCheck):
    name, heading, among = "placeholder", "Placeholders", ALL_PAGES
    remedy = "Put the real text in its place, or find out why the template was not filled in."


class MissingAlt(HtmlCheck):
    name, heading = "missing_alt", "Pictures without alt"
    remedy = 'Describe each picture in its alt attribute, or write alt="" if it is only decoration.'
    faulty = "len(images_without_alt) > 0"
    detail = """'no alt on ' || array_to_string([if(src = '', 'an <img>', src) FOR src IN images_without_alt[:3]], ', ')
        || if(len(images_without_alt) > 3, ' and more', '')"""


class Large(Check):
    name, heading, weight = "large", "Large files", "note"
    remedy = "Split the page, or compress or scale down the file."

    def query(self, tables: Tables) -> str:
        return f"""
            SELECT url, status, printf('%.1f MB', size / 1e6) AS detail FROM nodes
            WHERE size > {self.limits.max_bytes} AND {_IS_LOADED}
            UNION ALL SELECT url, status, detail FROM nodes WHERE is_page AND outcome = 'too_large'
        """

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("is_page AND has_facts")


class Slow(Check):
    name, heading, weight = "slow", "Slow answers", "note"
    remedy = "Cache the page, or find out what the server waits for."

    def query(self, tables: Tables) -> str:
        return f"""
            SELECT url, status, printf('%.1f s to answer', seconds) AS detail FROM nodes
            WHERE seconds > {self.limits.max_seconds} AND {_IS_LOADED}
        """

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("is_page AND seconds IS NOT NULL")
