"""The admin pages for a client's actions, and for the addresses that get its monthly report."""

import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from index.integrity import history
from index.models import Industry, Question
from index.text.phrases import long_date
from shortlist.senders import remove_recipients
from shortlist.site.links import with_query
from shortlist.staff.base import StaleCheckedAdmin, page
from tracking import mailing
from tracking.models import Action, Recipient

EARLIEST = datetime.date(2000, 1, 1)
NO_MAIL = "No report is emailed, because no mail server is set up. Set SHORTLIST_SMTP_URL and restart."


def _clients() -> QuerySet[Industry]:
    return (
        Industry.objects.filter(private=True).select_related("client").order_by("client__folded_name", "slug")
    )


def _label(industry: Industry) -> str:
    """Clients may share an industry's name, and a report sent to the wrong one gives away a secret link."""
    return f"{industry.client or industry} ({industry.slug})"


@admin.display(description="Client", ordering="industry__slug")
def client_of(row: Action | Recipient) -> str:
    return _label(row.industry)


class ClientField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Industry) -> str:
        return _label(obj)


class ClientFilter(admin.RelatedFieldListFilter):
    def field_choices(self, *args: Any) -> Any:
        return [(industry.pk, _label(industry)) for industry in _clients()]


class ClientForm(forms.Form):
    industry = ClientField(_clients(), label="Client")


class ActionForm(forms.ModelForm[Action]):
    def clean_date(self) -> datetime.date:
        date: datetime.date = self.cleaned_data["date"]
        if date > timezone.now().date() + datetime.timedelta(days=1):  # it may be tomorrow where staff are
            raise forms.ValidationError("That day is still to come. Note an action once the change is live.")
        if date < EARLIEST:
            raise forms.ValidationError("Check the year.")
        return date


@admin.register(Action)
class ActionAdmin(StaleCheckedAdmin[Action]):
    form = ActionForm
    fields = ["industry", "date", "text", "questions"]
    list_display = ["text", client_of, "date"]
    list_filter = [("industry", ClientFilter)]
    list_select_related = ["industry__client"]
    ordering = ["-date", "-id"]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Asks for the client first, since the form lists that client's questions."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        if ClientForm(request.GET).is_valid():
            return super().add_view(request, *args, **kwargs)
        form = ClientForm(request.POST or None)
        if form.is_valid():
            return redirect(with_query(request.path, industry=form.cleaned_data["industry"].pk))
        lines = [
            "Whose work is it?"
            if _clients().exists()
            else "Actions are for private clients, and there is none yet."
        ]
        return page(
            self,
            request,
            "admin/confirm.html",
            title="Add action",
            lines=lines,
            form=form,
            button="Continue",
            step="client",
        )

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"date": timezone.now().date()}

    def get_form(
        self, request: HttpRequest, obj: Action | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        industry = obj.industry if obj else _clients().get(pk=request.GET["industry"])
        # A question that has left the list stays on the actions that were for it.
        offered = Q(items__question_set=industry.current_questions()) | Q(
            pk__in=obj.questions.all() if obj else []
        )
        form.base_fields["industry"] = ClientField(
            _clients().filter(pk=industry.pk), label="Client", initial=industry.pk, disabled=True
        )
        form.base_fields["questions"] = forms.ModelMultipleChoiceField(
            Question.objects.filter(offered, industry=industry).distinct().order_by("pk"),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text=form.base_fields["questions"].help_text,
        )
        return form

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield()  # without the advice to hold down Control

    def delete_model(self, request: HttpRequest, obj: Action) -> None:
        history.hand_over(obj, client_id=obj.industry_id)
        obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Action]) -> None:
        for action in queryset:
            self.delete_model(request, action)


class RecipientForm(forms.ModelForm[Recipient]):
    industry = ClientField(_clients(), label="Client")

    def clean(self) -> dict[str, Any] | None:
        industry, address = self.cleaned_data.get("industry"), self.cleaned_data.get("address")
        if industry and address:
            if stopped := mailing.unsubscription_of(Recipient(industry=industry, address=address)):
                self.add_error("address", f"It unsubscribed from this report on {long_date(stopped.date)}.")
            elif industry.recipients.filter(address__iexact=address).exists():
                self.add_error("address", "It already gets this report.")
        return super().clean()


@admin.register(Recipient)
class RecipientAdmin(admin.ModelAdmin[Recipient]):
    """An address cannot be edited, or the old one would stay in its messages and hold its link to unsubscribe."""

    form = RecipientForm
    list_display = ["address", client_of, "status"]
    list_filter = [("industry", ClientFilter)]
    list_select_related = ["industry__client"]
    ordering = ["industry__slug", "address"]
    search_fields = ["address"]

    def get_fields(self, request: HttpRequest, obj: Recipient | None = None) -> Any:
        return ["client", "address", "status"] if obj else ["industry", "address"]

    def has_change_permission(self, request: HttpRequest, obj: Recipient | None = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method == "GET" and not settings.SENDS_MAIL:
            messages.warning(request, NO_MAIL)
        return super().changelist_view(request, extra_context)

    def client(self, recipient: Recipient) -> str:
        return client_of(recipient)

    @admin.display
    def status(self, recipient: Recipient) -> str:
        if stopped := mailing.unsubscription_of(recipient):
            return f"Unsubscribed on {long_date(stopped.date)}"
        if not settings.SENDS_MAIL:
            return "Not emailed: no mail server is set up"
        if not (last := mailing.messages_to(recipient).order_by("-id").first()):
            return (
                f"Gets a report when a month with a ranking ends, starting with {recipient.next_month:%B %Y}"
            )
        if last.refusal:
            return "The mail server refused the last report"
        return (
            f"Last report sent on {long_date(last.sent_at)}"
            if last.sent_at
            else "A report is waiting to be sent"
        )

    def delete_model(self, request: HttpRequest, obj: Recipient) -> None:
        remove_recipients(recipients=[obj])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Recipient]) -> None:
        remove_recipients(recipients=list(queryset))
