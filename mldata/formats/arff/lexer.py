"""Splitting ARFF text into tokens as Weka does, for the header and the rows alike.

Commas and all control characters are white space. Quotes, braces and ``%`` end a bare word.
"""

import re

import numpy as np

from mldata._support.matrices import Array
from mldata.formats.chunks import Fault
from mldata.formats.files import ENCODING_ADVICE
from mldata.formats.tokens import FEW_TOKENS, covered, find_edges, interleave, line_ends, tokens_before

# A quote after a backslash stays in its bare word: Mulan's delicious has the attribute TAG_m\'usica.
_QUOTE_OR_COMMENT = re.compile(
    rb"""(
        '(?<!\\') (?: [^'\\\r\n]*+ (?:\\.[^'\\\r\n]*+)*+ ' | [^\r\n]*+ )
      | "(?<!\\") (?: [^"\\\r\n]*+ (?:\\.[^"\\\r\n]*+)*+ " | [^\r\n]*+ )
      | %[^\r\n]*+
    )""",
    re.S | re.X,
)
_CLOSED = re.compile(rb"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""", re.S)
_ESCAPE = re.compile(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?|.)", re.S)
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_NOWHERE = np.empty(0, dtype=np.intp)


class Tokens:
    """The words and quoted values of some whole lines.

    ``edges`` bound each token, inside its quotes. ``opens``, ``closes`` and ``line_ends`` are the offsets
    of the braces and line breaks that are outside quotes and comments. Line i has the tokens from
    ``line_bounds[i]`` to ``line_bounds[i + 1]``.
    """

    def __init__(self, text: bytes) -> None:
        self.text, self.octets = text, np.frombuffer(text, np.uint8)
        is_gap = self.octets <= ord(" ")
        is_gap |= self.octets == ord(",")
        self.line_ends, self.opens, self.closes = line_ends(text), _NOWHERE, _NOWHERE
        if b"{" in text or b"}" in text:
            high = (self.octets >= ord("{")).nonzero()[0]
            self.opens, self.closes = (high[self.octets[high] == brace] for brace in b"{}")
            is_gap[self.opens] = is_gap[self.closes] = True
        self.quoted: Array | None = None
        if b"'" in text or b'"' in text or b"%" in text:
            self._split_with_quotes(is_gap)
        else:
            self.edges = find_edges(is_gap)
        self.line_bounds = np.append(0, tokens_before(self.edges, self.line_ends))

    def _split_with_quotes(self, is_gap: Array) -> None:
        starts, ends = self._quotes_and_comments()
        hidden = covered(starts, ends, len(self.text) + 1)
        self.line_ends, self.opens, self.closes = (
            offsets[~hidden[offsets]] for offsets in (self.line_ends, self.opens, self.closes)
        )
        self.edges = find_edges(is_gap | hidden[:-1])
        is_quote = self.octets[starts] != ord("%")
        starts, ends = starts[is_quote] + 1, ends[is_quote] - 1
        doubtful = (ends < starts) | (self.octets[ends] != self.octets[starts - 1])
        for at in np.flatnonzero(doubtful | (self.octets[ends - 1] == ord("\\"))):
            if not _CLOSED.match(self.text, starts[at] - 1, ends[at] + 1):
                raise Fault("a quote is not closed. Close it, or put a backslash before it.", starts[at] - 1)
        if len(starts):
            self.edges = np.sort(np.concatenate([self.edges, interleave(starts, ends)]), kind="stable")
            self.quoted = np.zeros(len(self.edges) // 2, dtype=bool)
            self.quoted[self.edges.searchsorted(starts) >> 1] = True

    def _quotes_and_comments(self) -> tuple[Array, Array]:
        kinds = [mark for mark in (b"'", b'"', b"%", b"\\") if mark in self.text]
        if kinds in ([b"'"], [b'"']):
            marks = (self.octets == ord(kinds[0])).nonzero()[0]
            if not (marks.searchsorted(self.line_ends) & 1).any():
                return marks[::2], marks[1::2] + 1
        bounds = np.fromiter(map(len, _QUOTE_OR_COMMENT.split(self.text)), np.intp).cumsum()
        return bounds[:-1:2], bounds[1::2]

    def raw(self, index: int) -> bytes:
        return self.text[self.edges[2 * index] : self.edges[2 * index + 1]]

    def is_quoted(self, index: int) -> bool:
        return self.quoted is not None and bool(self.quoted[index])

    def word(self, index: int) -> str:
        """A token's text, without its quotes and escapes."""
        try:
            word = self.raw(index).decode()
        except UnicodeDecodeError:
            raise self.fault(f"the text is not valid UTF-8. {ENCODING_ADVICE}", index) from None
        return _ESCAPE.sub(_unescaped, word) if "\\" in word and self.is_quoted(index) else word

    def words(self, indices: Array) -> list[str]:
        """`word` for many tokens."""
        if len(indices) < FEW_TOKENS:
            return list(map(self.word, indices.tolist()))
        starts, ends = self.edges[2 * indices], self.edges[2 * indices + 1]
        # Each token with the byte after it, which becomes a line feed to split at.
        span = np.append(self.octets[starts[0] : ends[-1]], np.uint8(0))
        span[ends - starts[0]] = ord("\n")
        joined = span[covered(starts - starts[0], ends + 1 - starts[0], len(span))][:-1].tobytes()
        try:
            words = joined.decode().split("\n")
        except UnicodeDecodeError:
            words = []
        if len(words) != len(indices):
            return list(map(self.word, indices.tolist()))
        if b"\\" in joined:
            words = [self.word(i) if "\\" in word else word for i, word in zip(indices, words, strict=True)]
        return words

    def fault(self, problem: str, index: int) -> Fault:
        return Fault(problem, self.edges[2 * index])


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if escape[1][0] in "01234567" else _ESCAPED.get(escape[1], escape[1])
