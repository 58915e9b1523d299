"""Loads the starter catalog, applying only what changed in it since the last load, so that staff's edits stay.

Each industry's StarterRecord holds what the starter catalog last gave it. The first release kept no such
record, so its catalog is bundled as starter/first-release.json.
"""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

from django.db import transaction

from index.catalog.catalog_rules import breaches, industries_called, listed_rules
from index.catalog.changes import Outcome
from index.catalog.edits import set_strict
from index.catalog.loading import Load, find_brand
from index.errors import UserError
from index.files.records import BrandRow, Catalog, IndustryRow, QuestionRow
from index.method.questions import question_key
from index.models import Brand, Industry, StarterRecord

Contents = dict[str, Any]  # see contents_of
# Domains that earlier starter catalogs gave in error. Any other domain is staff's own, and stays.
MISTAKEN_DOMAINS = {"myollie.com", "mizunousa.com", "proraso.com"}


def contents_of(starter: Catalog, industry: IndustryRow) -> Contents:
    """Summarize what the starter catalog gives one industry, as JSON data."""
    brands = {}
    for row in starter.brands:
        if row.industry == industry.slug:
            lists = {"aliases": row.aliases, "except": row.exceptions, "strict": row.strict}
            brands[row.name] = {key: list(texts) for key, texts in lists.items() if texts}
    return {
        "heading": [industry.name, industry.description],
        "group": industry.group,
        "questions": [row.text for row in starter.questions if row.industry == industry.slug],
        "brands": brands,
    }


def first_release() -> dict[str, Contents]:
    text = (files("index") / "starter" / "first-release.json").read_text("utf-8")
    return dict(json.loads(text))


@dataclass(frozen=True)
class LoadStarter:
    """Load the starter catalog, and then `extra`, the other files named with it.

    A starter change that clashes with staff's own work is skipped with a warning, and is not offered again.
    """

    starter: Catalog
    extra: Catalog
    open: bool = False

    def apply(self, outcome: Outcome) -> None:
        update, rows = _Update(self.starter), []
        private = set(Industry.objects.filter(private=True).values_list("slug", flat=True))
        for row in self.starter.industries:
            if row.slug in private:
                outcome.warnings.append(f"Skipped {row.name}, because a private industry has its slug.")
                continue
            rows.append(row)
            update.add_industry(row)
        catalog = update.catalog
        if self._refusal(_joined(catalog, self.extra), outcome):
            Load(replace(catalog, questions=[], brands=[]), self.open).apply(outcome)
            # Questions go before brands, so that a withdrawn question cannot block a new alias.
            questions = Catalog(
                questions=self._usable_questions(catalog, outcome), withdrawn=catalog.withdrawn
            )
            Load(questions, self.open).apply(outcome)
            self._load_what_fits(catalog.brands, outcome)
            Load(_joined(questions, self.extra), self.open).apply(outcome)
        outcome.counts.update(update.removals)
        outcome.vetted = self.starter.brands
        for row in rows:
            StarterRecord.objects.update_or_create(
                industry=_public(row.slug), defaults={"contents": contents_of(self.starter, row)}
            )

    def _refusal(self, catalog: Catalog, outcome: Outcome) -> str:
        """Load the catalog. If it is refused, return the first reason, without its place in the file."""
        try:
            with transaction.atomic():
                Load(catalog, self.open).apply(outcome)
        except UserError as error:
            reason = str(error).splitlines()[0].partition(": ")[2] or str(error)
            return reason[:1].upper() + reason[1:]
        return ""

    def _usable_questions(self, catalog: Catalog, outcome: Outcome) -> list[QuestionRow]:
        usable: list[QuestionRow] = []
        for industry in Industry.objects.filter(slug__in={row.industry for row in catalog.questions}):
            rows = {row.text: row for row in catalog.questions if row.industry == industry.slug}
            for breach in breaches(listed_rules(industry), list(rows)):
                if not breach.doubtful and breach.question in rows:
                    del rows[breach.question]
                    outcome.warnings.append(
                        f"Skipped a new starter question in {industry.slug}: {breach.message}."
                    )
            usable += rows.values()
        return usable

    def _load_what_fits(self, rows: list[BrandRow], outcome: Outcome) -> None:
        """Load the rows together, or else in halves, or else name by name. Clashes are rare, so this is quick."""
        if not self._refusal(Catalog(brands=rows), outcome):
            return
        if middle := len(rows) // 2:
            self._load_what_fits(rows[:middle], outcome)
            self._load_what_fits(rows[middle:], outcome)
            return
        row, bare = rows[0], replace(rows[0], aliases=(), exceptions=())
        if reason := self._refusal(Catalog(brands=[bare]), outcome):
            outcome.warnings.append(f"Skipped the starter catalog’s entry for {row.name}. {reason}")
            return
        parts = {f"exception “{text}”": replace(bare, exceptions=(text,)) for text in row.exceptions}
        parts |= {f"alias “{text}”": replace(bare, aliases=(text,)) for text in row.aliases}
        for what, part in parts.items():
            if reason := self._refusal(Catalog(brands=[part]), outcome):
                outcome.warnings.append(f"Skipped the starter {what} of {row.name}. {reason}")


