"""Compares the catalog before and after a change, and describes the differences."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Max, Q, QuerySet

from index.method.matching import Alias, BrandRules
from index.method.names import is_case_sensitive
from index.models import Alias as AliasRow
from index.models import (
    Brand,
    ExceptionPhrase,
    Industry,
    Listing,
    QuestionSet,
    QuestionSetItem,
    Verdict,
    audience,
)
from index.text.phrases import count_of

SETS_VERDICT = "Staff set its store’s verdict to"
_AS_A_NAME = "only where the text uses it as a name"


@dataclass(frozen=True)
class BrandState:
    rules: BrandRules
    domain: str
    override: str
    override_reason: str
    industries: frozenset[Industry]
    merged_into: str  # the survivor's name
    absorbed: int  # how many brands were merged into it

    @property
    def name(self) -> str:
        return self.rules.aliases[0].text


@dataclass(frozen=True)
class BrandChange:
    brand_id: int
    before: BrandState | None
    after: BrandState

    @property
    def industries(self) -> frozenset[Industry]:
        return self.after.industries | (self.before.industries if self.before else frozenset())

    @property
    def lines(self) -> list[str]:
        return list(_lines(self.before, self.after))

    @property
    def bears_on_matching(self) -> bool:
        old, new = self.before, self.after
        return old is None or (old.rules, old.industries) != (new.rules, new.industries)

    def within(self, industries: frozenset[Industry]) -> "BrandChange":
        """Return the change as it would be if there were no other industries."""
        before = self.before and replace(self.before, industries=self.before.industries & industries)
        return BrandChange(
            self.brand_id, before, replace(self.after, industries=self.after.industries & industries)
        )


class BrandRows(NamedTuple):
    """Some brands as plain values, which are quick to read and to compare. Each row starts with a brand's id."""

    brands: list[Any]  # named tuples of every column
    aliases: list[tuple[int, str, bool | None, bool]]
    exceptions: list[tuple[int, str]]
    listings: list[tuple[int, int]]  # brand and industry

    @classmethod
    def read(cls, brands: QuerySet[Brand]) -> "BrandRows":
        own = Q(brand__in=brands.values("pk"))
        return cls(
            list(brands.values_list(named=True)),
            list(AliasRow.objects.filter(own).values_list("brand", "text", "case_sensitive", "strict")),
            list(ExceptionPhrase.objects.filter(own).values_list("brand", "text")),
            list(Listing.objects.filter(own).values_list("brand", "industry")),
        )

    @classmethod
    def joined(cls, parts: Collection["BrandRows"]) -> "BrandRows":
        return cls(*([row for part in parts for row in getattr(part, table)] for table in cls._fields))

    def without(self, brands: Collection[int]) -> "BrandRows":
        tables: Iterable[list[Any]] = self
        return BrandRows(*([row for row in table if row[0] not in brands] for table in tables))

    def of_reader(self) -> "BrandRows":
        own = audience.private_industry()
        return self.without({row.id for row in self.brands if row.owner_id != (own and own.pk)})


@dataclass(frozen=True)
class CatalogRows:
    """The reader's industries and questions, and those of their brands that meet a condition."""

    industries: dict[int, Industry]
    rows: BrandRows
    questions: list[tuple[int, str]]  # each industry's current ones

    @classmethod
    def read(cls, brands: Q) -> "CatalogRows":
        current = QuestionSet.objects.values("industry").annotate(last=Max("pk")).values("last")
        items = QuestionSetItem.objects.filter(
            audience.may_see("question__industry__"), question_set__in=current
        )
        reputation = Industry.reputation_questions.through.objects.filter(audience.may_see("industry__"))
        return cls(
            Industry.objects.visible().in_bulk(),
            BrandRows.read(Brand.objects.filter(brands)),
            [
                *items.values_list("question__industry", "question__text"),
                *reputation.order_by("question").values_list("industry", "question__text"),
            ],
        )


def snapshots(before: CatalogRows, after: CatalogRows) -> tuple["Snapshot", "Snapshot"]:
    """Return both catalogs with only the brands that the change can bear on.

    Those are the changed ones, their namesakes, the others in their industries, and both sides of every merge.
    """
    changed = {
        row[0]
        for table in BrandRows._fields
        for row in set(getattr(before.rows, table)) ^ set(getattr(after.rows, table))
    }
    brands, listings = before.rows.brands + after.rows.brands, before.rows.listings + after.rows.listings
    names = {row.folded_name for row in brands if row.id in changed}
    industries = {industry for pk, industry in listings if pk in changed}
    kept = {row.id for row in brands if row.folded_name in names}
    kept |= {pk for pk, industry in listings if industry in industries}
    kept |= {pk for row in brands if row.merged_into_id for pk in (row.id, row.merged_into_id)}
    return Snapshot.of(before, kept), Snapshot.of(after, kept)


