"""Leaves out the starter catalog's changes that clash with staff's own brands or questions.

Each change is tried with the ordinary loader, so the rules are the same as for any file.
"""

from dataclasses import replace

from django.db import transaction

from index.catalog.catalog_rules import breaches, find_industry, listed_rules
from index.catalog.loading import load
from index.errors import UserError
from index.files.records import BrandRow, Catalog, QuestionRow
from index.method.questions import question_key


@transaction.atomic
def without_clashes(catalog: Catalog) -> Catalog:
    """Return the part of the catalog that can be loaded, with a warning for each change left out.

    Nothing is saved.
    """
    kept = Catalog(
        industries=catalog.industries, warnings=list(catalog.warnings), withdrawn=catalog.withdrawn
    )
    load(catalog=Catalog(industries=catalog.industries))
    # Questions go before brands, so that a withdrawn question cannot block a new alias.
    for slug in dict.fromkeys(row.industry for row in catalog.questions):
        _try_questions(slug, catalog, kept)
    _try_brands(catalog.brands, kept)
    transaction.set_rollback(True)
    return kept


def _refusal(catalog: Catalog) -> str:
    """Load the catalog. If it is refused, return the first reason, without its place in the file."""
    try:
        load(catalog=catalog)
    except UserError as error:
        reason = str(error).splitlines()[0].partition(": ")[2]
        return reason[:1].upper() + reason[1:]
    return ""


def _try_questions(slug: str, catalog: Catalog, kept: Catalog) -> None:
    industry = find_industry(slug)
    assert industry
    current = industry.current_questions()
    asked = {question_key(question.text) for question in current.questions()} if current else set()
    rows = [row for row in catalog.questions if row.industry == slug]
    new = [row.text for row in rows if question_key(row.text) not in asked]
    clashing = set()
    for breach in breaches(listed_rules(industry), new):
        if breach.question and not breach.doubtful:
            clashing.add(breach.question)
            kept.warnings.append(f"Skipped a new starter question in {slug}: {breach.message}.")
    usable: list[QuestionRow] = [row for row in rows if row.text not in clashing]
    if reason := _refusal(Catalog(questions=usable)):
        kept.warnings.append(f"Skipped the new starter questions in {slug}. {reason}")
    else:
        kept.questions += usable


def _try_brands(rows: list[BrandRow], kept: Catalog) -> None:
    """Try the rows together, then in halves. Clashes are rare, so this takes few loads."""
    if not _refusal(Catalog(brands=rows)):
        kept.brands += rows
    elif len(rows) > 1:
        middle = len(rows) // 2
        _try_brands(rows[:middle], kept)
        _try_brands(rows[middle:], kept)
    else:
        _try_each_name(rows[0], kept)


def _try_each_name(row: BrandRow, kept: Catalog) -> None:
    usable = replace(row, aliases=(), exceptions=())
    if reason := _refusal(Catalog(brands=[usable])):
        kept.warnings.append(f"Skipped the starter catalog’s entry for {row.name}. {reason}")
        return
    for kind, texts in (("exception", row.exceptions), ("alias", row.aliases)):
        for text in texts:
            if kind == "alias":
                longer = replace(usable, aliases=(*usable.aliases, text))
            else:
                longer = replace(usable, exceptions=(*usable.exceptions, text))
            if reason := _refusal(Catalog(brands=[longer])):
                kept.warnings.append(f"Skipped the starter {kind} “{text}” of {row.name}. {reason}")
            else:
                usable = longer
    kept.brands.append(usable)