def _public(slug: str) -> Industry | None:
    return next((industry for industry in industries_called(slug) if not industry.private), None)


def _joined(first: Catalog, second: Catalog) -> Catalog:
    return Catalog(
        industries=first.industries + second.industries,
        questions=first.questions + second.questions,
        brands=first.brands + second.brands,
        warnings=first.warnings + second.warnings,
        withdrawn=first.withdrawn,
        private=second.private,
    )


def _last_loaded(industry: Industry) -> Contents | None:
    if record := StarterRecord.objects.filter(industry=industry).first():
        return dict(record.contents)
    # An industry of the publisher's own may have the same slug, but it would not have had these questions.
    released = first_release().get(industry.slug)
    ever_asked = {question_key(question.text) for question in industry.questions.all()}
    if released and ever_asked.issuperset(map(question_key, released["questions"])):
        return released
    return None


class _Update:
    """Removes what the starter catalog has withdrawn, and collects what it has added in `catalog`."""

    def __init__(self, starter: Catalog) -> None:
        self.starter = starter
        self.catalog = Catalog(warnings=list(starter.warnings))
        self.removals = Counter[str]()

    def add_industry(self, row: IndustryRow) -> None:
        brands = [brand for brand in self.starter.brands if brand.industry == row.slug]
        questions = [question for question in self.starter.questions if question.industry == row.slug]
        industry = _public(row.slug)
        before = _last_loaded(industry) if industry else None
        if not industry or not before:
            self.catalog.industries.append(row)
            self.catalog.brands += brands
            self.catalog.questions += questions
            return
        if before["heading"] != [industry.name, industry.description]:
            row = replace(row, name=industry.name, description=industry.description)
        if before.get("group", "") != industry.group:
            row = replace(row, group=industry.group)
        self.catalog.industries.append(row)
        self.catalog.questions += _merged_questions(industry, before["questions"], questions)
        self.catalog.withdrawn += set(before["questions"]) - {question.text for question in questions}
        for name in sorted(before["brands"].keys() - {brand.name for brand in brands}):
            # A merged or renamed brand is staff's own now.
            listings = industry.listings.filter(brand__name=name, brand__absorbed=None)
            self.removals["brands removed from an industry"] += listings.delete()[0]
        for brand in brands:
            if brand.name in before["brands"]:
                self._update_brand(industry, brand, before["brands"][brand.name])
            else:
                self.catalog.brands.append(brand)

    def _update_brand(self, industry: Industry, row: BrandRow, before: dict[str, list[str]]) -> None:
        brand = _listed_brand(industry, row)
        if not brand:  # staff removed it
            return
        if brand.domain in MISTAKEN_DOMAINS and not brand.verdict_override:
            brand.move_to(row.domain)
            brand.save()
            self.removals["domains corrected"] += 1
        aliases, exceptions, strict = (set(before.get(key, ())) for key in ("aliases", "except", "strict"))
        # An alias whose case rule staff set is theirs.
        withdrawn = brand.aliases.filter(text__in=aliases - set(row.aliases), case_sensitive=None)
        self.removals["aliases removed"] += withdrawn.delete()[0]
        mistaken = brand.exceptions.filter(text__in=exceptions - set(row.exceptions))
        self.removals["exceptions removed"] += mistaken.delete()[0]
        for text in strict - set(row.strict):
            self.removals["names no longer strict"] += set_strict(brand, text, False)
        self.catalog.brands.append(
            replace(
                row,
                name=brand.name,
                domain=brand.domain,
                aliases=tuple(text for text in row.aliases if text not in aliases),
                exceptions=tuple(text for text in row.exceptions if text not in exceptions),
                strict=tuple(text for text in row.strict if text not in strict),
            )
        )


def _listed_brand(industry: Industry, row: BrandRow) -> Brand | None:
    """Find the row's brand in the industry, even if staff renamed it, merged it or changed its domain."""
    with suppress(ValueError):  # several brands have this name, and none is in the industry
        brand = find_brand(replace(row, domain=""), industry)
        if brand and brand.listings.filter(industry=industry).exists():
            return brand
    return None


def _merged_questions(industry: Industry, before: list[str], now: list[QuestionRow]) -> list[QuestionRow]:
    """Swap withdrawn questions for new ones. Questions that staff added or removed stay that way."""
    old_keys = set(map(question_key, before))
    withdrawn = old_keys - {question_key(row.text) for row in now}
    question_set = industry.current_questions()
    current = question_set.questions() if question_set else []
    seen = old_keys | {question_key(question.text) for question in current}
    added = [row for row in now if question_key(row.text) not in seen]
    merged = []
    for question in current:
        if question_key(question.text) not in withdrawn:
            merged.append(
                QuestionRow(industry.slug, question.text, question.form, f"{industry.slug}’s questions")
            )
        elif added:
            merged.append(added.pop(0))
    return merged + added[: max(len(now) - len(before), 0)]
