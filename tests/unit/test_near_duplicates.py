from tests.support.prose import prose
from webcrawl.items import Page
from webcrawl.policies.near_duplicates import NearDuplicateFilter
from webcrawl.store.fingerprints import Fingerprints
from webcrawl.store.sqlite import SQLite


def test_among_texts_with_one_boilerplate_only_the_near_copies_are_rejected(tmp_path):
    db = SQLite(tmp_path / "crawl.sqlite", write=True)
    near = NearDuplicateFilter(index := Fingerprints(db, 1))
    pages = [Page(str(n), text=f"{prose('boilerplate', 240)} {prose(n, 240)}") for n in range(200)]
    for page in pages:
        assert near.accepts(page)
        near.remember(page)
        index.save({page.url})
    assert not [page for page in pages if near.accepts(Page("copy", text=f"{page.text} {prose('note', 12)}"))]
    db.close()
