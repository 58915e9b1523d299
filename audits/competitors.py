"""Reads the competitors and websites that a person typed, and refuses any that an audit would misread."""

import re
from collections.abc import Sequence

from audits.products import competitor_brands
from index.catalog.lookup import domains_in, match_brand, matching_brands, split_name_and_domain
from index.catalog.name_forms import LEGAL_FORMS, core_words
from index.files.records import matchable
from index.files.values import without_list_mark
from index.method.names import fold, parse
from index.models import Brand
from index.text.domains import registrable
from verification.destinations import is_marketplace

_JOINT = re.compile(r"/| (?:and|or|&|\+|vs\.?) ", re.IGNORECASE)
_NOBODY = re.compile("none|no|na|nobody|notsure|unknown|unsure|idontknow|dontknow|tbd")


def read_competitor(line: str) -> dict[str, str]:
    """Parse a name, a domain or both. Raises ValueError with advice if the line is unclear."""
    name, domain = split_name_and_domain(without_list_mark(line))
    name = name.strip('"“”,; ')
    if domain and not name:
        if not (brand := match_brand("", domain)):
            raise ValueError(f"We don’t know {domain}. Put its name first, like this: Name, {domain}")
        name = brand.name
    elif _is_several(name, domain) and not Brand.objects.filter(folded_name=fold(name)).exists():
        raise ValueError("Put each competitor on its own line: a name, a comma and its website.")
    elif not domain and _NOBODY.fullmatch(parse(name).letters):
        raise ValueError("Leave this empty if you have no competitor in mind.")
    check_website(name, domain)
    return {"name": matchable(name, "name"), "domain": domain}


def _is_several(name: str, domain: str) -> bool:
    """Whether what was taken for one name holds a second website or a second name."""
    later = name.replace(";", ",").split(",")[1:]
    joined = _JOINT.split(name)
    return (
        any(host.lower() != domain for host in domains_in(name))
        or any(parse(part).letters not in LEGAL_FORMS | {""} for part in later)
        or " / " in name
        or len({match_brand(part) for part in joined[:5] if joined[1:]} - {None}) > 1
    )


def check_website(name: str, domain: str) -> None:
    """Raise ValueError if the domain is plainly someone else's, since its pages would be checked as this brand's."""
    if not (name and domain):
        return
    if is_marketplace(domain) and registrable(domain).partition(".")[0] not in core_words(name):
        raise ValueError(f"We need the brand’s own website, not its page on {domain}.")
    owners = matching_brands("", domain)
    if owners and not set(matching_brands(name, domain)) <= set(owners):
        raise ValueError(f"We list {domain} as the website of {owners[0]}. Check the name and the website.")


def check_distinct(
    name: str, brand: Brand | None, kind: str, category: str, competitors: Sequence[dict[str, str]]
) -> None:
    """Raise ValueError if two of the product and its competitors are the same brand under any name."""
    names = [fold(name), *(fold(competitor["name"]) for competitor in competitors)]
    brands = [brand, *competitor_brands(brand, kind, category, competitors)]
    for values in (names, list(filter(None, brands))):
        if len(set(values)) < len(values):
            raise ValueError("Name each competitor once, and not the product itself.")
