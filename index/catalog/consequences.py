"""Finds what a change to the catalog does beyond what was typed, by comparing the catalog before and after it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from index import hooks
from index.catalog.catalog_rules import namesake_of
from index.catalog.changelog import Snapshot
from index.files.records import BrandRow
from index.method.names import fold
from index.models import Brand, Industry, Verdict
from index.text.domains import registrable
from index.text.phrases import count_of, listed

_HTML = re.compile(r"</?[a-z][^<>]*>|&#?\w+;", re.IGNORECASE)
OUT, UNDECIDED, RANKED = range(3)  # a brand's prospects in an industry that is not open


def consequences(before: Snapshot, after: Snapshot, vetted: Iterable[BrandRow]) -> list[str]:
    """The `vetted` brands may share domains with each other, as sister brands in the starter catalog do."""
    return [
        *_industries(before, after),
        *_overrides(before, after),
        *_lost_ranks(before, after),
        *_duplicates(before, after),
        *_shared_stores(before, after, {(row.name, row.domain) for row in vetted}),
        *(
            f"“{text}” looks like HTML, and would be shown and matched exactly as it is written."
            for text in sorted(_marked_up(after) - _marked_up(before))
        ),
    ]


def _marked_up(catalog: Snapshot) -> set[str]:
    texts = [
        text for industry in catalog.industries.values() for text in (industry.name, industry.description)
    ]
    texts += [text for questions in catalog.questions.values() for text in questions]
    for state in catalog.states.values():
        texts += [*(alias.text for alias in state.rules.aliases), *state.rules.exceptions]
    return set(filter(_HTML.search, texts))


def _describe_openness(industry: Industry) -> str:
    """Say what the industry ranks now that it is open, or no longer is."""
    brands = list(Brand.objects.listed_in(industry))
    verdicts = _verdicts(brands)
    others = [brand.name for brand in brands if _prospects(brand, verdicts) != RANKED]
    if industry.open:
        rule = f"{industry} will rank every listed brand from its next window, with no Shopify check."
    else:
        rule = f"{industry} will rank only Shopify brands from its next window."
    if not others:
        return rule
    effect = "adds" if industry.open else "leaves out"
    count = count_of(len(others), "brand")
    return f"{rule} That {effect} {count} not known to be on Shopify: {listed(others, most=12)}."


def _industries(before: Snapshot, after: Snapshot) -> Iterator[str]:
    for pk, industry in after.industries.items():
        old = before.industries.get(pk)
        if old and old.open != industry.open:
            yield _describe_openness(industry)
        is_newly_named = not old or old.name != industry.name
        if is_newly_named and (other := namesake_of(industry, among=after.industries.values())):
            yield f"{industry} ({industry.slug}) is easily taken for {other} ({other.slug}). Rename one of them."


def _overrides(before: Snapshot, after: Snapshot) -> Iterator[str]:
    for pk, old in before.brands.items():
        new = after.brands.get(pk)
        if not new or not old.verdict_override:
            continue
        if old.domain != new.domain and new.verdict_override:
            verdict = Verdict(new.verdict_override).label
            yield f"{new} has the override “{verdict}” at its new domain, whatever the store check finds there."
        elif old.domain != new.domain:
            verdict = Verdict(old.verdict_override).label
            yield f"{new} loses its override, “{verdict}”, because its domain changes. The store check decides."


def _lost_ranks(before: Snapshot, after: Snapshot) -> Iterator[str]:
    industries: dict[tuple[Brand, Brand], list[str]] = defaultdict(list)  # by a brand and what it becomes
    for industry, pk in sorted(before.listings):
        if pk not in after.brands:
            continue
        old, new = before.brands[pk], after.brands[after.brands[pk].merged_into_id or pk]
        is_same_store = (old.domain, old.verdict_override) == (new.domain, new.verdict_override)
        if not is_same_store and (industry, new.pk) in after.listings and not after.industries[industry].open:
            industries[old, new].append(after.industries[industry].name)
    verdicts = _verdicts([brand for pair in industries for brand in pair])
    for (old, new), names in industries.items():
        prospects = _prospects(new, verdicts)
        if prospects >= _prospects(old, verdicts):
            continue
        where = listed(names)
        subject = "it" if old == new else f"it becomes {new}, which"
        if prospects == UNDECIDED:
            merged = "" if old == new else f", as {new},"
            yield f"{old} will be ranked in {where}{merged} only if {new.domain} is found to be on Shopify."
        else:
            why = "is not on Shopify" if new.domain or new.verdict_override else "has no domain"
            advice = "" if old == new else f" To avoid that, keep {old} instead."
            yield f"{old} will not be ranked in {where} from the next window: {subject} {why}.{advice}"


def _duplicates(before: Snapshot, after: Snapshot) -> Iterator[str]:
    """Warn of a new brand that repeats one in the catalog, since a typed name would then match neither."""
    known: dict[str, list[Brand]] = defaultdict(list)
    for pk, brand in after.brands.items():
        if pk in before.brands and not brand.merged_into_id:
            known[fold(brand.name)].append(brand)
    for pk in sorted(after.brands.keys() - before.brands.keys()):
        new = after.brands[pk]
        for old in known[fold(new.name)]:
            if not (new.domain and old.domain) or registrable(new.domain) == registrable(old.domain):
                yield (
                    f"{old} ({old.domain or 'no domain'}) is already in the catalog, and this adds a second one."
                    " To list it in another industry, add that industry on its own page instead."
                )


def _shared_stores(before: Snapshot, after: Snapshot, vetted: set[tuple[str, str]]) -> Iterator[str]:
    def store(catalog: Snapshot, industry: int, brand: int) -> str:
        return catalog.brands[brand].domain if (industry, brand) in catalog.listings else ""

    moved = {listing for listing in after.listings if store(before, *listing) != store(after, *listing)}
    touched = {industry for industry, _ in moved}
    sharing: dict[tuple[int, str], list[int]] = defaultdict(list)
    for industry, brand in sorted(after.listings):
        if industry in touched and (domain := store(after, industry, brand)):
            sharing[industry, registrable(domain)].append(brand)
    for (industry, site), brands in sharing.items():
        if vetted.issuperset((after.brands[pk].name, after.brands[pk].domain) for pk in brands):
            continue
        if len(brands) > 1 and any((industry, brand) in moved for brand in brands):
            yield (
                f"In {after.industries[industry]}, {listed([after.brands[pk].name for pk in brands])} share the"
                f" domain {site}, and are counted separately. If they are one brand, merge them or use an alias."
            )


def _verdicts(brands: list[Brand]) -> dict[str, str]:
    return hooks.standing_verdicts(brand.domain for brand in brands)


def _prospects(brand: Brand, verdicts: Mapping[str, str]) -> int:
    verdict = brand.verdict_override or verdicts.get(brand.domain)
    if verdict == Verdict.SHOPIFY:
        return RANKED
    return OUT if verdict == Verdict.NOT_SHOPIFY or not brand.domain else UNDECIDED
