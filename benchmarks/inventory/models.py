"""Jobs of computing features, and of fitting a learner and predicting its training rows."""

from functools import partial

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from skmultilearn import adapt, problem_transform

from benchmarks.bench_classic import AssembledLIFT
from benchmarks.bench_preprocessing import peer_blocks, peer_text_features
from benchmarks.inventory.job import Job
from mldata import learners, preprocessing
from mldata.learners.catalogue import LEARNERS

_BASE = LogisticRegression(max_iter=1000)
_PEERS = {
    "br": ("sklearn", OneVsRestClassifier(_BASE)),
    "cc": ("sklearn", ClassifierChain(_BASE)),
    "mlknn": ("skmultilearn", adapt.MLkNN()),
    "lp": ("skmultilearn", problem_transform.LabelPowerset(_BASE, [True, True])),
    "mldt": ("sklearn", DecisionTreeClassifier(criterion="entropy", min_samples_leaf=10)),
    "boutell": ("sklearn", OneVsRestClassifier(SVC())),
    "lift": ("sklearn", AssembledLIFT()),
}
_SETTINGS = {"hierarchy": {"hierarchy": {1: 0, 2: 0}, "add_ancestors": True}}
_SHARES = {"lift": 0.04, "lp": 0.04, "boutell": 0.1} | dict.fromkeys(("mlknn", "rakel", "reference"), 0.2)


def fit_and_answer(estimator, X, Y):
    estimator.fit(X, Y)
    return estimator.predict(X) if hasattr(estimator, "predict") else estimator.predict_proba(X)


def learner(name):
    is_neural = LEARNERS[name][0].startswith("neural")
    settings = {"epochs": 1} if is_neural else _SETTINGS.get(name, {})
    peer_name, peer = _PEERS.get(name, (None, None))
    return Job(
        "X Y",
        lambda X, Y: fit_and_answer(learners.make(name, **settings), X, Y),
        peer_name,
        None if peer is None else partial(fit_and_answer, peer),
        0.2 if is_neural else _SHARES.get(name, 1),
    )


def chi2_of_each(X, Y):
    return np.array([chi2(X, y)[0] for y in Y.T])


def transformer(name, takes, *peer, **options):
    return Job(takes, lambda *given: getattr(preprocessing, name)().fit_transform(*given), *peer, **options)


JOBS = {
    "BagOfWords": transformer(
        "BagOfWords", "texts", "sklearn", TfidfVectorizer(stop_words="english").fit_transform
    ),
    "TextFeatures": transformer("TextFeatures", "texts Y", "sklearn", peer_text_features),
    "DocumentFrequency": transformer("DocumentFrequency", "counts"),
    "InformationGain": transformer("InformationGain", "counts Y"),
    "ChiSquare": transformer("ChiSquare", "counts Y", "sklearn", chi2_of_each),
    "information_gain": Job("counts Y", preprocessing.information_gain),
    "chi_square": Job("counts Y", preprocessing.chi_square, "sklearn", chi2_of_each),
    "block_features": Job("pictures", preprocessing.block_features, "scikit-image", peer_blocks, 0.02),
    "BlockFeatures": transformer("BlockFeatures", "pictures", share=0.02),
    "read_pictures": Job("folder picture_table", preprocessing.read_pictures, share=0.02),
    "make": Job("", partial(learners.make, "mlknn", k=5)),
    **{class_name: learner(name) for name, (_, class_name) in LEARNERS.items()},
}
