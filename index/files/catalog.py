"""Reads industries, questions and brands from the files given to `load`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from index.files.headers import INDUSTRY, QUESTION
from index.files.industry_toml import read_industry
from index.files.problems import Problems, shown
from index.files.records import BrandRow, Catalog, IndustryRow, QuestionRow, brand_row, question_row
from index.files.tables import Column, Layout, Row, read_table
from index.files.values import is_blank

__all__ = ["BrandRow", "Catalog", "IndustryRow", "QuestionRow", "read_catalog", "starter_files"]

BRANDS = Layout(
    "brands",
    (
        INDUSTRY,
        Column("name", ("brand", "brands", "brand name", "company", "company name"), required=True),
        Column("domain", ("domains", "domain name", "website", "website url", "site", "url", "store url")),
        Column("aliases", ("alias", "also known as", "aka", "other names")),
        Column("except", ("exception", "exceptions", "exclude", "exclusions")),
        Column("strict", unrelated=("district", "restrict")),
    ),
)
QUESTIONS = Layout(
    "questions",
    (
        INDUSTRY,
        replace(QUESTION, synonyms=(*QUESTION.synonyms, "text")),
        Column("form", ("question form", "question type")),
    ),
)


def read_catalog(paths: Iterable[Path], *, industry: str = "") -> Catalog:
    """Return every record of the files, in order and unmerged, or raise one UserError with all problems.

    `industry` is used for the rows of a table that name none.
    """
    catalog = Catalog()
    with Problems() as problems:
        for path in paths:
            with problems.gathering():
                if path.suffix.lower() == ".toml":
                    read_industry(path, catalog, problems)
                elif path.suffix.lower() in (".jsonl", ".ndjson"):
                    problems.add(str(path), "JSON Lines is for answers, which `shortlist ingest` takes.")
                else:
                    _read_rows(path, catalog, problems, industry)
    return catalog


def starter_files() -> list[Path]:
    return sorted((Path(__file__).parents[1] / "starter").glob("*.toml"))


def _read_rows(path: Path, catalog: Catalog, problems: Problems, industry: str) -> None:
    layouts = [layout.with_optional("industry") if industry else layout for layout in (BRANDS, QUESTIONS)]
    table = read_table(path, layouts, problems)
    catalog.warnings.extend(table.warnings)
    for row in table.rows:
        cells = row.cells | {"industry": row.cells["industry"] or industry}
        with problems.at(row.where):
            if row.layout.name == QUESTIONS.name:
                question = question_row(cells["industry"], cells["question"], cells["form"], row.where)
                catalog.questions.append(question)
            else:
                aliases = _split(row, "aliases", catalog.warnings)
                exceptions = _split(row, "except", catalog.warnings)
                strict = _split(row, "strict", catalog.warnings)
                brand = brand_row(
                    cells["industry"], cells["name"], cells["domain"], aliases, exceptions, row.where, strict
                )
                catalog.brands.append(brand)


def _split(row: Row, column: str, warnings: list[str]) -> list[str]:
    cell = row.cells[column]
    if is_blank(cell):
        return []
    items = re.split(r"[|\n]", cell)
    if len(items) == 1 and re.search("[,;]", cell):
        warnings.append(
            f'{row.where}: {shown(cell)} was read as one phrase. If it is a list, separate the items with "|".'
        )
    return items
