"""Decides which brand a person means by a name, a domain or both. Every form and the search use it."""

import re
from collections.abc import Iterable
from typing import Any

from django.db.models import BooleanField, Func, Q

from index.catalog.name_forms import core_words, shortened
from index.method.english import is_ordinary
from index.method.names import fold
from index.models import Alias, Brand
from index.text.domains import clean_domain, registrable
from index.text.search_words import words_in

# A lower-case ending tells a domain from a name with a dot in it, such as J.Crew or e.l.f.
_DOMAIN = re.compile(
    r"(?i:https?://|www\.)\S+|[\w.-]+\.(?:[a-z]{2,}|(?i:com?|net|org|io|ca|uk|au|shop|store))(?:[/?]\S*)?"
)
# A word with the separators after it. A colon separates too, unless it is a URL's.
_WORD = re.compile(r"(?:[^\s,;(|:]|:[/\d])+[\s,;(|:]*|[\s,;(|:]+")
_PUNCTUATION = " ,;:|-–—()<>[]"
_MOST_WORDS, _MOST_NAME_WORDS = 6, 3  # how far brands_within looks into a text, and for how long a name


def survivor(brand: Brand) -> Brand:
    while brand.merged_into:
        brand = brand.merged_into
    return brand


def split_name_and_domain(text: str) -> tuple[str, str]:
    """Split a line such as "Fernly, fernly.example" or "Fernly (fernly.example)". Either part may be empty.

    Raises ValueError if what looks like a domain is not a valid one.
    """
    words = _WORD.findall(text)
    for at in (len(words) - 1, 0) if words else ():
        if _DOMAIN.fullmatch(word := words[at].strip().strip(_PUNCTUATION + ".")):
            rest = "".join(words[:at] + words[at + 1 :])
            return rest.strip().strip(_PUNCTUATION), clean_domain(word)
    return text.strip(), ""


def domains_in(text: str) -> list[str]:
    """Return whatever looks like a domain, anywhere in the text."""
    return _DOMAIN.findall(text)


def match_brand(name: str, domain: str = "", *, among: Iterable[Brand] | None = None) -> Brand | None:
    """Return the one brand that is meant, or None if there is none or it is unclear."""
    found = matching_brands(name, domain, among=among)
    return found[0] if len(found) == 1 else None


def matching_brands(name: str, domain: str = "", *, among: Iterable[Brand] | None = None) -> list[Brand]:
    """Return the brands that fit best: by domain, then by name or alias, then by a fuller or shorter name.

    `name` may hold the domain too. A brand with the same name on another domain is another company.
    `among` limits the choice to one industry's brands, loaded `with_rules`.
    """
    names = [name]
    if not domain:
        try:
            name, domain = split_name_and_domain(name)
        except ValueError:
            return []
        names.append(name)
    brands = _candidates(names, domain) if among is None else list(among)
    closeness = {
        brand: max(_closeness(name, brand, same_industry=among is not None) for name in names)
        for brand in brands
    }
    if on_domain := [brand for brand in brands if domain and _is_on(domain, brand)]:
        best = _closest(on_domain, closeness)
        # If the name fits only another brand, then the name and the domain disagree.
        others = [] if closeness[best[0]] else [brand for brand in brands if closeness[brand]]
        found = best + _closest(others, closeness)
    else:
        named = [brand for brand in brands if closeness[brand] and _may_be_on(domain, brand, name)]
        found = _closest(named, closeness)
    return list(dict.fromkeys(map(survivor, found)))


def brands_within(text: str) -> list[Brand]:
    """Return the brands that some of the text's words name, as in "Fernly mattress". Longer names come first."""
    words = text.split()[:_MOST_WORDS]
    runs = []
    for length in range(min(len(words) - 1, _MOST_NAME_WORDS), 0, -1):
        for start in range(len(words) - length + 1):
            run = " ".join(words[start : start + length])
            # "On" is a brand in "On running shoes", but not in "shoes on sale".
            if start == 0 or words_in(run):
                runs.append(run)
    brands = _candidates(runs, "")
    found = [brand for run in runs for brand in brands if _closeness(run, brand, same_industry=False)]
    return list(dict.fromkeys(map(survivor, found)))


_EXACT, _SAME_CORE, _FULLER_OR_SHORTER, _FIRST_WORDS = 4, 3, 2, 1


def _closeness(typed: str, brand: Brand, *, same_industry: bool) -> int:
    if not (key := fold(typed)):
        return 0
    names = [brand.name, *(alias.text for alias in brand.aliases.all())]
    if key in map(fold, names):
        return _EXACT
    own, listed = shortened(typed), [shortened(name) for name in names]
    if any(own[0] == forms[0] for forms in listed):
        return _SAME_CORE
    shared = [own[0] for forms in listed if own[0] in forms]
    shared += [forms[0] for forms in listed if forms[0] in own]
    # Purple Mattress is Purple among mattresses, but Purple Coffee could be anyone.
    if any(same_industry or not is_ordinary(stem) for stem in shared):
        return _FULLER_OR_SHORTER
    words = core_words(typed)
    is_start = same_industry and any(core_words(name)[: len(words)] == words for name in names)
    return _FIRST_WORDS if is_start and not all(map(is_ordinary, words)) else 0


def _closest(brands: list[Brand], closeness: dict[Brand, int]) -> list[Brand]:
    best = max((closeness[brand] for brand in brands), default=0)
    return [brand for brand in brands if closeness[brand] == best]


def _is_on(domain: str, brand: Brand) -> bool:
    return brand.domain in (domain, registrable(domain))


def _may_be_on(domain: str, brand: Brand, name: str) -> bool:
    """Whether a brand that fits by name could own the domain. With no `name`, the domain was the name."""
    if not (domain and brand.domain and name) or domain.endswith(".myshopify.com"):
        return True
    return registrable(domain) == registrable(brand.domain)


class _OpensOddly(Func):
    """Whether a field's first three characters are not all A to Z. On SQLite, a regex calls Python for each row."""

    output_field = BooleanField()
    template = "%(expressions)s !~ '^[A-Za-z]{3}'"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "%(expressions)s NOT GLOB '[A-Za-z][A-Za-z][A-Za-z]*'"
        return self.as_sql(compiler, connection, template=template, **context)


def _candidates(names: list[str], domain: str) -> list[Brand]:
    """Return the brands on the domain, and those with a name or alias that starts like one of these."""
    wanted = Q(domain__in=[domain, registrable(domain)]) if domain else Q(pk__in=[])
    names = list(filter(fold, names))
    wanted |= Q(folded_name__in=[fold(name) for name in names])
    starts = {"".join(core_words(name))[:3] for name in names}
    # Aliases are stored as written, so only one that opens with three plain letters can be ruled out here.
    may_fit = Q(_OpensOddly("text")) | Q(text__istartswith="the")
    for letters in starts:
        wanted |= Q(folded_name__startswith=letters) | Q(folded_name__startswith=f"the{letters}")
        may_fit |= Q(text__istartswith=letters)
    if starts:
        aliases = Alias.objects.filter(may_fit).values_list("brand", "text")
        wanted |= Q(pk__in=[pk for pk, text in aliases if "".join(core_words(text))[:3] in starts])
    return list(Brand.objects.filter(wanted).select_related("merged_into").prefetch_related("aliases"))
