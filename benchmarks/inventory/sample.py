"""One generated dataset in every form that a job takes. No other benchmark uses it."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.io
from PIL import Image
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import RidgeClassifier

import mldata
from mldata.hub import authoring

FEATURES, WORDS, LABELS = 48, 4000, 24


class Sample:
    """``X`` is dense, with five decimals. ``counts`` is sparse, with up to 35 words a row."""

    def __init__(self, rows, folder):
        self.rows, self.folder = rows, folder / str(rows)
        self.folder.mkdir(exist_ok=True)
        random = np.random.default_rng([2027, rows])
        self.X = random.normal(size=(rows, FEATURES)).round(5)
        signal = self.X @ random.normal(size=(FEATURES, LABELS)) / FEATURES**0.5
        noisy = signal + random.normal(scale=0.7, size=signal.shape)
        # Frequencies fall from a half to a twentieth, and every label occurs.
        cuts = np.quantile(noisy, 1 - 0.5 / np.arange(1, LABELS + 1) ** 0.7, axis=0).diagonal()
        self.Y = (noisy > cuts).astype(np.int32)
        self.scores = expit(2 * (signal - cuts))
        self.predictions = (self.scores > 0.5).astype(np.int32)
        self.ds = mldata.Dataset(self.X, self.Y, name=f"made{rows}")
        self.words = (WORDS ** random.random((rows, 35))).astype(int)
        self.out = self.folder / "out"

    @cached_property
    def counts(self):
        cells = np.arange(self.rows).repeat(self.words.shape[1]), self.words.ravel()
        return sparse.csr_array((np.ones(self.words.size), cells), (self.rows, WORDS))

    @cached_property
    def sparse_ds(self):
        return mldata.Dataset(self.counts, self.Y)

    @cached_property
    def texts(self):
        spellings = np.array([f"{np.base_repr(word + 2000, 36).lower()}q" for word in range(WORDS)])
        return list(map(" ".join, spellings[self.words].tolist()))

    @cached_property
    def frame(self):
        return self.ds.to_pandas()

    @cached_property
    def posts(self):
        names = np.array(self.ds.label_names)
        tags = ["|".join(names[row == 1]) or "none" for row in self.Y]
        return pd.DataFrame({"id": [f"p{row}" for row in range(self.rows)], "text": self.texts, "tags": tags})

    @cached_property
    def folds(self):
        return mldata.make_folds(self.ds)

    @cached_property
    def pictures(self):
        random = np.random.default_rng(self.rows)
        paths = [self.folder / f"picture{row}.jpg" for row in range(self.rows)]
        for path in paths:
            Image.fromarray(random.integers(256, size=(9, 12, 3), dtype=np.uint8)).resize((120, 90)).save(
                path
            )
        return paths

    @cached_property
    def picture_table(self):
        return pd.DataFrame(
            {"file": [path.name for path in self.pictures], "a": self.Y[:, 0], "b": self.Y[:, 1]}
        )

    @cached_property
    def name(self):
        """The sample as a registered and cached dataset. MLDATA_REGISTRY must be ``folder``'s parent."""
        authoring.add(self.ds.name, authoring.Draft([self.arff]), self.folder.parent, bibtex="@misc{made}")
        return mldata.fetch(self.ds.name)[0]

    @cached_property
    def fitted(self):
        return mldata.learners.make("br").fit(self.X, self.Y)

    @cached_property
    def results(self):
        return mldata.benchmark(self.ds, ["br", RidgeClassifier(), "llsf"], out=self.folder / "results")

    @cached_property
    def results_folder(self):
        assert not self.results.problems()
        return self.folder / "results"

    def __getattr__(self, name):
        """A file of `_FILES`, written on first use."""
        if name not in _FILES:
            raise AttributeError(name)
        extension, write = _FILES[name]
        with warnings.catch_warnings(action="ignore"):
            write(self, path := self.folder / f"{name}.{extension}")
        setattr(self, name, path)
        return path


def _with_tag_lists(posts):
    return posts.assign(tags=posts.tags.str.split("|"))


_FILES = {
    "arff": ("arff", lambda s, path: mldata.write(s.ds, path, format="meka")),
    "sparse_arff": ("arff", lambda s, path: mldata.write(s.sparse_ds, path, format="mulan")),
    "libsvm": ("svm", lambda s, path: mldata.write(s.sparse_ds, path)),
    "csv": ("csv", lambda s, path: s.frame.to_csv(path, index=False)),
    "comma_csv": ("csv", lambda s, path: s.frame.to_csv(path, index=False, sep=";", decimal=",")),
    "posts_csv": ("csv", lambda s, path: s.posts.to_csv(path, index=False)),
    "scores_csv": ("csv", lambda s, path: np.savetxt(path, s.scores, "%.6f", ",")),
    "jsonl": ("jsonl", lambda s, path: s.frame.to_json(path, orient="records", lines=True)),
    "posts_jsonl": (
        "jsonl",
        lambda s, path: _with_tag_lists(s.posts).to_json(path, orient="records", lines=True),
    ),
    "parquet": ("parquet", lambda s, path: s.frame.to_parquet(path)),
    "xlsx": ("xlsx", lambda s, path: s.frame.to_excel(path, index=False)),
    "npz": ("npz", lambda s, path: np.savez(path, X=s.X, Y=s.Y)),
    "mat": (
        "mat",
        lambda s, path: scipy.io.savemat(path, {"data": s.X, "target": 2.0 * s.Y.T - 1}, do_compression=True),
    ),
    "fold_file": ("csv", lambda s, path: s.folds.save(path)),
}
