"""Gives each block its chance of being main text. training/main_text.py makes the data file, model.npz.

It was trained on the development split of WCXB (Murrough Foley, 2026, CC BY 4.0).
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webcrawl.extract.main.features import Description, Numbers, with_context, with_vocabulary

KINDS = ("article", "forum", "product", "collection", "listing", "service", "documentation")

_Arrays = Mapping[str, NDArray[Any]]


class Forest:
    """Boosted trees in which all nodes of a level ask the same question, so that NumPy can ask them all at once."""

    def __init__(self, arrays: _Arrays, name: str) -> None:
        self._columns = arrays[f"{name}_columns"]  # by level and tree
        self._thresholds = arrays[f"{name}_thresholds"]
        self._leaves = arrays[f"{name}_leaves"]  # by tree and leaf

    def chances(self, rows: Numbers) -> Numbers:
        by_column = np.ascontiguousarray(rows.T, np.float32)
        leaves = np.zeros((len(self._leaves), len(rows)), np.uint8)
        for level, (columns, thresholds) in enumerate(zip(self._columns, self._thresholds, strict=True)):
            leaves |= (by_column[columns] > thresholds[:, None]).view(np.uint8) << level
        scores = np.take_along_axis(self._leaves, leaves, axis=1).sum(axis=0, dtype=float)
        return np.asarray(1 / (1 + np.exp(-scores)))


class Vocabulary:
    def __init__(self, arrays: _Arrays) -> None:
        self._names = dict(zip(arrays["names"].tolist(), arrays["name_scores"].tolist(), strict=True))
        self._words = dict(zip(arrays["words"].tolist(), arrays["word_scores"].tolist(), strict=True))
        self._signs = {sign: number for number, sign in enumerate(arrays["signs"].tolist())}
        self._weights = arrays["sign_weights"]  # by sign and kind; the last row is for every page

    def kinds(self, page: Description) -> Numbers:
        """Return the chance that the page is of each of the KINDS."""
        found = sorted(self._signs[name] for name in page.page_names if name in self._signs)
        odds = np.exp(self._weights[[*found, -1]].sum(axis=0, dtype=float))
        return np.asarray(odds / odds.sum())

    def rows(self, page: Description) -> Numbers:
        return with_vocabulary(page, self._names, self._words, self.kinds(page))


class Model:
    def __init__(self, arrays: _Arrays) -> None:
        self.vocabulary = Vocabulary(arrays)
        self._first, self._second = Forest(arrays, "first"), Forest(arrays, "second")

    def chances(self, page: Description) -> Numbers:
        rows = self.vocabulary.rows(page)
        return self._second.chances(with_context(page, rows, self._first.chances(rows)))


@cache
def trained() -> Model:
    with files(__package__).joinpath("model.npz").open("rb") as file:
        return Model(np.load(file))


def best_choice(chances: Numbers, sizes: Numbers) -> list[bool]:
    """Keep the likeliest blocks, as many as give the best expected F1. So a page in doubt keeps more."""
    order = np.argsort(-chances, kind="stable")
    right, kept = (chances * sizes)[order].cumsum(), sizes[order].cumsum()
    least = chances[order[np.argmax(right / (kept + right[-1]))]]
    return list((chances >= least).tolist())
