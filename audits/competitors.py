"""Reads the competitors that a person typed, and refuses any that an audit would misread."""

from collections.abc import Sequence

from index.brands.lookup import match_brand, split_name_and_domain
from index.brands.name_forms import LEGAL_FORMS
from index.files.records import matchable
from index.method.names import fold, parse
from index.models import Brand


def read_competitor(line: str) -> dict[str, str]:
    """Parse a name, a domain or both. Raises ValueError with advice if the line is unclear."""
    name, domain = split_name_and_domain(line)
    if not name:
        if not (brand := match_brand("", domain)):
            raise ValueError(f"We don’t know {domain}. Put its name first, like this: Name, {domain}")
        name = brand.name
    if any(parse(part).letters not in LEGAL_FORMS | {""} for part in name.replace(";", ",").split(",")[1:]):
        raise ValueError("Put each competitor on its own line: a name, a comma and its website.")
    return {"name": matchable(name, "name"), "domain": domain}


def check_distinct(name: str, brand: Brand | None, competitors: Sequence[dict[str, str]]) -> None:
    """Raise ValueError if two of the product and its competitors are the same brand under any name."""
    names = [fold(name), *(fold(each["name"]) for each in competitors)]
    brands = [brand, *(match_brand(each["name"], each["domain"]) for each in competitors)]
    for values in (names, list(filter(None, brands))):
        if len(set(values)) < len(values):
            raise ValueError("Name each competitor once, and not the product itself.")
