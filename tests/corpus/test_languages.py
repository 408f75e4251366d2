from pathlib import Path

import pytest

from tests.support.manuals import main_text_of
from webcrawl.extract.languages import language_of

REFERENCE = Path("/usr/share/debian-reference")
TRANSLATIONS = ["de", "en", "es", "fr", "id", "it", "ja", "pt", "pt-br", "zh-cn", "zh-tw"]
MISSING = [
    f"debian-reference-{name}" for name in TRANSLATIONS if not (REFERENCE / f"index.{name}.html").exists()
]
GERMAN = "Am frühen Morgen ging der Lehrer mit den Kindern durch das Dorf und erzählte ihnen von dem Fluss."


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (GERMAN, "", "de"),
        (GERMAN, "en", "de"),
        (GERMAN, "ja", "de"),
        (GERMAN, "nonsense", "de"),
        ("Debian GNU/Linux の systemd と NetworkManager を設定します。", "", "ja"),
        ("The word for a cat is 猫, and the children learn it in their first year at school.", "ja", "en"),
        ("12 + 34", "en", ""),
    ],
)
def test_clear_prose_decides_whatever_is_declared(text, declared, language):
    assert language_of(text, declared) == language


def test_the_declared_language_settles_a_close_call():
    assert [language_of("Lista de cursos para adultos", tag) for tag in ("es", "pt-BR")] == ["es", "pt"]


@pytest.mark.skipif(bool(MISSING), reason=f"install Debian's {' '.join(MISSING)}")
def test_the_translations_of_the_debian_reference_are_told_apart():
    pages = [(path, name[:2]) for name in TRANSLATIONS for path in REFERENCE.glob(f"*.{name}.html")]
    wrong = [path.name for path, code in pages if language_of(main_text_of(path).prose) != code]
    assert len(wrong) <= 0.05 * len(pages), wrong
