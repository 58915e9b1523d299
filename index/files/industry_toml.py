"""Reads a TOML file that holds one whole industry."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from index.errors import UserError
from index.files.problems import Problems, shown
from index.files.records import Catalog, IndustryRow, PrivateCatalog, Terms, brand_row, question_row
from index.files.toml import read_toml
from index.files.values import MAX_DESCRIPTION, one_line

_NUMBER = (int, float)
_PRIVATE_KEYS = {"client": str, "panel": list, "cadence_days": int, "monthly_budget": _NUMBER}
_INDUSTRY_KEYS = {
    "name": str,
    "slug": str,
    "description": str,
    "group": str,
    "open": bool,
    "simulated": bool,
    "questions": list,
    "brands": list,
    "private": bool,
    **_PRIVATE_KEYS,
}
_QUESTION_KEYS = {"text": str, "form": str}
_BRAND_KEYS = {"name": str, "domain": str, "aliases": list, "except": list, "strict": list}
_TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false, without quotes",
    list: "a list in [brackets]",
    int: "a whole number, without quotes",
    _NUMBER: "a number, without quotes or a dollar sign",
}
_SLUG = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def read_industry(path: Path, catalog: Catalog, problems: Problems, private: Terms | None) -> None:
    """Add the file's industry, questions and brands to the catalog. `private` is from the command line."""
    name = str(path)
    document, text = read_toml(path)
    try:
        industry = _industry(document, name)
        terms = _terms(document, private)
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None
    if terms:
        catalog.private.append(PrivateCatalog(industry.name, industry.slug, name, terms))
        catalog = catalog.private[-1].rows
    catalog.industries.append(industry)
    label = industry.slug or industry.name

    for entry, where in _entries(document, text, name, "question", "text"):
        with problems.at(where):
            question = checked_table(
                {"text": entry} if isinstance(entry, str) else entry, _QUESTION_KEYS, "text"
            )
            catalog.questions.append(question_row(label, question["text"], question.get("form", ""), where))
    for entry, where in _entries(document, text, name, "brand", "name"):
        with problems.at(where):
            brand = checked_table(entry, _BRAND_KEYS, "name")
            aliases, exceptions = strings(brand, "aliases"), strings(brand, "except")
            domain, strict = brand.get("domain", ""), strings(brand, "strict")
            catalog.brands.append(brand_row(label, brand["name"], domain, aliases, exceptions, where, strict))


def _industry(document: dict[str, Any], where: str) -> IndustryRow:
    checked_table(document, _INDUSTRY_KEYS, "name")
    slug = checked_slug(document.get("slug", ""))
    description = document.get("description", "")
    return IndustryRow(
        slug=slug,
        name=one_line(document["name"], "name"),
        description=one_line(description, "description", limit=MAX_DESCRIPTION, required=False),
        open=document.get("open"),
        simulated=document.get("simulated", False),
        where=where,
        group=one_line(document.get("group", ""), "group", required=False),
    )


def _terms(document: dict[str, Any], given: Terms | None) -> Terms | None:
    """Return None for a public industry. A file that is unclear about being private is refused."""
    if given and document.get("private") is False:
        raise ValueError("it says private = false, so it cannot be loaded with --private.")
    if not (given or document.get("private")):
        if key := next((key for key in _PRIVATE_KEYS if key in document), None):
            raise ValueError(
                f'"{key}" is only for a private industry. Add private = true, or remove "{key}".'
            )
        return None
    if document.get("open") is False:
        raise ValueError("a private industry ranks every brand, with no store check. Remove open = false.")
    budget, panel = document.get("monthly_budget"), strings(document, "panel")
    terms = Terms(
        client=one_line(document.get("client", ""), "client", required=False),
        panel=tuple(one_line(slug, "assistant").lower() for slug in panel) if "panel" in document else None,
        cadence_days=document.get("cadence_days"),
        monthly_budget=None if budget is None else Decimal(str(budget)),
    )
    if given and not given.may_be_for(terms.client):
        raise ValueError(f"its client is {shown(terms.client)}, but --client says {shown(given.client)}.")
    flags = vars(given or Terms())
    return replace(terms, **{name: value for name, value in flags.items() if value not in (None, "")})


def checked_slug(text: str) -> str:
    slug = one_line(text, "slug", required=False)
    if slug and not _SLUG.fullmatch(slug):
        raise ValueError(f'the slug {shown(slug)} must be lower-case words and hyphens, like "pet-food".')
    return slug


def checked_table(
    table: object, keys: dict[str, Any], required: str, top: dict[str, Any] = _INDUSTRY_KEYS
) -> dict[str, Any]:
    """`top` holds the keys that belong at the top of the file."""
    if not isinstance(table, dict):
        raise ValueError(f'{shown(table)} must be a table, like {{ {required} = "…" }}.')
    for key, value in table.items():
        if key not in keys:
            raise ValueError(f"the key {shown(key)} is not known here. {_advice(key, keys, top)}")
        if not isinstance(value, keys[key]) or (isinstance(value, bool) and keys[key] is not bool):
            raise ValueError(f'"{key}" must be {_TYPE_NAMES[keys[key]]}, not {shown(value)}.')
    if required not in table:
        raise ValueError(f'"{required}" is missing.')
    return table


def _advice(key: str, keys: dict[str, Any], top: dict[str, Any]) -> str:
    if key in top:
        return "Move it above the first [[table]]."
    close = get_close_matches(key.strip().lower(), keys, n=1)
    return f'Is "{close[0]}" meant?' if close else f"The keys are {', '.join(keys)}."


def strings(table: dict[str, Any], key: str) -> list[str]:
    values: list[str] = table.get(key, [])
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f'every item of "{key}" must be {_TYPE_NAMES[str]}.')
    return values


def _entries(
    document: dict[str, Any], text: str, name: str, kind: str, key: str
) -> Iterator[tuple[Any, str]]:
    """Yield each entry with its place. tomllib keeps no line numbers, so its text is looked up in the file."""
    opening = re.search(rf"^[ \t\[]*{kind}s\b", text, re.MULTILINE)
    position = opening.start() if opening else 0
    line = text.count("\n", 0, position) + 1
    for number, entry in enumerate(document.get(f"{kind}s", []), start=1):
        where = f"{name}, {kind} {number}"
        value = entry.get(key) if isinstance(entry, dict) else entry
        lead = rf"\b{key}\s*=\s*" if isinstance(entry, dict) else ""
        if isinstance(value, str) and value:
            spelling = re.compile(rf"""{lead}["']{re.escape(value[:600])}["']""")
            # Entries follow each other closely; the bound keeps a file full of escapes quick.
            if found := spelling.search(text, position, position + 5000):
                line += text.count("\n", position, found.end())
                position = found.end()
                where += f" (line {line})"
        yield entry, where
