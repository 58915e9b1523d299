"""Compares brands before and after a change, and describes the differences for the public log."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from index.method.matching import Alias, BrandRules
from index.method.names import is_case_sensitive
from index.models import Industry, Verdict
from index.models.catalog import BrandQuerySet

_AS_A_NAME = "only where the text uses it as a name"


@dataclass(frozen=True)
class BrandState:
    rules: BrandRules
    domain: str
    override: str
    override_reason: str
    industries: frozenset[Industry]
    merged_into: str  # the survivor's name

    @property
    def name(self) -> str:
        return self.rules.aliases[0].text


@dataclass(frozen=True)
class Edit:
    brand_id: int
    before: BrandState | None
    after: BrandState
    lines: tuple[str, ...]

    @property
    def industries(self) -> frozenset[Industry]:
        return self.after.industries | (self.before.industries if self.before else frozenset())


def states(brands: BrandQuerySet) -> dict[int, BrandState]:
    rows = brands.with_rules().select_related("merged_into").prefetch_related("listings__industry")
    return {
        brand.pk: BrandState(
            rules=brand.rules(),
            domain=brand.domain,
            override=brand.verdict_override,
            override_reason=brand.override_reason if brand.verdict_override else "",
            industries=frozenset(listing.industry for listing in brand.listings.all()),
            merged_into=brand.merged_into.name if brand.merged_into else "",
        )
        for brand in rows
    }


def edits_between(before: Mapping[int, BrandState], after: Mapping[int, BrandState]) -> list[Edit]:
    changed = [(pk, before.get(pk), state) for pk, state in after.items() if before.get(pk) != state]
    edits = [Edit(pk, old, new, tuple(_lines(old, new))) for pk, old, new in changed]
    return [edit for edit in edits if edit.lines]


def _lines(old: BrandState | None, new: BrandState) -> Iterator[str]:
    if new.merged_into:
        yield f"Merged into {new.merged_into}."
        return
    if old is None:
        old = BrandState(BrandRules("", new.rules.aliases[:1]), new.domain, "", "", frozenset(), "")
    if old.name != new.name:
        yield f"Renamed from {old.name} to {new.name}."
    for verb, industries in (
        ("Added to", new.industries - old.industries),
        ("Removed from", old.industries - new.industries),
    ):
        yield from sorted(f"{verb} {industry}." for industry in industries)
    yield from _rule_lines(old.rules, new.rules)
    if old.domain != new.domain:
        yield f"Its domain is now {new.domain or 'unknown'}{f', not {old.domain}' if old.domain else ''}."
    if new.override and (old.override, old.override_reason) != (new.override, new.override_reason):
        yield f"Staff set its store’s verdict to “{Verdict(new.override).label}”."
    elif old.override and not new.override:
        yield "The store check decides its verdict again."


def _rule_lines(old: BrandRules, new: BrandRules) -> Iterator[str]:
    was, now = ({alias.text: _how_it_counts(alias) for alias in rules.aliases} for rules in (old, new))
    for text, how in now.items():
        if was.get(text) == _AS_A_NAME != how:
            yield f"“{text}” now counts even where it may be an ordinary word, {how}."
        elif text in was and was[text] != how:
            yield f"“{text}” now counts {how}."
        elif text not in was and text != new.aliases[0].text:
            yield f"“{text}” now counts as a mention, {how}."
    renamed = old.aliases[0].text != new.aliases[0].text
    for text in [alias.text for alias in old.aliases[renamed:] if alias.text not in now]:
        yield f"“{text}” no longer counts as a mention."
    for text in new.exceptions:
        if text not in old.exceptions:
            yield f"It no longer counts inside the words “{text}”."
    for text in old.exceptions:
        if text not in new.exceptions:
            yield f"It counts again inside the words “{text}”."


def _how_it_counts(alias: Alias) -> str:
    exact = is_case_sensitive(alias.text) if alias.case_sensitive is None else alias.case_sensitive
    if alias.strict:
        return _AS_A_NAME
    return "only with exactly these capitals" if exact else "whatever its capitals"
