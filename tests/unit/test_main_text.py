from html import escape

import pytest
from markdown_it import MarkdownIt
from scrapy.http import HtmlResponse

from tests.support.prose import prose
from webcrawl.extract import pages
from webcrawl.extract.reading import Reading

URL = "http://site.test/docs/page"
ARTICLE = (
    '<meta property="og:type" content="article"><meta property="article:published_time" content="2026-05-01">'
)
TEXTS = [prose(n, 48) for n in range(3)]
BODY = "".join(f"<p>{text}</p>" for text in TEXTS)


@pytest.mark.parametrize(
    "content",
    [
        f"<h1>Title</h1>{BODY}",
        f"<main></main><div><h1>Title</h1>{BODY}</div>",
        f"<div class=post><h1><a href=/this-post>Title</a></h1><div class=entry>{BODY}</div></div>",
        f"<main><h1>Title</h1>{BODY}<div class=share>Share</div><p style='display:none'>Unseen</p></main>",
        f"<div><h1>Title</h1>{''.join(f'<article class=m><div><p>{t}</p></div></article>' for t in TEXTS)}</div>",
        f"<main><h1>Title</h1><table>{''.join(f'<tr><td><p>{t}</p></td></tr>' for t in TEXTS)}</table></main>",
        f"<main><div class=sidebar><h1>Title</h1>{BODY}</div></main>",
    ],
    ids=[
        "bare",
        "empty main",
        "linked title",
        "widgets",
        "thread",
        "layout table",
        "layout named like boilerplate",
    ],
)
def test_the_whole_text_is_kept_in_paragraphs_and_nothing_else(content):
    html = (
        f"<div id=menu><a href=/a>Menu</a></div>{content}<div id=footer>Copyright, all rights reserved.</div>"
    )
    assert read(html).text.split("\n\n") == ["Title", *TEXTS]


def read(html, *, is_article=False):
    head = ARTICLE if is_article else ""
    response = HtmlResponse(
        URL, body=(head + html).encode(), headers={"Content-Type": "text/html; charset=utf-8"}
    )
    return pages.read(response, URL, Reading(text=True, documents=True))


CODE = "  if x:   \n\n\n\n\ty    =  `1`\n# <b>"


@pytest.mark.parametrize("is_article", [False, True])
@pytest.mark.parametrize(
    "place",
    [
        "{}",
        "<ul><li>Item<ol><li>{}</ol></ul>",
        "<blockquote>{}</blockquote>",
        "<aside>{}</aside>",
        "<table><tr><th>Name<th>Code<tr><td>One<td>{}</table>",
    ],
)
def test_code_is_verbatim_wherever_it_stands(place, is_article):
    pre = f"<pre>{escape(CODE)}</pre>"
    main = read(f"<main>{BODY}{place.format(pre)}</main>", is_article=is_article)
    assert f"\n{CODE}\n" in f"{main.text}\n"
    blocks = MarkdownIt("commonmark").parse(main.markdown)
    assert [block.content for block in blocks if block.type == "fence"] == [f"{CODE}\n"]
    assert not [block for block in blocks if block.type == "html_block"]


def test_a_table_keeps_its_caption_rows_and_columns():
    main = read("""<main><table><caption>Sizes</caption><tr><th colspan=2><p>Type</p><th><p>Bytes</p>
        <tr><td rowspan=2><p>int</p><td><p>short</p><td><p>2</p><tr><td><p>a|b</p><td><pre>8</pre>
        <tr><td><p>void</p></table></main>""")
    rows = [line.split() for line in main.text.splitlines() if line]
    assert rows == [["Sizes"], ["Type", "Bytes"], ["int", "short", "2"], ["a|b", "8"], ["void"]]
    assert main.markdown.splitlines()[2:] == [
        "| Type |  | Bytes |",
        "| --- | --- | --- |",
        "| int | short | 2 |",
        "|  | a\\|b | `8` |",
        "| void |  |  |",
    ]


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Part<a href=#part>¶</a></h2><ul><li>One<li>Two</ul>", "## Part\n\n- One\n- Two"),
        ("<a href=../up?q#x>Up</a>", "[Up](http://site.test/up?q#x)"),
        ("A<img src=/a.png alt=Hive><img src=data:,x>", "A![Hive](http://site.test/a.png)"),
        (
            "<a href='javascript:run()'>Run</a> <a href=mailto:a@b.test>Mail</a>",
            "Run [Mail](mailto:a@b.test)",
        ),
        ("&lt;script>\x1b[a](b)", "\\<script>\\[a\\](b)"),
    ],
)
def test_markdown_has_the_structure_with_absolute_links_and_text_stays_text(html, markdown):
    assert read(f"<main>{html}</main>").markdown == markdown


