"""The SGML of Reuters-21578. It holds references to control characters, so an XML parser will not do."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldata._support import sparse
from mldata._support.atomic import StrPath
from mldata._support.matrices import to_csr
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError
from mldata.formats.assemble import stack
from mldata.formats.files import decode, read_bytes
from mldata.formats.label_choice import choose_labels
from mldata.formats.options import ReadOptions

_SPLITS = {"TRAIN": "train", "TEST": "test", "NOT-USED": "unused"}
_ATTRIBUTE = re.compile(r'(?<=\s)(\w+)="([^"]*)"')
_DOCUMENT_START = re.compile(r"<REUTERS(?=\s)")
_GROUP_HEADING = re.compile(r"\*\*(\w[\w ]*) Codes \(\d+\)")


class Document(NamedTuple):
    """One story. ``title`` and ``body`` are None where it has none.

    ``split`` is LEWISSPLIT as ``train``, ``test`` or ``unused``. ``indexed`` is the attribute TOPICS: the
    ModApte split is the train and test stories that have it. ``kind`` is NORM, BRIEF or UNPROC. ``text``
    is the title and the body, or all of an UNPROC story.
    """

    id: str
    split: str
    indexed: bool
    topics: tuple[str, ...]
    kind: str
    title: str | None
    body: str | None
    text: str


class _Malformed(Exception):
    pass


def read_documents(path: StrPath, *, encoding: str = "latin-1") -> list[Document]:
    """The stories of one ``reut2-*.sgm`` file, with entities decoded and control characters dropped."""
    path = Path(path)
    content = decode(read_bytes(path), path, encoding=encoding).replace("\r\n", "\n").replace("\r", "\n")
    before, *stories = _DOCUMENT_START.split(content)
    if not stories:
        raise FormatError("expected <REUTERS ...> elements, as in the files of Reuters-21578.", path, 1)
    documents = []
    for story in stories:
        try:
            documents.append(_document(story))
        except _Malformed as error:
            line = 1 + sum(text.count("\n") for text in [before, *stories[: len(documents)]])
            problem = f"the story that starts here {error}. Copy or download the file again."
            raise FormatError(problem, path, line) from None
    return documents


def _document(story: str) -> Document:
    if (ends := story.count("</REUTERS>")) != 1:
        raise _Malformed("runs into one with no start tag" if ends else "is cut short: it has no </REUTERS>")
    attributes = dict(_ATTRIBUTE.findall(story, 0, story.find(">")))
    if "NEWID" not in attributes or attributes.get("LEWISSPLIT") not in _SPLITS:
        raise _Malformed("needs a NEWID, and a LEWISSPLIT of TRAIN, TEST or NOT-USED")
    topics, whole = _element(story, "<TOPICS>", "</TOPICS>"), _element(story, "<TEXT", "</TEXT>")
    if topics is None or whole is None:
        raise _Malformed("needs a <TOPICS> and a <TEXT>")
    tag, _, inner = whole.partition(">")
    title, body = _element(inner, "<TITLE>", "</TITLE>"), _element(inner, "<BODY>", "</BODY>")
    title, body = title and _plain(title), body and _plain(body)
    return Document(
        id=attributes["NEWID"],
        split=_SPLITS[attributes["LEWISSPLIT"]],
        indexed=attributes.get("TOPICS") == "YES",
        topics=tuple(re.findall(r"<D>([^<]*)</D>", topics)),
        kind=dict(_ATTRIBUTE.findall(tag)).get("TYPE", "NORM"),
        title=title,
        body=body,
        text=_plain(inner) if title is None and body is None else "\n".join(filter(None, (title, body))),
    )


def _element(text: str, opening: str, closing: str) -> str | None:
    if (start := text.find(opening)) < 0:
        return None
    if (stop := text.find(closing, start)) < 0:
        raise _Malformed(f"has no {closing}")
    return text[start + len(opening) : stop]


def _plain(text: str) -> str:
    return html.unescape(text).strip()


def read_classes(path: Path) -> dict[str, str]:
    """Each topic's top-level class, from the corpus's ``cat-descriptions_120396.txt``.

    The file has three topics on their own and five groups. The two corporate topics count as classes too,
    which makes nine.
    """
    subjects = decode(read_bytes(path), path, encoding="latin-1").partition("****Subject Codes")[2]
    classes, group = {}, None
    for line in filter(None, map(str.strip, subjects.partition("____")[0].splitlines()[1:])):
        if heading := _GROUP_HEADING.fullmatch(line):
            group = None if heading[1] == "Corporate" else heading[1].lower().replace(" ", "-")
        else:
            topic = line.rpartition("(")[2].removesuffix(")").lower()
            classes[topic] = group or topic
    if not classes:
        raise FormatError("expected the list of Subject Codes of Reuters-21578.", path)
    return classes


def as_texts(documents: Sequence[Document], label_names: list[str]) -> Dataset:
    """The stories as a Dataset with texts, ids and splits, and no features. Other topics are ignored."""
    columns = {name: column for column, name in enumerate(label_names)}
    cells = [
        (row, columns[topic])
        for row, document in enumerate(documents)
        for topic in columns.keys() & document.topics
    ]
    rows, labels = np.array(cells, dtype=np.intp).reshape(-1, 2).T
    Y = sparse.coo_array((np.ones(len(cells), np.int32), (rows, labels)), (len(documents), len(columns)))
    splits = np.array([document.split for document in documents])
    return Dataset(
        np.empty((len(documents), 0)),
        to_csr(Y),
        label_names=label_names,
        splits={name: np.flatnonzero(splits == name) for name in _SPLITS.values() if name in splits},
        texts=[document.text for document in documents],
        ids=[document.id for document in documents],
    )


def read_sgml(paths: list[Path], options: ReadOptions) -> Dataset:
    """Every story is a row, and the topics that occur are the labels, in alphabetical order."""
    if options.ids is not None:
        raise InputError("ids= does not apply to Reuters SGML: the ids are the stories' NEWID.")
    files = [read_documents(path, encoding=options.encoding or "latin-1") for path in paths]
    names = sorted({topic for documents in files for document in documents for topic in document.topics})
    if options.labels is not None:
        names = [names[column] for column in choose_labels(names, options.labels, paths[0])[0]]
    return stack([as_texts(documents, names) for documents in files], paths)
