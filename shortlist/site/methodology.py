"""The methodology page."""

from collections import defaultdict
from collections.abc import Iterable

from django.conf import settings
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.catalog.catalog_rules import USUAL_QUESTIONS
from index.method import noise, trends
from index.method.matching import MATCHER_VERSION
from index.models import Assistant, Industry, PanelMember, QuestionSet, Window, audience
from index.text.phrases import listed
from scans.assistants.providers import APPS
from scans.windows import HOURS
from shortlist.site.page import PageMeta, show
from verification.models import VERDICT_STANDS
from verification.stores import RECHECK

DESCRIPTION = (
    "How the questions are asked, how brands are counted, and what the figures can and cannot tell you."
)


@require_safe
def methodology(request: HttpRequest) -> HttpResponse:
    windows = list(Window.objects.current())
    sets = QuestionSet.objects.filter(pk__in=[window.question_set_id for window in windows])
    is_client = bool(audience.private_industry())
    memberships = defaultdict(list)
    for member in PanelMember.objects.filter(window__in=windows, answer_count__gt=0):
        memberships[member.assistant_id].append(member)
    assistants = [
        {
            "assistant": assistant,
            "is_app": assistant.provider in APPS,
            "answers": sum(member.answer_count for member in members),
            "models": sorted({model for member in members for model in member.reported_models}),
            "search": _search(members) if members else "On" if assistant.search else "Off",
        }
        for assistant in Assistant.objects.all()
        if (members := memberships[assistant.pk]) or (assistant.enabled and not windows and not is_client)
    ]
    scheduled = Industry.objects.visible().active().filter(scheduled=True)
    cadences = list(scheduled.values_list("cadence_days", flat=True))
    return show(
        request,
        "methodology.html",
        PageMeta("Methodology", DESCRIPTION, reverse("methodology")),
        industry_count=len(windows),
        newest=max(windows, key=lambda window: window.date, default=None),
        answer_count=sum(window.answer_count for window in windows),
        imported=sum(window.kind == Window.Kind.IMPORT for window in windows),
        questions=_range(version.size for version in sets.annotate(size=Count("items"))) or USUAL_QUESTIONS,
        assistants=assistants,
        apps=[row["assistant"] for row in assistants if row["is_app"]],
        scheduled=len(cadences),
        cadence=_range(cadences),
        hold_below=settings.HOLD_BELOW,
        time_limit=HOURS,
        holds_expired=settings.HOLD_EXPIRED,
        attempts=settings.CALL_ATTEMPTS,
        recheck_days=round(RECHECK.total_seconds() / 86400),
        verdict_days=VERDICT_STANDS.days,
        matcher=MATCHER_VERSION,
        draws=f"{noise.DRAWS:,}",
        coverage=100 - 200 * noise.TAIL // noise.DRAWS,
        short_trend=_range(trends.SPANS["trend"]),
        long_trend=_range(trends.SPANS["long_trend"]),
        false_discoveries=round(100 * noise.FALSE_DISCOVERY_RATE),
    )


def _range(numbers: Iterable[int]) -> str:
    ordered = sorted(set(numbers))
    return " to ".join(map(str, ordered if len(ordered) < 2 else (ordered[0], ordered[-1])))


def _search(members: list[PanelMember]) -> str:
    return listed(sorted({_search_word(member) for member in members})).capitalize()


def _search_word(member: PanelMember) -> str:
    """An import does not record the setting, but its answers may say whether they searched."""
    if member.search is not None:
        return "on" if member.search else "off"
    if member.searched_count is None:
        return "unknown"
    return "on" if member.searched_count else "not used"
