import pytest
import turbohtml

from tests.support.prose import prose
from webcrawl.extract.main_text import main_text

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
        "layout named like furniture",
    ],
)
def test_the_whole_text_is_kept_in_paragraphs_and_nothing_else(content):
    html = (
        f"<div id=menu><a href=/a>Menu</a></div>{content}<div id=footer>Copyright, all rights reserved.</div>"
    )
    assert main_text(turbohtml.parse(html)).text.split("\n\n") == ["Title", *TEXTS]
