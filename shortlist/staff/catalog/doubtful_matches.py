"""The queue of doubtful matches."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404

from index.catalog import review_queues
from index.catalog.changes import Edit, change_catalog
from index.catalog.edits import AddException, MakeStrict
from index.errors import UserError
from index.method.names import fold
from index.models import Brand, Industry, audience
from index.text.phrases import count_of
from shortlist.site.fields import PhraseField
from shortlist.staff.base import industry_label, page
from shortlist.staff.catalog.previews import BrandChoice

PER_PAGE = 30


class DoubtForm(forms.Form):
    brand = BrandChoice()
    phrase = PhraseField()
    name = PhraseField(required=False)


def queue(model_admin: admin.ModelAdmin[Any], request: HttpRequest) -> HttpResponse:
    if not model_admin.has_change_permission(request):
        raise PermissionDenied
    client = None
    if (pk := request.GET.get("client")) is not None:
        client = get_object_or_404(Industry, private=True, pk=pk[:18] if pk.isdecimal() else None)
    if request.method == "POST":
        with audience.of(client):
            _decide(request)
        return HttpResponseRedirect(request.get_full_path())
    with audience.of(client):
        listed = Paginator(review_queues.doubts(), PER_PAGE).get_page(request.GET.get("page"))
    title = f"Doubtful matches in {industry_label(client)}" if client else "Doubtful matches"
    return page(model_admin, request, "admin/doubts.html", title=title, listed=listed, client=client)


def _decide(request: HttpRequest) -> None:
    form: Any = DoubtForm(request.POST)
    form.fields["brand"].queryset = Brand.objects.filter(merged_into=None)  # the reader's
    try:
        if not form.is_valid():
            raise UserError("That match is no longer in the queue.")
        brand, phrase, name = (form.cleaned_data[field] for field in ("brand", "phrase", "name"))
        _require_in_queue(brand, phrase)
        if "strict" in request.POST:
            messages.success(request, _make_strict(brand, name))
        elif "except" in request.POST:
            messages.success(request, _add_exception(brand, phrase))
        else:
            messages.success(request, _confirm(brand, phrase))
    except UserError as error:
        messages.error(request, str(error))


def _require_in_queue(brand: Brand, phrase: str) -> None:
    if not any(
        doubt.brand == brand and fold(doubt.phrase) == fold(phrase) for doubt in review_queues.doubts()
    ):
        raise UserError(
            f"“{phrase}” has already left the queue, so nothing was changed. Open {brand} to see how it counts."
        )


def _make_strict(brand: Brand, name: str) -> str:
    effect = _apply(MakeStrict(brand, name), "The name is also common in ordinary writing.")
    return f"From the next window, “{name}” counts only where it is used as a name. {effect}"


def _add_exception(brand: Brand, phrase: str) -> str:
    effect = _apply(AddException(brand, phrase), "These are ordinary words, and not about the brand.")
    return f"“{phrase}” is an exception for {brand} from the next window. {effect}"


def _apply(edit: Edit, reason: str) -> str:
    lost = sum(preview.lost for preview in change_catalog(edit, reason=reason).previews)
    return f"In the latest answers, that would remove {count_of(lost, 'mention')}."


def _confirm(brand: Brand, phrase: str) -> str:
    brand.confirmed_phrases.get_or_create(text=phrase)
    return f"“{phrase}” still counts as {brand}, and has left the queue."
