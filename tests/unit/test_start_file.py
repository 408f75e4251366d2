import pytest

from webcrawl.errors import UsageError
from webcrawl.options.start_file import read_start_file

A, B = "https://example.com/a?x=1,2", "https://example.org/b"


@pytest.mark.parametrize(
    "saved",
    [
        f"{A}\n{B}\n".encode(),
        f"{A}\r\n\r\n{B}".encode("utf-8-sig"),
        f"{A}\r{B}\r".encode("utf-16"),
        f"# my sites\n  {A}  # the first\nexample.org/b\n".encode(),
        f"URL\n{A}\n{B}\n".encode(),
        f'name,url\n"Shop, main","{A}"\nBlog,{B}\n,\n'.encode(),
        f"Adresse;Größe\n{A};1\n{B};2\n".encode("cp1252"),
        f"sep=;\nid;address\n1;{A}\n2;{B}\n".encode(),
        f"id;url\n#1;{A}\n#N/A;{B}\n".encode(),
        f"1\t{A}\tyes\n2\t{B}\tno\n".encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_urls(tmp_path, saved):
    (tmp_path / "sites").write_bytes(saved)
    assert [url.href for url in read_start_file(tmp_path / "sites")] == [A, B]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (f"{B}\nnot an address\n".encode(), "line 2"),
        (f"{B}\n\nftp://example.com/\n".encode(), "line 3"),
        (f"from,to\n{B},{B}\n".encode(), "more than one column"),
        (f"{B}\nhttps://example.com/größe\n".encode("cp1252"), "line 2: it is not UTF-8"),
        (f"- {B}\n{B}\n".encode(), "line 1"),
        (f'n,url\n"Bob,{B}\n"b",{B}\n'.encode(), "not closed"),
        (b"", "no web address"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(tmp_path, saved, message):
    (tmp_path / "sites").write_bytes(saved)
    with pytest.raises(UsageError, match=message):
        read_start_file(tmp_path / "sites")


@pytest.mark.parametrize("rest", ["first\tpage", "first;page", "a; b\tc"])
def test_a_start_file_is_split_at_its_commas_whatever_other_cells_hold(tmp_path, rest):
    (path := tmp_path / "starts.csv").write_text(f"http://a.test/,{rest}\nhttp://b.test/x,second page\n")
    assert [url.href for url in read_start_file(path)] == ["http://a.test/", "http://b.test/x"]
    path.write_text(f"http://a.test/,{rest} one\n")
    assert [url.href for url in read_start_file(path)] == ["http://a.test/"]


def test_a_start_file_that_may_be_split_in_two_ways_is_refused(tmp_path):
    (path := tmp_path / "starts.csv").write_text("http://a.test/x,first\tpage\n")
    with pytest.raises(UsageError, match="header line"):
        read_start_file(path)
    path.write_text("http://a.test/@1.5,2.5\tmap\n")
    assert [url.href for url in read_start_file(path)] == ["http://a.test/@1.5,2.5"]
