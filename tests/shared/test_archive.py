from tests.support.site import page, with_etags
from tests.support.warc import answers, read_records


def test_a_shared_store_knows_what_a_worker_has_archived(cli, serve, cluster):
    site, store = serve(with_etags({"/": page()})), cluster.new_database()
    for _ in range(2):
        cli.crawl(site.url, warc="yes", store=store)
    assert site.log[-1].status == 304
    assert answers(read_records(cli), site, 2)["/"].kind == "revisit"
