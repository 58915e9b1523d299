"""A pilot puts a new industry's questions to one assistant, only to find brands for its first roster.

Its window is never published. It ends as abandoned, and discovery then reads its answers.
"""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.errors import UserError
from index.models import Assistant, Industry, PanelMember, Window
from index.models.windows import WindowQuerySet
from index.text.phrases import listed
from index.windows.publishing import lock_window
from scans import readiness, windows
from scans.calls import batches, money
from scans.discovery.models import Candidate
from scans.models import Batch
from scans.panel import choose_panel


def is_offered(industry: Industry) -> bool:
    return not (industry.private or industry.windows.in_use().exists() or _pilots(industry).exists())


def _pilots(industry: Industry) -> WindowQuerySet:
    return industry.windows.filter(kind=Window.Kind.PILOT)


def unfinished(industry: Industry) -> Window | None:
    return _pilots(industry).unfinished().first()


def is_being_read(industry: Industry) -> bool:
    """Whether a pilot may still add brands, so that the first roster should wait."""
    pilots = list(_pilots(industry))
    searching = Candidate.objects.named_in(*pilots).filter(status=Candidate.Status.SEARCHING)
    return bool(pilots) and (
        batches.under_way(Batch.objects.filter(window__in=pilots)).exists() or searching.exists()
    )


def assistant_for(industry: Industry) -> Assistant:
    """The cheapest assistant on the industry's panel. A UserError says why there can be no pilot."""
    if industry.private:
        raise UserError(
            f"{industry.slug} is private, so only staff choose its brands, and it needs no pilot."
        )
    if industry.windows.in_use().exists():
        raise UserError(
            f"{industry.slug} has a ranking, so it needs no pilot. `shortlist discover {industry.slug}` reads it."
        )
    return min(
        choose_panel(industry), key=lambda assistant: windows.estimate(industry, [assistant]).against_cap
    )


def require_possible(industry: Industry) -> None:
    if running := industry.windows.unfinished().first():
        raise UserError(f"{running} is unfinished. Let it end first.")
    estimate(industry)


def estimate(industry: Industry) -> money.Spend:
    return windows.estimate(industry, [assistant_for(industry)])


def describe(industries: Sequence[Industry]) -> str:
    """What pilots of these industries would do and cost."""
    assistants = listed(
        list(dict.fromkeys(assistant_for(industry).name for industry in industries)), joint="or"
    )
    return (
        f"A pilot asks {assistants} each question once, only to find brands that the roster lacks. It publishes"
        f" nothing, and is estimated at {sum(map(estimate, industries), money.Spend())}."
        f" {money.in_dollars(money.left_this_month())} is left under this month’s cap."
    )


@transaction.atomic
def start(*, industry: Industry) -> Window:
    assistant = assistant_for(industry)
    readiness.require_unpaused([assistant])
    window = lock_window(
        industry=industry,
        kind=Window.Kind.PILOT,
        started_at=timezone.now(),
        question_set=windows.questions_to_ask(industry),
        panel=[PanelMember.copy_of(assistant)],
        verdicts={},
        simulated=settings.SIMULATED,
    )
    # It leaves the day's key to the first ranking.
    window.key, window.sequence = f"pilot-{window.pk}", 0
    window.save()
    windows.add_asks(window, None, unattended=False)
    return window
