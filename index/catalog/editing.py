"""Changes to a brand. Each is refused whole if it would break a rule of one of the brand's industries."""

from django.db import transaction

from index.catalog.catalog_rules import check_brand
from index.errors import UserError
from index.integrity import history
from index.method import matching
from index.method.names import fold
from index.models import Alias, Brand, ExceptionPhrase


def _lock(brand: Brand) -> Brand:
    brand = Brand.objects.select_for_update(no_key=True).get(pk=brand.pk)
    if brand.merged_into:
        raise UserError(f"{brand} was merged into {brand.merged_into}. Change that brand instead.")
    return brand


def _add_alias_if_new(brand: Brand, alias: matching.Alias) -> bool:
    """Add the alias unless the brand has it. Return whether it was added."""
    known = brand.rules().aliases
    if any(alias.key == other.key or alias.text == other.text for other in known):
        return False
    brand.aliases.create(text=alias.text, case_sensitive=alias.case_sensitive, strict=alias.strict)
    return True


def _add_exception_if_new(brand: Brand, text: str) -> bool:
    if fold(text) in map(fold, brand.rules().exceptions):
        return False
    brand.exceptions.create(text=text)
    return True


def _exceptions_equal_to_a_name(brand: Brand) -> list[ExceptionPhrase]:
    """Find exceptions that equal one of the brand's names. Such a name would never count."""
    names = {fold(alias.text) for alias in brand.rules().aliases}
    return [exception for exception in brand.exceptions.all() if fold(exception.text) in names]


def _drop_exceptions_equal_to_a_name(brand: Brand) -> None:
    """Delete exceptions that have become names of the brand, as after a rename or a merge."""
    for exception in _exceptions_equal_to_a_name(brand):
        exception.delete()


def set_strict(brand: Brand, text: str, strict: bool) -> bool:
    """Set `strict` on the brand's name or alias with this spelling. Return whether anything changed."""
    spellings: list[tuple[str, Brand | Alias]] = [(brand.name, brand)]
    spellings += [(alias.text, alias) for alias in brand.aliases.all()]
    changed = False
    for spelling, row in spellings:
        is_same = (
            matching.Alias(spelling, row.case_sensitive).key == matching.Alias(text, row.case_sensitive).key
        )
        if is_same and row.strict != strict:
            row.strict = strict
            row.save()
            changed = True
    return changed


def check_exceptions(brand: Brand) -> None:
    if found := _exceptions_equal_to_a_name(brand):
        raise UserError(
            f"“{found[0]}” is a name of {brand}. An exception needs the words around the name too."
        )


@transaction.atomic
def add_alias(*, brand: Brand, text: str) -> None:
    brand = _lock(brand)
    if not _add_alias_if_new(brand, matching.Alias(text)):
        raise UserError(f"“{text}” already counts as {brand}.")
    _drop_exceptions_equal_to_a_name(brand)
    check_brand(brand)


@transaction.atomic
def add_exception(*, brand: Brand, text: str) -> None:
    brand = _lock(brand)
    names = brand.rules().aliases
    in_any_case = matching.BrandRules(brand.slug, tuple(matching.Alias(name.text, False) for name in names))
    if not matching.Matcher([in_any_case]).mentions(text):
        raise UserError(f"“{text}” holds no name of {brand}, so it would change nothing.")
    if not _add_exception_if_new(brand, text):
        raise UserError(f"“{text}” is already an exception of {brand}.")
    check_exceptions(brand)


@transaction.atomic
def make_strict(*, brand: Brand, text: str) -> None:
    """Count this name or alias only where the text uses it as a name."""
    brand = _lock(brand)
    if not set_strict(brand, text, True):
        raise UserError(f"“{text}” is already strict, or is no longer a name of {brand}.")


@transaction.atomic
def rename(*, brand: Brand, name: str, case_sensitive: bool | None = None, strict: bool = False) -> None:
    """Rename a brand. The slug stays, and the old name becomes an alias with the rules that it had."""
    brand = _lock(brand)
    if name == brand.name:
        raise UserError(f"{brand} already has that name.")
    old = matching.Alias(brand.name, brand.case_sensitive, brand.strict)
    brand.name, brand.case_sensitive, brand.strict = name, case_sensitive, strict
    if promoted := brand.aliases.filter(text=name).first():
        if case_sensitive is None:
            brand.case_sensitive = promoted.case_sensitive
        brand.strict = strict or promoted.strict
        promoted.delete()
    brand.save()
    _add_alias_if_new(brand, old)
    _drop_exceptions_equal_to_a_name(brand)
    check_brand(brand)


@transaction.atomic
def set_domain(*, brand: Brand, domain: str) -> None:
    brand = _lock(brand)
    if domain == brand.domain:
        raise UserError(f"{brand} already has that domain.")
    brand.move_to(domain)
    brand.save()


@transaction.atomic
def override_verdict(*, brand: Brand, verdict: str, reason: str) -> None:
    brand = _lock(brand)
    brand.verdict_override, brand.override_reason = verdict, reason
    brand.save()


@transaction.atomic
def merge(*, brands: list[Brand], into: Brand) -> None:
    """Merge brands into a survivor, which takes their names, exceptions and industries, but no past results."""
    survivor = _lock(into)
    for brand in map(_lock, brands):
        if brand == survivor:
            raise UserError(f"{brand} cannot be merged into itself.")
        rules = brand.rules()
        for alias in rules.aliases:
            _add_alias_if_new(survivor, alias)
        for text in rules.exceptions:
            _add_exception_if_new(survivor, text)
        for listing in brand.listings.all():
            survivor.listings.get_or_create(industry=listing.industry)
        for phrase in brand.confirmed_phrases.all():
            survivor.confirmed_phrases.get_or_create(text=phrase.text)
        for rows in (brand.aliases, brand.exceptions, brand.listings, brand.confirmed_phrases):
            rows.all().delete()
        survivor.move_to(survivor.domain or brand.domain)
        # An override is about a store, so it carries over only with the domain.
        if survivor.domain == brand.domain and not survivor.verdict_override:
            survivor.verdict_override = brand.verdict_override
            survivor.override_reason = brand.override_reason
        survivor.save()
        # A roster reads only one step of `absorbed`, so no chain may form.
        Brand.objects.filter(pk=brand.pk).update(merged_into=survivor)
        brand.absorbed.update(merged_into=survivor)
        history.note(brand, f"Merged into “{survivor}” ({survivor.slug}).")
        history.note(survivor, f"“{brand}” ({brand.slug}) was merged into it.")
    _drop_exceptions_equal_to_a_name(survivor)
    check_brand(survivor)
