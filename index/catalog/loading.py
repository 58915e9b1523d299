"""Loads catalog files into the database. After any error, nothing is saved."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Q

from index.catalog.catalog_rules import (
    USUAL_QUESTIONS,
    breaches_in,
    find_industry,
    free_brand_slug,
    set_questions,
)
from index.catalog.editing import set_strict
from index.files.problems import Problems
from index.files.records import BrandRow, Catalog, IndustryRow, QuestionRow, with_domains
from index.method import matching
from index.method.names import fold
from index.method.questions import plain_typing, question_key
from index.models import Brand, Industry, Listing
from index.text.phrases import count_of
from index.text.slugs import slug_of, title_of


@dataclass
class Loaded:
    industries: list[Industry] = field(default_factory=list)
    changes: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


@transaction.atomic
def load(*, catalog: Catalog, open: bool = False, dry_run: bool = False) -> Loaded:
    """Brands, aliases and exceptions are only added, so that no load undoes what staff did."""
    with Problems() as problems:
        loaded = _Load(catalog, open, problems).run()
    if dry_run:
        transaction.set_rollback(True)
    return loaded


class _Load:
    def __init__(self, catalog: Catalog, open: bool, problems: Problems) -> None:
        self.catalog, self.open, self.problems = catalog, open, problems
        self.loaded = Loaded(warnings=list(catalog.warnings))
        self.industries: dict[str, Industry] = {}  # by the text that files use
        self.brand_rows: dict[str, list[str]] = defaultdict(list)  # where each slug was seen
        self.question_rows: dict[tuple[int, str], str] = {}

    def run(self) -> Loaded:
        for row in self.catalog.industries:
            self.describe(row)
        for brand in with_domains(self.catalog.brands):
            with self.problems.at(brand.where):
                self.add_brand(brand)
        questions = defaultdict(list)
        for question in self.catalog.questions:
            questions[self.industry(question.industry)].append(question)
        for industry, rows in questions.items():
            self.add_questions(industry, rows)
        self.loaded.industries = list(dict.fromkeys(self.industries.values()))
        self.check()
        return self.loaded

    def industry(self, text: str) -> Industry:
        if text not in self.industries:
            industry = find_industry(text)
            if not industry:
                industry = Industry.objects.create(slug=slug_of(text), name=title_of(text), open=self.open)
                self.loaded.changes["industries added"] += 1
            elif self.open:
                self.update(industry, open=True)
            self.industries[text] = industry
        return self.industries[text]

    def describe(self, row: IndustryRow) -> None:
        text = row.slug or row.name
        is_new = not find_industry(text)
        industry = self.industry(text)
        self.update(
            industry,
            is_change=not is_new,
            name=row.name,
            description=row.description or industry.description,
            open=self.open or (industry.open if row.open is None else row.open),
            simulated=row.simulated or industry.simulated,
        )

    def update(self, industry: Industry, *, is_change: bool = True, **values: object) -> None:
        if changed := {name: value for name, value in values.items() if getattr(industry, name) != value}:
            Industry.objects.filter(pk=industry.pk).update(**changed)
            industry.refresh_from_db()
            self.loaded.changes["industries updated"] += is_change

    def add_brand(self, row: BrandRow) -> None:
        industry, changes = self.industry(row.industry), self.loaded.changes
        if brand := find_brand(row, industry):
            if row.domain and not brand.domain:
                brand.move_to(row.domain)
                brand.save()
                changes["domains added"] += 1
            if Listing.objects.get_or_create(industry=industry, brand=brand)[1]:
                changes["brands added to another industry"] += 1
            rules = brand.rules()
        else:
            slug, strict = free_brand_slug(row.name), row.name in row.strict
            brand = Brand.objects.create(slug=slug, name=row.name, domain=row.domain, strict=strict)
            Listing.objects.create(industry=industry, brand=brand)
            changes["brands added"] += 1
            rules = matching.BrandRules(slug, (matching.Alias(row.name, strict=strict),))
        self.brand_rows[brand.slug].append(row.where)
        self.add_rules(brand, rules, row)

    def add_rules(self, brand: Brand, rules: matching.BrandRules, row: BrandRow) -> None:
        """Add the row's aliases and exceptions that the brand's `rules` lack."""
        changes = self.loaded.changes
        # With its default rule too, so that an alias whose rule staff changed is not added again.
        known = {key for alias in rules.aliases for key in (alias.key, matching.Alias(alias.text).key)}
        for text in (row.name, *row.aliases):
            if (key := matching.Alias(text).key) not in known:
                known.add(key)
                brand.aliases.create(text=text, strict=text in row.strict)
                changes["aliases added"] += 1
        for text in row.strict:
            changes["names made strict"] += set_strict(brand, text, True)
        excepted = {fold(text) for text in rules.exceptions}
        names = {fold(text) for text in (row.name, *row.aliases, *(alias.text for alias in rules.aliases))}
        for text in row.exceptions:
            if fold(text) in names:
                raise ValueError(
                    f"the exception “{text}” is a name of {brand}. Give the words around it too."
                )
            if fold(text) not in excepted:
                excepted.add(fold(text))
                brand.exceptions.create(text=text)
                changes["exceptions added"] += 1

    def add_questions(self, industry: Industry, rows: list[QuestionRow]) -> None:
        for row in rows:
            key = industry.pk, question_key(row.text)
            if key in self.question_rows:
                self.loaded.warnings.append(
                    f"{row.where} repeats {self.question_rows[key]}, and counts once."
                )
            self.question_rows.setdefault(key, row.where)
        current = industry.current_questions()
        before = current.questions() if current else []
        # Saving a file again can curl its quotes, which is no reason for a new version.
        typed = {plain_typing(question.text): question.text for question in before}
        questions = [(typed.get(plain_typing(row.text), row.text), row.form) for row in rows]
        if version := set_questions(industry=industry, questions=questions):
            self.loaded.changes["question sets added"] += 1
            expected = set(map(question_key, [*self.catalog.withdrawn, *(row.text for row in rows)]))
            if lost := [question for question in before if question_key(question.text) not in expected]:
                self.loaded.warnings.append(
                    f"{industry.slug} loses {count_of(len(lost), 'question')} that it had: a load replaces them"
                    " all. To add questions, list the old ones too."
                )
            if (count := version.items.count()) != USUAL_QUESTIONS:
                self.loaded.warnings.append(
                    f"{industry.slug} has {count_of(count, 'question')}, not the usual {USUAL_QUESTIONS}."
                    " Its pages will say so."
                )

    def check(self) -> None:
        # An alias reaches every industry of its brand, so those are checked too.
        reached = Industry.objects.filter(listings__brand__slug__in=list(self.brand_rows))
        for industry in dict.fromkeys([*self.loaded.industries, *reached]):
            for breach in breaches_in(industry):
                asked_at = self.question_rows.get((industry.pk, question_key(breach.question)))
                rows = (
                    [asked_at]
                    if asked_at
                    else [row for slug in breach.brands for row in self.brand_rows[slug]]
                )
                if rows and breach.doubtful:
                    self.loaded.warnings.append(
                        f"In {industry.slug}, {breach.message}. Reword it if it does."
                    )
                elif rows:
                    fix = "Reword the question." if breach.question else "Only one of them can have it."
                    self.problems.add(" and ".join(rows[:4]), f"in {industry.slug}, {breach.message}. {fix}")


def find_brand(row: BrandRow, industry: Industry) -> Brand | None:
    folded, slug = fold(row.name), slug_of(row.name)
    similar = Brand.objects.filter(Q(folded_name=folded) | Q(slug=slug) | Q(slug__startswith=f"{slug}-"))
    # A file may be older than a rename, which leaves the old name as an alias and in the slug.
    namesakes = [brand for brand in similar if brand.folded_name == folded] or [
        brand
        for brand in similar
        if re.fullmatch(rf"{slug}(-\d+)?", brand.slug) and brand.aliases.filter(text=row.name).exists()
    ]
    fitting = [
        brand.merged_into or brand
        for brand in namesakes
        if not row.domain or brand.domain in ("", row.domain)
    ]
    for brand in {brand.merged_into or brand for brand in namesakes}:
        if brand.listings.filter(industry=industry).exists():
            if brand in fitting:
                return brand
            raise ValueError(
                f"{industry.slug} already has {brand.name} at {brand.domain}, not {row.domain}. Two brands of"
                " an industry cannot share a name; if the store has moved, change its domain in the admin."
            )
    fitting = list(dict.fromkeys(brand for brand in fitting if brand.domain == row.domain)) or fitting
    if len(set(fitting)) > 1:
        domains = " and ".join(brand.domain or "no domain" for brand in fitting)
        raise ValueError(f"there are several brands called {row.name} ({domains}). Give this one’s domain.")
    return fitting[0] if fitting else None
