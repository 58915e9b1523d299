"""The public page about audits with its form, and the page on which a sender follows their request."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from audits import approvals, pick_checks, products
from audits.models import Audit, AuditRequest
from index.catalog.lookup import survivor
from index.models import Brand
from shortlist.site import ratelimit
from shortlist.site.audits.forms import AuditRequestForm
from shortlist.site.page import Missing, PageMeta, parameter, show
from shortlist.site.security import private

REQUESTS_PER_HOUR = 3  # requests from one visitor
DESCRIPTION = "Find out whether AI assistants pick your product, why not, and what to fix."


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def ask(request: HttpRequest) -> HttpResponse:
    status = 200
    form = AuditRequestForm(request.POST) if request.method == "POST" else _blank_form(request)
    if form.is_valid():
        if form.cleaned_data["fax"]:
            return show(request, "audits/asked.html", PageMeta("Your request", ""))
        form.instance.fingerprint = _fingerprint(request, form)
        if earlier := approvals.already_sent(form.instance.fingerprint):
            return redirect(earlier)
        if ratelimit.allow(request, form="audit", limit=REQUESTS_PER_HOUR):
            return redirect(approvals.receive(request=form.instance))
        form.add_error(None, "You have sent several requests already. Please try again in an hour.")
        status = 429
    latest = {audit.product_id: audit for audit in Audit.objects.examples().order_by("id")}
    page = PageMeta("Audits", DESCRIPTION, reverse("audits"))
    response = show(
        request,
        "audits/ask.html",
        page,
        form=form,
        examples=list(latest.values()),
        accuracy=pick_checks.latest_accuracy(),
    )
    response.status_code = status
    return response


def _blank_form(request: HttpRequest) -> AuditRequestForm:
    """Return the form, filled in for the brand and industry that the URL names."""
    brand = Brand.objects.filter(slug=parameter(request, "brand")).first()
    if not brand:
        return AuditRequestForm()
    brand = survivor(brand)
    facts = products.facts_of(brand)
    if listing := brand.listings.filter(industry__slug=parameter(request, "industry")).first():
        facts["category"] = listing.industry.name.lower()
    return AuditRequestForm(initial=facts)


def _fingerprint(request: HttpRequest, form: AuditRequestForm) -> str:
    """Hash the form with its sender's browser, so that a stranger who types the same gets their own page."""
    sender = request.META.get("CSRF_COOKIE") or ratelimit.client_address(request)
    return salted_hmac("audit request", repr((sender, form.cleaned_data)), algorithm="sha256").hexdigest()


@private
@require_safe
def asked(request: HttpRequest, token: str) -> HttpResponse:
    if not (sent := AuditRequest.objects.filter(token=token).select_related("audit").first()):
        raise Missing("There is no request at this URL. If we replaced its link, see our latest email.")
    return show(
        request, "audits/asked.html", PageMeta("Your request", ""), sent=sent, sends_mail=settings.SENDS_MAIL
    )
