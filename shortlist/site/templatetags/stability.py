"""Tags and filters of the stability pages, and the sections that they add to other pages."""

from collections import Counter

from django import template
from django.utils.safestring import SafeString

from index.method.tally import one_decimal, round_half_up
from index.models import Industry, RosterEntry, audience
from shortlist.site import charts
from stability import report_text, reports, samples
from stability.analysis.report_types import Rate
from stability.models import Label, Study

register = template.Library()
register.filter(report_text.in_100)
register.filter(report_text.has_interval)
register.filter(report_text.verdict)

WORDS_SHOWN = 5


@register.simple_tag
def rate_bar(rate: Rate) -> SafeString:
    ends = [round_half_up(100 * end, 1) for end in (rate["low"], rate["high"]) if end is not None]
    return charts.bar(round_half_up(100 * rate["rate"], 1), ends if report_text.has_interval(rate) else [])


@register.inclusion_tag("stability/brand.html")
def brand_labels(entry: RosterEntry, industry: Industry) -> dict[str, object]:
    """Show a brand's labels. Counts come from the report; quotes are read now, since they may be withheld."""
    report = reports.stored(industry)
    if not report or not (found := report["brands"].get(entry.slug)):
        return {}
    if industry.windows.filter(key__in=report["windows"], withdrawal__isnull=False).exists():
        return {}  # the report is being made anew without it
    counts = {
        "Top choice": found["top_choice"],
        "Shortlisted with others": found["one_of_many"],
        "Only mentioned": found["generic_mention"] + found["unclassified"],
        "Cautioned against": found["cautioned_against"],
    }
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
        "kinds": [(title, times, one_decimal(100 * times, total or 1)) for title, times in counts.items()],
        "shortlisted": found["top_choice"] + found["one_of_many"],
        "top_choice": found["top_choice"],
        "cautioned": found["cautioned_against"],
        "use_cases": list(found["use_cases"].items())[:WORDS_SHOWN],
        "phrases": _most_common([phrase for phrase, _ in words]),
        "cautions": _most_common([caution for _, caution in words]),
    }


def _most_common(texts: list[str]) -> list[tuple[str, int]]:
    spellings = {text.casefold(): text for text in sorted(texts)}  # lower case sorts last, and so wins
    counts = Counter(text.casefold() for text in sorted(texts) if text)
    return [(spellings[text], times) for text, times in counts.most_common(WORDS_SHOWN)]


@register.simple_tag
def latest_accuracy() -> samples.Accuracy | None:
    """The sample is of public answers, so it says nothing of a client's."""
    return None if audience.private_industry() else samples.latest_accuracy()


@register.inclusion_tag("stability/accuracy.html")
def matcher_accuracy() -> dict[str, object]:
    return {"accuracy": latest_accuracy()}


@register.inclusion_tag("stability/method.html")
def stability_method() -> dict[str, object]:
    return {"studies": [] if audience.private_industry() else Study.objects.filter(public=True)}
