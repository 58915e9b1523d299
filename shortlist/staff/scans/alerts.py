"""The admin pages for stored messages, and for removing a sender's email address."""

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.formats import localize

from index.text.phrases import count_of, listed
from scans.models import Alert
from shortlist import senders
from shortlist.staff.base import ReadOnly, confirmation, page


class AddressForm(forms.Form):
    address = forms.EmailField(label="Email address")

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        if not senders.find(address):
            raise forms.ValidationError(
                "No message, correction, audit request or mailing list holds that address."
            )
        return address


@admin.register(Alert)
class AlertAdmin(ReadOnly, admin.ModelAdmin[Alert]):
    list_display = ["subject", "recipient", "created_at", "delivery"]
    fields = ["subject", "recipient", "body", "created_at", "delivery"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.remove_address)
        return [path("remove-address/", view, name="remove_address"), *super().get_urls()]

    @admin.display(description="To")
    def recipient(self, alert: Alert) -> str:
        return alert.to or "Staff"

    @admin.display
    def delivery(self, alert: Alert) -> str:
        if alert.refusal:
            return f"Refused: {alert.refusal}"
        times = {"Sent": alert.sent_at, "Posted to the webhook": alert.posted_at}
        return ". ".join(f"{how} {localize(at)}" for how, at in times.items() if at) or "Waiting"

    def remove_address(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm("scans.delete_alert"):
            raise PermissionDenied
        form = AddressForm(request.POST or None)
        if not form.is_valid():
            return page(
                self,
                request,
                "admin/confirm.html",
                title="Remove an email address",
                lines=["Use this when a sender asks to be forgotten. You will see where it is stored first."],
                form=form,
                button="Find it",
                step="find",
            )
        address = form.cleaned_data["address"]
        lines = [
            f"It is in {_places(senders.find(address))}.",
            "Messages to it are deleted, even if they have not been sent. Everything else is kept without the"
            " address, so the sender gets no more email. This cannot be undone.",
            "Backups, and email or chat messages that were already delivered, still hold it.",
        ]
        if asking := confirmation(self, request, title=f"Remove {address}?", lines=lines, button="Remove"):
            return asking
        messages.success(request, f"The address was removed from {_places(senders.forget(address=address))}.")
        return redirect("admin:scans_alert_changelist")


def _places(found: senders.Traces) -> str:
    counts = {
        "message": len(found.messages_to) + len(found.messages_about),
        "correction": len(found.corrections),
        "audit request": len(found.audit_requests),
        "report mailing list": len(found.recipients),
    }
    return listed([count_of(count, noun) for noun, count in counts.items() if count] or ["nothing"])
