"""Finding brands by name, alias or domain. The database narrows the field, so no search reads every brand."""

from typing import Any

from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Length
from rapidfuzz.distance import OSA

from index.catalog.lookup import brands_within, matching_brands, survivor
from index.method.english import is_ordinary
from index.method.names import fold, parse
from index.models import Alias, Brand, audience
from index.text.domains import clean_domain, registrable

SHOWN = 12
CANDIDATES = 20  # for each of name, alias and domain
LONG_NAME = 8  # letters; from here on, a name may be typed with two slips instead of one
Found = list[tuple[int, str]]  # a brand's id, and the text of it that was found


def find_brands(text: str, *, loosely: bool = True) -> tuple[list[Brand], bool]:
    """Return the brands that the text means or is part of, and whether they are only guesses at its spelling.

    If there are none, `loosely` looks for brands among the text's words, and for those spelled like it.
    """
    try:
        domain = clean_domain(text)
    except ValueError:
        domain = ""
    key = fold(text)
    if not key:
        return [], False
    found = [(brand.pk, brand.name) for brand in matching_brands(text)] + _holding(text, key, domain)
    guessed = False
    if loosely and not found:
        found = [(brand.pk, brand.name) for brand in brands_within(text)]
        guessed = not found
        words = parse(text).words
        if domain or len(words) == 1 or not all(map(is_ordinary, words)):  # a plain phrase is no typo
            found += _alike(fold(registrable(domain).split(".")[0]) or key if domain else key)
    ids = list(dict.fromkeys(pk for pk, _ in found))[:SHOWN]
    brands = Brand.objects.select_related("merged_into").in_bulk(ids)
    return list(dict.fromkeys(survivor(brands[pk]) for pk in ids)), guessed


def _fields() -> list[tuple[QuerySet[Any], str, str]]:
    brands = Brand.objects.all()
    aliases = Alias.objects.filter(brand__owner=audience.private_industry())
    return [(brands, "pk", "folded_name"), (aliases, "brand", "text"), (brands, "pk", "domain")]


def _holding(text: str, key: str, domain: str) -> Found:
    conditions = {
        "folded_name": Q(folded_name__contains=key),
        "text": Q(text__icontains=text),
        "domain": Q(domain__in=[domain, registrable(domain)]) if domain else Q(domain__startswith=key),
    }
    found: Found = []
    for rows, brand, field in _fields():
        found += (
            rows.filter(conditions[field]).order_by(Length(field), field).values_list(brand, field)[:SHOWN]
        )
    return sorted(found, key=lambda hit: (fold(hit[1]) != key, not fold(hit[1]).startswith(key)))


def _alike(key: str) -> Found:
    if len(key) < 3:
        return []
    triples = [key[n : n + 3] for n in range(len(key) - 2)]
    triples = triples[:: 1 + len(triples) // 6]
    found: Found = []
    for rows, brand, field in _fields():
        holds = f"{field}__icontains"
        # A slip spares either the first letter or those soon after it.
        near = Q(**{f"{field}__istartswith": key[0]}) | Q(**{holds: key[2:5] if len(key) > 4 else key[1:]})
        signs = [Q(**{holds: triple}) for triple in triples]
        signs += [Q(**{f"{field}__istartswith": start}) for start in (key[:2], key[0] + key[2])]
        shared: Any = sum((Case(When(sign, then=1), default=0) for sign in signs), Value(0))
        best = rows.filter(near).order_by(shared.desc(), Length(field), field)
        found += best.values_list(brand, field)[:CANDIDATES]
    slips = {text: _slips(key, text) for _, text in found}
    most = 2 if len(key) >= LONG_NAME else 1
    return sorted((hit for hit in found if min(slips[hit[1]]) <= most), key=lambda hit: sorted(slips[hit[1]]))


def _slips(key: str, text: str) -> tuple[int, int]:
    """From the whole, and from its start: people leave off "Coffee Roasters" and ".com"."""
    whole = fold(text)
    starts = [whole[: len(key) + extra] for extra in (-1, 0, 1)] if len(key) > 4 else [whole]
    return OSA.distance(key, whole), min(OSA.distance(key, start) for start in starts)
