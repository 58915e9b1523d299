"""The admin pages for editing and merging brands."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.actions import delete_selected
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from index.catalog.edits import Merge, SaveBrand, Unlist
from index.errors import UserError
from index.method.matching import Alias
from index.models import Brand, Industry
from index.text.phrases import listed, long_date
from shortlist.site.fields import DomainField, PhraseField
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import IndustryFilter, carried, owner_of, page, start_tracking
from shortlist.staff.catalog import doubtful_matches
from shortlist.staff.catalog.previews import BrandChoice, CatalogAdmin, Preview
from shortlist.staff.refreshing import Refreshing
from verification.stores import recheck, standing_checks, stores_of, unchecked

CASE_RULES = {"exact case": True, "any case": False}


class Lines(forms.CharField):
    def __init__(self, help_text: str, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": 4}), required=False, help_text=help_text, **options)

    def clean(self, value: Any) -> list[Any]:
        return [self.parse(line) for line in super().clean(value).splitlines() if line.strip()]

    def parse(self, line: str) -> Any:
        return PhraseField().clean(line)


class AliasLines(Lines):
    def parse(self, line: str) -> Alias:
        text, _, ending = line.rpartition("|") if "|" in line else (line, "", "")
        rules = {rule.strip() for rule in ending.lower().split(",")} - {""}
        cases = [CASE_RULES[rule] for rule in rules if rule in CASE_RULES]
        if len(cases) > 1 or rules - {"strict", *CASE_RULES}:
            raise forms.ValidationError(
                f"“{ending.strip()}” is not a rule. Use strict, and exact case or any case. If the alias has a bar"
                " in it, end the line with another."
            )
        return Alias(super().parse(text), cases[0] if cases else None, "strict" in rules)


def _line_of(alias: Alias) -> str:
    rules = [rule for rule, value in CASE_RULES.items() if alias.case_sensitive is value] + [
        "strict"
    ] * alias.strict
    return f"{alias.text} | {', '.join(rules)}".strip() if rules or "|" in alias.text else alias.text


class BrandForm(forms.ModelForm[Brand]):
    override_again = forms.BooleanField(
        label="Set the override again",
        required=False,
        help_text="To keep it when the domain changes. To reword its reason, use the public log.",
    )
    alias_lines = AliasLines(
        "One per line. A line may end with “| strict”, “| exact case” or “| any case”, or with two of them:"
        " “On | strict, exact case”.",
        label="Aliases",
    )
    exception_lines = Lines("One per line: words inside which the brand does not count.", label="Exceptions")
    industries = forms.ModelMultipleChoiceField(
        Industry.objects.visible(), widget=forms.CheckboxSelectMultiple, required=False
    )
    confirmed_lines = Lines("One per line. These stay out of Doubtful matches.", label="Confirmed matches")

    class Meta:
        field_classes = {"name": PhraseField, "domain": DomainField}
        help_texts = {
            "name": "If you change it, the old name becomes an alias, and the URL stays.",
            "verdict_override": "You give its reason on the next page. It ends when the domain changes.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (brand := self.instance).pk:
            rules = brand.rules()
            self.initial.update(
                alias_lines="\n".join(map(_line_of, rules.aliases[1:])),
                exception_lines="\n".join(rules.exceptions),
                confirmed_lines="\n".join(phrase.text for phrase in brand.confirmed_phrases.order_by("pk")),
                industries=list(Industry.objects.filter(listings__brand=brand)),
            )
        if brand.owner:  # it is in no other industry, and has no store check
            del self.fields["industries"], self.fields["override_again"]

    def edit(self) -> SaveBrand:
        data = self.cleaned_data
        is_decided = data.get("override_again") or "verdict_override" in self.changed_data
        return SaveBrand(
            brand=self.instance if self.instance.pk else None,
            name=Alias(data["name"], data["case_sensitive"], data["strict"]),
            domain=data["domain"],
            verdict=data["verdict_override"] if is_decided else None,
            aliases=data["alias_lines"],
            exceptions=data["exception_lines"],
            confirmed=data["confirmed_lines"],
            industries=list(data["industries"]) if "industries" in data else self.initial["industries"],
        )


class MergeForm(forms.Form):
    into = BrandChoice(
        label="Keep",
        help_text="This brand stays, and takes over the others’ names, exceptions and industries.",
    )


def _require_public(brand: Brand) -> None:
    if brand.owner:
        raise UserError(f"{brand} belongs to a private industry.")


def _require_domain(brand: Brand) -> None:
    _require_public(brand)
    if not brand.domain:
        raise UserError(f"{brand} has no domain to check.")


@admin.register(Brand)
class BrandAdmin(Refreshing[Brand], ActionButtons[Brand], CatalogAdmin[Brand]):
    form = BrandForm
    fields = [
        *("name", "slug", "case_sensitive", "strict", "alias_lines", "exception_lines", "domain", "store"),
        *("verdict_override", "override_reason", "override_again", "industries", "confirmed_lines"),
    ]
    readonly_fields = ["slug", "store", "override_reason", "private_to"]
    list_display = ["labeled_name", "domain", "known_as", "verdict_override"]
    list_select_related = ["owner__client"]
    list_filter = [("listings__industry", IndustryFilter)]
    search_fields = ["name", "aliases__text", "domain"]
    actions = ["track", "recheck_store", "merge", "delete_selected"]
    refreshes_list = False  # it does not show the store check

    def get_fields(self, request: HttpRequest, obj: Brand | None = None) -> list[Any]:
        if obj and obj.owner:
            public = ("store", "verdict_override", "override_reason", "override_again", "industries")
            return ["private_to", *(name for name in super().get_fields(request, obj) if name not in public)]
        unused = () if obj and obj.override_reason else ("override_reason", "override_again")
        return [name for name in super().get_fields(request, obj) if name not in unused]

    def is_waiting(self, rows: list[Brand]) -> bool:
        return unchecked(stores_of(row.domain for row in rows)).exists()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Brand]:
        return super().get_queryset(request).filter(merged_into=None).prefetch_related("aliases")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Brand], search_term: str) -> Any:
        is_picker = "field_name" in request.GET  # of another record's brand
        return super().get_search_results(
            request, queryset.filter(owner=None) if is_picker else queryset, search_term
        )

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(lambda request: doubtful_matches.queue(self, request))
        return [path("doubtful/", view, name="doubtful_matches"), *super().get_urls()]

    def has_recheck_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("verification.change_store")

    def has_track_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("shortlist.add_client")

    @admin.display(description="Name", ordering="folded_name")
    def labeled_name(self, brand: Brand) -> str:
        return f"{brand} (private, for {brand.owner.client})" if brand.owner else brand.name

    def private_to(self, brand: Brand) -> str:
        if not brand.owner:
            return ""
        url = reverse("admin:shortlist_client_change", args=[brand.owner_id])
        return format_html('<a href="{}">{}: {}</a>', url, brand.owner.client, brand.owner)

    @admin.action(description="Track this brand", permissions=["track"])
    @only_if(_require_public)
    def track(self, request: HttpRequest, queryset: QuerySet[Brand]) -> HttpResponse | None:
        return start_tracking(request, "from", queryset)

    @admin.display(description="Aliases")
    def known_as(self, brand: Brand) -> str:
        return ", ".join(alias.text for alias in brand.aliases.all())

    @admin.display(description="Store check")
    def store(self, brand: Brand) -> str:
        check = standing_checks([brand.domain]).get(brand.domain)
        if not check:
            return "Not checked yet."
        checked = long_date(check.checked_at)
        return f"{check.get_verdict_display()}, checked {checked}. {' '.join(check.evidence)}"

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        return _to_survivor(request, object_id) or super().changeform_view(
            request, object_id, *args, **kwargs
        )

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return _to_survivor(request, object_id) or super().history_view(request, object_id, extra_context)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        brand = self.get_object(request, object_id)
        instead = self.unlist_instead(request, [brand]) if brand else _to_survivor(request, object_id)
        return instead or super().delete_view(request, object_id, extra_context)

    @admin.action(description="Delete selected brands", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Brand]) -> HttpResponse | None:
        return self.unlist_instead(request, list(queryset)) or delete_selected(self, request, queryset)

    def unlist_instead(self, request: HttpRequest, brands: list[Brand]) -> HttpResponse | None:
        """If the records keep any of these brands from being deleted, offer to stop counting them."""
        try:
            owner = owner_of(brands)
            if owner and owner.client in brands:
                raise UserError(
                    f"{owner.client} is the client. To delete it with all its data, go to Clients."
                )
        except UserError as error:
            messages.error(request, str(error))
            return HttpResponseRedirect(reverse("admin:index_brand_changelist"))
        if not self.get_deleted_objects(brands, request)[3]:
            return None
        if not self.has_change_permission(request):
            raise PermissionDenied
        names, preview = listed([brand.name for brand in brands]), Preview(request)
        outcome = preview.attempt(Unlist(brands), about=brands)
        if outcome.saved:
            messages.success(request, f"No industry counts {names} from its next window.")
            return HttpResponseRedirect(reverse("admin:index_brand_changelist"))
        lines = [
            "A brand cannot be deleted once a window, the public log or another record refers to it.",
            "To fix a mistyped name, rename the brand. If it repeats another brand, merge the two. Otherwise, take it"
            " out of its industries here, so that it is no longer counted.",
        ]
        return preview.page(self, outcome, title=f"Stop counting {names}?", lines=lines, button="Take it out")

    @admin.action(description="Check the store again", permissions=["recheck"])
    @only_if(_require_domain)
    def recheck_store(self, request: HttpRequest, queryset: QuerySet[Brand]) -> HttpResponse | None:
        brands = list(queryset)
        stores = recheck(domains=[brand.domain for brand in brands])
        messages.success(request, f"Due for a check now: {', '.join(map(str, stores))}.")
        return _redirect_to(brands[0]) if len(brands) == 1 else None

    @admin.action(description="Merge with another brand", permissions=["change"])
    def merge(self, request: HttpRequest, queryset: QuerySet[Brand]) -> HttpResponse | None:
        chosen = list(queryset)
        form: Any = MergeForm(request.POST if "into" in request.POST else None)
        others = (
            Brand.all_objects.filter(owner=chosen[0].owner, merged_into=None)
            if chosen
            else Brand.objects.none()
        )
        ids = [brand.pk for brand in chosen]
        form.fields["into"].queryset = (
            others.filter(pk__in=ids) if len(ids) > 1 else others.exclude(pk__in=ids)
        )
        if form.is_valid():
            try:
                return self.merge_into(request, form.cleaned_data["into"], chosen)
            except UserError as error:
                form.add_error(None, str(error).splitlines())
        return page(
            self,
            request,
            "admin/confirm.html",
            title=f"Merge {', '.join(map(str, chosen))}",
            lines=["Choose the brand to keep. Nothing is saved until you have seen what would change."],
            form=form,
            button="Preview",
            step="preview",
            carried=carried(request, "into", "preview", "reason", "shown"),
        )

    def merge_into(self, request: HttpRequest, survivor: Brand, chosen: list[Brand]) -> HttpResponse:
        merged = [brand for brand in chosen if brand != survivor]
        names = ", ".join(map(str, merged))
        preview = Preview(request)
        outcome = preview.attempt(Merge(merged, survivor), about=[*chosen, survivor])
        if not outcome.saved:
            lines = [
                f"The page for {names} will redirect to {survivor}, whose movement will be measured from the"
                " better of their ranks. A merge cannot be undone."
            ]
            return preview.page(
                self, outcome, title=f"Merge {names} into {survivor}?", button="Merge", lines=lines
            )
        messages.success(request, f"Merged {names} into {survivor}.")
        return _redirect_to(survivor)


def _to_survivor(request: HttpRequest, object_id: str | None) -> HttpResponse | None:
    """Send a link to a merged brand on to its survivor."""
    merged = Brand.all_objects.filter(pk=object_id).first() if object_id and object_id.isdecimal() else None
    if not merged or not merged.merged_into:
        return None
    news = f"{merged} was merged into {merged.merged_into}, which is shown here."
    if request.method == "POST":
        messages.error(request, f"Nothing was saved. {news}")
    else:
        messages.info(request, news)
    return _redirect_to(merged.merged_into)


def _redirect_to(brand: Brand) -> HttpResponse:
    return HttpResponseRedirect(reverse("admin:index_brand_change", args=[brand.pk]))
