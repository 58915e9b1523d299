"""Erases what an assistant wrote, while the hashes, mentions and figures stay."""

import datetime

from django.db import transaction
from django.db.models import Case, JSONField, QuerySet, Value, When

from index import hooks
from index.findings.storing import forget
from index.locks import lock_assistants, lock_industries
from index.models import Answer, Assistant, CitedPage, Industry, NamedProduct, OwnCitation, Searches, Window
from index.search.indexing import index_industry


def windows_to_purge(before: datetime.date | None = None) -> QuerySet[Window]:
    """The windows that have ended. An unfinished window still needs its text, to count the mentions."""
    ended = Window.objects.filter(status__in=[Window.Status.PUBLISHED, Window.Status.ABANDONED])
    return ended.filter(date__lt=before) if before else ended


def purgeable(*, assistant: Assistant, before: datetime.date | None = None) -> QuerySet[Answer]:
    answers = Answer.objects.filter(member__assistant=assistant, window__in=windows_to_purge(before))
    return answers.exclude(text="")


@transaction.atomic
def purge(*, assistant: Assistant, before: datetime.date | None = None) -> int:
    """Erase the assistant's answers, and every copy that another app holds. Returns the number of answers."""
    lock_industries()
    lock_assistants()  # since the calls that quote the text are erased too
    hooks.text_purged(assistant=assistant, before=before)
    answers = purgeable(assistant=assistant, before=before)
    # A page that is cited again is read again.
    pages = CitedPage.objects.filter(
        industry__in=answers.filter(member__assistant__public=True).values("window__industry")
    )
    (pages.filter(requested_at__date__lt=before) if before else pages).delete()
    for derived in (Searches, NamedProduct, OwnCitation):
        derived.objects.filter(answer__in=answers).delete()
    # An answer from before cards were kept must not gain the field in its bundle.
    cards = Case(When(cards__isnull=False, then=Value([], JSONField())), output_field=JSONField())
    industries = list(Industry.objects.filter(pk__in=answers.values("window__industry")).order_by("pk"))
    count = answers.update(text="", citations=[], cards=cards, raw=None)
    for industry in industries:
        index_industry(industry)
        forget(industry)
    return count
