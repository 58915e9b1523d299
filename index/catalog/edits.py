"""The edits that `change_catalog` takes. Loads, the starter catalog and discovery define their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from index.catalog import log
from index.catalog.catalog_rules import USUAL_QUESTIONS, namesake_of, new_brand, set_questions
from index.catalog.changes import Outcome
from index.catalog.corrections.models import Change
from index.catalog.owners import APART
from index.errors import UserError
from index.integrity import history
from index.method import matching
from index.method.names import fold
from index.method.questions import question_key
from index.models import Alias, Brand, ExceptionPhrase, Industry, Listing, RosterEntry, Window
from index.text.phrases import count_of


def _current(brand: Brand) -> Brand:
    if not (found := Brand.objects.filter(pk=brand.pk).first()):
        raise UserError(f"{brand} is in another catalog, or was deleted. {APART}")
    brand = found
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


def _check_exceptions(brand: Brand) -> None:
    if found := _exceptions_equal_to_a_name(brand):
        raise UserError(
            f"“{found[0]}” is a name of {brand}. An exception needs the words around the name too."
        )


@dataclass(frozen=True)
class AddAlias:
    brand: Brand
    text: str
    strict: bool = False

    def apply(self, outcome: Outcome) -> None:
        brand = _current(self.brand)
        if not _add_alias_if_new(brand, matching.Alias(self.text, strict=self.strict)):
            raise UserError(f"“{self.text}” already counts as {brand}.")
        _drop_exceptions_equal_to_a_name(brand)


@dataclass(frozen=True)
class AddException:
    brand: Brand
    text: str

    def apply(self, outcome: Outcome) -> None:
        brand = _current(self.brand)
        in_any_case = tuple(matching.Alias(name.text, False) for name in brand.rules().aliases)
        if not matching.Matcher([matching.BrandRules(brand.slug, in_any_case)]).mentions(self.text):
            raise UserError(f"“{self.text}” holds no name of {brand}, so it would change nothing.")
        if not _add_exception_if_new(brand, self.text):
            raise UserError(f"“{self.text}” is already an exception of {brand}.")
        _check_exceptions(brand)


@dataclass(frozen=True)
class MakeStrict:
    """Count this name or alias only where the text uses it as a name."""

    brand: Brand
    text: str

    def apply(self, outcome: Outcome) -> None:
        if not set_strict(_current(self.brand), self.text, True):
            raise UserError(f"“{self.text}” is already strict, or is no longer a name of {self.brand}.")


@dataclass(frozen=True)
class Rename:
    """The slug stays, and the old name becomes an alias with the rules that it had."""

    brand: Brand
    name: str
    case_sensitive: bool | None = None
    strict: bool = False

    def apply(self, outcome: Outcome) -> None:
        brand = _current(self.brand)
        if self.name == brand.name:
            raise UserError(f"{brand} already has that name.")
        old = matching.Alias(brand.name, brand.case_sensitive, brand.strict)
        brand.name, brand.case_sensitive, brand.strict = self.name, self.case_sensitive, self.strict
        if promoted := brand.aliases.filter(text=self.name).first():
            if self.case_sensitive is None:
                brand.case_sensitive = promoted.case_sensitive
            brand.strict |= promoted.strict
            promoted.delete()
        brand.save()
        _add_alias_if_new(brand, old)
        _drop_exceptions_equal_to_a_name(brand)


@dataclass(frozen=True)
class SetDomain:
    """An override is about one store, so it ends with the old domain."""

    brand: Brand
    domain: str

    def apply(self, outcome: Outcome) -> None:
        brand = _current(self.brand)
        if self.domain == brand.domain:
            raise UserError(f"{brand} already has that domain.")
        brand.move_to(self.domain)
        brand.save()


@dataclass(frozen=True)
class OverrideVerdict:
    """An override has no reason but the change's own. An empty verdict ends it."""

    brand: Brand
    verdict: str

    def apply(self, outcome: Outcome) -> None:
        brand = _current(self.brand)
        if self.verdict and not outcome.reason:
            raise UserError("Overriding a verdict needs a public reason.")
        brand.verdict_override, brand.override_reason = self.verdict, outcome.reason if self.verdict else ""
        brand.save()
        outcome.needs_reason |= bool(self.verdict)


