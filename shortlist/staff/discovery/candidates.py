"""The admin's review queue for proposed brand names."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import format_html

from index.catalog.changes import Edit
from index.errors import UserError
from index.models import Brand
from index.text.excerpts import sentence_at
from index.text.phrases import listed
from scans.discovery import review
from scans.discovery.models import Candidate, Sighting
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import IndustryFilter, industry_label, is_deleting_industry, page
from shortlist.staff.catalog.previews import Preview, report
from shortlist.staff.refreshing import Refreshing

MAX_SENTENCES = 12


def _keep_spelling_field() -> forms.BooleanField:
    return forms.BooleanField(
        label="Also count the answers’ spelling",
        required=False,
        initial=True,
        help_text="If you change the name above, the proposed one is kept as an alias.",
    )


class BrandForm(forms.Form):
    name = forms.CharField(max_length=100)
    domain = forms.CharField(
        max_length=500, required=False, help_text="The brand’s own store. Without one, it is not ranked."
    )
    keep_spelling = _keep_spelling_field()


class AliasForm(forms.Form):
    text = forms.CharField(label="Alias", max_length=100)
    brand = forms.ModelChoiceField(Brand.objects.none(), label="Of", empty_label="Choose a brand")
    strict = forms.BooleanField(
        required=False,
        help_text="Count it only where the text uses it as a name. Use this for a common word.",
    )
    keep_spelling = _keep_spelling_field()

    def __init__(self, candidate: Candidate, data: Any) -> None:
        brands = Brand.objects.listed_in(candidate.industry)
        parent = brands.filter(name=candidate.parent).first()
        super().__init__(data, initial={"text": candidate.name, "brand": parent, "strict": candidate.strict})
        self.fields["brand"].queryset = brands  # type: ignore[attr-defined]


class StatusFilter(admin.SimpleListFilter):
    """Filters by status, and defaults to the names that await review."""

    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Candidate.Status.choices, ("all", "All")]

    def value(self) -> str:
        return super().value() or Candidate.Status.REVIEW

    def choices(self, changelist: Any) -> Iterator[Any]:
        return iter(list(super().choices(changelist))[1:])  # without Django's own "All"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Candidate]) -> QuerySet[Candidate]:
        return queryset if self.value() == "all" else queryset.filter(status=self.value())


def _sightings(candidate: Candidate) -> QuerySet[Sighting]:
    quotable = candidate.sightings.exclude(answer__text="").select_related("answer")
    return quotable.defer("answer__raw", "answer__citations").order_by("-answer__window", "answer")


def _highlighted_sentence(sighting: Sighting | None) -> str:
    if not sighting:
        return "Its answers were purged."
    sentence = sentence_at(sighting.answer.text, sighting.start, sighting.end)
    return format_html("{}<mark>{}</mark>{}", sentence.before, sentence.match, sentence.after)


@admin.register(Candidate)
class CandidateAdmin(Refreshing[Candidate], ActionButtons[Candidate]):
    list_display = ["name", "named", "in_industry", "example"]
    list_filter = [StatusFilter, ("industry", IndustryFilter)]
    list_select_related = ["industry__client"]
    list_per_page = 30
    search_fields = ["name", "domain"]
    show_facets = admin.ShowFacets.NEVER
    actions = ["reject", "accept"]

    class Media:
        css = {"all": ["discovery/admin.css"]}

    def is_waiting(self, rows: list[Candidate]) -> bool:
        # A name reaches the queue once the search for its store ends, so it may not be among the rows yet.
        return Candidate.objects.filter(status=Candidate.Status.SEARCHING).exists()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Allowed only when deleting its industry, because a deleted rejection would be proposed again.
        return is_deleting_industry(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Proposed names", **(extra_context or {})})

    @admin.display(description="Industry", ordering="industry")
    def in_industry(self, candidate: Candidate) -> str:
        return industry_label(candidate.industry)

    @admin.display(description="In an answer")
    def example(self, candidate: Candidate) -> str:
        is_waiting = candidate.status == Candidate.Status.REVIEW
        why = candidate.reason if is_waiting else candidate.get_status_display()
        facts = " · ".join(filter(None, [candidate.domain, why]))
        return format_html(
            '{}<div class="why">{}</div>', _highlighted_sentence(_sightings(candidate).first()), facts
        )

    @admin.action(description="Reject", permissions=["change"])
    @only_if(review.require_rejectable)
    def reject(self, request: HttpRequest, queryset: QuerySet[Candidate]) -> None:
        self.apply_to_each(request, queryset, lambda candidate: _reject(request, candidate))

    @admin.action(description="Accept as brands, with the domains shown", permissions=["change"])
    @only_if(review.require_unaccepted)
    def accept(self, request: HttpRequest, queryset: QuerySet[Candidate]) -> HttpResponse | None:
        if near_misses := queryset.filter(kind=Candidate.Kind.ALIAS):
            names = listed([miss.name for miss in near_misses])
            messages.error(
                request, f"Open {names} to decide, since each may be another name for a listed brand."
            )
            return None
        chosen, preview = list(queryset), Preview(request, reason=review.ALIAS_REASON)
        try:
            outcome = preview.attempt(
                review.JoinAll(chosen, request.user), about=[row.industry for row in chosen]
            )
        except UserError as error:
            messages.error(request, str(error))
            return None
        if not outcome.messages:  # none of them can join
            for refusal in outcome.warnings:
                messages.error(request, refusal)
        elif not outcome.saved:
            return preview.page(
                self, outcome, title="Accept these names?", button="Accept", lines=outcome.messages
            )
        else:
            accepted = Candidate.objects.filter(pk__in=[row.pk for row in chosen], decided_by=request.user.pk)
            for candidate in accepted.filter(status__in=review.ACCEPTED):
                self.log_change(request, candidate, f"Accepted for {candidate.brand}.")
            report(request, outcome)
        return None

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_decide = self.has_change_permission(request)
        if not (may_decide if request.method == "POST" else self.has_view_permission(request)):
            raise PermissionDenied
        candidate = get_object_or_404(Candidate, pk=object_id if object_id.isdecimal() else None)
        decision = request.POST.get("decision")
        brand_form = BrandForm(
            request.POST if decision == "brand" else None,
            initial={"name": candidate.name, "domain": candidate.domain},
        )
        alias_form = AliasForm(candidate, request.POST if decision == "alias" else None)
        edit: Edit | None = None
        if brand_form.is_valid():
            edit = review.Join(candidate, by=request.user, **brand_form.cleaned_data)
        elif alias_form.is_valid():
            edit = review.JoinAsAlias(candidate, by=request.user, **alias_form.cleaned_data)
        refusal, result = "", ""
        try:
            if edit:
                preview = Preview(request, reason=review.ALIAS_REASON)
                outcome = preview.attempt(edit, about=[candidate.industry])
                if not outcome.saved:
                    title = f"Accept “{candidate}”?"
                    return preview.page(self, outcome, title=title, button="Accept", lines=outcome.messages)
                (result,) = outcome.messages
            elif decision == "reject":
                result = _reject(request, candidate)
        except UserError as error:
            refusal = str(error)
        if result:
            self.log_change(request, candidate, result)
            messages.success(request, result)
            filters = request.GET.get("_changelist_filters")
            return redirect(
                reverse("admin:discovery_candidate_changelist") + (f"?{filters}" if filters else "")
            )

        sightings = _sightings(candidate).select_related(
            "answer__member", "answer__question", "answer__window"
        )
        context = {
            "title": candidate.name,
            "candidate": candidate,
            "sentences": [
                (_highlighted_sentence(sighting), sighting.answer) for sighting in sightings[:MAX_SENTENCES]
            ],
            "is_open": may_decide and candidate.status not in review.ACCEPTED,
            "brand_form": brand_form,
            "alias_form": alias_form,
            "refusal": refusal,
        }
        return page(self, request, "admin/discovery/candidate/review.html", **context)


def _reject(request: HttpRequest, candidate: Candidate) -> str:
    review.reject(candidate=candidate, by=request.user)
    return f"{candidate} is rejected."
