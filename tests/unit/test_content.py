"""What is read beside the text: author, date and base address; and the text of a PDF."""

import json

import pytest
from scrapy.http import HtmlResponse

from tests.support.prose import prose
from webcrawl.extract.content import read_html, read_plain
from webcrawl.extract.document import Document
from webcrawl.extract.facts import read_facts
from webcrawl.extract.languages import language_of
from webcrawl.extract.pdf import read_pdf
from webcrawl.extract.reading import Reading
from webcrawl.items import Page


def read(html, *, markdown=False):
    response = HtmlResponse("http://site.test/a/b", body=html.encode(), headers={"Content-Type": "text/html"})
    page = Page(response.url)
    read_facts(page, document := Document(response, Reading(documents=markdown)))
    read_html(page, document)
    return page


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


POST = {"@type": "BlogPosting", "datePublished": "2024-05-31T23:30:00-07:00"}


@pytest.mark.parametrize(
    ("html", "author", "published"),
    [
        ("<meta name=Author content='By Ann'><meta name=date content=2024/05/31>", "Ann", "2024-05-31"),
        (json_ld(POST | {"author": [{"name": "Ann"}, "Bo"]}), "Ann; Bo", "2024-05-31"),
        (
            json_ld({"@graph": [POST | {"author": {"@id": "#a"}}, {"@id": "#a", "name": "Ann"}]}),
            "Ann",
            "2024-05-31",
        ),
        (
            "<a rel=author href=/ann>Ann</a><time itemprop=datePublished datetime=2024-05-31></time>",
            "Ann",
            "2024-05-31",
        ),
        ("<meta property=article:author content=https://social.test/ann>", "", ""),
        ("<meta property=article:modified_time content=2024-05-31><time datetime=2020-01-01></time>", "", ""),
        ("<meta name=date content=2024-13-45>", "", ""),
        (json_ld([7, {"@id": [], "@graph": 1, "author": {"name": {}}, "datePublished": []}]), "", ""),
        (json_ld(POST).replace("{", "//<![CDATA[\n{").replace("}", "}\n//]]>"), "", "2024-05-31"),
        ("<script type=application/ld+json>{broken</script>", "", ""),
    ],
)
def test_author_and_date_are_what_the_page_states(html, author, published):
    page = read(f"{html}<p>Text</p>")
    assert (page.author, page.published) == (author, published)


@pytest.mark.parametrize(
    ("head", "code", "is_cut"),
    [
        ("", "", False),
        ("<meta property=og:type content=article>", "", True),
        (json_ld(POST), "<pre>x</pre>", True),
        (json_ld({"@type": "TechArticle"}), "", False),
        ("<meta property=og:type content=article>", "<pre>x</pre>", False),
    ],
    ids=["no type", "open graph", "dated post with code", "manual", "undated page with code"],
)
def test_only_a_page_that_says_it_is_an_article_is_cut_down(head, code, is_cut):
    body = f"<article><p>{prose('one')}</p>{code}<p>{prose('two')}</p></article>"
    text = read(f"{head}<main>{body}<div id=comments><p>{prose('comment')}</p></div></main>").text
    assert prose("two") in text
    assert (prose("comment") not in text) == is_cut


def test_markdown_is_made_on_request_and_follows_the_base_element():
    html = "<base href=/other/><main><a href=c>C</a></main>"
    assert read(html).markdown == ""
    assert read(html, markdown=True).markdown == "[C](http://site.test/other/c)"


def pdf(*pages, trailer=""):
    """It has no table of offsets, which a reader rebuilds."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Title(Bees)/Author(Ann Lee)/CreationDate(D:20240531120000Z)>>",
    ]
    for lines in pages:
        stream = f"BT /F 10 Tf 12 TL 20 700 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R{trailer}>>\n%%EOF".encode()


def test_a_pdf_gives_its_text_with_split_words_joined():
    page = Page("http://site.test/a.pdf")
    first = ["The bees gather nectar from the flow-", "ers of the meadow", "and turn it into honey."]
    read_plain(page, read_pdf(page, pdf(first, [], ["They keep it for the winter."])))
    assert page.text == (
        "The bees gather nectar from the flowers of the meadow\nand turn it into honey.\n\nThey keep it for the winter."
    )
    assert (page.title, page.author, page.published, page.language) == ("Bees", "Ann Lee", "2024-05-31", "en")


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


@pytest.mark.parametrize(
    "body",
    [b"", b"<html>", pdf(["Text"])[:150], pdf(["Text"], trailer=LOCK)],
    ids=["empty", "html", "cut", "locked"],
)
def test_a_pdf_that_cannot_be_read_has_no_text(body):
    page = Page("http://site.test/a.pdf")
    read_plain(page, read_pdf(page, body))
    assert page.text == ""


def test_a_declared_language_that_the_detector_lacks_is_believed_unless_the_text_is_english():
    galician = (
        "A cidade ten unha catedral moi fermosa, e moitos peregrinos chegan alí despois dun longo camiño."
    )
    english = "The city has a very beautiful cathedral, and many pilgrims arrive there after a long way."
    assert [language_of(text, "gl-ES") for text in (galician, english)] == ["gl", "en"]


def test_the_text_of_a_shadow_root_is_main_text():
    words = prose("walnut")
    assert (
        words in read(f"<div><template shadowrootmode=open><h1>Walnut</h1><p>{words}</template></div>").text
    )


def test_a_shadow_root_shows_its_hosts_children_in_its_slots():
    root = "<template shadowrootmode=open><slot name=v>no price</slot> <slot name=u>euros</slot></template>"
    html = f"<p>{prose('hire')} It costs <x-p>{root}<b slot=v>12</b><i slot=x>unseen</i></x-p> a day."
    assert read(html).text.endswith("It costs 12 euros a day.")
