"""The public page about audits with its form, and the page on which a sender follows their request."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from audits import approvals
from audits.models import Audit, AuditRequest
from shortlist.site import ratelimit
from shortlist.site.audits.forms import AuditRequestForm
from shortlist.site.audits.privacy import private
from shortlist.site.page import Missing, PageMeta, show

REQUESTS_PER_HOUR = 3  # requests from one visitor
DESCRIPTION = "Find out whether AI assistants pick your product, why not, and what to fix."


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def ask(request: HttpRequest) -> HttpResponse:
    form, status = AuditRequestForm(request.POST if request.method == "POST" else None), 200
    if form.is_valid():
        if form.cleaned_data["fax"]:
            return show(request, "audits/asked.html", PageMeta("Your request", ""))
        if ratelimit.allow(request, form="audit", limit=REQUESTS_PER_HOUR):
            approvals.receive(request=form.instance)
            return redirect(form.instance)
        form.add_error(None, "You have sent several requests already. Please try again in an hour.")
        status = 429
    latest = {audit.product_id: audit for audit in Audit.objects.examples().order_by("id")}
    page = PageMeta("Audits", DESCRIPTION, reverse("audits"))
    response = show(request, "audits/ask.html", page, form=form, examples=list(latest.values()))
    response.status_code = status
    return response


@private
@require_safe
def asked(request: HttpRequest, token: str) -> HttpResponse:
    if not (sent := AuditRequest.objects.filter(token=token).select_related("audit").first()):
        raise Missing("There is no request at this URL.")
    path = sent.audit.path if sent.audit and sent.audit.token == sent.audit_token else ""
    return show(request, "audits/asked.html", PageMeta("Your request", ""), sent=sent, report_path=path)
