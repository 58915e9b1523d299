"""What discovery knows about names, whoever proposed them."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from index.method.matching import Alias, BrandRules, Match, Matcher
from index.method.names import parse
from index.method.spelling import plain
from index.text.domains import registrable

_LEGAL_FORMS = frozenset({"inc", "llc", "ltd", "co", "corp", "company", "gmbh"})
_INSIDE_A_WORD = str.maketrans("", "", "'*_~\\")
_AROUND_A_HOST = r"(?:get|try|shop|buy|drink|eat|wear|use|hello|the|my|go|by|with)?{}[a-z]{{0,12}}"


@cache
def word_list(name: str) -> frozenset[str]:
    """A file of discovery/words, whose entries are parted by commas and lines."""
    lines = (files("discovery") / "words" / f"{name}.txt").read_text("utf-8").splitlines()
    entries = (entry for line in lines if not line.startswith("#") for entry in line.split(","))
    return frozenset(filter(None, (parse(entry).letters for entry in entries)))


def core_words(name: str) -> tuple[str, ...]:
    """In lower case, without a leading article or a closing legal form."""
    words = parse(name).words
    while len(words) > 1 and words[-1] in _LEGAL_FORMS | {"and"}:
        words = words[:-1]
    return words[1:] if len(words) > 1 and words[0] == "the" else words


def key_of(name: str) -> str:
    """Equal for Fernly, FERN-LY®, Fernly's and The Fernly Co.: looser than folding, so a rejection holds."""
    letters = "".join(core_words(name))
    return (letters.removesuffix("s") if len(letters) > 3 else letters) + "+" * parse(name).symbol.count("+")


def is_outlet(name: str) -> bool:
    """Whether it is a well-known publisher, marketplace or retailer."""
    return not word_list("outlets").isdisjoint({parse(name).letters, "".join(core_words(name))})


def host_label(domain: str) -> str:
    return registrable(domain).partition(".")[0].replace("-", "")


def resembles(domain: str, name: str) -> bool:
    """Whether the domain could be named after the brand: getfernly.example for Fernly Tea. It proves nothing."""
    label, words = host_label(domain), core_words(name)
    spellings = {"".join(words), "".join(word for word in words if word != "and")}
    if label in spellings or any(label == "".join(words[:count]) for count in range(1, len(words))):
        return True
    return any(
        len(each) > 2 and re.fullmatch(_AROUND_A_HOST.format(re.escape(each)), label) for each in spellings
    )


def locate(
    names: Iterable[str], known: Sequence[BrandRules], texts: Sequence[str]
) -> dict[str, dict[int, Match]]:
    """For each name that a reader would see, its first appearance in each text, by the text's index.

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


def commonest(spellings: Iterable[str]) -> str:
    return Counter(spellings).most_common(1)[0][0]
