"""Normalizes the spelling of names and answers, and splits them into words."""

import re
import unicodedata
from functools import lru_cache

from index.method.offsets import Trace

# Control characters stand in for what is not text.
BREAK = "\x00"  # the edge of a block, list item or table cell
SKIP = "\x01"  # ends a word, but a name reads on past it: a trademark sign, a citation marker
CUT = "\x02"  # ends a name, but not the sentence: an image, a citation in parentheses

POSSESSIVE = ("'s", "'S")
TYPED_TRADEMARK = r"\((?:TM|tm|R|SM)\)"

_FIGURES = "⁰¹²³⁴-⁹¼-¾⅐-⅟①-⓿❶-➓"  # \w takes these in, but Fernly¹ is the word Fernly
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t", "æ": "ae", "œ": "oe", "þ": "th"}
_PLAIN = {
    **_LETTERS,
    **{letter.upper(): plain.capitalize() for letter, plain in _LETTERS.items()},
    "ß": "ss",
    "ẞ": "SS",
    "ı": "i",
    "\u2028": BREAK,
    "\u2029": BREAK,
    **dict.fromkeys("’‘‛ʼʻʹ′´`＇", "'"),
    **dict.fromkeys("‐‑‒–−﹣", "-"),
    **dict.fromkeys("®™℠©℗Ⓡᵀᴹ", SKIP),
}
_UNUSUAL = re.compile(r"[^\x00-\x7f]|`")
_INVISIBLE_MARK = re.compile(r"[\u0300-\u036f\ufe00-\ufe0f]")

# Scripts such as Devanagari write vowels as marks, which \w leaves out.
_MARKS = "".join(c for c in map(chr, range(0x370, 0x3100)) if unicodedata.category(c) in ("Mn", "Mc"))
# Chinese and Japanese have no spaces, so each character is a word.
_UNSPACED = r"\u3041-\u30fa\u3400-\u9fff"
_LETTER = rf"[^\W_{_FIGURES}{_UNSPACED}]"
# No pattern in this package repeats a group possessively: Python 3.11.2 gets that wrong.
_RUN = rf"{_LETTER}++(?:[{_MARKS}]++{_LETTER}*+)*"
_S = rf"[sS](?!{_LETTER})"
_WORD = re.compile(rf"({_RUN}(?:'(?!{_S}){_RUN})*|(?<=\w)'{_S}|[&+]|[{_UNSPACED}][\u3099\u309a]?)")


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    if "Ѐ" <= character <= "ӿ":  # й is a letter of its own, not и with an accent
        return character
    category = unicodedata.category(character)
    if category == "Cf":  # soft hyphens, zero-width spaces, direction marks
        return ""
    if category == "Co":
        return SKIP
    if character.isspace():
        return " "
    if category in ("So", "No") and not "₀" <= character <= "₉":  # ℃ and ½ must not become part of a word
        return character
    parts = unicodedata.normalize("NFKD", character)
    return "".join(_PLAIN.get(part, part) for part in _INVISIBLE_MARK.sub("", parts))


def plain(text: str) -> Trace:
    """`text` in its own case, with no accents and one kind of apostrophe, hyphen and space."""
    trace = Trace()
    done = 0
    for found in _UNUSUAL.finditer(text):
        at = found.start()
        trace.add(text[done:at], done, at)
        done = at + 1
        trace.add(_plain_character(found[0]), at, done)
    trace.add(text[done:], done, len(text))
    return trace


def split(text: str, *, by_script: bool = False) -> list[str]:
    """Split plain text into gap, word, gap, ..., gap. A possessive 's, & and + are words of their own.

    With `by_script`, a change of script also ends a word, and the gap there is empty.
    """
    parts = _WORD.split(text)
    if not by_script or text.isascii() or "".join(parts[1::2]).isascii():
        return parts
    divided = parts[:1]
    for word, gap in zip(parts[1::2], parts[2::2], strict=True):
        divided += [word] if word.isascii() else _split_scripts(word)
        divided.append(gap)
    return divided


def _split_scripts(word: str) -> list[str]:
    """Split a word into word, "", word, ... Digits and marks stay with the letters before them."""
    parts = []
    start, current = 0, ""
    for at, character in enumerate(word):
        if character.isalpha():
            script = unicodedata.name(character, "").partition(" ")[0]
            if current and script != current:
                parts += [word[start:at], ""]
                start = at
            current = script
    return [*parts, word[start:]]


def keys(words: list[str]) -> list[str]:
    """What each word is looked up by: no case, no apostrophes, and "and" for & and +."""
    if not words:
        return []
    # One pass over the joined words is several times faster than one for each.
    return " ".join(words).casefold().replace("'", "").replace("&", "and").replace("+", "and").split(" ")
