"""Drafts an industry from a name and a sentence. A model writes it, and staff edit and accept it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import transaction

from index.catalog.catalog_rules import USUAL_QUESTIONS, industries_called
from index.catalog.changes import change_catalog, lock_catalog
from index.catalog.loading import Load
from index.errors import UserError
from index.files.problems import Problems
from index.files.records import FORMS, Catalog, IndustryRow, brand_row, question_row
from index.files.values import MAX_DESCRIPTION, MAX_NAME, MAX_QUESTION, one_line
from index.models import Assistant, Industry, Question
from index.text.slugs import slug_of
from scans.assistants import Reply
from scans.calls import batches, money, small_model
from scans.discovery.models import Draft
from scans.models import Batch, Call
from verification import stores

PURPOSE = "draft"
CAP = Decimal(1)
OUTPUT_TOKENS = 2_500
MAX_LINES = 60  # of each list in a reply

INSTRUCTIONS = f"""
Draft an industry for an index of the brands that AI assistants name to American shoppers.

Write {USUAL_QUESTIONS} questions in shoppers' own words, varied in need, budget, length and tone, a third in each form:
`need` asks for the best product for a need, `brand` asks which brand makes the best product of some kind, and
`switch` asks what to switch to. No question may name a brand or a retailer, or be slanted toward one.

Then list about 25 real brands that assistants would name, large and small, each by its name alone, with the
bare domain of its own store. Leave a domain empty unless you are sure of it. List no retailer or publisher.
"""


class SeedBrand(small_model.Shape):
    name: str
    domain: str


class IndustryDraft(small_model.Shape):
    need: list[str]
    brand: list[str]
    switch: list[str]
    brands: list[SeedBrand]


class Drafting:
    """Stores the model's reply in its draft, or marks the draft as failed."""

    def record(self, call: Call, reply: Reply) -> None:
        if written := small_model.parsed(call, reply, IndustryDraft, _has_content):
            seeds = (
                " | ".join(filter(None, map(_cell, (b.name, b.domain))))
                for b in written.brands
                if _cell(b.name)
            )
            Draft.objects.filter(batch=call.batch, status=Draft.Status.WRITING).update(
                status=Draft.Status.REVIEW,
                brands=_lines(seeds),
                failure="",
                **{f"{form}_questions": _lines(getattr(written, form)) for form in FORMS},
            )

    def finish(self, batch: Batch) -> None:
        failure = batch.calls.values_list("detail", flat=True).first() or "The call failed."
        Draft.objects.filter(batch=batch, status=Draft.Status.WRITING).update(
            status=Draft.Status.REVIEW, failure=failure
        )


def _has_content(written: IndustryDraft) -> None:
    if not (written.need and written.brand and written.switch and written.brands):
        raise ValueError("it lacks brands, or questions of one form")


def _cell(text: str) -> str:
    """Clean one value for the list of brands. Bars are removed, since one would begin an alias."""
    return text.replace("|", " ").strip()[:300]


def _lines(texts: Iterable[str]) -> str:
    return "\n".join([" ".join(text.split())[: 2 * MAX_QUESTION] for text in texts][:MAX_LINES])


def estimate() -> money.Spend:
    characters = len(INSTRUCTIONS) + MAX_NAME + MAX_DESCRIPTION
    return money.Spend.of([small_model.price(_writer(), characters=characters, output_tokens=OUTPUT_TOKENS)])


def _writer() -> Assistant:
    if not (readers := small_model.readers()):
        raise UserError("No assistant has both a key and a small model, so nothing can be drafted.")
    return readers[0]


@transaction.atomic
def start_draft(*, name: str, description: str) -> Draft:
    heading = _heading(name, description)
    return Draft.objects.create(name=heading.name, description=heading.description, batch=_ask_model(heading))


@transaction.atomic
def try_again(*, draft: Draft) -> None:
    """Ask for a failed draft again, with the name and description that it has now."""
    draft = Draft.objects.select_for_update(no_key=True).get(pk=draft.pk)
    if draft.status != Draft.Status.REVIEW or not draft.failure:
        raise UserError(f"The draft of {draft} has not failed, so it was not asked for again.")
    draft.batch, draft.status = _ask_model(_heading(draft.name, draft.description)), Draft.Status.WRITING
    draft.save()


def _ask_model(heading: IndustryRow) -> Batch:
    batch = Batch.objects.create(purpose=PURPOSE, cap=CAP)
    call = small_model.structured_call(
        batch=batch,
        key="draft",
        assistant=_writer(),
        instructions=INSTRUCTIONS,
        material={"industry": heading.name, "description": heading.description},
        shape=IndustryDraft,
        subject={},
        output_tokens=OUTPUT_TOKENS,
    )
    batches.add_calls([call])
    return batch


def _heading(name: str, description: str) -> IndustryRow:
    try:
        name, description = (
            one_line(name, "name"),
            one_line(description, "description", limit=MAX_DESCRIPTION),
        )
    except ValueError as error:
        raise UserError(f"The industry: {error}") from None
    for existing in industries_called(name):  # a load would replace its questions
        if not existing.private or existing.slug == slug_of(name):
            called = existing.slug if existing.private else existing.name
            raise UserError(f"There is already an industry called {called}. Choose another name.")
    return IndustryRow(slug_of(name), name, description, None, False, "The industry")


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _catalog(draft: Draft) -> Catalog:
    heading = _heading(draft.name, draft.description)
    catalog = Catalog(industries=[heading])
    with Problems() as problems:
        for form in FORMS:
            for number, line in _numbered(getattr(draft, f"{form}_questions")):
                with problems.at(where := f"“{Question.Form(form).label}”, line {number}"):
                    catalog.questions.append(question_row(heading.slug, line, form, where))
        for number, line in _numbered(draft.brands):
            name, domain, *aliases = f"{line}|".split("|")
            with problems.at(where := f"Brands, line {number}"):
                catalog.brands.append(brand_row(heading.slug, name, domain, aliases, (), where))
        for what, rows in (("question", catalog.questions), ("brand", catalog.brands)):
            if not rows:
                problems.add("The industry", f"it needs at least one {what}.")
    return catalog


@dataclass(frozen=True)
class DraftReview:
    problems: list[str]  # these stop it from being accepted
    warnings: list[str]


def check(draft: Draft) -> DraftReview:
    """Return the draft's problems and warnings."""
    try:
        catalog = _catalog(draft)
        warnings = change_catalog(Load(catalog, from_model=True), dry_run=True).warnings
    except UserError as error:
        return DraftReview(str(error).splitlines(), [])
    for form in FORMS:
        if not any(question.form == form for question in catalog.questions):
            warnings.append(f"There is no question of the form “{Question.Form(form).label}”.")
    if without_domain := [brand.name for brand in catalog.brands if not brand.domain]:
        warnings.append(f"These brands need a domain to be ranked: {', '.join(without_domain)}.")
    return DraftReview([], warnings)


@transaction.atomic
def accept_draft(*, draft: Draft, actor: Any = None) -> Industry:
    """Create the industry, as the draft was last saved. It is not scheduled, so nothing is spent."""
    lock_catalog()
    draft = Draft.objects.select_for_update(no_key=True).get(pk=draft.pk)
    if draft.status != Draft.Status.REVIEW:
        raise UserError(f"The draft of {draft} is not awaiting review.")
    (industry,) = change_catalog(Load(_catalog(draft), from_model=True), actor=actor).industries
    stores.track(stores.domains_of([industry]))
    draft.industry, draft.status = industry, Draft.Status.ACCEPTED
    draft.save()
    return industry
