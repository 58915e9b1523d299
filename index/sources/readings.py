"""What reading the cited pages says about one brand, and how often its own site is cited."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from django.db.models import Count, Q

from index.method.tally import one_decimal
from index.models import Answer, Brand, CitedPage, OwnCitation, RosterEntry, Window
from index.models.windows import text_hash
from index.sources.kinds import ASSISTANT, OWN, RIVAL, Kind
from index.sources.pooling import Pool, PooledPage
from index.sources.recent import RECENT, answers_in, ids_of, recent_windows
from index.sources.urls import page_of
from index.text.phrases import listed

HISTORY = 12  # windows
Verdict = Literal["names the brand", "does not", "could not be read", "not read"]


@dataclass(frozen=True)
class PageReading:
    page: PooledPage
    verdict: Verdict
    read_at: datetime | None
    rivals: list[str]  # the names of those that it names

    @property
    def names_only_rivals(self) -> bool:
        return self.verdict == "does not" and bool(self.rivals)

    @property
    def rivals_text(self) -> str:
        return listed(self.rivals, most=4)


class OwnShare(NamedTuple):
    window: Window
    cited: int
    answers: int  # the public ones

    @property
    def percent(self) -> float:
        return one_decimal(100 * self.cited, self.answers)


def key_of(url: str) -> str:
    page = page_of(url)
    return text_hash(page.key if page else url)


def readings(
    pool: Pool, roster: Iterable[RosterEntry], own: Collection[int], *, read_by: datetime | None = None
) -> list[PageReading]:
    """Return the cited pages that a brand could hope to be on. Those that name only its rivals come first.

    With `read_by`, each page has the reading that stood at that time.
    """
    pages = {key_of(page.url): page for page in pool.cited if page.kind not in (OWN, RIVAL, ASSISTANT)}
    if not pages:
        return []
    stored = CitedPage.objects.filter(industry=pool.windows[0].industry_id, key__in=list(pages)[:2000])
    rows = stored.exclude(read_at=None).defer("url", *([] if read_by else ["earlier"]))
    read = {row.key: row.as_read_by(read_by) if read_by else row for row in rows}
    names = {entry.brand_id: entry.name for entry in roster if entry.brand_id not in own}
    found = []
    for key, page in pages.items():
        row = read.get(key)
        if row is None or not (row.failure or any(brand in own for brand in row.looked_for)):
            found.append(PageReading(page, "not read", None, []))
        elif row.failure:
            found.append(PageReading(page, "could not be read", row.read_at, []))
        elif not (row.is_store and page.kind == Kind.EDITORIAL):  # the shop of a brand that we don't track
            verdict: Verdict = "names the brand" if any(brand in own for brand in row.named) else "does not"
            rivals = [names[brand] for brand in row.named if brand in names]
            found.append(PageReading(page, verdict, row.read_at, rivals))
    return sorted(
        found, key=lambda reading: (not reading.names_only_rivals, reading.verdict == "names the brand")
    )


def pages_naming_rivals(brand: Brand, last: Window, *, count: int = RECENT) -> list[PageReading]:
    """Return the pages that name a brand's rivals and not it, most cited first.

    They are among those cited where it was left out, in the `count` windows up to `last`.
    """
    own, roster = ids_of(brand), list(last.roster.only("window", "brand", "name", "domain"))
    windows = list(recent_windows(last, own=own, count=count))
    read = readings(Pool(windows, answers_in(windows), roster, own), roster, own)
    return [reading for reading in read if reading.names_only_rivals]


def own_shares(last: Window, own: Collection[int]) -> Sequence[OwnShare]:
    """Return how many public answers cited the brand's own site in each recent window, oldest first."""
    windows = list(recent_windows(last, own=own, count=HISTORY))
    public = Answer.objects.filter(~Q(text=""), member__assistant__public=True, window__in=windows)
    extracted = public.filter(window__extraction__done_at__isnull=False)
    answers = dict(extracted.values_list("window").annotate(Count("pk")))
    citing = OwnCitation.objects.filter(
        entry__window__in=windows, entry__brand__in=own, answer__member__assistant__public=True
    )
    cited = dict(citing.values_list("entry__window").annotate(Count("answer", distinct=True)))
    return [OwnShare(w, cited.get(w.pk, 0), answers[w.pk]) for w in windows if w.pk in answers]
