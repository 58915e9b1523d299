"""Maps offsets in a transformed text back to the text that it was made from."""

from bisect import bisect_right
from collections.abc import Iterable

Span = tuple[int, int]  # a start and an end, as in a slice


class Trace:
    """A text built piece by piece from a source.

    A piece of the same length as its source maps character by character. Any other piece, such as an
    HTML entity or ß written as ss, maps to the whole of its source.
    """

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._sources: list[Span] = []

    def add(self, piece: str, start: int, end: int) -> None:
        """Append `piece`, which was made from source[start:end]."""
        if piece:
            self._pieces.append(piece)
            self._starts.append(self.length)
            self._sources.append((start, end))
            self.length += len(piece)

    def text(self) -> str:
        return "".join(self._pieces)

    def last(self) -> str:
        """Return the last character so far, or "" if there is none."""
        return self._pieces[-1][-1] if self._pieces else ""

    def source(self, start: int, end: int) -> Span:
        """Return the span of the source that text[start:end] came from. The slice must not be empty."""
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, index: int) -> Span:
        piece = bisect_right(self._starts, index) - 1
        start, end = self._sources[piece]
        if end - start != len(self._pieces[piece]):
            return start, end
        start += index - self._starts[piece]
        return start, start + 1


def covered(length: int, spans: Iterable[Span]) -> bytearray:
    """Return a flag for each offset in a text of this length: 1 inside any of the spans, otherwise 0."""
    flags = bytearray(length)
    for start, end in spans:
        flags[start:end] = b"\x01" * (end - start)
    return flags
