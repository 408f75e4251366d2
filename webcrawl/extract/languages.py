"""Tells the language of a text, as an ISO 639-1 code."""

import re

from turbohtml.detect import LanguageDetection, detect_language

# The detector's ISO 639-3 codes, and the ISO 639-1 codes that users type.
_PAIRS = """
afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da deu:de ell:el eng:en
epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy ind:id ita:it jav:jv jpn:ja kan:kn kat:ka
khm:km kor:ko lat:la lav:lv lit:lt mal:ml mar:mr mkd:mk mya:my nep:ne nld:nl nob:nb ori:or pan:pa pes:fa pol:pl
por:pt ron:ro rus:ru sin:si slk:sk slv:sl sna:sn spa:es srp:sr swe:sv tam:ta tel:te tgl:tl tha:th tuk:tk tur:tr
ukr:uk urd:ur uzb:uz vie:vi yid:yi zul:zu
"""
CODES = {pair[:3]: pair[4:] for pair in _PAIRS.split()}
_DETECTOR_CODES = {short: long for long, short in CODES.items()}

# The detector takes these for a neighbour: it lacks them, or knows Serbian only in Cyrillic.
_TAKEN_ON_TRUST = frozenset("bs eu fo ga gl is kk ky lb mn ms mt nn sq sr sw".split())  # noqa: SIM905

# A sample is spread over the text, whose start may be a notice or a list of contents.
_PIECES, _PIECE = 10, 200
_LATIN = re.compile(r"[\x00-\u024f\u1e00-\u1eff\W\d]+")  # with all that is not a letter
_OTHER_SCRIPT_SHARE = 0.2  # of the bytes, as a Chinese character says about as much as three letters
_SURE = 0.9


def two_letter_code(tag: str) -> str:
    """From a language tag such as pt-BR, or from one of the detector's codes."""
    code = re.split("[-_]", tag.strip().lower())[0]
    return "nb" if code == "no" else CODES.get(code, code)


def language_of(prose: str, declared: str = "") -> str:
    """The declared language only settles a close call: templates declare English for any text."""
    sample = _in_main_script(_sample(prose))
    found = detect_language(sample)
    if found.language is None:
        return ""
    if two_letter_code(declared) in _TAKEN_ON_TRUST and found.language != "eng":
        return two_letter_code(declared)
    hint = _DETECTOR_CODES.get(two_letter_code(declared))
    if hint and hint != found.language and found.confidence < _SURE:
        duel = detect_language(sample, LanguageDetection(allowed=frozenset({hint, found.language})))
        if duel.confidence < _SURE:
            return CODES[hint]
    return CODES.get(found.language, "")


def _sample(prose: str) -> str:
    if len(prose) <= _PIECES * _PIECE:
        return prose
    starts = (piece * len(prose) // _PIECES for piece in range(_PIECES))
    return " ".join(prose[start : start + _PIECE] for start in starts)


def _in_main_script(sample: str) -> str:
    """Texts in other scripts quote Latin names freely, and by letter count those would often win."""
    if sample.isascii():
        return sample
    other = _LATIN.sub(" ", sample)
    is_other = len(other.replace(" ", "").encode()) > _OTHER_SCRIPT_SHARE * len(sample.encode())
    return other if is_other else sample
