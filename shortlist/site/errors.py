from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from shortlist.site.page import BadParameter, Missing


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render(request, "400.html", {"reason": _reason(exception)}, status=400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render(request, "404.html", {"reason": _reason(exception)}, status=404)


def _reason(exception: Exception) -> str:
    """Returns the exception's message if it is one of ours. Django's are not written for readers."""
    return str(exception) if isinstance(exception, BadParameter | Missing) else ""