def test_an_article_loses_its_teasers_and_comments_and_only_its_markdown_repeats_the_title():
    teasers = "".join(f"<li><h3><a href=/{n}>{prose(f'teaser {n}', 9)}</a></h3>" for n in range(4))
    html = f"""<title>Bees | News</title><main><article><h1>Bees</h1>{BODY}<h2>Later</h2><p>{prose("end")}</p>
        </article><ul>{teasers}</ul><div id=comments><p>{prose("comment")}</p></div></main>"""
    main = read(html, is_article=True)
    assert main.text.split("\n\n") == [*TEXTS, "Later", prose("end")]
    assert main.markdown.split("\n\n") == ["# Bees", *TEXTS, "## Later", prose("end")]
    assert prose("comment") in read(html).text


def test_a_cookie_notice_is_never_the_text_but_a_section_on_cookies_is():
    assert read(f"<div id=app></div><div class=cookie-notice>{BODY}</div>").text == ""
    assert read(f"<div id=app></div><div role=dialog>{BODY}</div>").text == ""
    assert read(f"<div id=cookie-objects>{BODY}</div>").text.split("\n\n") == TEXTS


@pytest.mark.parametrize(
    "line", ["<div>{}</div>", "<div><div>{}</div></div>", "<div>{}<br></div>", "<div>{}</div>\n"]
)
def test_code_with_a_div_for_each_line_keeps_its_lines(line):
    lines = ["if a:", "    b()", "", "c()"]
    html = f"<main><pre><code>{''.join(map(line.format, lines))}</code></pre></main>"
    main = read(html)
    assert main.text.split("\n") == lines
    assert main.markdown.split("\n") == ["```", *lines, "```"]


