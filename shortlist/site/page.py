"""Helpers for every public page: its metadata, its query parameters, its window and its errors."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from index.catalog.catalog_rules import USUAL_QUESTIONS
from index.models import Window, audience
from shortlist.site.links import window_url
from shortlist.site.window_labels import caveats_over, dated

MAX_PARAMETER_LENGTH = 300
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


class BadParameter(BadRequest):
    """A 400 error whose message is shown to the reader."""


class Missing(Http404):
    """A 404 error whose message is shown to the reader."""


@dataclass(frozen=True)
class PageMeta:
    title: str
    description: str
    path: str = ""  # the canonical one; without it, search engines are asked to leave the page out
    image: str = field(default_factory=lambda: reverse("data:share"))
    simulated: bool = False
    data: dict[str, Any] | None = None  # JSON-LD


def show(request: HttpRequest, template: str, page: PageMeta, **context: Any) -> HttpResponse:
    if audience.private_industry():  # these are for search engines and previews, and would hold the secret
        page = replace(page, path="", image="", data=None)
    return render(request, template, {"page": page, **context})


def absolute(path: str) -> str:
    return f"{settings.SITE_URL}{path}"


def absolute_url(route: str, *arguments: object) -> str:
    return absolute(reverse(route, args=arguments))


def parameter(request: HttpRequest, name: str) -> str:
    return checked(name, request.GET.get(name, ""))


def checked(name: str, value: str) -> str:
    if len(value) > MAX_PARAMETER_LENGTH:
        raise BadParameter(f"“{name}” may have at most {MAX_PARAMETER_LENGTH} characters.")
    if _CONTROL.search(value):
        raise BadParameter(f"“{name}” contains a character that is not text.")
    return " ".join(value.split())


def choice(request: HttpRequest, name: str, allowed: Collection[str]) -> str:
    """Returns a query parameter that must be one of `allowed`, or an empty string if it is absent."""
    value = parameter(request, name)
    if value and value not in allowed:
        raise Missing(f"This page has no such {name}.")
    return value


def public_window(slug: str, key: str) -> Window:
    windows = (
        Window.objects.on_record()
        .filter(industry__slug=slug)
        .select_related("industry", "question_set", "withdrawal", "previous__withdrawal")
    )
    window = (windows.public().newest_first() if key == "latest" else windows.filter(key=key)).first()
    if not window:
        raise Missing("There is no published ranking at this URL.")
    return window


def published_in(window: Window) -> list[Window]:
    """Returns the industry's public windows, oldest first, loading only the fields for links and labels.

    A withdrawn window is among them only on its own pages.
    """
    windows = window.industry.windows.on_record().filter(Q(withdrawal=None) | Q(pk=window.pk))
    return list(windows.only("industry", "key", "date", "sequence").order_by("date", "sequence"))


def window_page(
    window: Window, title: str, description: str, path: str, data: dict[str, Any] | None = None
) -> PageMeta:
    image = window_url("data:share", window)
    if window.withdrawn:
        return PageMeta(
            f"Withdrawn: {title}, {dated(window)}", window.withdrawn.reason, simulated=window.simulated
        )
    return PageMeta(f"{title}, {dated(window)}", description, path, image, window.simulated, data)


def window_context(
    window: Window,
    section: str,
    question_count: int = USUAL_QUESTIONS,
    url_in: Callable[[Window], str] | None = None,
    covers: Sequence[Window] = (),
) -> dict[str, Any]:
    """Returns the context for window.html. `section` is the route name of the current tab.

    `url_in` gives the date picker this page's URL in another window, with what the reader has chosen.
    A page whose figures come from several windows passes them as `covers`, and gets the caveats of them all.
    """
    windows = published_in(window)
    return {
        "window": window,
        "industry": window.industry,
        "windows": windows,
        "picker": [(window, url_in(window) if url_in else window_url(section, window)) for window in windows],
        "section": section,
        "question_count": question_count,
        "caveats": caveats_over(covers or [window], question_count),
    }


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render(request, "400.html", {"reason": _reason(exception)}, status=400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render(request, "404.html", {"reason": _reason(exception)}, status=404)


def _reason(exception: Exception) -> str:
    """Returns the exception's message if it is one of ours. Django's are not written for readers."""
    return str(exception) if isinstance(exception, BadParameter | Missing) else ""
