"""Creates products from files or index brands, and builds the subject of a product's audit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from django.db import transaction

from audits.buyer_requests import stems
from audits.models import Competitor, Kind, Product
from audits.names import other_names
from audits.product_file import ProductFile
from audits.subjects import Entrant, Subject
from index.catalog.lookup import match_brand, split_name_and_domain, survivor
from index.errors import UserError
from index.method.matching import Alias, conflicts
from index.method.names import fold
from index.models import Brand, Industry, Result
from index.text.slugs import slug_of

LEADERS = 4


@transaction.atomic
def save_product(*, described: ProductFile) -> Product:
    """Create the product, or update the one that has its slug or, if it gives no slug of its own, is the same."""
    known = Product.objects.filter(slug=described.slug).first()
    if not known and described.slug == slug_of(described.name):
        facts = {name: getattr(described, name) for name in ("name", "domain", "kind", "category")}
        known = same_product(Product(**facts))
    if known and known.domain and known.domain != described.domain:
        raise UserError(
            f"The product {known.slug} has the domain {known.domain}. If this is another product, give it a"
            ' slug = "…" of its own. If it has moved, change its domain in the admin.'
        )
    fields = ("name", "aliases", "domain", "kind", "category", "platforms", "packages")
    brand = known and known.brand
    if not brand and (described.domain or described.kind == Kind.STORE):
        brand = match_brand(described.name, described.domain)
    product, _ = Product.objects.update_or_create(
        slug=known.slug if known else described.slug,
        defaults={name: getattr(described, name) for name in fields} | {"brand": brand},
    )
    product.competitors.all().delete()
    Competitor.objects.bulk_create(
        Competitor(product=product, **vars(competitor)) for competitor in described.competitors
    )
    subject_of(product)  # raises if the product and its competitors share a name
    return product


def find_product(slug: str) -> Product:
    """Return the product with this slug, creating it from the brand with this slug if needed."""
    if product := Product.objects.filter(slug=slug.lower()).first():
        return product
    if brand := Brand.objects.filter(slug=slug.lower()).first():
        return product_of(brand=brand)
    raise UserError(f"No product or brand has the slug {slug!r}. Give a slug, or a .toml file.")


@transaction.atomic
def product_of(*, brand: Brand) -> Product:
    brand = survivor(brand)
    if product := Product.objects.filter(slug=brand.slug).first():
        if not product.brand or survivor(product.brand) != brand:
            raise UserError(f"The slug {brand.slug} belongs to a product that is not linked to this brand.")
        return product
    if not (facts := facts_of(brand))["category"]:
        raise UserError(f"{brand} is in no industry, so its category is unknown. Describe it in a TOML file.")
    product = Product(brand=brand, **facts)
    if known := same_product(product):
        return known
    product.save()
    return product


def same_product(wanted: Product) -> Product | None:
    """Return the stored product that is this one: on its domain, for the same buyers, and by its name if software."""
    if not wanted.domain:
        return None
    for known in Product.objects.filter(domain=wanted.domain, kind=wanted.kind).order_by("-id"):
        brand = known.brand or wanted.brand
        industry = industry_of(brand, known.category)
        if industry != industry_of(brand, wanted.category):
            continue
        is_same_need = not set(stems(known.category)).isdisjoint(stems(wanted.category)) or (
            industry and _fit(industry, known.category) and _fit(industry, wanted.category)
        )
        if is_same_need and (known.kind == Kind.STORE or _names(known) & _names(wanted)):
            return known
    return None


def _names(product: Product) -> set[str]:
    others = other_names(product.name, product.domain, product.category)
    return set(map(fold, (product.name, *product.aliases, *others)))


def facts_of(brand: Brand) -> dict[str, str]:
    industry = next(iter(_industries(brand)), None)
    category = industry.name.lower() if industry else ""
    return {
        "slug": brand.slug,
        "name": brand.name,
        "domain": brand.domain,
        "kind": Kind.STORE,
        "category": category,
    }


def standing_of(product: Product) -> Result | None:
    """Return the product's result in the current ranking of the industry that its category belongs to."""
    if not product.brand or not (industry := industry_of(product.brand, product.category)):
        return None
    results = Result.objects.filter(window__in=industry.windows.latest_of_each())
    return results.filter(entry__brand=survivor(product.brand)).first()


def subject_of(product: Product) -> Subject:
    own = _entrant(product.name, product.aliases, product.domain, product.packages)
    rivals = [_competitor(competitor) for competitor in product.competitors.all()]
    _require_distinct_names(own, rivals)
    brand = product.brand and survivor(product.brand)
    peers = _peers(brand, product.category) if brand else []
    taken = {brand} if brand else set()
    if brand:
        own = _with_rules(own, _entrant_from_brand(brand))
    for at, rival in enumerate(rivals):
        listed = _listed_as(rival.name, rival.domain, product.kind, [*peers, brand] if brand else [])
        if listed in taken:
            raise UserError(f"{listed} is listed twice among {product.name} and its competitors.")
        if listed:
            taken.add(listed)
            rivals[at] = _with_rules(rival, _entrant_from_brand(listed))
    names = {fold(listed_product.name) for listed_product in (own, *rivals)}
    others = [
        _entrant_from_brand(peer) for peer in peers if peer not in taken and peer.folded_name not in names
    ]
    own, *rivals = _with_other_names([own, *rivals], others, product.category)
    if not rivals:
        rivals, others = others[:LEADERS], others[LEADERS:]
    return Subject(
        own, product.kind, product.category, tuple(product.platforms), tuple(rivals), tuple(others)
    )


