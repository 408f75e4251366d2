"""The kinds of check that judge each HTML page, and the checks of its <head> and its headings."""

from typing import ClassVar

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.duck import literal
from webcrawl.signatures import any_of

# A URL without the parameters that only choose a tab, an order or a part of a list.
WITHOUT_VIEW = f"""rtrim(regexp_replace(
    regexp_replace(url, {literal(f"(?i)([?&;]){any_of('parameters', 'views')}=[^&;]*")}, '\\1', 'g'),
    '/page/[0-9]+/?$|([?&;])[&;]+', '\\1', 'g'
), '?&;/')"""
PARAMETERS = "list_filter(regexp_split_to_array(split_part(url, '?', 2), '[&;]'), lambda part: part <> '')"
_IDS = "regexp_extract_all({}, '[?&;](?:\\w+_)?id=[^&;]*')"  # which choose another thing, and no view of it


def repeats(column: str, among: str, what: str, text: str) -> str:
    """Each page whose value a shallower one has, with the first that has it.

    Error pages are alike by design. So are a page's own tabs and sort orders, which add parameters to its URL.
    """
    return f"""
        SELECT url, status, first_value(url) OVER (PARTITION BY {column} ORDER BY standing) AS "from",
            {text} AS text, 'the same {what} as ' || "from" AS detail
        FROM (
            SELECT url, status, standing, {column}, {PARAMETERS} AS own FROM {among}
            WHERE {column} <> '' AND NOT names_another AND NOT says_not_found
                AND hash({column}) IN (SELECT hash({column}) FROM nodes GROUP BY 1 HAVING count(*) > 1)  -- for speed
            WINDOW same_path AS (PARTITION BY {column}, split_part(url, '?', 1) ORDER BY len(own), standing)
            QUALIFY row_number() OVER (PARTITION BY {column}, {WITHOUT_VIEW} ORDER BY standing) = 1
                AND (row_number() OVER same_path = 1 OR NOT list_has_all(own, first_value(own) OVER same_path)
                    OR {_IDS.format("url")} <> {_IDS.format("first_value(url) OVER same_path")})
        ) QUALIFY "from" <> url
    """


class HtmlCheck(Check):
    """`faulty` is a condition on `html_pages`, and `detail` an expression. Both may name a limit in braces."""

    faulty: ClassVar[str]
    detail: ClassVar[str]

    def query(self, tables: Tables) -> str:
        query = f"SELECT url, status, {self.detail} AS detail FROM html_pages WHERE {self.faulty}"
        return query.format_map(vars(self.limits))

    def can_tell(self, tables: Tables) -> bool:
        return tables.has_html_pages


class FlawCheck(Check):
    """The reader has found these, in extract/."""

    among: ClassVar[str] = "html_pages"

    def query(self, tables: Tables) -> str:
        return f"""
            SELECT url, status, flaws.detail || coalesce(': ' || href, '') AS detail, line, href
            FROM flaws JOIN {self.among} USING (id) WHERE name = '{self.name}'
        """

    def can_tell(self, tables: Tables) -> bool:
        return tables.run.has_flaws and tables.has("true", self.among)


# A noindex page or a copy has these flaws as much as any other.
ALL_PAGES = "(FROM nodes WHERE is_page AND has_html AND NOT is_stub)"


def _length_check(column: str) -> tuple[str, str]:
    width = f"length({column}) + length(regexp_replace({column}, '[^\u2e80-\ud7af]', '', 'g'))"
    return (
        f"{column} <> '' AND {width} NOT BETWEEN {{min_{column}}} AND {{max_{column}}}",
        f"length({column}) || ' characters, where {{min_{column}:g}} to {{max_{column}:g}} fit: ' || {column}",
    )


class MissingTitle(HtmlCheck):
    name, heading = "missing_title", "Missing titles"
    remedy = "Give the page a <title> that says what it is about."
    faulty, detail = "title = ''", "'no <title>'"


class DuplicateTitle(HtmlCheck):
    name, heading, source = "duplicate_title", "Duplicate titles", "Same title as"
    remedy = "Give each page a title that tells it from the others."
    fact = "title"

    def query(self, tables: Tables) -> str:
        return repeats(self.fact, "html_pages", self.fact, self.fact)


class MultipleTitles(FlawCheck):
    name, heading = "multiple_titles", "Pages with several titles"
    remedy = "Keep one <title>: search engines may show any of them."


class TitleLength(HtmlCheck):
    name, heading, weight = "title_length", "Titles of a bad length", "note"
    remedy = "Say what the page is about in a few words: search results cut a long title."
    faulty, detail = _length_check("title")


class MissingDescription(HtmlCheck):
    name, heading, weight = "missing_description", "Missing descriptions", "note"
    remedy = 'Add a <meta name="description"> of a sentence or two, for search results to show.'
    faulty, detail = "description = ''", "'no meta description'"


class DuplicateDescription(DuplicateTitle):
    name, heading, weight = "duplicate_description", "Duplicate descriptions", "note"
    remedy = "Describe each page in words of its own."
    source, fact = "Same description as", "description"


class DescriptionLength(HtmlCheck):
    name, heading, weight = "description_length", "Descriptions of a bad length", "note"
    remedy = "Write a sentence or two: search results cut a long description, and replace a short one."
    faulty, detail = _length_check("description")


class MissingH1(HtmlCheck):
    name, heading, weight = "missing_h1", "Missing headings", "note"
    remedy = "Make the page's main heading an <h1>."
    faulty, detail = "h1 = ''", "'no <h1>'"


class MultipleH1(FlawCheck):
    name, heading, weight = "multiple_h1", "Pages with several main headings", "note"
    remedy = "Keep one <h1>, and make the others <h2>."


class DuplicateH1(DuplicateTitle):
    name, heading, weight = "duplicate_h1", "Duplicate headings", "note"
    remedy = "Give each page an <h1> that tells it from the others."
    source, fact = "Same heading as", "h1"


class OutsideHead(FlawCheck):
    name, heading, among = "outside_head", "Tags outside the head", ALL_PAGES
    remedy = (
        "Move it into <head>, or remove the element before it that ends <head>, such as a <div> or an <img>."
    )


def keep_bad_codes(tables: Tables, codes: str) -> None:
    """Put those that name no language into the table `bad_codes`. Britain is GB, and the EU is no country."""
    from langcodes import tag_is_valid

    def is_bad(code: str) -> bool:
        is_misspelt = "_" in code or code.lower().endswith(("-uk", "-eu", "-un"))
        return is_misspelt or not (code.isascii() and tag_is_valid(code))

    used = tables.rows(f"SELECT DISTINCT * FROM ({codes})")
    tables.keep_texts("bad_codes", (code for (code,) in used if is_bad(code)))


class MissingLang(HtmlCheck):
    name, heading, weight = "missing_lang", "Missing languages", "note"
    remedy = 'Name the page\'s language, as in <html lang="en">, for screen readers and translators.'
    faulty = "lang = '' OR lang IN (FROM bad_codes)"
    detail = "if(lang = '', 'no lang on <html>', lang || ' is not a language code')"

    def query(self, tables: Tables) -> str:
        keep_bad_codes(tables, "SELECT lang FROM nodes")
        return super().query(tables)


class MissingViewport(FlawCheck):
    name, heading, weight = "missing_viewport", "Missing viewports", "note"
    remedy = (
        'Add <meta name="viewport" content="width=device-width, initial-scale=1">, or phones shrink the page.'
    )


class InvalidJsonLd(FlawCheck):
    name, heading = "invalid_json_ld", "Invalid JSON-LD blocks"
    remedy = "Mend the JSON: search engines pass over the whole block."
