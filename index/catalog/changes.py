"""The one way to change industries, questions, brands, aliases, listings and overrides."""

import hashlib
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from django.db import transaction
from django.db.models import Q

from index import hooks
from index.catalog import log, mention_previews, touched
from index.catalog.catalog_rules import check_rules, sort_questions
from index.catalog.changelog import BrandChange, CatalogRows, brand_changes, industry_lines, snapshots
from index.catalog.consequences import consequences
from index.catalog.corrections.models import Correction
from index.catalog.owners import Owners
from index.errors import UserError
from index.files.records import BrandRow
from index.integrity import history
from index.locks import lock_industries
from index.models import Brand, Industry, audience


@dataclass
class Outcome:
    """What a change did, or would do. Its rows exist in the database only if it was `saved`."""

    reason: str
    # The edit fills in these.
    industries: list[Industry] = field(default_factory=list)
    brand: Brand | None = None
    counts: Counter[str] = field(default_factory=Counter)
    messages: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    vetted: list[BrandRow] = field(default_factory=list)  # brands that are known to share a domain
    needs_reason: bool = False
    is_discovery: bool = False  # a brand that joins is announced by the next window, not by the log
    # `change_catalog` fills in these.
    changes: list[BrandChange] = field(default_factory=list)
    logged: list[BrandChange] = field(default_factory=list)  # as the public log words them
    industry_lines: list[str] = field(default_factory=list)
    has_consequences: bool = False  # some of the warnings are about more than what was typed
    saved: bool = False

    @property
    def lines(self) -> list[str]:
        brands = [f"{change.after.name}: {line}" for change in self.changes for line in change.lines]
        return self.industry_lines + brands

    @property
    def digest(self) -> str:
        """A preview and its confirmation have the same digest only if they make the same change."""
        return hashlib.sha256(repr((self.lines, self.warnings)).encode()).hexdigest()

    @cached_property
    def previews(self) -> list[mention_previews.Preview]:
        """The mentions gained and lost in each industry's latest answers."""
        return mention_previews.preview(self.changes)


class Edit(Protocol):
    def apply(self, outcome: Outcome) -> None:
        """Write the change, or raise a UserError. Only `change_catalog` and other edits call this."""


def lock_catalog() -> None:
    """Make changes take turns. Opening a window locks its industry too, so it gets all of a change or none."""
    lock_industries()


@transaction.atomic
def change_catalog(
    edit: Edit,
    *,
    reason: str = "",
    actor: Any = None,
    dry_run: bool = False,
    only_if: Callable[[Outcome], bool] = lambda outcome: True,
    correction: Correction | None = None,
) -> Outcome:
    """Apply the edit, check the rules, settle the review queues and write the public log.

    `reason` is public. Nothing is saved after a UserError, in a dry run, or if `only_if` refuses the outcome.
    It changes the reader's catalog, so call it under `audience.of(industry)` for a private industry.
    """
    lock_catalog()
    outcome, rows, owners = Outcome(reason), CatalogRows.read(Q(pk__in=[])), Owners.read()
    with history.acting_as(lambda: actor.pk) if actor else nullcontext(), touched.noting() as brands:
        edit.apply(outcome)
        owners.check()
        if own := audience.private_industry():
            for industry in Industry.objects.filter(pk=own.pk):  # unless the edit deleted it
                sort_questions(industry)
    before, after = snapshots(*touched.before_and_after(rows, brands))
    outcome.changes = brand_changes(before, after)
    outcome.industry_lines = [*industry_lines(before, after), *outcome.industry_lines]
    doubts = check_rules(
        brands={change.after.rules.slug: [] for change in outcome.changes if change.bears_on_matching},
        questions=dict.fromkeys(after.questions_since(before), ""),
    )
    found = consequences(before, after, outcome.vetted)
    outcome.warnings = list(dict.fromkeys([*outcome.warnings, *doubts, *found]))
    outcome.has_consequences = bool(found)
    outcome.logged = log.public_changes(
        outcome.changes, is_reported=bool(correction), is_discovery=outcome.is_discovery
    )
    outcome.needs_reason |= bool(outcome.logged)
    outcome.saved = not dry_run and only_if(outcome)
    if not outcome.saved:
        transaction.set_rollback(True)
    elif outcome.needs_reason and not reason:
        raise UserError("This change needs a reason, which the public will see.")
    else:
        log.write(outcome.logged, reason=reason, correction=correction)
        hooks.catalog_changed(changes=outcome.changes)
    return outcome
