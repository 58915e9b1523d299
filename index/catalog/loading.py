"""Loads catalog files into the database. After any error, nothing is saved."""

import re
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q

from index.catalog.catalog_rules import check_rules, industries_called, new_brand, slug_is_or_extends
from index.catalog.changes import Outcome, change_catalog
from index.catalog.edits import SetQuestions, set_strict
from index.errors import UserError
from index.files.problems import Problems
from index.files.records import BrandRow, Catalog, IndustryRow, QuestionRow, with_domains
from index.method import matching
from index.method.names import fold
from index.method.questions import plain_typing, question_key
from index.models import Brand, Industry, Listing, audience
from index.text.phrases import count_of, listed
from index.text.slugs import slug_of, title_of

USUAL_REASON = "The publisher updated the catalog from a file."


@dataclass(frozen=True)
class Load:
    """Brands, aliases and exceptions are only added, so that no load undoes what staff did.

    It loads the reader's catalog, and leaves `catalog.private` to `LoadFiles`.
    Rows that came `from_model` may list a brand that the catalog has, but never change it.
    """

    catalog: Catalog
    open: bool = False
    from_model: bool = False

    def apply(self, outcome: Outcome) -> None:
        with Problems() as problems:
            loader = _Loader(self, problems)
            loader.run()
        outcome.industries = list(dict.fromkeys([*outcome.industries, *loader.industries.values()]))
        outcome.brand = loader.loaded.brand
        outcome.counts.update(loader.loaded.counts)
        outcome.warnings += loader.loaded.warnings
        outcome.messages += loader.loaded.messages


def load(*, catalog: Catalog, open: bool = False) -> Outcome:
    return change_catalog(Load(catalog, open), reason=USUAL_REASON)


