"""Tags and filters of the stability pages, and the sections that they add to other pages."""

from collections import Counter
from typing import Any

from django import template
from django.utils.safestring import SafeString

from index.method.tally import one_decimal, round_half_up
from index.models import Industry, RosterEntry
from shortlist.site import charts
from stability import report_text, reports, samples
from stability.analysis.records import CAUTIONED, GENERIC, ONE_OF_MANY, TOP_CHOICE
from stability.models import Label, Study

register = template.Library()
register.filter(report_text.in_100)
register.filter(report_text.verdict)
register.filter(report_text.difference)

KINDS = {
    TOP_CHOICE: "Top choice",
    ONE_OF_MANY: "Shortlisted with others",
    GENERIC: "Only mentioned",
    CAUTIONED: "Cautioned against",
}
WORDS_SHOWN = 5


@register.simple_tag
def rate_bar(rate: dict[str, Any]) -> SafeString:
    ends = [round_half_up(100 * rate[end], 1) for end in ("low", "high") if rate[end] is not None]
    return charts.bar(round_half_up(100 * rate["rate"], 1), ends)


@register.inclusion_tag("stability/brand.html")
def brand_labels(entry: RosterEntry, industry: Industry) -> dict[str, Any]:
    """The counts are the stored report's. The words are read now, since they may be withheld at any time."""
    report = reports.stored(industry)
    if not report or not (found := report["brands"].get(entry.slug)):
        return {}
    counts = {kind: found[kind] for kind in KINDS}
    counts[GENERIC] += found["unclassified"]
    total = sum(counts.values())
    quotable = Label.objects.filter(
        mention__entry__in=RosterEntry.objects.filter(
            brand=entry.brand_id, window__industry=industry, window__key__in=report["windows"]
        ),
        mention__answer__member__assistant__public=True,
    ).exclude(mention__answer__text="")
    rows = quotable.order_by("classifier_id").values_list("mention", "phrase", "caution")
    words = {mention: (phrase, caution) for mention, phrase, caution in rows}.values()
    return {
        "industry": industry,
        "name": entry.name,
        "windows": len(report["windows"]),
        "total": total,
        "kinds": [
            (KINDS[kind], times, one_decimal(100 * times, total or 1)) for kind, times in counts.items()
        ],
        "cautioned": counts[CAUTIONED],
        "use_cases": list(found["use_cases"].items())[:WORDS_SHOWN],
        "phrases": _commonest([phrase for phrase, _ in words]),
        "cautions": _commonest([caution for _, caution in words]),
    }


def _commonest(texts: list[str]) -> list[tuple[str, int]]:
    spellings = {text.casefold(): text for text in sorted(texts)}  # lower case sorts last, and so wins
    counts = Counter(text.casefold() for text in sorted(texts) if text)
    return [(spellings[text], times) for text, times in counts.most_common(WORDS_SHOWN)]


@register.inclusion_tag("stability/accuracy.html")
def matcher_accuracy() -> dict[str, Any]:
    return {"accuracy": samples.latest_accuracy()}


@register.inclusion_tag("stability/method.html")
def stability_method() -> dict[str, Any]:
    return {"studies": Study.objects.filter(public=True)}
