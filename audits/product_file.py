"""Reads the TOML file that describes a product."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from index.files.industry_toml import checked_slug, checked_table, strings
from index.files.problems import Problems, shown
from index.files.records import matchable, phrases
from index.files.toml import read_toml
from index.files.values import is_blank, one_line
from index.text.domains import clean_domain
from index.text.slugs import slug_of

KINDS = ("store", "software")
MAX_COMPETITORS = 20
_COMPETITOR_KEYS = {"name": str, "domain": str, "aliases": list, "packages": list}
_PRODUCT_KEYS = _COMPETITOR_KEYS | {
    "slug": str,
    "kind": str,
    "category": str,
    "platforms": list,
    "competitors": list,
}
_PACKAGE = re.compile(r"(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*", re.ASCII)


@dataclass(frozen=True)
class Rival:
    name: str
    domain: str = ""
    aliases: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ProductFile(Rival):
    slug: str
    kind: str
    category: str
    platforms: list[str] = field(default_factory=list)
    competitors: list[Rival] = field(default_factory=list)


def read_product(path: Path) -> ProductFile:
    document, _ = read_toml(path)
    competitors = []
    with Problems() as problems:
        entries = document.get("competitors")
        for number, entry in enumerate(entries if isinstance(entries, list) else (), 1):
            with problems.at(f"{path}, competitor {number}"):
                table = {"name": entry} if isinstance(entry, str) else entry
                competitors.append(
                    _competitor(checked_table(table, _COMPETITOR_KEYS, "name", top=_PRODUCT_KEYS))
                )
        with problems.at(str(path)):
            product = _product(checked_table(document, _PRODUCT_KEYS, "name", top={}), competitors)
    return product


def package_name(text: str) -> str:
    if not _PACKAGE.fullmatch(name := one_line(text, "package", limit=214)):
        raise ValueError(f'{shown(text)} is not the name of an npm package, like "@scope/name".')
    return name


def _competitor(table: dict[str, Any]) -> Rival:
    domain = table.get("domain", "")
    return Rival(
        matchable(table["name"], "name"),
        "" if is_blank(domain) else clean_domain(domain),
        list(phrases(strings(table, "aliases"), "alias")),
        [package_name(string) for string in strings(table, "packages") if string.strip()],
    )


def _product(table: dict[str, Any], competitors: list[Rival]) -> ProductFile:
    if "category" not in table:
        raise ValueError('"category" is missing. It is what a buyer would ask for, like "live chat widget".')
    kind = one_line(table.get("kind", "software"), "kind").lower()
    if kind not in KINDS:
        raise ValueError(f'the kind {shown(kind)} is not known. Use "store" or "software".')
    if len(competitors) > MAX_COMPETITORS:
        raise ValueError(f"there are {len(competitors)} competitors; the limit is {MAX_COMPETITORS}.")
    own = _competitor(table)
    return ProductFile(
        **vars(own),
        slug=checked_slug(table.get("slug", "")) or slug_of(own.name),
        kind=kind,
        category=matchable(table["category"], "category"),
        platforms=[phrase.lower() for phrase in phrases(strings(table, "platforms"), "platform")],
        competitors=competitors,
    )
