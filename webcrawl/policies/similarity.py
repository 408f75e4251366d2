"""How much a text, or a link, is like the user's sample: TF-IDF and the cosine."""

import math
import re
from collections import Counter
from functools import lru_cache
from typing import Self
from unicodedata import normalize
from urllib.parse import unquote

from webcrawl.errors import UsageError
from webcrawl.items import Page
from webcrawl.options import Options
from webcrawl.options.sample import read_sample
from webcrawl.policies.ranks import Candidate, URLRank
from webcrawl.urls.hosts import after_origin

# Scripts that are written without spaces count one character as a word. Indic vowel signs are not \w.
_WORD = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[A-Z]{2,}(?![a-z])|[^\W\d_](?:[^\W\d_A-Z]|[\u0900-\u0dff])+"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ions?|ers?|ors?|ies|ed|es|e|y|(?<!s)s)$")
_COMMON = frozenset(
    """a about after all also an and any are as at be because been before being between both but by can could
    do does each for from had has have he her his how htm html if in into is it its may more most much must no
    not of on one only or other our out over php same she should so some such than that the their them then
    there these they this those through to too two under until up us use used was we were what when where
    whether which while who why will with without would you your""".split()  # noqa: SIM905
)
_MAX_CHARACTERS = 30_000
_MAX_VOCABULARY = 200_000


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    word = word.lower()
    return "" if word in _COMMON else _ENDING.sub("", word)


def terms(text: str) -> Counter[str]:
    counts = Counter(map(_stem, _WORD.findall(normalize("NFC", text[:_MAX_CHARACTERS]))))
    del counts[""]
    return counts


class Subject:
    """The sample. Words weigh less the more of the texts seen so far have them."""

    def __init__(self, sample: str) -> None:
        self._sample = {term: 1 + math.log(n) for term, n in terms(sample).items()}
        self._texts = 0
        self._texts_with: Counter[str] = Counter()
        self._norm = 0.0

    def learn(self, counts: Counter[str]) -> None:
        if len(self._texts_with) < _MAX_VOCABULARY:
            self._texts += 1
            self._texts_with.update(counts.keys())
            self._norm = 0.0

    def likeness(self, counts: Counter[str], *, padding: float = 0) -> float:
        """From 0 to 1. `padding` adds unknown words, so that one lucky word is not a perfect match."""
        shared = counts.keys() & self._sample.keys()
        if not shared:
            return 0.0
        if not self._norm:
            self._norm = math.hypot(*(weight * self._rarity(term) for term, weight in self._sample.items()))
        weights = {term: (1 + math.log(n)) * self._rarity(term) for term, n in counts.items()}
        product = sum(weights[term] * self._sample[term] * self._rarity(term) for term in shared)
        return product / self._norm / math.hypot(*weights.values(), math.sqrt(padding) * self._rarity(""))

    def _rarity(self, term: str) -> float:
        return math.log((self._texts + 2) / (self._texts_with.get(term, 0) + 1))


class SimilarityURLRank(URLRank):
    """Judges a link by its own words, the words around it, and the page that carries it."""

    def __init__(self, sample: str) -> None:
        self._subject = Subject(sample)
        self._source: Page | None = None
        self._source_likeness = 0.0

    @classmethod
    def from_options(cls, options: Options) -> Self:
        if not options.sample:
            raise UsageError("-a rank=similarity needs something to compare with. Add -a sample=FILE.")
        return cls(read_sample(options.sample))

    def score(self, candidate: Candidate) -> float:
        if candidate.source is not self._source:
            self._source = candidate.source
            counts = terms(f"{candidate.source.title} {candidate.source.text}")
            self._subject.learn(counts)
            self._source_likeness = self._subject.likeness(counts)
        path = unquote(after_origin(candidate.url))
        own = self._subject.likeness(terms(f"{candidate.text} {path}"), padding=1)
        around = self._subject.likeness(terms(candidate.context), padding=1)
        # A site keeps a subject in one folder, so the page says most about its neighbours.
        is_neighbour = candidate.url.rpartition("/")[0] == candidate.source.url.rpartition("/")[0]
        # With less weight on its own words, no link would lead out of a large folder that is only near the subject.
        return 0.32 * own + 0.08 * around + (0.6 if is_neighbour else 0.2) * self._source_likeness
