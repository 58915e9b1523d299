"""Finds the objects in JSON Lines, a JSON array or pretty-printed objects, and the line of each."""

import json
import re
from collections.abc import Iterator
from typing import Any

from index.errors import UserError
from index.files.problems import Problems, shown
from index.files.values import key

MAX_VALUES = 5_000_000

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_OPENING = re.compile(r'\{\s*+["}]|\[\s*+[{\]]')
# Between objects: spaces, commas, comments, Markdown fences, and the marks that joined files leave behind.
_GAP = re.compile(r"(?:[\s,\ufeff\x1e]++|(?:#|//|```)[^\n]*+)*+")


class Record:
    """A JSON object, as its pairs, so that a key that is given twice can be noticed."""

    __slots__ = ("pairs",)

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.pairs = pairs

    def __repr__(self) -> str:
        return "{…}"

    def get(self, name: str) -> Any:
        """Return the value of a key in any case or spacing, or None. Two different values are a ValueError."""
        first, *others = [v for k, v in self.pairs if v is not None and key(k) == key(name)] or [None]
        if any(other != first for other in others):
            raise ValueError(f'"{name}" is given twice, with different values. Keep one.')
        return first


# Not strict, which lets a raw tab or line break stand in a string. NaN is how pandas says "missing".
_DECODER = json.JSONDecoder(
    object_pairs_hook=Record, parse_constant=lambda word: None if word == "NaN" else float(word), strict=False
)


def parse_json(text: str) -> Any:
    """Parse one JSON value, with each object as a Record."""
    return _DECODER.decode(text)


def looks_like_json(text: str) -> bool:
    return bool(_OPENING.match(text, _skip_gap(text, 0)))


def check_value_count(data: bytes, name: str, *, limit: int = MAX_VALUES) -> None:
    """Refuse JSON with too many values before it is parsed: three bytes of "{}," become a hundred in memory."""
    count = sum(map(data.count, b",[{"))
    if count <= limit:
        return
    # The quick count included the commas inside strings, so count again without them.
    for number, string in enumerate(_STRING.finditer(data)):
        if number > 2 * limit:
            break
        count -= sum(map(string[0].count, b",[{"))
        if count <= limit:
            return
    raise UserError(f"{name}: more than the limit of {limit:,} JSON values.")


def read_records(text: str, name: str, problems: Problems) -> Iterator[tuple[Record, str]]:
    """Yield each object with its place. After a broken one, reading resumes at the next line that opens one."""
    position = last_position = count = 0
    line = 1
    in_array = False
    while (position := _skip_gap(text, position)) < len(text):
        line += text.count("\n", last_position, position)
        last_position = position
        if text[position] == ("]" if in_array else "["):
            in_array = not in_array
            position += 1
            continue
        count += 1
        where = f"{name}, line {line}" + (f" (item {count})" if in_array else "")
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            problems.add(where, _cause(error, text, position, line))
            position = text.find("\n{", position) + 1
            if not position:
                return
            continue
        if isinstance(value, Record):
            yield value, where
        else:
            problems.add(where, f"{shown(value)} is not an object in {{braces}}.")
    if in_array:
        problems.add(f"{name}, line {line}", "the list is never closed with ]. Was the file cut short?")


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _cause(error: Exception, text: str, position: int, line: int) -> str:
    if text[position] != "{":
        start = text[position : position + 80].partition("\n")[0]
        return f"{shown(start)} is not a JSON object. Write one object in {{braces}} on each line."
    if not isinstance(error, json.JSONDecodeError):
        return "not valid JSON: nested too deeply, or a number is too long."
    place = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}, column {error.colno}"
    return f"not valid JSON: {error.msg.removesuffix(' at')} at {place}."
