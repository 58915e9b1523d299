"""Reads industries, questions and brands from the files given to `load`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from index.files.headers import INDUSTRY, QUESTION
from index.files.industry_toml import read_industry
from index.files.problems import Problems, shown
from index.files.records import (
    BrandRow,
    Catalog,
    IndustryRow,
    PrivateCatalog,
    QuestionRow,
    Terms,
    brand_row,
    question_row,
)
from index.files.tables import Column, Layout, Row, read_table
from index.files.values import is_blank, one_line
from index.method.names import fold

__all__ = ["BrandRow", "Catalog", "IndustryRow", "QuestionRow", "read_catalog", "starter_files"]

CLIENT = Column("client", ("client brand", "is client"))
PRIVATE = Column("private", ("is private",), unrelated=("label",))
_YES, _NO = ("yes", "y", "true", "x", "1"), ("no", "n", "false", "0")
BRANDS = Layout(
    "brands",
    (
        INDUSTRY,
        Column("name", ("brand", "brands", "brand name", "company", "company name"), required=True),
        Column("domain", ("domains", "domain name", "website", "website url", "site", "url", "store url")),
        Column("aliases", ("alias", "also known as", "aka", "other names")),
        Column("except", ("exception", "exceptions", "exclude", "exclusions")),
        Column("strict", unrelated=("district", "restrict")),
        CLIENT,
        PRIVATE,
    ),
)
QUESTIONS = Layout(
    "questions",
    (
        INDUSTRY,
        replace(QUESTION, synonyms=(*QUESTION.synonyms, "text")),
        Column("form", ("question form", "question type")),
        CLIENT,
        PRIVATE,
    ),
)


def read_catalog(paths: Iterable[Path], *, industry: str = "", private: Terms | None = None) -> Catalog:
    """Return every record of the files, in order and unmerged, or raise one UserError with all problems.

    `industry` is used for the rows of a table that name none. With `private`, every industry is private.
    """
    catalog, tables = Catalog(), []
    with Problems() as problems:
        for path in paths:
            with problems.gathering():
                if path.suffix.lower() == ".toml":
                    read_industry(path, catalog, problems, private)
                elif path.suffix.lower() in (".jsonl", ".ndjson"):
                    problems.add(str(path), "JSON Lines is for answers, which `shortlist ingest` takes.")
                else:
                    rows = Catalog() if private else catalog
                    tables.append(
                        (rows, _read_rows(path, rows, problems, industry, is_private=bool(private)))
                    )
        if private:
            for rows, clients in tables:
                _add_private(rows, clients, catalog, private, problems)
    return catalog


def starter_files() -> list[Path]:
    return sorted((Path(__file__).parents[1] / "starter").glob("*.toml"))


def _add_private(
    table: Catalog, clients: dict[str, str], catalog: Catalog, terms: Terms, problems: Problems
) -> None:
    """Give each of the table's rows to the private industry that it names, which may be an earlier file's."""
    catalog.warnings += table.warnings
    by_label: dict[str, PrivateCatalog] = {}
    rows: list[BrandRow | QuestionRow] = [*table.brands, *table.questions]
    for row in rows:
        if (label := row.industry) not in by_label:
            client = clients.get(label, terms.client)
            named = [
                file for file in catalog.private if file.is_called(label) and file.terms.may_be_for(client)
            ]
            if len(named) > 1:
                problems.add(
                    row.where, f"several files have an industry called {shown(label)}. Use its slug."
                )
            if not terms.may_be_for(client):
                problems.add(
                    row.where, f"its client is {shown(client)}, but --client says {shown(terms.client)}."
                )
            if not named:
                catalog.private.append(PrivateCatalog(label, "", row.where, terms))
            file = by_label[label] = (named or catalog.private)[-1]
            file.terms = replace(file.terms, client=file.terms.client or client)
        if isinstance(row, BrandRow):
            by_label[label].rows.brands.append(row)
        else:
            by_label[label].rows.questions.append(row)


def _client(cells: dict[str, str], *, is_private: bool) -> str:
    """The client that a row names, or the row's own brand if it is marked as the client."""
    marked = [
        name for name in ("client", "private") if not is_blank(cells[name]) and cells[name].lower() not in _NO
    ]
    if marked and not is_private:
        raise ValueError(
            f'the column "{marked[0]}" is for a private industry. Load the file with --private, or remove the column.'
        )
    if "client" not in marked:
        return ""
    return one_line(cells.get("name", "") if cells["client"].lower() in _YES else cells["client"], "client")


def _read_rows(
    path: Path, catalog: Catalog, problems: Problems, industry: str, *, is_private: bool
) -> dict[str, str]:
    """Add the table's rows to the catalog. Returns the clients that they name, by industry."""
    clients: dict[str, str] = {}
    layouts = [layout.with_optional("industry") if industry else layout for layout in (BRANDS, QUESTIONS)]
    table = read_table(path, layouts, problems)
    catalog.warnings.extend(table.warnings)
    for row in table.rows:
        cells = row.cells | {"industry": row.cells["industry"] or industry}
        with problems.at(row.where):
            if client := _client(cells, is_private=is_private):
                first = clients.setdefault(one_line(cells["industry"], "industry"), client)
                if fold(first) != fold(client):
                    raise ValueError(
                        f"an industry has one client, not both {shown(first)} and {shown(client)}."
                        " Give each client its own industry."
                    )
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
    return clients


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
