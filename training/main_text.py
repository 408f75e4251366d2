"""Trains the model that picks a page's main text, and writes webcrawl/extract/main/model.npz.

    pip install -e ".[training]"
    python training/main_text.py PAGES.jsonl.xz [--hold-out]

Each line of PAGES has a page's `html`, its main `text` and its `type`. The model that is shipped was trained on the
development split of WCXB (Murrough Foley, 2026, CC BY 4.0, github.com/Murrough-Foley/web-content-extraction-benchmark),
whose texts were drafted by a model and reviewed by people. With --hold-out, a fifth of the pages is kept out of the
training and scored, and no file is written.
"""

import argparse
import json
import lzma
import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from catboost import CatBoost, Pool
from rapidfuzz.distance import Indel
from scrapy.http import HtmlResponse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from webcrawl.extract.document import Document
from webcrawl.extract.facts import read_facts
from webcrawl.extract.main.choice import outline_of
from webcrawl.extract.main.features import Description, describe, with_context
from webcrawl.extract.main.model import KINDS, Forest, Model, Vocabulary, best_choice
from webcrawl.extract.main.text import prepared_body
from webcrawl.extract.metadata import read_metadata
from webcrawl.items import Page

MODEL = Path(__file__).parents[1] / "webcrawl/extract/main/model.npz"
FOLDS = 4
FEWEST_PAGES = 5  # that a name or a word must occur on
TREES, DEPTH = 400, 6


@dataclass
class Example:
    page: Description
    kind: str
    truth: Counter
    blocks: list[list[str]]  # the words of each
    labels: np.ndarray

    @property
    def weights(self):
        """About what each block can cost the page's F1. Short ones count for more than their words."""
        return (np.minimum(self.page.sizes, 150) + 3) / (self.truth.total() + 300) * 100


def words_of(text):
    return re.findall(r"\w+", text.lower())


def example_of(row):
    document = Document(
        HtmlResponse(
            "http://a.test/",
            body=row["html"].encode(errors="replace"),
            headers={"Content-Type": "text/html; charset=utf-8"},
        )
    )
    document.remove_hidden()
    read_facts(Page(document.url), document)
    stated, body = read_metadata(document.tree, document.json_ld), prepared_body(document.tree)
    if body is None or not (outline := outline_of(body)).blocks:
        return None
    blocks = [
        words_of(" ".join(text for node in block.nodes for text in getattr(node, "strings", [node.text])))
        for block in outline.blocks
    ]
    page = describe(outline, document.title, stated.summary, stated.types)
    return Example(page, row["type"], Counter(words_of(row["text"])), blocks, labels_of(blocks, row["text"]))


def labels_of(blocks, text):
    """The share of each block that the main text has. An alignment tells apart the blocks that read alike."""
    truth, whole = words_of(text), [word for block in blocks for word in block]
    lines = {tuple(words_of(line)) for line in text.split("\n")}
    triples = set(zip(truth, truth[1:], truth[2:], strict=False))
    is_matched = np.zeros(len(whole))
    for run in Indel.editops(whole, truth).as_matching_blocks():
        is_matched[run.a : run.a + run.size] = 1 if run.size > 3 else 0.01
    times, labels, start = Counter(map(tuple, blocks)), [], 0
    for block in map(tuple, blocks):
        matched, start = is_matched[start : start + len(block)], start + len(block)
        label = matched.mean() if block else 0
        if block and block in lines and (matched.all() or times[block] == 1):
            label = 1
        elif len(block) > 5:
            share = mean(triple in triples for triple in zip(block, block[1:], block[2:], strict=False))
            label = max(label, share / times[block] * (share > 0.4))
        labels.append(label)
    return np.array(labels, float)


def scores_of(examples, tokens_of):
    """For each token, by how much its blocks are more often main text than the page's others. Each page counts once."""
    gains = defaultdict(list)
    for example in examples:
        totals = defaultdict(lambda: [0.0, 0.0])
        for tokens, right, size in tokens_of(example):
            for token in tokens:
                totals[token][0] += right
                totals[token][1] += size
        for token, (right, size) in totals.items():
            gains[token].append(right / size - 0.5)
    kept = sorted(token for token, values in gains.items() if len(values) >= FEWEST_PAGES and len(token) < 20)
    return np.array(kept), np.array(
        [sum(gains[token]) / (len(gains[token]) + 5) for token in kept], np.float32
    )


