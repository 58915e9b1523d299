"""Decides whether a homepage is the brand's own, and not a network's block page or a new owner's shop."""

import re
import unicodedata
from collections.abc import Iterable

from index.catalog.name_forms import core_words
from index.method.names import is_case_sensitive
from verification.destinations import domain_spelling, label_of
from verification.markup import Markup

SHORTEST_PART = 4  # letters; "Dr" or "Big" alone names nothing
_ADDRESS = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b(?:/\S*)?", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


def names_brand(markup: Markup, names: Iterable[str], domain: str) -> bool:
    """Whether the title, site name or text has one of the names, in any usual form."""
    return _has_name(f"{markup.title} | {markup.site_name} | {' '.join(markup.prose)}", names, domain)


def is_titled_as(markup: Markup, names: Iterable[str], domain: str) -> bool:
    """Whether the site calls itself by one of the names."""
    return _has_name(f"{markup.title} | {markup.site_name}", names, domain)


def _has_name(text: str, names: Iterable[str], domain: str) -> bool:
    names, label = list(names), label_of(domain)

    def without_own_address(address: re.Match[str]) -> str:
        """A block page shows the domain. That counts only for a brand whose name is its domain."""
        is_name = any(address[0].lower() == name.lower() for name in names)
        return " | " if domain in address[0].lower() and not is_name else address[0]

    text = re.sub("[™®]", " ", _ADDRESS.sub(without_own_address, text)).replace("&", " and ")
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    words = _WORD.findall(plain)
    forms = {form: is_ordinary for name in names for form, is_ordinary in _forms(name, label)}
    beginnings = {form[:end] for form in forms for end in range(1, len(form))}
    for start, first in enumerate(words):
        # Words are joined, so that spaces, hyphens, dots and apostrophes make no difference.
        joined = ""
        for word in words[start : start + 12]:
            if joined and word.lower() == "and":
                continue
            joined += _letters(word)
            if joined in forms and not (forms[joined] and first.islower()):
                return True
            if joined not in beginnings:
                break
    return False


def _forms(name: str, label: str) -> Iterable[tuple[str, bool]]:
    """Each spelling of the name, and whether it is made of ordinary words and so needs its capital.

    A site may leave off the end of its name: Fernly, for Fernly Tea Company.
    """
    words = [word for word in core_words(name) if word != "and"]
    for count in range(1, len(words) + 1):
        form = _letters("".join(words[:count]))
        is_ordinary = all(map(is_case_sensitive, words[:count]))
        if count == len(words):
            yield form, is_ordinary and count == 1
            if form in label and form != label:  # as in FernlyTea
                yield label, False
        elif len(form) >= SHORTEST_PART and (count > 1 or not is_ordinary or form in label):
            yield form, is_ordinary


def _letters(word: str) -> str:
    return word.lower() if word.isascii() else domain_spelling("".join(core_words(word)))
