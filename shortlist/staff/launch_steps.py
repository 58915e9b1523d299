"""The steps left before a new installation is ready for the public."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from index.models import Industry, Window
from scans.alerts import recipients
from scans.panel import in_use


@dataclass(frozen=True)
class Step:
    title: str
    is_done: bool
    how: str  # text between backticks is a setting or a command
    route: str = ""

    def url(self) -> str:
        return reverse(f"admin:{self.route}") if self.route else ""


@dataclass(frozen=True)
class Launch:
    steps: list[Step]
    has_ranking: bool

    def left(self) -> int:
        return sum(not step.is_done for step in self.steps)


def launch() -> Launch:
    has_ranking = Window.objects.in_use().exists()
    steps = [
        Step(
            "Add an API key",
            bool(in_use()),
            "Put `OPENAI_API_KEY`, `PERPLEXITY_API_KEY`, `GEMINI_API_KEY` or `DATAFORSEO_API_KEY` in `.env`,"
            " and restart. Then try it with `shortlist doctor --live`.",
        ),
        Step(
            "Add an industry",
            Industry.objects.filter(listings__isnull=False, question_sets__isnull=False).exists(),
            "Upload a catalog file, draft one with a model, or run `shortlist load --starter`.",
            "index_industry_changelist",
        ),
        Step(
            "Publish the first ranking",
            has_ranking,
            "Open an industry and choose Scan now. You will see an estimate first.",
            "index_industry_changelist",
        ),
        Step(
            "Turn on the schedule",
            Industry.objects.filter(scheduled=True).exists(),
            "Open Industries and choose a plan that fits your budget, or check Scheduled on one industry.",
            "index_industry_changelist",
        ),
        Step("Name the publisher", bool(settings.PUBLISHER), "Set `SHORTLIST_PUBLISHER`, and restart."),
        Step(
            "Set the public URL",
            urlsplit(settings.SITE_URL).hostname not in ("127.0.0.1", "localhost", "::1"),
            "Set `SHORTLIST_SITE_URL`, and restart. Feeds, emails and citations link to it.",
        ),
        Step(
            "Get alerts",
            bool((settings.SENDS_MAIL and recipients()) or settings.ALERT_WEBHOOK),
            "Set `SHORTLIST_SMTP_URL` and give your account an email address, or set `SHORTLIST_ALERT_WEBHOOK`.",
        ),
    ]
    return Launch(steps, has_ranking)
