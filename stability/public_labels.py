"""A published window's labels, as the ranking and the open data give them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from index.models import Window
from index.models.catalog import lasting_id_of
from index.opendata import columns
from index.opendata.columns import Column
from index.opendata.tables import ANSWER_KEY, Row, Table
from stability.analysis.records import CAUTIONED, LABELS, SHORTLIST, TOP_CHOICE
from stability.models import Label


class LabelCounts(NamedTuple):
    """Numbers of answers, for one brand."""

    labeled: int = 0
    shortlisted: int = 0  # includes the top choices
    top_choice: int = 0
    cautioned_against: int = 0


def labels_of(window: Window) -> QuerySet[Label]:
    """Each mention's label from the newest classifier that read it. A withdrawn window has none."""
    if window.withdrawn:
        return Label.objects.none()
    newer = Label.objects.filter(mention=OuterRef("mention"), classifier__gt=OuterRef("classifier"))
    return Label.objects.filter(~Exists(newer), mention__answer__window=window)


def label_counts(window: Window, assistant: str = "") -> dict[str, LabelCounts]:
    """Returns the counts by brand slug, for all assistants or for the one with this slug."""
    labels = labels_of(window)
    if assistant:
        labels = labels.filter(mention__answer__member__slug=assistant)
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for slug, kind in labels.values_list("mention__entry__slug", "kind"):
        kinds[slug][kind] += 1
    return {
        slug: LabelCounts(own.total(), sum(own[kind] for kind in SHORTLIST), own[TOP_CHOICE], own[CAUTIONED])
        for slug, own in kinds.items()
    }


def _rows(window: Window) -> Iterator[Row]:
    stored = (
        labels_of(window)
        .annotate(
            question_id=lasting_id_of("mention__answer__question"),
            is_public=Q(mention__answer__member__assistant__public=True) & ~Q(mention__answer__text=""),
        )
        .order_by("question_id", "mention__answer__member_id", "mention__position")
        .values(
            *("question_id", "is_public", "kind", "use_case", "phrase", "caution", "model"),
            assistant=F("mention__answer__member__slug"),
            brand=F("mention__entry__name"),
            slug=F("mention__entry__slug"),
            pinned_model=F("classifier__model"),
        )
    )
    for label in stored:
        yield {
            **label,
            "label": label["kind"],
            "shortlisted": label["kind"] in SHORTLIST,
            "best_for": label["phrase"] if label["is_public"] else "",
            "caution": label["caution"] if label["is_public"] else "",
            "labeled_by": label["model"] or label["pinned_model"],
        }


TABLE = Table(
    "labels",
    "A row for each mention that a model has labeled, outside withdrawn windows. No score depends on these.",
    (
        *columns.ANSWER,
        *columns.BRAND,
        Column("label", "string", "The model’s reading. Empty if it skipped the brand.", True, LABELS),
        Column("shortlisted", "boolean", "Whether the label is top_choice or one_of_many."),
        Column(
            "use_case", "string", "The industry’s use case that it is said to be best for.", optional=True
        ),
        Column(
            "best_for", "string", "The answer’s words for that. Empty unless it is public.", optional=True
        ),
        Column(
            "caution", "string", "The answer’s reason to avoid it. Empty unless it is public.", optional=True
        ),
        Column("labeled_by", "string", "The model that gave the label."),
    ),
    _rows,
    (*ANSWER_KEY, "slug"),
    refers_to=["mentions"],
)
