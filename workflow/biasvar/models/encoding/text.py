"""Free text as a bag of words: an indicator for each of the words that best predict the target."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from biasvar.arrays import Array

MAX_WORDS = 100  # for each column
MIN_DOCUMENT_FREQUENCY = 2
_WORD_PATTERN = re.compile(r"\w\w+")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The selected words of one text column, in sorted order."""

    words: pd.Index

    @classmethod
    def from_documents(cls, documents: Array, y: ArrayLike | None = None) -> Self:
        """Select the words most correlated with `y` or, without it, those of highest variance."""
        rows, tokens = _list_occurrences(documents)
        codes, words = pd.factorize(tokens, sort=True)
        counts = np.bincount(codes, minlength=len(words))
        scaled_variances = counts * (len(documents) - counts)
        if y is None:
            scores = scaled_variances
        else:
            shape = len(words), len(documents)
            indicators = sparse.csr_array((np.ones(len(rows)), (codes, rows)), shape)
            covariances = indicators @ _standardize_target(y)
            scores = np.square(covariances).sum(axis=1) / np.maximum(scaled_variances, 1)
        candidates = np.flatnonzero((counts >= MIN_DOCUMENT_FREQUENCY) & (scaled_variances > 0))
        selected = candidates[np.argsort(-scores[candidates], kind="stable")[:MAX_WORDS]]
        return cls(pd.Index(words[np.sort(selected)], dtype=object))

    def encode(self, documents: Array) -> Array:
        """Return a boolean matrix of shape (documents, words)."""
        rows, tokens = _list_occurrences(documents)
        columns = self.words.get_indexer(pd.Index(tokens, dtype=object))
        is_known = columns >= 0
        indicators = np.zeros((len(documents), len(self.words)), dtype=bool)
        indicators[rows[is_known], columns[is_known]] = True
        return indicators


def _list_occurrences(documents: Array) -> tuple[Array, Array]:
    """Return parallel arrays of row indices and tokens, with each token once per document."""
    tokens = [_tokenize(document) if isinstance(document, str) else () for document in documents]
    rows = np.repeat(np.arange(len(tokens)), list(map(len, tokens)))
    return rows, np.fromiter(chain.from_iterable(tokens), object, len(rows))


@lru_cache(maxsize=20_000)
def _tokenize(document: str) -> tuple[str, ...]:
    """Cached, since a document is in many training sets and tokenizing is most of the work."""
    return tuple(dict.fromkeys(_WORD_PATTERN.findall(document.casefold())))


def _standardize_target(y: ArrayLike) -> Array:
    """Return a column for each output or class, with mean 0 and variance 1."""
    targets = np.asarray(y)
    if targets.dtype.kind == "f":
        columns = targets.reshape(len(targets), -1)
    else:
        columns = pd.get_dummies(targets.ravel()).to_numpy()
    scales = columns.std(axis=0)
    return (columns - columns.mean(axis=0)) / np.where(scales > 0, scales, 1)
