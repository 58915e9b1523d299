"""The admin pages for editing and merging brands."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse

from index.catalog import editing
from index.catalog.catalog_rules import check_brand, free_brand_slug
from index.catalog.log import change_brands
from index.errors import UserError
from index.models import Alias, Brand, ConfirmedPhrase, ExceptionPhrase, Listing
from index.text.phrases import long_date
from scans.discovery import review
from shortlist.site.fields import DomainField, LineField, PhraseField
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import CheckedAdmin, Interruption, M, Recorded, carried, page
from shortlist.staff.catalog import doubtful_matches
from shortlist.staff.catalog.previews import BrandChoice, ChangeWithReason
from shortlist.staff.refreshing import Refreshing
from verification.stores import recheck, standing_checks, stores_of, unchecked


class RowForm(forms.ModelForm[Any]):
    """Labels an inline row's inputs for screen readers, which Django's tables do not."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            widget: Any = getattr(field.widget, "widget", field.widget)  # a related field wraps its own
            widget.attrs["aria-label"] = field.label


class PhraseForm(RowForm):
    class Meta:
        field_classes = {"text": PhraseField}


class BrandForm(forms.ModelForm[Brand]):
    class Meta:
        field_classes = {"name": PhraseField, "domain": DomainField, "override_reason": LineField}
        help_texts = {
            "name": "If you change it, the old name becomes an alias, and the URL stays.",
            "verdict_override": "It ends when the domain changes, unless you also change it or its reason.",
        }


class MergeForm(forms.Form):
    into = BrandChoice(
        label="Keep",
        help_text="This brand stays, and takes over the others’ names, exceptions and industries.",
    )


class BrandInline(admin.TabularInline[M, Brand]):
    template = "admin/labeled_table.html"


class AliasInline(BrandInline[Alias]):
    model = Alias
    form = PhraseForm
    extra = 1


class ExceptionInline(BrandInline[ExceptionPhrase]):
    model = ExceptionPhrase
    form = PhraseForm
    extra = 1


class ListingInline(BrandInline[Listing]):
    model = Listing
    form = RowForm
    extra = 1
    verbose_name, verbose_name_plural = "industry", "industries"


class ConfirmedInline(BrandInline[ConfirmedPhrase]):
    model = ConfirmedPhrase
    form = PhraseForm
    extra = 0
    classes = ["collapse"]
    verbose_name_plural = "doubtful matches that were confirmed"


def _require_domain(brand: Brand) -> None:
    if not brand.domain:
        raise UserError(f"{brand} has no domain to check.")


@admin.register(Brand)
class BrandAdmin(Recorded, Refreshing[Brand], ActionButtons[Brand], CheckedAdmin[Brand]):
    form = BrandForm
    inlines = [AliasInline, ExceptionInline, ListingInline, ConfirmedInline]
    fields = [
        "name",
        "slug",
        "case_sensitive",
        "strict",
        "domain",
        "store",
        "verdict_override",
        "override_reason",
    ]
    readonly_fields = ["slug", "store"]
    list_display = ["name", "domain", "known_as", "verdict_override"]
    list_filter = ["listings__industry"]
    search_fields = ["name", "aliases__text", "domain"]
    actions = ["recheck_store", "merge"]
    refreshes_list = False  # it does not show the store check

    def is_waiting(self, rows: list[Brand]) -> bool:
        return unchecked(stores_of(row.domain for row in rows)).exists()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Brand]:
        return super().get_queryset(request).filter(merged_into=None).prefetch_related("aliases")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(lambda request: doubtful_matches.queue(self, request))
        return [path("doubtful/", view, name="doubtful_matches"), *super().get_urls()]

    def has_recheck_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("verification.change_store")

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

    def save_model(self, request: HttpRequest, obj: Brand, form: Any, change: bool) -> None:
        """Only set the slug. `save_related` saves the brand with its aliases, so that both share one preview."""
        obj.slug = obj.slug or free_brand_slug(obj.name)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        brand, save_inlines = form.instance, super().save_related
        renamed = change and "name" in form.changed_data

        changed = set(form.changed_data)
        overridden = brand.verdict_override and changed & {"verdict_override", "override_reason"}

        def save() -> None:
            old = Brand.objects.with_rules().filter(pk=brand.pk).first()
            if old and old.domain != brand.domain and not overridden:
                editing.set_domain(brand=brand, domain=brand.domain)
            fields = changed - {"name", "case_sensitive", "strict"} if renamed else changed
            brand.save(update_fields=fields if change else None)
            save_inlines(request, form, formsets, change)
            if renamed:
                editing.rename(
                    brand=brand, name=brand.name, case_sensitive=brand.case_sensitive, strict=brand.strict
                )
            saved = Brand.objects.get(pk=brand.pk)
            check_brand(saved)
            editing.check_exceptions(saved)
            if old:
                review.reopen_unlisted()
                review.reopen_uncounted(brand=saved, old_rules=old.rules())

        change_request = ChangeWithReason(request, brand.override_reason if overridden else "")
        this_brand = Brand.objects.filter(slug=brand.slug)
        if not change_request.attempt(
            lambda reason: change_brands(brands=this_brand, edit=save, reason=reason)
        ).saved:
            raise Interruption(
                lambda: change_request.ask(
                    self, title=f"Save these changes to {brand}?", button="Save", can_go_back=True
                )
            )

    def delete_model(self, request: HttpRequest, obj: Brand) -> None:
        self.delete_queryset(request, Brand.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Brand]) -> None:
        super().delete_queryset(request, queryset)
        if names := review.reopen_unlisted():
            messages.info(request, f"Back under Proposed names, to accept or reject: {', '.join(names)}.")

    def _get_obj_does_not_exist_redirect(self, request: HttpRequest, opts: Any, object_id: str) -> Any:
        """Send every link to a merged brand on to its survivor. Django calls this from each of a row's pages."""
        merged = Brand.objects.filter(pk=object_id).first() if object_id.isdecimal() else None
        if not merged or not merged.merged_into:
            return super()._get_obj_does_not_exist_redirect(request, opts, object_id)  # type: ignore[misc]
        news = f"{merged} was merged into {merged.merged_into}, which is shown here."
        if request.method == "POST":
            messages.error(request, f"Nothing was saved. {news}")
        else:
            messages.info(request, news)
        return _redirect_to(merged.merged_into)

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
        others, ids = form.fields["into"].queryset, [brand.pk for brand in chosen]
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
        change_request = ChangeWithReason(request)
        tried = change_request.attempt(
            lambda reason: change_brands(
                brands=Brand.objects.filter(pk__in=[brand.pk for brand in (survivor, *merged)]),
                edit=lambda: editing.merge(brands=merged, into=survivor),
                reason=reason,
            ),
            ask_always=True,
        )
        if not tried.saved:
            lines = [
                f"The page for {names} will redirect to {survivor}, whose movement will be measured from the"
                " better of their ranks. A merge cannot be undone."
            ]
            return change_request.ask(
                self, title=f"Merge {names} into {survivor}?", button="Merge", lines=lines
            )
        messages.success(request, f"Merged {names} into {survivor}.")
        return _redirect_to(survivor)


def _redirect_to(brand: Brand) -> HttpResponse:
    return HttpResponseRedirect(reverse("admin:index_brand_change", args=[brand.pk]))
