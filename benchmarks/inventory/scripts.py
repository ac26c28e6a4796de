"""Small jobs as whole programs: mldata's, the peer's name and the peer's. ``{name}`` is as in `commands`."""

_DATA = (
    "import warnings; warnings.simplefilter('ignore')\nimport numpy as np; X, Y = np.load('{npz}').values()\n"
)


def _learner(name, module, estimator):
    fit = ".fit(X, Y).predict(X)"
    ours = f"{_DATA}from mldata.learners import make; make({name!r}){fit}"
    base = "from sklearn.linear_model import LogisticRegression\n" * ("Logistic" in estimator)
    peer = f"{_DATA}{base}from {module} import {estimator.partition('(')[0]}; {estimator}{fit}"
    return ours, module.partition(".")[0], peer


def _reader(file, options, peer_name, peer):
    return f"import mldata; mldata.read('{file}'{options})", peer_name, peer.replace("FILE", f"'{file}'")


_TEXTS = "; W().fit_transform(['wheat rose', 'oil fell'])"
_LIAC = "import arff, numpy; numpy.array(arff.load(open(FILE))['data'], float)"
SCRIPTS = {
    "read, ARFF": _reader("{arff}", "", "liac-arff", _LIAC),
    "read, LIBSVM": _reader(
        "{libsvm}", "", "sklearn", "import sklearn.datasets as d; d.load_svmlight_file(FILE, multilabel=True)"
    ),
    "read, CSV": _reader("{csv}", ", labels='label*'", "pandas", "import pandas; pandas.read_csv(FILE)"),
    "read, CSV with tags": _reader(
        "{posts_csv}", ", labels='tags'", "pandas", "import pandas; pandas.read_csv(FILE)"
    ),
    "read, Parquet": _reader(
        "{parquet}", ", labels='label*'", "pandas", "import pandas; pandas.read_parquet(FILE)"
    ),
    "read, MATLAB": _reader("{mat}", "", "scipy", "import scipy.io; scipy.io.loadmat(FILE)"),
    "make_folds": (
        _DATA + "import mldata; list(mldata.make_folds(Y))",
        "iterstrat",
        _DATA
        + "from iterstrat.ml_stratifiers import MultilabelStratifiedKFold as K; list(K(10).split(Y, Y))",
    ),
    "macro_auc": (
        _DATA + "import mldata; mldata.metrics.macro_auc(Y, X[:, : Y.shape[1]])",
        "sklearn",
        _DATA + "import sklearn.metrics; sklearn.metrics.roc_auc_score(Y, X[:, : Y.shape[1]])",
    ),
    "BagOfWords, two texts": (
        "from mldata.preprocessing import BagOfWords as W" + _TEXTS,
        "sklearn",
        "from sklearn.feature_extraction.text import TfidfVectorizer as W" + _TEXTS,
    ),
    "BinaryRelevance": _learner("br", "sklearn.multiclass", "OneVsRestClassifier(LogisticRegression())"),
    "ClassifierChain": _learner("cc", "sklearn.multioutput", "ClassifierChain(LogisticRegression())"),
    "LabelPowerset": _learner("lp", "skmultilearn.problem_transform", "LabelPowerset(LogisticRegression())"),
    "MLkNN": _learner("mlknn", "skmultilearn.adapt", "MLkNN()"),
    "MLDT": _learner(
        "mldt", "sklearn.tree", "DecisionTreeClassifier(criterion='entropy', min_samples_leaf=10)"
    ),
}