class _Loader:
    def __init__(self, edit: Load, problems: Problems) -> None:
        self.catalog, self.open, self.from_model, self.problems = (
            edit.catalog,
            edit.open,
            edit.from_model,
            problems,
        )
        self.loaded = Outcome("", warnings=list(self.catalog.warnings))  # kept only if the load succeeds
        self.industries: dict[str, Industry] = {}  # by the text that files use
        self.brand_rows: dict[str, list[str]] = defaultdict(list)  # where each slug was seen
        self.added: set[Brand] = set()
        self.question_rows: dict[tuple[int, str], str] = {}

    def run(self) -> None:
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
        with self.problems.gathering():
            self.loaded.warnings += check_rules(brands=self.brand_rows, questions=self.question_rows)

    def find(self, text: str, *, is_slug: bool = False) -> Industry | None:
        """Refuse to make a public industry of rows that may be meant for a private one."""
        own, called = audience.private_industry(), industries_called(text)
        if found := [row for row in called if (row == own if own else not row.private)]:
            return found[0]
        if own:
            raise UserError(f"“{text}” is not {own}, the private industry that is being changed.")
        taken = [row for row in called if row.slug == text or not is_slug]
        if taken or (not is_slug and any(file.is_called(text) for file in self.catalog.private)):
            raise UserError(
                f"“{text}” is a private industry. To change it, load with --private, or put private = true in"
                " the TOML file. A public industry needs a slug of its own."
            )
        return None

    def industry(self, text: str, *, is_slug: bool = False) -> Industry:
        if text not in self.industries:
            industry = self.find(text, is_slug=is_slug)
            if not industry:
                industry = Industry.objects.create(slug=slug_of(text), name=title_of(text), open=self.open)
                self.loaded.counts["industries added"] += 1
            elif self.open:
                self.update(industry, open=True)
            self.industries[text] = industry
        return self.industries[text]

    def describe(self, row: IndustryRow) -> None:
        text = row.slug or row.name
        is_new = not self.find(text, is_slug=bool(row.slug))
        industry = self.industry(text, is_slug=bool(row.slug))
        self.update(
            industry,
            is_change=not is_new,
            name=row.name,
            description=row.description or industry.description,
            group=row.group or industry.group,
            open=self.open or (industry.open if row.open is None else row.open),
            simulated=row.simulated or industry.simulated,
        )

    def update(self, industry: Industry, *, is_change: bool = True, **values: object) -> None:
        if changed := {name: value for name, value in values.items() if getattr(industry, name) != value}:
            Industry.objects.filter(pk=industry.pk).update(**changed)
            industry.refresh_from_db()
            self.loaded.counts["industries updated"] += is_change

    def add_brand(self, row: BrandRow) -> None:
        industry, changes = self.industry(row.industry), self.loaded.counts
        if brand := find_brand(row, industry, needs_same_domain=self.from_model):
            if Listing.objects.get_or_create(industry=industry, brand=brand)[1]:
                changes["brands added to another industry"] += 1
            rules = brand.rules()
        else:
            brand = new_brand(row.name)
            brand.domain, brand.strict = row.domain, row.name in row.strict
            brand.save()
            Listing.objects.create(industry=industry, brand=brand)
            self.added.add(brand)
            changes["brands added"] += 1
            rules = matching.BrandRules(brand.slug, (matching.Alias(row.name, strict=brand.strict),))
            if industry.private and (twin := _public_twin(row)):
                self.copy(twin, brand)
                rules = brand.rules()
        self.loaded.brand = brand
        self.brand_rows[brand.slug].append(row.where)
        gives_domain = row.domain and not brand.domain
        if self.from_model and brand not in self.added:
            names = {alias.text for alias in rules.aliases}
            if unused := [
                *(text for text in row.aliases if text not in names),
                *[row.domain] * bool(gives_domain),
            ]:
                self.loaded.warnings.append(
                    f"{brand} is already in the catalog, and does not get {listed([f'“{text}”' for text in unused])}"
                    " from here. Change it on its own page."
                )
            return
        if gives_domain:
            brand.move_to(row.domain)
            brand.save()
            changes["domains added"] += 1
        self.add_rules(brand, rules, row)

    def copy(self, twin: Brand, brand: Brand) -> None:
        """Start a private brand with its public twin's rules, except for names that another brand has here."""
        if twin.domain and not brand.domain:
            self.loaded.messages.append(f"{brand} has the domain {twin.domain}, as in the public catalog.")
        brand.domain = brand.domain or twin.domain
        brand.case_sensitive, brand.strict = twin.case_sensitive, brand.strict or twin.strict
        brand.save()
        own = [row for row in self.catalog.brands if fold(row.name) == brand.folded_name]
        others = [row.names() for row in self.catalog.brands if row not in own]
        others += [other.rules().aliases for other in Brand.objects.with_rules().exclude(pk=brand.pk)]
        taken = {fold(alias.text) for names in others for alias in names}
        for alias in twin.aliases.all():
            if fold(alias.text) not in taken and alias.text != brand.name:
                brand.aliases.create(
                    text=alias.text, case_sensitive=alias.case_sensitive, strict=alias.strict
                )
        given = {fold(text) for row in own for text in row.aliases}
        for exception in twin.exceptions.all():
            if fold(exception.text) not in given:
                brand.exceptions.create(text=exception.text)
        self.loaded.counts["brands copied from the public catalog"] += 1

    def add_rules(self, brand: Brand, rules: matching.BrandRules, row: BrandRow) -> None:
        """Add the row's aliases and exceptions that the brand's `rules` lack."""
        changes = self.loaded.counts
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
        first: dict[str, QuestionRow] = {}
        for row in rows:
            if (earlier := first.setdefault(question_key(row.text), row)) is not row:
                self.loaded.warnings.append(f"{row.where} repeats {earlier.where}, and counts once.")
        self.question_rows |= {(industry.pk, row.text): row.where for row in first.values()}
        before = industry.all_questions()
        # Saving a file again can curl its quotes, which is no reason for a new version.
        typed = {plain_typing(question.text): question.text for question in before}
        forms = {question_key(row.text): row.form for row in rows if row.form}
        questions = [
            (typed.get(plain_typing(row.text), row.text), forms.get(key, "")) for key, row in first.items()
        ]
        expected = {*map(question_key, self.catalog.withdrawn), *first}
        if lost := [question for question in before if question_key(question.text) not in expected]:
            self.loaded.warnings.append(
                f"{industry.slug} loses {count_of(len(lost), 'question')} that it had: a load replaces them"
                " all. To add questions, list the old ones too."
            )
        SetQuestions(industry, questions).apply(self.loaded)


def _public_twin(row: BrandRow) -> Brand | None:
    """The one public brand with the row's name, unless their domains differ."""
    namesakes = Brand.all_objects.filter(owner=None, folded_name=fold(row.name), merged_into=None)
    fitting = [brand for brand in namesakes if not row.domain or brand.domain in ("", row.domain)]
    fitting = [brand for brand in fitting if row.domain and brand.domain] or fitting
    return fitting[0] if len(fitting) == 1 else None


def find_brand(row: BrandRow, industry: Industry, *, needs_same_domain: bool = False) -> Brand | None:
    """With `needs_same_domain`, another industry's brand that has no domain is not taken for one that has."""
    folded, slug = fold(row.name), slug_of(row.name)
    similar = Brand.objects.filter(Q(folded_name=folded) | slug_is_or_extends(slug))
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
    same_store = list(dict.fromkeys(brand for brand in fitting if brand.domain == row.domain))
    if same_store or (needs_same_domain and row.domain):
        fitting = same_store
    if len(set(fitting)) > 1:
        domains = " and ".join(brand.domain or "no domain" for brand in fitting)
        raise ValueError(f"there are several brands called {row.name} ({domains}). Give this one’s domain.")
    return fitting[0] if fitting else None
