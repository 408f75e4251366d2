"""A known secret is found however a page writes it, and nothing else is taken for it."""

import pytest

from webcrawl.signatures.secrets import maybe_in, spellings, without_secrets
from webcrawl.urls.masking import masked


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        ("test", "The latest test", "The latest ***"),
        ("1234", "12345.00 or 1234", "12345.00 or ***"),
        ("Zebra", "密码是Zebra哦", "密码是***哦"),
        ("hunter2", "next=%2F%3Fp%3Dhunter2", "next=%2F%3Fp%3D***"),
        ("Xq7*Zebra&Kw<9", r"Xq7\*Zebra&amp;Kw&lt;9", "***"),
        ("two  spaces", "two spaces", "***"),
        ("Zebra9f8e7d6c5b", "#key-zebra9f8e7d6c5b", "#key-***"),
        ("пароль", "Ваш пароль.", "Ваш ***."),
    ],
)
def test_in_a_text(secret, text, shown):
    assert without_secrets(text, maybe_in(text.encode(), spellings(secret))) == shown


@pytest.mark.parametrize(
    ("secret", "path", "shown"),
    [
        ("test", "/test/?page=latest&word=test", "/test/?page=latest&word=***"),
        ("2024", "/2024/", "/2024/"),
        ("hunter2pass", "/u/hunter2pass/", "/u/***/"),
    ],
)
def test_in_a_url(secret, path, shown):
    assert masked(f"http://a.example{path}", spellings(secret)) == f"http://a.example{shown}"
