"""Gathers what is wrong with the user's files, so that one run reports several mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager

from index.errors import UserError

MAX_PROBLEMS = 10


class Problems:
    """Use as `with Problems() as problems`: leaving the block raises one UserError, a problem a line."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self._found:
            raise UserError("\n".join(self._found))

    def add(self, where: str, cause: str) -> None:
        self._note(f"{where}: {cause}")

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        """Record a ValueError in the block as a problem at that place, and go on."""
        try:
            yield
        except ValueError as error:
            self.add(where, str(error))

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Record a UserError from the block, so that one bad file does not hide the next."""
        try:
            yield
        except _TooManyProblems:
            raise
        except UserError as error:
            self._note(str(error))

    def _note(self, problem: str) -> None:
        if len(self._found) == MAX_PROBLEMS:
            raise _TooManyProblems("\n".join([*self._found, "There are more problems. Fix these first."]))
        self._found.append(problem)


class _TooManyProblems(UserError):
    """Ends the reading early."""


def shown(value: object) -> str:
    """Quote a value for a message: short, on one line, and harmless to a terminal."""
    text = str(value)
    visible = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:60])
    return f'"{visible}…"' if len(text) > 60 else f'"{visible}"'
