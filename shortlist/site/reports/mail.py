"""The monthly report's email, and the page that stops it."""

import datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from index.models import Industry, audience
from index.sources.recent import ids_of
from scans.schedule import isolated
from shortlist.site.links import report_url
from shortlist.site.page import Missing, absolute
from shortlist.site.reports.opening import caveats_of, opening, title
from shortlist.site.security import private
from tracking import mailing
from tracking.models import Recipient
from tracking.months import Month, latest_results


def send_due() -> None:
    """With no mail server nothing is stored, so that setting one up later sends no old reports."""
    if not settings.SENDS_MAIL:
        return
    month = mailing.last_month()
    for industry in mailing.clients_due(month):
        with isolated(f"The monthly report of {industry} cannot be mailed", industry):
            mailing.send(industry=industry, month=month, letter=_letter(industry, month))


def _letter(industry: Industry, start: datetime.date) -> mailing.Letter | None:
    """None if none of the month's rankings tracked the client's brand."""
    if not industry.client:
        return None
    with audience.of(industry):
        own = ids_of(industry.client)
        if not (result := latest_results(own, start).get(industry.slug)):
            return None
        month = Month(result, own)
        paragraphs = [
            opening(month),
            *(f"{label}. {sentence}" for label, sentence in caveats_of(month)),
            f"Read or print the whole report:\n{absolute(report_url(industry.client, start))}",
            "Anyone who has that link can read all your reports, so share it with care.",
            settings.PUBLISHER,
        ]
    return mailing.Letter(title(month), "\n\n".join(filter(None, paragraphs)))


@private
@csrf_exempt  # a mail program posts here with no cookie, and the token is proof enough
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST stops the emails, since mail scanners open every link."""
    if not (recipient := Recipient.objects.filter(token=token).first()):
        raise Missing("This link is incomplete, or its address is no longer on the list.")
    if request.method == "POST":
        mailing.unsubscribe(token=token)
    return render(request, "report/unsubscribe.html", {"stopped": mailing.unsubscription_of(recipient)})