@dataclass(frozen=True)
class Snapshot:
    """Every industry and some of the brands, by id."""

    industries: dict[int, Industry]
    brands: dict[int, Brand]
    states: dict[int, BrandState]
    listings: set[tuple[int, int]]  # industry and brand
    questions: dict[int, list[str]]  # each industry's current ones

    @classmethod
    def of(cls, catalog: CatalogRows, kept: set[int]) -> "Snapshot":
        industries, rows = catalog.industries, catalog.rows
        brands = {
            row.id: Brand.from_db(DEFAULT_DB_ALIAS, row._fields, row) for row in rows.brands if row.id in kept
        }
        listings = {(industry, pk) for pk, industry in rows.listings if pk in kept}
        aliases, exceptions = defaultdict(list), defaultdict(list)
        listed, questions = defaultdict(set), defaultdict(list)
        for pk, text, case, strict in rows.aliases:
            if pk in kept:
                aliases[pk].append(Alias(text, case, strict))
        for pk, text in rows.exceptions:
            exceptions[pk].append(text)
        for industry, pk in listings:
            listed[pk].add(industries[industry])
        for industry, text in catalog.questions:
            questions[industry].append(text)
        survivors = [brand.merged_into_id for brand in brands.values() if brand.merged_into_id]
        states = {
            pk: BrandState(
                rules=BrandRules(
                    brand.slug,
                    (Alias(brand.name, brand.case_sensitive, brand.strict), *aliases[pk]),
                    tuple(exceptions[pk]),
                ),
                domain=brand.domain,
                override=brand.verdict_override,
                override_reason=brand.override_reason if brand.verdict_override else "",
                industries=frozenset(listed[pk]),
                merged_into=brands[brand.merged_into_id].name if brand.merged_into_id else "",
                absorbed=survivors.count(pk),
            )
            for pk, brand in brands.items()
        }
        return cls(industries, brands, states, listings, questions)

    def questions_since(self, before: "Snapshot") -> list[tuple[int, str]]:
        return [
            (pk, text)
            for pk, texts in self.questions.items()
            for text in texts
            if text not in before.questions[pk]
        ]


def brand_changes(before: Snapshot, after: Snapshot) -> list[BrandChange]:
    changes = (BrandChange(pk, before.states.get(pk), state) for pk, state in after.states.items())
    return [change for change in changes if change.before != change.after and change.lines]


def industry_lines(before: Snapshot, after: Snapshot) -> Iterator[str]:
    for pk, new in after.industries.items():
        was, now = before.questions[pk], after.questions[pk]
        if not (old := before.industries.get(pk)):
            yield f"{new}: Added, with {count_of(len(now), 'question')}."
            continue
        if old.name != new.name:
            yield f"{new}: Renamed from {old}."
        if old.description != new.description:
            yield f"{new}: Its description is now “{new.description}”, not “{old.description}”."
        if old.group != new.group:
            yield f"{new}: Listed under {f'“{new.group}”' if new.group else 'no heading'} on the home page."
        if old.retired_on != new.retired_on:
            yield f"{new}: {'Leaves' if new.retired_on else 'Returns to'} the home page, search and the findings."
        if old.open != new.open:
            yield f"{new}: Ranks {'every listed brand' if new.open else 'only Shopify brands'}."
        yield from (f"{new}: No longer asks “{text}”" for text in was if text not in now)
        yield from (f"{new}: Now asks “{text}”" for text in now if text not in was)
        if now != was and set(now) == set(was):
            yield f"{new}: Asks its questions in another order."


def _lines(old: BrandState | None, new: BrandState) -> Iterator[str]:
    if new.merged_into:
        if not (old and old.merged_into):
            yield f"Merged into {new.merged_into}."
        return
    if old is None:
        old = BrandState(BrandRules("", new.rules.aliases[:1]), new.domain, "", "", frozenset(), "", 0)
    if old.name != new.name:
        yield f"Renamed from {old.name} to {new.name}."
    for verb, industries in (
        ("Added to", new.industries - old.industries),
        ("Removed from", old.industries - new.industries),
    ):
        yield from sorted(f"{verb} {industry}." for industry in industries)
    yield from _rule_lines(old.rules, new.rules)
    if old.domain != new.domain:
        yield f"Its domain is now {new.domain or 'unknown'}{f', not {old.domain}' if old.domain else ''}."
    if new.override and (old.override, old.override_reason) != (new.override, new.override_reason):
        opening = SETS_VERDICT if old.absorbed == new.absorbed else "It takes over the staff’s verdict,"
        yield f"{opening} “{Verdict(new.override).label}”."
    elif old.override and not new.override:
        yield "The store check decides its verdict again."


def _rule_lines(old: BrandRules, new: BrandRules) -> Iterator[str]:
    was, now = ({alias.text: _how_it_counts(alias) for alias in rules.aliases} for rules in (old, new))
    for text, how in now.items():
        if was.get(text) == _AS_A_NAME != how:
            yield f"“{text}” now counts even where it may be an ordinary word, {how}."
        elif text in was and was[text] != how:
            yield f"“{text}” now counts {how}."
        elif text not in was and text != new.aliases[0].text:
            yield f"“{text}” now counts as a mention, {how}."
    renamed = old.aliases[0].text != new.aliases[0].text
    for text in [alias.text for alias in old.aliases[renamed:] if alias.text not in now]:
        yield f"“{text}” no longer counts as a mention."
    for text in new.exceptions:
        if text not in old.exceptions:
            yield f"It no longer counts inside the words “{text}”."
    for text in old.exceptions:
        if text not in new.exceptions:
            yield f"It counts again inside the words “{text}”."


def _how_it_counts(alias: Alias) -> str:
    exact = is_case_sensitive(alias.text) if alias.case_sensitive is None else alias.case_sensitive
    if alias.strict:
        return _AS_A_NAME
    return "only with exactly these capitals" if exact else "whatever its capitals"