@pytest.mark.parametrize(
    "html",
    [
        f"<div aria-hidden=true><main>{BODY}<p>Wanted</p></main></div><div role=dialog>Accept?</div>",
        f"<main>{BODY}<table><tr><th>Firm<th>Share<tr><td>Acme<td class=share>Wanted</table></main>",
        f"<main>{BODY}<blockquote><p>To be.</p><footer>Wanted</footer></blockquote></main>",
        f"<main>{BODY}<aside class=footnote>Wanted</aside></main>",
        f"<main><h2><button aria-expanded=true>Wanted</button></h2>{BODY}</main>",
    ],
    ids=["behind a dialog", "cell", "source of a quotation", "footnote", "accordion"],
)
def test_text_that_only_looks_like_boilerplate_is_kept(html):
    assert "Wanted" in read(html).text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</rt></ruby>を読む", "漢字を読む"),
        ("If <math><semantics><mi>x</mi><annotation>{x}</annotation></semantics></math> is", "If $x$ is"),
        ("See <a href=/law/5>§</a> 5", "See § 5"),
        ("In 1998<sup><a href=#note4>4</a></sup>, 5 m<sup>2</sup>", "In 1998[4], 5 m^2"),
        ("<math><mn>2.5</mn><mo>×</mo><msup><mn>10</mn><mn>7</mn></msup></math>", "$2.5×10^{7}$"),
        (
            "1998<a href=#f class=footnote-ref>4</a>, 2<sup>n+1</sup>, the 1<sup>st</sup>",
            "1998[4], 2^(n+1), the 1st",
        ),
        (
            "<script type=math/tex>E=mc^2</script> <span class=math><img alt=Pie> is a subject</span>",
            "$E=mc^2$ is a subject",
        ),
        ("Pay <del>9</del><ins>10<sup>6</sup></ins>", "Pay 10^6"),
        ("Or <span role=tabpanel hidden>yarn add</span><b hidden>x</b>", "Or yarn add"),
    ],
)
def test_a_sentence_reads_as_it_was_written(html, text):
    assert read(f"<main><p>{html}</p></main>").text == text


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (
            '<div class="highlight-python3"><div class=highlight><pre><span class=linenos>1</span>a</pre></div></div>',
            "```python\na\n```",
        ),
        (
            '<div class="language-yaml highlight"><table class=highlighttable><tr><td class=linenos><pre>1</pre>'
            "<td class=code><div><pre><code>a: 1</code></pre></div></table></div>",
            "```yaml\na: 1\n```",
        ),
        (
            "<div class=tabbed-set><div class=tabbed-labels><label>Linux</label><label>Windows</label></div>"
            "<div class=tabbed-content><div class=tabbed-block><p>ls</div>"
            "<div class=tabbed-block><p>dir</div></div></div>",
            "**Linux**\n\nls\n\n**Windows**\n\ndir",
        ),
        (
            "<div><div role=tablist><button role=tab>A</button><button role=tab>B</button></div>"
            "<div role=tabpanel>one</div><div role=tabpanel hidden>two</div></div>",
            "**A**\n\none\n\n**B**\n\ntwo",
        ),
        (
            '<div class="admonition note"><p class=admonition-title>Note</p><p>Mind it.</div>',
            "> **Note**\n>\n> Mind it.",
        ),
        (
            r'<p>So <span class="math">\(a_1 &lt;b^*\)</span></p><div class=arithmatex>\[x_2\]</div>',
            "So $a_1 < b^*$\n\n$$x_2$$",
        ),
        (
            '<section><dl class="py function"><dt class="sig" id=os.f>'
            "<em>os.</em>f(a_b, *c)</dt><dd><p>Does it.</dl></section>",
            "## `os.f(a_b, *c)`\n\nDoes it.",
        ),
        (
            "<div class=summary-table><div class=table-header>Type</div><div class=table-header>Name</div>"
            "<div class=col-first>int</div><div class=col-last>size</div></div>",
            "| Type | Name |\n| --- | --- |\n| int | size |",
        ),
        ("<button aria-expanded=false>Why? <b>+</b></button><div hidden>So.</div>", "Why? **+**\n\nSo."),
        (
            "<div><div role=tablist><b role=tab aria-controls=b>B</b><b role=tab aria-controls=a>A</b></div>"
            "<div role=tabpanel id=a>one</div><div role=tabpanel id=b>two</div></div>",
            "**A**\n\none\n\n**B**\n\ntwo",
        ),
        ('A<img src="data:," data-src=/real.png alt=B>', "A![B](http://site.test/real.png)"),
        (
            "<div><button aria-controls=a>How long does it take?</button><div id=a hidden>Two days.</div></div>",
            "How long does it take?\n\nTwo days.",
        ),
    ],
)
def test_a_generators_markup_becomes_what_it_means(html, markdown):
    assert read(f"<main>{html}</main>").markdown == markdown


def test_what_react_streams_into_a_hidden_div_is_the_page():
    html = f"""<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main><footer>Legal</footer>
        <div hidden id="S:0">{BODY}</div><div hidden>Join our newsletter</div>"""
    assert read(html).text.split("\n\n") == TEXTS


def test_each_post_of_a_thread_keeps_its_author_and_date():
    posts = "".join(
        f'<article class="message"><div class="message-user"><a class="username" href="/u/{n}">Member{n}</a></div>'
        f'<div class="message-main"><time>{n + 1} May 2026</time><div class="message-body">{text}</div></div></article>'
        for n, text in enumerate(TEXTS)
    )
    head = '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'
    text = read(f"{head}<div class=thread><h1>Hives</h1>{posts}</div>").text
    assert all(part in text for n in range(3) for part in (f"Member{n}", f"{n + 1} May 2026", TEXTS[n]))


def test_a_product_keeps_its_name_price_and_specifications():
    head = '<script type="application/ld+json">{"@type": "Product"}</script>'
    table = "<table><tr><th>Volume<td>1.7 l<tr><th>Weight<td>900 g</table>"
    text = read(
        f"{head}<main><h1>Kettle</h1><div class=price>$24.90</div>{BODY}<h2>Details</h2>{table}</main>"
    ).text
    assert all(part in text for part in ("Kettle", "$24.90", TEXTS[0], "Details", "900 g"))