@dataclass(frozen=True)
class SaveBrand:
    """Make a brand, or a new one, exactly this."""

    brand: Brand | None
    name: matching.Alias
    domain: str
    verdict: str | None  # None leaves the override alone, unless the domain changes
    aliases: Sequence[matching.Alias]
    exceptions: Sequence[str]
    confirmed: Sequence[str]
    industries: Sequence[Industry]

    def apply(self, outcome: Outcome) -> None:
        name = self.name
        brand = _current(self.brand) if self.brand else new_brand(name.text)
        if brand.name == name.text:
            brand.case_sensitive, brand.strict = name.case_sensitive, name.strict
        brand.move_to(self.domain)
        brand.save()
        brand.aliases.exclude(text__in=[alias.text for alias in self.aliases]).delete()
        for alias in self.aliases:
            rules = {"case_sensitive": alias.case_sensitive, "strict": alias.strict}
            brand.aliases.update_or_create(text=alias.text, defaults=rules)
        for rows, texts in ((brand.exceptions, self.exceptions), (brand.confirmed_phrases, self.confirmed)):
            rows.exclude(text__in=texts).delete()
            for text in texts:
                rows.get_or_create(text=text)
        brand.listings.exclude(industry__in=self.industries).delete()
        for industry in self.industries:
            brand.listings.get_or_create(industry=industry)
        if brand.name != name.text:
            Rename(brand, name.text, name.case_sensitive, name.strict).apply(outcome)
        if self.verdict is not None:
            OverrideVerdict(brand, self.verdict).apply(outcome)
        outcome.brand = _current(brand)
        _check_exceptions(outcome.brand)


@dataclass(frozen=True)
class Merge:
    """The survivor takes the brands' names, exceptions and industries, but no past results."""

    brands: Sequence[Brand]
    into: Brand

    def apply(self, outcome: Outcome) -> None:
        survivor = _current(self.into)
        for brand in map(_current, self.brands):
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


@dataclass(frozen=True)
class Unlist:
    """Take brands out of all their industries."""

    brands: Sequence[Brand]

    def apply(self, outcome: Outcome) -> None:
        Listing.objects.filter(brand__in=self.brands).delete()


@dataclass(frozen=True)
class Delete:
    """The database refuses this for a row that a window or the public log refers to."""

    rows: Sequence[Brand | Industry]

    def apply(self, outcome: Outcome) -> None:
        for row in self.rows:
            row.delete()


@dataclass(frozen=True)
class SetQuestions:
    """Replace an industry's questions with these (text, form) pairs."""

    industry: Industry
    questions: Sequence[tuple[str, str]]

    def apply(self, outcome: Outcome) -> None:
        keys = [question_key(text) for text, _ in self.questions]
        for number, (text, _) in enumerate(self.questions):
            if keys[number] in keys[:number]:
                outcome.warnings.append(f"“{text}” repeats an earlier question, so it was left out.")
        if version := set_questions(industry=self.industry, questions=self.questions):
            outcome.counts["question sets added"] += 1
            if (count := version.items.count()) != USUAL_QUESTIONS:
                outcome.warnings.append(
                    f"{self.industry.slug} has {count_of(count, 'question')}, not the usual"
                    f" {USUAL_QUESTIONS}. Its pages will say so."
                )


@dataclass(frozen=True)
class SaveIndustry:
    """Set these fields of an industry, or of a new one, and its questions if any are given."""

    industry: Industry | None
    values: Mapping[str, Any]
    questions: Sequence[tuple[str, str]] = ()

    def apply(self, outcome: Outcome) -> None:
        industry = Industry.objects.get(pk=self.industry.pk) if self.industry else Industry()
        old_name = industry.name
        values = dict(self.values)
        panel = values.pop("panel", None)
        for name, value in values.items():
            setattr(industry, name, value)
        public = Industry.objects.filter(private=False)
        is_newly_named = industry.name != old_name and not industry.private
        if is_newly_named and (other := namesake_of(industry, among=public)):
            raise UserError(
                f"There is already an industry called {other} ({other.slug}). Choose another name and slug."
            )
        industry.save()
        if panel is not None:
            industry.panel.set(panel)
        if self.questions:
            SetQuestions(industry, self.questions).apply(outcome)
        outcome.industries.append(industry)


@dataclass(frozen=True)
class Reword:
    """Give an entry of the public log the change's reason, and with it the override that the entry set."""

    entry: Change

    def apply(self, outcome: Outcome) -> None:
        entry = Change.objects.get(pk=self.entry.pk)
        old, entry.reason = entry.reason, outcome.reason
        entry.save(update_fields=["reason"])
        history.note(entry, f"Why: “{old}” → “{entry.reason}”.")
        brand, replaced = entry.brand.merged_into or entry.brand, {old}
        if brand.override_reason == old or log.entry_of_override(brand) == entry:
            replaced.add(brand.override_reason)
            outcome.messages.append(f"The page for {brand} has the new words too.")
        family = [brand.pk, entry.brand_id]
        Brand.objects.filter(pk__in=family, override_reason__in=replaced).update(override_reason=entry.reason)
        if others := Change.objects.filter(reason=old).exclude(pk=entry.pk).count():
            outcome.warnings.append(
                f"The old words are still in {count_of(others, 'other entry')}. Search the log to find them."
            )
        copies = RosterEntry.objects.filter(brand__in=family, override_reason__in=replaced)
        windows = Window.objects.filter(pk__in=copies.values("window")).exclude(
            status=Window.Status.ABANDONED
        )
        if count := windows.count():
            outcome.warnings.append(
                f"The old words stay in the downloads of {count_of(count, 'window')}, which never change."
            )
