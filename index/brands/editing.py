"""Changes to a brand. Each is refused whole if it would break a rule of one of the brand's industries."""

from django.db import transaction

from index.brands.catalog_rules import check_brand
from index.errors import UserError
from index.integrity import history
from index.method import matching
from index.method.names import fold
from index.models import Brand, ExceptionPhrase


def _current(brand: Brand) -> Brand:
    brand = Brand.objects.select_for_update(no_key=True).get(pk=brand.pk)
    if brand.merged_into:
        raise UserError(f"{brand} was merged into {brand.merged_into}. Change that brand instead.")
    return brand


def _learn(brand: Brand, alias: matching.Alias) -> bool:
    """Give the brand this alias, unless it has it."""
    known = brand.rules().aliases
    if any(alias.key == each.key or alias.text == each.text for each in known):
        return False
    brand.aliases.create(text=alias.text, case_sensitive=alias.case_sensitive)
    return True


def _except(brand: Brand, text: str) -> bool:
    if fold(text) in map(fold, brand.rules().exceptions):
        return False
    brand.exceptions.create(text=text)
    return True


def _canceling(brand: Brand) -> list[ExceptionPhrase]:
    """Its exceptions that are a whole name of its own, which then never counts."""
    names = {fold(alias.text) for alias in brand.rules().aliases}
    return [each for each in brand.exceptions.all() if fold(each.text) in names]


def _let_names_count(brand: Brand) -> None:
    """Words that were excepted as somebody else's have become the brand's own name."""
    for exception in _canceling(brand):
        exception.delete()


def check_exceptions(brand: Brand) -> None:
    if found := _canceling(brand):
        raise UserError(
            f"“{found[0]}” is a name of {brand}. An exception needs the words around the name too."
        )


@transaction.atomic
def add_alias(*, brand: Brand, text: str) -> None:
    brand = _current(brand)
    if not _learn(brand, matching.Alias(text)):
        raise UserError(f"“{text}” already counts as {brand}.")
    _let_names_count(brand)
    check_brand(brand)


@transaction.atomic
def add_exception(*, brand: Brand, text: str) -> None:
    brand = _current(brand)
    names = brand.rules().aliases
    in_any_case = matching.BrandRules(brand.slug, tuple(matching.Alias(name.text, False) for name in names))
    if not matching.Matcher([in_any_case]).mentions(text):
        raise UserError(f"“{text}” holds no name of {brand}, so it would change nothing.")
    if not _except(brand, text):
        raise UserError(f"“{text}” is already an exception of {brand}.")
    check_exceptions(brand)


@transaction.atomic
def rename(*, brand: Brand, name: str, case_sensitive: bool | None = None) -> None:
    """The slug stays, and the old name becomes an alias."""
    brand = _current(brand)
    if name == brand.name:
        raise UserError(f"{brand} already has that name.")
    old = matching.Alias(brand.name, brand.case_sensitive)
    brand.name, brand.case_sensitive = name, case_sensitive
    if promoted := brand.aliases.filter(text=name).first():
        if case_sensitive is None:
            brand.case_sensitive = promoted.case_sensitive
        promoted.delete()
    brand.save()
    _learn(brand, old)
    _let_names_count(brand)
    check_brand(brand)


@transaction.atomic
def set_domain(*, brand: Brand, domain: str) -> None:
    brand = _current(brand)
    if domain == brand.domain:
        raise UserError(f"{brand} already has that domain.")
    brand.domain = domain
    brand.save()


@transaction.atomic
def override_verdict(*, brand: Brand, verdict: str, reason: str) -> None:
    brand = _current(brand)
    brand.verdict_override, brand.override_reason = verdict, reason
    brand.save()


@transaction.atomic
def merge(*, brands: list[Brand], into: Brand) -> None:
    """The survivor takes their names, exceptions and industries. Their past results stay theirs."""
    survivor = _current(into)
    for brand in map(_current, brands):
        if brand == survivor:
            raise UserError(f"{brand} cannot be merged into itself.")
        rules = brand.rules()
        for alias in rules.aliases:
            _learn(survivor, alias)
        for text in rules.exceptions:
            _except(survivor, text)
        for listing in brand.listings.all():
            survivor.listings.get_or_create(industry=listing.industry)
        for phrase in brand.confirmed_phrases.all():
            survivor.confirmed_phrases.get_or_create(text=phrase.text)
        for rows in (brand.aliases, brand.exceptions, brand.listings, brand.confirmed_phrases):
            rows.all().delete()
        survivor.domain = survivor.domain or brand.domain
        # An override speaks of a store, so it holds for as long as the domain does.
        if survivor.domain == brand.domain and not survivor.verdict_override:
            survivor.verdict_override = brand.verdict_override
            survivor.override_reason = brand.override_reason
        survivor.save()
        # A roster reads only one step of `absorbed`, so no chain may form.
        Brand.objects.filter(pk=brand.pk).update(merged_into=survivor)
        brand.absorbed.update(merged_into=survivor)
        history.note(brand, f"Merged into “{survivor}” ({survivor.slug}).")
        history.note(survivor, f"“{brand}” ({brand.slug}) was merged into it.")
    _let_names_count(survivor)
    check_brand(survivor)
