from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.views.page import Page, show


@require_safe
def corrections(request: HttpRequest) -> HttpResponse:
    description = "How to report a missing brand, a wrong match or a wrong store verdict."
    return show(request, "corrections.html", Page("Corrections", description, "/corrections/"))