def competitor_brands(
    brand: Brand | None, kind: str, category: str, competitors: Iterable[dict[str, str]]
) -> list[Brand | None]:
    """Return the brand that an audit of such a product would take each competitor for."""
    industry = [*_peers(brand, category), brand] if brand else []
    return [
        _listed_as(competitor["name"], competitor["domain"], kind, industry) for competitor in competitors
    ]


def _with_other_names(typed: list[Entrant], others: list[Entrant], category: str) -> list[Entrant]:
    """Add the shorter names that assistants use, except one that two entrants could claim."""
    forms = [other_names(entrant.name, entrant.domain, category) for entrant in typed]
    taken = {fold(alias.text) for entrant in (*typed, *others) for alias in entrant.aliases}
    claims = Counter(fold(form) for own in forms for form in own)
    free = {form for form, count in claims.items() if count == 1} - taken
    return [
        replace(entrant, aliases=(*entrant.aliases, *(Alias(form) for form in own if fold(form) in free)))
        for entrant, own in zip(typed, forms, strict=True)
    ]


def _listed_as(name: str, domain: str, kind: str, industry: list[Brand]) -> Brand | None:
    """Look in the product's industry first. Software is not taken for a store by its name alone."""
    listed = match_brand(name, domain, among=industry)
    return listed or (match_brand(name, domain) if domain or kind == Kind.STORE else None)


def _require_distinct_names(own: Entrant, rivals: list[Entrant]) -> None:
    for clash in conflicts(
        replace(listed_product.rules(), slug=str(n)) for n, listed_product in enumerate([own, *rivals])
    ):
        raise UserError(f"“{clash.alias}” is claimed twice among {own.name} and its competitors.")


def _competitor(row: Competitor) -> Entrant:
    """Build a competitor's entrant. A domain that was typed into its name is taken as its domain."""
    try:
        name, domain = (row.name, row.domain) if row.domain else split_name_and_domain(row.name)
    except ValueError as error:
        raise UserError(f"The competitor {error}.") from None
    if not name and (brand := match_brand("", domain)):
        name = brand.name
    return _entrant(name or row.name, row.aliases, domain, row.packages)


def _entrant(name: str, aliases: Iterable[str], domain: str, packages: Iterable[str]) -> Entrant:
    return Entrant(name, tuple(map(Alias, (name, *aliases))), (), domain, tuple(packages))


def _entrant_from_brand(brand: Brand) -> Entrant:
    rules = brand.rules()
    return Entrant(brand.name, rules.aliases, rules.exceptions, brand.domain)


def _with_rules(entrant: Entrant, listed: Entrant) -> Entrant:
    """Add the index's aliases and exceptions. Its aliases win, since staff may have set their case."""
    aliases = {alias.text: alias for alias in (*entrant.aliases, *listed.aliases)}
    domain = entrant.domain or listed.domain
    return replace(entrant, aliases=tuple(aliases.values()), exceptions=listed.exceptions, domain=domain)


def _industries(brand: Brand) -> list[Industry]:
    return list(Industry.objects.filter(listings__brand=survivor(brand)).order_by("listings__id"))


def industry_of(brand: Brand | None, category: str) -> Industry | None:
    """Return the brand's only industry, or the one that fits the category best. With no clear best, it is None."""
    industries = _industries(brand) if brand else []
    if len(industries) < 2:
        return next(iter(industries), None)
    fits = {industry: _fit(industry, category) for industry in industries}
    best, second = sorted(industries, key=fits.__getitem__, reverse=True)[:2]
    return best if fits[best] > fits[second] else None


def _fit(industry: Industry, category: str) -> float:
    """How well a category describes the industry: by the words of its name or, far less, of its questions."""
    wanted, named = set(stems(category)), set(stems(industry.name))
    if shared := wanted & named:
        return 1 + len(shared) / len(wanted | named)
    asked = [set(stems(question.text)) for question in industry.questions.all()]
    telling = {word for word in wanted if len(word) > 3}
    return sum(not telling.isdisjoint(words) for words in asked) / (len(asked) + 1)


def _peers(brand: Brand, category: str) -> list[Brand]:
    """Return the other brands in the category's industry, in the order of the latest ranking."""
    if not (industry := industry_of(brand, category)):
        return []
    current = Result.objects.filter(window__in=industry.windows.latest_of_each())
    order = dict(current.values_list("entry__brand", "order"))
    peers = Brand.objects.listed_in(industry).exclude(pk=brand.pk).with_rules()
    return sorted(peers, key=lambda peer: order.get(peer.pk, len(order) + 1))
