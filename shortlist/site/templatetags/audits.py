"""Tags and filters of an audit's report."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from audits import findings_text
from audits.coding.diffs import by_file
from audits.report_types import (
    RateData,
    Rates,
    Reason,
)
from index.method.tally import round_half_up
from index.text.phrases import count_of, listed
from shortlist.site.charts import bar
from shortlist.site.markdown import highlighted

register = template.Library()
register.filter(findings_text.percent)
register.filter(findings_text.brief)
register.filter(by_file)


@register.filter
def all_listed(names: list[str]) -> str:
    """Lists every name, without shortening the list to “and 3 others”."""
    return listed(names, most=len(names))


@register.filter
def all_small(rows: list[Rates]) -> bool:
    return len(rows) > 1 and all(row["picked"]["small"] for row in rows)


@register.filter
def change_verdict(verdict: str | None) -> str:
    return findings_text.CHANGES[verdict]


@register.filter
def where_given(reason: Reason) -> str:
    """Counts a reason's runs and its head-to-heads separately, as the rates do."""
    duels = len(reason["head_to_heads"])
    counts = {"run": len(reason["runs"]) - duels, "head-to-head": duels}
    return listed([count_of(count, noun) for noun, count in counts.items() if count])


@register.filter
def interval(rate: RateData) -> str:
    if rate["low"] is None or rate["high"] is None:
        return ""
    return f"{round_half_up(100 * rate['low']):.0f}–{round_half_up(100 * rate['high']):.0f}%"


@register.filter
def markdown(text: str) -> SafeString:
    return highlighted(text, [])


@register.simple_tag
def meter(rate: RateData) -> SafeString:
    """The share, its bar with the interval, and the counts."""
    if not rate["runs"]:
        return format_html('<span class="quiet">{}</span>', findings_text.percent(rate))
    share, low, high = (
        round_half_up(100 * (share or 0), 1) for share in (rate["rate"], rate["low"], rate["high"])
    )
    return format_html(
        '<div class="meter"><span>{}</span>{}<small>{}<span class="unseen">, interval {}</span></small></div>',
        *(findings_text.percent(rate), bar(share, (low, high)), findings_text.brief(rate), interval(rate)),
    )
