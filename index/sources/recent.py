"""Loads the answers of an industry's recent windows, without their text, in two queries."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

from index.catalog.lookup import survivor
from index.method.bundle_types import SourceData
from index.method.questions import latest_spellings
from index.models import Answer, Brand, Mention, RosterEntry, Window

RECENT = 4  # windows


class NamedBrand(NamedTuple):
    id: int
    slug: str
    name: str


@dataclass(frozen=True, slots=True)
class RecentAnswer:
    """`cited`, `retrieved` and `queries` are empty unless the answer is public."""

    window: Window
    question_id: int
    question: str  # in its latest spelling
    assistant: str  # its slug
    assistant_name: str
    is_public: bool
    brands: list[NamedBrand]
    cited: list[SourceData]
    retrieved: list[SourceData]  # search results that it did not cite
    queries: list[str]

    def names(self, own: Collection[int]) -> bool:
        return any(brand.id in own for brand in self.brands)

    def leaves_out(self, own: Collection[int]) -> bool:
        """Whether it names a rival and not this brand."""
        return bool(self.brands) and not self.names(own)


def recent_windows(last: Window, *, own: Collection[int] = (), count: int = RECENT) -> dict[Window, str]:
    """Return the public windows up to `last`, oldest first.

    With `own`, only those that tracked that brand, each with the slug that the brand had there.
    """
    earlier = Q(date__lt=last.date) | Q(date=last.date, sequence__lte=last.sequence)
    entries = RosterEntry.objects.filter(window=OuterRef("pk"), brand__in=own)
    slug = Subquery(entries.order_by("-result__mentions").values("slug")[:1]) if own else Value("")
    usable = last.industry.windows.published().filter(Q(withdrawal=None) | Q(pk=last.pk))
    latest: Any = usable.filter(earlier).newest_first().annotate(slug=slug)[:count]
    return {window: window.slug for window in reversed(latest) if window.slug is not None}


def absorbed_by(brand: Brand) -> list[Brand]:
    """Return every brand that was merged into this one, directly or not."""
    found: list[Brand] = []
    merged = [brand]
    while merged := list(Brand.all_objects.filter(merged_into__in=merged)):
        found += merged
    return found


def ids_of(brand: Brand) -> set[int]:
    """Return the id of every brand that is now one with this brand."""
    brand = survivor(brand)
    return {member.pk for member in (brand, *absorbed_by(brand))}


def group_by_question(answers: Iterable[RecentAnswer]) -> dict[str, list[RecentAnswer]]:
    """Group the answers by their question's text, largest group first."""
    grouped = defaultdict(list)
    for answer in answers:
        grouped[answer.question].append(answer)
    return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))


def answers_in(windows: Sequence[Window]) -> list[RecentAnswer]:
    """Return the windows' answers, newest window first."""
    by_id = {window.pk: window for window in windows}
    brands = _brands_by_answer(windows)
    rows = (
        Answer.objects.filter(window__in=windows)
        .annotate(is_shown=Q(member__assistant__public=True) & ~Q(text=""))
        .order_by("-window__date", "-window__sequence", "question_id", "member_id")
        .values_list(
            *("pk", "window", "question", "question__text", "member__slug", "member__name"),
            *("is_shown", "citations", "searches__queries"),
        )
    )
    spellings = latest_spellings(reversed([question for _, _, _, question, *_ in rows]))
    answers = []
    for pk, window, question_id, question, slug, name, is_public, citations, queries in rows:
        sources = citations if is_public else []
        answers.append(
            RecentAnswer(
                window=by_id[window],
                question_id=question_id,
                question=spellings[question],
                assistant=slug,
                assistant_name=name,
                is_public=is_public,
                brands=brands[pk],
                cited=[source for source in sources if not source.get("retrieved")],
                retrieved=[source for source in sources if source.get("retrieved")],
                queries=queries if is_public and queries else [],
            )
        )
    return answers


def _brands_by_answer(windows: Sequence[Window]) -> dict[int, list[NamedBrand]]:
    """Return the brands that each answer names. A merged brand appears as the one that absorbed it."""
    current = [
        Coalesce(f"entry__brand__merged_into__{field}", f"entry__brand__{field}")
        for field in NamedBrand._fields
    ]
    brands: dict[int, list[NamedBrand]] = defaultdict(list)
    for answer, *fields in Mention.objects.filter(answer__window__in=windows).values_list("answer", *current):
        if (brand := NamedBrand(*fields)) not in brands[answer]:
            brands[answer].append(brand)
    return brands