def names_in(example):
    page = example.page
    right, sizes = (
        np.bincount(page.boxes, values, len(page.names))
        for values in (example.labels * page.sizes, page.sizes)
    )
    for box in range(len(page.names) - 1, 0, -1):
        right[page.parents[box]] += right[box]
        sizes[page.parents[box]] += sizes[box]
    return (entry for entry in list(zip(page.names, right, sizes, strict=True))[1:] if entry[2])


def words_in(example):
    return ((words, label, 1) for words, label in zip(example.page.words, example.labels, strict=True))


def vocabulary_of(examples):
    arrays = {}
    arrays["names"], arrays["name_scores"] = scores_of(examples, names_in)
    arrays["words"], arrays["word_scores"] = scores_of(examples, words_in)
    pages = Counter(name for example in examples for name in example.page.page_names if len(name) < 26)
    signs = DictVectorizer()
    rows = signs.fit_transform(
        {name: 3 if name[0] == "@" else 1 for name in one.page.page_names if pages[name] >= 2 * FEWEST_PAGES}
        for one in examples
    )
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    fitted = LogisticRegression(C=0.1, max_iter=300).fit(rows, [KINDS.index(one.kind) for one in examples])
    arrays["signs"] = np.array(signs.feature_names_)
    scales = np.array([3 if name[0] == "@" else 1 for name in signs.feature_names_])
    arrays["sign_weights"] = np.vstack([(fitted.coef_ * scales).T, fitted.intercept_]).astype(np.float32)
    return arrays


def forest_of(examples, rows, name):
    pool = Pool(
        np.vstack(rows).astype(np.float32),
        np.concatenate([one.labels for one in examples]),
        weight=np.concatenate([one.weights for one in examples]),
    )
    settings = {
        "iterations": TREES,
        "depth": DEPTH,
        "learning_rate": 0.07,
        "rsm": 0.25,
        "l2_leaf_reg": 100,
        "border_count": 32,
    }
    model = CatBoost(
        settings
        | {"loss_function": "CrossEntropy", "random_seed": 1, "verbose": 0, "allow_writing_files": False}
    ).fit(pool)
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/trees.json", format="json")
        trees = json.loads(Path(folder, "trees.json").read_text())["oblivious_trees"]
    return {
        f"{name}_columns": np.array(
            [[split["float_feature_index"] for split in tree["splits"]] for tree in trees], np.int16
        ).T,
        f"{name}_thresholds": np.array(
            [[split["border"] for split in tree["splits"]] for tree in trees], np.float32
        ).T,
        f"{name}_leaves": np.array([tree["leaf_values"] for tree in trees], np.float32),
    }


def out_of_fold(items, folds, learn):
    """Give each item to a function that was learnt without it, as the pages of a crawl will be."""
    functions = [learn([n for n in range(len(items)) if n % folds != fold]) for fold in range(folds)]
    return [functions[n % folds](item) for n, item in enumerate(items)]


def train(examples):
    def vocabulary(numbers):
        return Vocabulary(vocabulary_of([examples[n] for n in numbers])).rows

    def first_look(numbers):
        return Forest(
            forest_of([examples[n] for n in numbers], [rows[n] for n in numbers], "first"), "first"
        ).chances

    rows = out_of_fold([one.page for one in examples], 2 * FOLDS, vocabulary)
    chances = out_of_fold(rows, FOLDS, first_look)
    wider = [with_context(one.page, *found) for one, *found in zip(examples, rows, chances, strict=True)]
    return vocabulary_of(examples) | forest_of(examples, rows, "first") | forest_of(examples, wider, "second")


def print_scores(model, examples):
    scores = defaultdict(list)
    for one in examples:
        are_kept = best_choice(model.chances(one.page), one.page.sizes)
        found = Counter(
            word for block, is_kept in zip(one.blocks, are_kept, strict=True) if is_kept for word in block
        )
        for kind in (one.kind, "all"):
            scores[kind].append(2 * (found & one.truth).total() / max(found.total() + one.truth.total(), 1))
    for kind, values in scores.items():
        print(f"{kind:14} {len(values):5} {mean(values):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages")
    parser.add_argument("--hold-out", action="store_true")
    flags = parser.parse_args()
    with lzma.open(flags.pages, "rt") as lines:
        examples = list(filter(None, map(example_of, map(json.loads, lines))))
    if flags.hold_out:
        print_scores(Model(train([one for n, one in enumerate(examples) if n % 5])), examples[::5])
    else:
        np.savez_compressed(MODEL, **train(examples))


if __name__ == "__main__":
    main()
