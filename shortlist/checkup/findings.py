from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    """One line of `doctor`."""

    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.level:<4}  {self.subject}: {self.text}"
