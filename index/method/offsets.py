"""Text made from other text, which remembers where each character came from."""

from bisect import bisect_right
from collections.abc import Iterable

Span = tuple[int, int]  # a start and an end, as in a slice


class Trace:
    """A text built piece by piece from a source.

    A piece as long as its source maps letter for letter. Any other (an entity, ß as ss) maps as a whole.
    """

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._sources: list[Span] = []

    def add(self, piece: str, start: int, end: int) -> None:
        """Append `piece`, which stands for source[start:end]."""
        if piece:
            self._pieces.append(piece)
            self._starts.append(self.length)
            self._sources.append((start, end))
            self.length += len(piece)

    def text(self) -> str:
        return "".join(self._pieces)

    def last(self) -> str:
        """The last character so far, if any."""
        return self._pieces[-1][-1] if self._pieces else ""

    def source(self, start: int, end: int) -> Span:
        """Where in the source the non-empty text[start:end] came from."""
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, index: int) -> Span:
        piece = bisect_right(self._starts, index) - 1
        start, end = self._sources[piece]
        if end - start != len(self._pieces[piece]):
            return start, end
        start += index - self._starts[piece]
        return start, start + 1


def covered(length: int, spans: Iterable[Span]) -> bytearray:
    """For each place in a text of this length, 1 if a span holds it."""
    flags = bytearray(length)
    for start, end in spans:
        flags[start:end] = b"\x01" * (end - start)
    return flags
