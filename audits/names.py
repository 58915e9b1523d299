"""The names by which assistants may call a product, and the names that are too close to it to tell apart."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from audits.buyer_requests import stems
from audits.models import Run
from audits.subjects import Entrant, Subject
from index.catalog.lookup import domains_in, match_brand
from index.catalog.name_forms import TRADE_WORDS, core_words, everyday_names
from index.method.english import is_ordinary
from index.method.names import fold, is_case_sensitive, parse
from index.text.domains import registrable

ALIKE = 0.85  # difflib's ratio; one wrong letter in a word of seven passes
SHORTEST_STEM = 4  # letters
# What a domain may put around a name that was already taken, as in getfernly.example.
_DOMAIN_PREFIX = re.compile(r"^(get|try|use|shop|drink|wear|buy|join|hello|the|go|my)")
_DOMAIN_SUFFIX = re.compile(r"(hq|app|shop|store|co|inc|official|online)$")


def other_names(name: str, domain: str, category: str) -> list[str]:
    """Return "Fernly" for "Fernly Live Chat" at fernly.example, since assistants leave off what is not the brand."""
    label, plain = _label(domain), name
    for typed in domains_in(name):  # as in "Fernly (fernly.example)", or the domain alone
        plain = plain.replace(typed, " ")
    words = [word.strip(',;:|()[]“”"®™') for word in plain.split()]
    words = [word for word in words if parse(word).letters or word in ("&", "+")]
    plain = " ".join(words)
    forms = [plain, *_spelled_by(label, words), *everyday_names(plain)]
    letters = "".join(core_words(plain))
    is_joined = len(words) == 1 and letters.startswith(label) and not is_ordinary(label)  # FernlyChat
    if not words or is_joined or _is_alike(letters, label):  # the last allows for a slip in typing
        forms.append(label)
    found: dict[str, str] = {}
    for form in (*forms, *_without_trade_words(words, category)):
        if fold(form) in ("", fold(name)) or not _distinctive(form, category):
            continue
        owner = match_brand(form)
        if not (owner and domain and _label(owner.domain) not in ("", label)):
            found.setdefault(fold(form), form.title() if form.islower() else form)
    return list(found.values())


def _label(domain: str) -> str:
    return registrable(domain).partition(".")[0].replace("-", "") if domain else ""


def brand_name(entrant: Entrant) -> str:
    """Return the one of its names that its domain spells, or else its own. Directories list it under that."""
    labels = bare_labels(_label(entrant.domain))
    names = [alias.text for alias in entrant.aliases if not domains_in(alias.text)]
    return next((name for name in names if parse(name).letters in labels), entrant.name)


def bare_labels(label: str) -> list[str]:
    """Return the names that a domain's first label may stand for, itself first."""
    bare = _DOMAIN_PREFIX.sub("", label)
    return [
        form for form in (label, bare, _DOMAIN_SUFFIX.sub("", label), _DOMAIN_SUFFIX.sub("", bare)) if form
    ]


def _spelled_by(label: str, words: list[str]) -> list[str]:
    """Return the run of words that the domain spells."""
    labels = bare_labels(label)
    runs = [" ".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)]
    return [run for run in runs if parse(run).letters in labels]


def _without_trade_words(words: list[str], category: str) -> list[str]:
    """Return what is left as each trade or category word is dropped from the end, unless it could be anyone."""
    forms = []
    while len(words) > 1 and not _distinctive(words[-1], category):
        words = words[:-1]
        form = " ".join(words)
        if words[-1] not in ("&", "+") and not is_case_sensitive(form):
            forms.append(form)
    return forms


def _distinctive(name: str, category: str) -> list[str]:
    """Return the name's words, apart from those that any rival might have too."""
    generic = {*stems(category), *stems("app co company inc llc ltd the")}
    return [word for word in core_words(name) if word not in TRADE_WORDS and stems(word)[0] not in generic]


def _is_alike(one: str, other: str) -> bool:
    return bool(one and other) and SequenceMatcher(None, one, other).ratio() >= ALIKE


def lookalikes(subject: Subject, runs: Iterable[Run]) -> list[str]:
    """Return the names that were counted as other products, though they may be the audited one."""
    product = subject.product
    names = {name for run in runs for name in (run.picked, *run.considered)} - {"", product.name}
    # One with a website of its own is known to be someone else.
    names -= {
        entrant.name
        for entrant in subject.entrants.values()
        if _label(entrant.domain) not in ("", _label(product.domain))
    }
    own = [
        _distinctive(text, subject.category)
        for text in (*(alias.text for alias in product.aliases), _label(product.domain))
    ]
    return sorted(
        name for name in names if any(_is_close(_distinctive(name, subject.category), words) for words in own)
    )


def _is_close(one: list[str], other: list[str]) -> bool:
    shorter, longer = sorted(("".join(one), "".join(other)), key=len)
    shares_a_word = any(
        len(word) >= SHORTEST_STEM and not is_ordinary(word) for word in set(one).intersection(other)
    )
    starts_it = len(shorter) >= SHORTEST_STEM and longer.startswith(shorter)
    return shares_a_word or starts_it or _is_alike(shorter, longer)
