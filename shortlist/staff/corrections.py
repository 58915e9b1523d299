"""The admin pages for reported errors and the public log."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse

from index.catalog.changes import change_catalog
from index.catalog.corrections import deciding
from index.catalog.corrections.models import Change, Correction
from index.catalog.edits import Reword
from index.errors import UserError
from index.models import Industry, Verdict
from shortlist.site.fields import DomainField, PhraseField
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import Recorded, StaleCheckedAdmin, answered, confirmation, page
from shortlist.staff.catalog.previews import BrandChoice, Preview, ReasonForm, report
from verification.stores import standing_checks

Kind = Correction.Kind
TEXT_LABELS = {Kind.ALIAS: "Alias", Kind.NAME: "New name", Kind.BRAND: "Name", Kind.EXCEPTION: "Exception"}


class ReplyForm(forms.Form):
    reply = forms.CharField(
        label="Reply to the sender",
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="This is emailed to the sender and is not public.",
    )


class RemedyForm(ReasonForm, ReplyForm):
    brand = BrandChoice()
    industry = forms.ModelChoiceField(Industry.objects.filter(private=False))
    text = PhraseField(help_text="As submitted. Check it, because it becomes public when you accept.")
    keep_spelling = forms.BooleanField(
        label="Also count the sender’s spelling",
        required=False,
        initial=True,
        help_text="If you change the name, the submitted one is kept as an alias when the latest answers use it.",
    )
    domain = DomainField()
    verdict = forms.ChoiceField(choices=[("", ""), *Verdict.choices[:2]])

    def __init__(self, correction: Correction, data: Any) -> None:
        kind, brand = Kind(correction.kind), correction.brand
        initial = {
            "brand": brand and (brand.merged_into or brand),
            "industry": correction.industry,
            "text": correction.brand_name if kind == Kind.BRAND else correction.text,
            "domain": correction.domain,
        }
        super().__init__(data, initial=initial)
        own = {
            Kind.BRAND: ["text", "keep_spelling", "domain", "industry", "reason"],
            Kind.VERDICT: ["brand", "verdict", "reason"],
            Kind.DOMAIN: ["brand", "domain", "reason"],
            Kind.OTHER: [],
        }.get(kind, ["brand", "text", "reason"])
        self.fields["text"].label = TEXT_LABELS.get(kind)
        self.fields["reply"].required = False
        self.fields = {name: self.fields[name] for name in [*own, *(["reply"] if correction.email else [])]}

    def decision(self) -> dict[str, Any]:
        data = dict(self.cleaned_data)
        return {"reply": data.pop("reply", ""), "remedy": deciding.Remedy(**data)}


@admin.register(Correction)
class CorrectionAdmin(ActionButtons[Correction]):
    list_display = ["__str__", "kind", "brand_name", "proposal", "status", "created_at"]
    list_filter = ["status", "kind"]
    search_fields = ["brand_name", "text", "email"]
    ordering = ["-id"]
    actions = ["decline"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display
    def proposal(self, correction: Correction) -> str:
        return correction.text or correction.domain

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        correction = get_object_or_404(Correction, pk=int(object_id) if object_id.isdecimal() else 0)
        may_decide = request.user.has_perms(["corrections.change_correction", "index.change_brand"])
        if request.method == "POST" and not may_decide:
            raise PermissionDenied
        declining = "decline" in request.POST
        remedy = RemedyForm(correction, request.POST if request.method == "POST" and not declining else None)
        refusal = ReplyForm(request.POST if declining else None, prefix="decline")
        refusal.fields["reply"].required = bool(correction.email)
        try:
            if refusal.is_valid():
                deciding.decline(correction=correction, reply=refusal.cleaned_data["reply"])
                return self.redirect_to_next(request, correction)
            if remedy.is_valid() and "back" not in request.POST:
                preview = Preview(request, reason=remedy.cleaned_data.get("reason", ""))
                outcome = deciding.accept(
                    correction=correction, only_if=preview.is_confirmed, **remedy.decision()
                )
                if outcome.saved:
                    return self.redirect_to_next(request, correction)
                lines = [f"Why, as the public will see it: {outcome.reason}"]
                title = f"Accept correction {correction.pk}?"
                return preview.page(
                    self, outcome, title=title, lines=lines, button="Accept", can_go_back=True
                )
        except UserError as error:
            messages.error(request, str(error))
        correction.refresh_from_db()
        brand = correction.brand and (correction.brand.merged_into or correction.brand)
        return page(
            self,
            request,
            "admin/correction.html",
            title=f"{correction}: {correction.get_kind_display()}",
            correction=correction,
            brand=brand,
            check=brand and standing_checks([brand.domain]).get(brand.domain),
            deciding=may_decide and correction.status == Correction.Status.OPEN,
            remedy=remedy,
            refusal=refusal,
        )

    def redirect_to_next(self, request: HttpRequest, correction: Correction) -> HttpResponse:
        correction.refresh_from_db()
        messages.success(request, f"{correction} was {correction.status}.")
        if waiting := Correction.objects.awaiting_review().order_by("id").first():
            return HttpResponseRedirect(reverse("admin:corrections_correction_change", args=[waiting.pk]))
        return HttpResponseRedirect(reverse("admin:index"))

    @admin.action(description="Decline, with one reply to all", permissions=["change"])
    @only_if(deciding.require_open)
    def decline(self, request: HttpRequest, queryset: QuerySet[Correction]) -> HttpResponse | None:
        def decline_one(correction: Correction) -> str:
            deciding.decline(correction=correction, reply=form.cleaned_data["reply"])
            return f"{correction} was declined."

        form = ReplyForm(answered(request))
        lines = [*map(str, queryset), "To remove spam without emailing anyone, delete it instead."]
        if asking := confirmation(
            self, request, title="Decline these?", lines=lines, button="Decline", form=form
        ):
            return asking
        self.apply_to_each(request, queryset, decline_one, is_logged=True)
        return None


@admin.register(Change)
class ChangeAdmin(Recorded, StaleCheckedAdmin[Change]):
    """The public log. Only a reason can be edited, for example when it reveals too much about a sender."""

    list_display = ["brand_name", "what_changed", "reason", "reported", "created_at"]
    fields = ["brand", "what_changed", "reason", "industries", "correction", "created_at"]
    readonly_fields = ["brand", "what_changed", "industries", "correction", "created_at"]
    search_fields = ["brand_name", "reason"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Change, form: Any, change: bool) -> None:
        if form.changed_data:
            report(request, change_catalog(Reword(obj), reason=obj.reason, actor=request.user))

    @admin.display
    def what_changed(self, change: Change) -> str:
        return " ".join(change.lines)
