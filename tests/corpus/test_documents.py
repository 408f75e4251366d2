"""PDFs, noindex=keep and Accept-Language, through the real command."""

from tests.support.site import Reply, page
from tests.unit.test_content import pdf

SENTENCES = [
    "The bees gather nectar from the flowers of the meadow",
    "and they turn it into honey for the winter.",
] * 2
HIDDEN = "<main><p>" + "A keeper opens the hive in spring and looks for the queen among her workers. " * 3
ROUTES = {
    "/": page("/bees.pdf", "/hidden"),
    "/bees.pdf": Reply(pdf(SENTENCES), headers={"Content-Type": "application/pdf"}),
    "/hidden": page(text=HIDDEN, head="<meta name=robots content=noindex>"),
}


def test_a_pdf_and_a_kept_noindex_page_are_documents_in_the_language_asked_for(cli, serve):
    site = serve(ROUTES)
    done = cli.crawl(site.url, corpus="yes", noindex="keep", language="de,en")
    documents = {row["url"].removeprefix(site.origin): row for row in cli.export("corpus")}
    assert documents.keys() == {"/bees.pdf", "/hidden"}
    assert documents["/bees.pdf"]["text"].splitlines() == SENTENCES
    assert {hit.headers["Accept-Language"] for hit in site.log} == {"de,en"}
    assert "left out" not in done.stderr


def test_without_the_extra_the_summary_counts_the_pdfs(cli, serve, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pypdfium2'] = None\n")
    site = serve(ROUTES)
    done = cli.crawl(site.url, corpus="yes", env={"PYTHONPATH": f"{tmp_path}:{cli.env['PYTHONPATH']}"})
    assert "1 PDF left out" in done.stderr
    assert (cli.summary["documents"], cli.summary["rejected"]["NoIndexFilter"]) == (0, 1)
    assert {hit.headers["Accept-Language"] for hit in site.log} == {"en"}
