"""Transformers from texts to sparse matrices."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.utils.validation import check_is_fitted

from mldata._support.checks import check_count
from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array, Csr, to_csr
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.preprocessing.association import Association, chi_square_formula, gain_formula
from mldata.preprocessing.ranking import best_first, combined_scores, kept_count
from mldata.preprocessing.words import Tokenizer, count_all, count_known

WEIGHTINGS = ("tfidf", "log_tfidf", "counts", "binary")
_MEASURES = {"infogain": gain_formula, "chi2": chi_square_formula}


class BagOfWords(TransformerMixin, BaseEstimator):
    """Texts to a float64 ``csr_array`` of texts x words, in alphabetical order. Labels play no part.

    A text is lower-cased and split on white space. All but letters and digits is deleted from each word,
    and every number becomes the word ``<number>``.

    Parameters
    ----------
    n_features
        Keep the words that occur in the most texts: a count, a fraction of the vocabulary, or None for all.
    weighting
        ``"tfidf"`` is count x (1 + ln((1 + texts) / (1 + texts with the word))), with each row scaled to
        length 1. ``"log_tfidf"`` has 1 + ln(count) for the count. ``"counts"`` and ``"binary"`` are unscaled.
    min_texts
        Words in fewer texts are not part of the vocabulary.
    stop_words
        ``"english"`` (scikit-learn's list), your own words, or None.
    tokenizer
        A function from a text to its words, in place of all the above cleaning: for stems or n-grams.

    After ``fit``, ``vocabulary_`` maps each word to its column, and ``idf_`` has the columns' weights.

    >>> words = BagOfWords(weighting="counts")
    >>> words.fit_transform(["The U.S. sold 1,200 tons.", "Tons and tons!"]).toarray().tolist()
    [[1.0, 1.0, 1.0], [0.0, 0.0, 2.0]]
    >>> words.vocabulary_
    {'<number>': 0, 'sold': 1, 'tons': 2}
    """

    vocabulary_: dict[str, int]
    idf_: Array

    def __init__(
        self,
        *,
        n_features: int | float | None = None,
        weighting: str = "tfidf",
        min_texts: int = 1,
        stop_words: str | Iterable[str] | None = "english",
        tokenizer: Tokenizer | None = None,
    ):
        self.n_features, self.weighting, self.min_texts = n_features, weighting, min_texts
        self.stop_words, self.tokenizer = stop_words, tokenizer

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the words and their weights from the texts X."""
        self._learn(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Csr:
        """`fit` and `transform`, with one pass over the texts."""
        return self._weighted(self._learn(X, y))

    def transform(self, X: Any) -> Csr:
        """The features of the texts X. One that has none of the words gives a row of zeros."""
        check_is_fitted(self)
        return self._weighted(count_known(X, self.tokenizer, self.vocabulary_))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The word of each column."""
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), dtype=object)

    def _learn(self, texts: Any, Y: Any) -> Csr:
        choose(self.weighting, WEIGHTINGS, "weighting")
        check_count("min_texts", self.min_texts)
        counts, words = count_all(texts, self.tokenizer, self._stop_words())
        frequencies = nonzero_counts(counts)
        kept = np.flatnonzero(frequencies >= self.min_texts)
        if not kept.size:
            raise InputError(
                f"The {counts.shape[0]:,} texts have no words left. Check them, stop_words and min_texts."
            )
        count = kept_count(self.n_features, len(kept))
        scores = self._scores(counts if len(kept) == len(words) else counts[:, kept], Y, count)
        kept = kept[np.sort(best_first(scores, count))]
        self.vocabulary_ = {words[word]: column for column, word in enumerate(kept.tolist())}
        self.idf_ = 1 + np.log((1 + counts.shape[0]) / (1 + frequencies[kept]))
        return counts if len(kept) == len(words) else to_csr(counts[:, kept])

    def _scores(self, counts: Csr, Y: Any, count: int) -> Array:
        return nonzero_counts(counts)

    def _stop_words(self) -> Iterable[str]:
        if isinstance(self.stop_words, str):
            choose(self.stop_words, ["english"], "stop list", "Or pass a list of words, or None.")
            return list(ENGLISH_STOP_WORDS)
        return () if self.stop_words is None else self.stop_words

    def _weighted(self, counts: Csr) -> Csr:
        weighting = choose(self.weighting, WEIGHTINGS, "weighting")
        values = np.ones(counts.nnz) if weighting == "binary" else counts.data.astype(np.float64)
        if weighting == "log_tfidf":
            values = 1 + np.log(values)
        if weighting.endswith("tfidf"):
            values *= self.idf_[counts.indices]
            sizes = np.diff(counts.indptr)
            lengths = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][sizes > 0]))
            values /= np.repeat(lengths, sizes[sizes > 0])
        return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class TextFeatures(BagOfWords):
    """Texts to tf-idf of the words that tell most about the labels. Fit it on training rows only.

    ``select`` is ``"infogain"`` or ``"chi2"``. ``n_features`` and ``combine`` are as in `InformationGain`,
    and the rest as in `BagOfWords`. Rows are scaled to length 1 after the words are chosen.

    >>> texts = ["Wheat prices rose.", "Oil prices rose.", "Wheat prices fell.", "Prices fell."]
    >>> features = TextFeatures(n_features=2).fit(texts, [[1, 0], [0, 1], [1, 0], [0, 0]])
    >>> features.vocabulary_
    {'oil': 0, 'wheat': 1}
    >>> features.transform(["More wheat."]).toarray().tolist()
    [[0.0, 1.0]]
    """

    def __init__(
        self,
        *,
        n_features: int | float | None = 1000,
        select: str = "infogain",
        combine: str = "max",
        weighting: str = "tfidf",
        min_texts: int = 1,
        stop_words: str | Iterable[str] | None = "english",
        tokenizer: Tokenizer | None = None,
    ):
        super().__init__(
            n_features=n_features,
            weighting=weighting,
            min_texts=min_texts,
            stop_words=stop_words,
            tokenizer=tokenizer,
        )
        self.select, self.combine = select, combine

    def _scores(self, counts: Csr, Y: Any, count: int) -> Array:
        measure = _MEASURES[choose(self.select, _MEASURES, "way to select words")]
        return combined_scores(Association(counts, Y, measure), self.combine, count)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags
