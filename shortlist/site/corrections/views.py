"""The corrections form and the public log."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from index.catalog import log
from index.catalog.corrections.deciding import receive
from index.catalog.corrections.models import Change
from index.catalog.lookup import survivor
from index.models import Brand
from shortlist.site import ratelimit
from shortlist.site.corrections.forms import ReportForm
from shortlist.site.page import PageMeta, parameter, show

REPORTS_PER_HOUR = 5
ENTRIES_PER_PAGE = 25
DESCRIPTION = "Report a missing brand, a wrong name or a wrong store verdict, and see what has been changed."


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def corrections(request: HttpRequest) -> HttpResponse:
    status = 200
    if request.method != "POST":
        brand = Brand.objects.filter(slug=parameter(request, "brand")).first()
        form = ReportForm(
            initial={"kind": parameter(request, "kind"), "brand_name": survivor(brand).name if brand else ""}
        )
    elif request.POST.get("subject_line"):
        return redirect("correction_sent")  # so that a bot cannot tell it was caught
    elif not (form := ReportForm(request.POST)).is_valid():
        status = 400
    elif not ratelimit.allow(request, form="corrections", limit=REPORTS_PER_HOUR):
        form.add_error(
            None,
            f"We accept {REPORTS_PER_HOUR} reports an hour from one IP address. Please send this one later.",
        )
        status = 429
    else:
        receive(correction=form.instance)
        return redirect("correction_sent")

    changes = Change.objects.select_related("brand").prefetch_related("industries")
    listed = Paginator(changes, ENTRIES_PER_PAGE).get_page(parameter(request, "page"))
    page = PageMeta("Corrections", DESCRIPTION, reverse("corrections"))
    response = show(
        request, "corrections/page.html", page, form=form, listed=listed, entries=log.entries(list(listed))
    )
    response.status_code = status
    return response


@require_safe
def sent(request: HttpRequest) -> HttpResponse:
    return show(request, "corrections/sent.html", PageMeta("Thank you", DESCRIPTION))
