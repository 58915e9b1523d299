"""Compares and locates proposed names, whether a model or the answers' structure proposed them."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from index.catalog.name_forms import core_words
from index.method.matching import Alias, BrandRules, Match, Matcher
from index.method.names import parse
from index.method.spelling import plain
from index.text.domains import registrable

_INSIDE_A_WORD = str.maketrans("", "", "'*_~\\")
_CAPITALIZED = re.compile(r"[A-Z][a-z]+")
_AROUND_A_HOST = r"(?:get|try|shop|buy|drink|eat|wear|use|hello|the|my|go|by|with)?{}[a-z]{{0,12}}"


@cache
def word_list(name: str) -> frozenset[str]:
    """Read a file in discovery/words. Its entries are separated by commas and line breaks."""
    lines = (files("scans.discovery") / "words" / f"{name}.txt").read_text("utf-8").splitlines()
    entries = (entry for line in lines if not line.startswith("#") for entry in line.split(","))
    return frozenset(filter(None, (parse(entry).letters for entry in entries)))


def key_of(name: str) -> str:
    """Return one key for Fernly, FERN-LY®, Fernly's and The Fernly Co., so that a rejection covers them all."""
    letters = "".join(core_words(name))
    return (letters.removesuffix("s") if len(letters) > 3 else letters) + "+" * parse(name).symbol.count("+")


def is_outlet(name: str) -> bool:
    """Whether it is a well-known publisher, marketplace or retailer."""
    return not word_list("outlets").isdisjoint({parse(name).letters, "".join(core_words(name))})


def is_run_of_outlets(word: str) -> bool:
    """Whether it is source labels that were scraped without spaces: AmazonWalmartBest."""
    pieces = _CAPITALIZED.findall(word)
    return len(pieces) > 2 and any(len(piece) > 4 and is_outlet(piece) for piece in pieces)


def host_label(domain: str) -> str:
    return registrable(domain).partition(".")[0].replace("-", "")


def resembles(domain: str, name: str) -> bool:
    """Whether the domain could be named after the brand: getfernly.example for Fernly Tea. It proves nothing."""
    label, words = host_label(domain), core_words(name)
    spellings = {"".join(words), "".join(word for word in words if word != "and")}
    if label in spellings or any(label == "".join(words[:count]) for count in range(1, len(words))):
        return True
    return any(
        len(spelling) > 2 and re.fullmatch(_AROUND_A_HOST.format(re.escape(spelling)), label)
        for spelling in spellings
    )


def locate(
    names: Iterable[str], known: Sequence[BrandRules], texts: Sequence[str]
) -> dict[str, dict[int, Match]]:
    """Find each name's first visible appearance in each text. The result is keyed by name and the text's index.

    Words inside a longer name, known or new, belong to that one.
    """
    new = {f" {name}": name for name in names}  # no slug has a space
    matcher = Matcher([*known, *(BrandRules(slug, (Alias(name),)) for slug, name in new.items())])
    found: dict[str, dict[int, Match]] = defaultdict(dict)
    beginnings = {word for name in new.values() for word in parse(name).words[:1]}
    for index, text in enumerate(texts):
        # Far quicker than reading the Markdown, and it rules out most answers.
        letters = plain(html.unescape(text)).text().casefold().replace("&", "and").translate(_INSIDE_A_WORD)
        for match in matcher.mentions(text) if any(word in letters for word in beginnings) else ():
            if match.brand in new:
                found[new[match.brand]][index] = match
    return dict(found)


def most_common(spellings: Iterable[str]) -> str:
    return Counter(spellings).most_common(1)[0][0]
