"""The admin pages for the products that can be audited."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from audits import lifecycle, products
from audits.models import Competitor, Kind, Product
from audits.product_file import MAX_COMPETITORS, package_name
from index.errors import UserError
from index.text.domains import clean_domain
from index.text.slugs import slug_of
from shortlist.site.audits.forms import CleanedField, LinesField, named
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.audits.spending import BudgetForm, Spending, estimate_lines
from shortlist.staff.base import CheckedAdmin, answered, confirmation
from shortlist.staff.stale_forms import MergingForm


class CompetitorForm(forms.ModelForm[Any]):
    name = CleanedField(named("name"), max_length=100)
    domain = CleanedField(clean_domain, required=False)
    aliases = LinesField(named("alias"))
    packages = LinesField(package_name, label="npm packages")


class ProductForm(CompetitorForm):
    name = CleanedField(named("name"), required=False, max_length=100)
    kind = forms.ChoiceField(
        choices=[("", "Automatic: store for a brand, otherwise software"), *Kind.choices], required=False
    )
    category = CleanedField(
        named("category"), required=False, help_text="What a buyer would ask for, such as “live chat widget”."
    )
    platforms = LinesField(lambda line: named("platform")(line).lower(), rows=4)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if field := self.fields.get("brand"):
            widget: Any = field.widget
            widget.can_delete_related = False  # that button looks like "clear", but deletes the brand

    def clean(self) -> dict[str, Any]:
        """Fill in empty fields from the chosen brand."""
        data = self.cleaned_data
        defaults = products.facts_of(data["brand"]) if data.get("brand") else {"kind": Kind.SOFTWARE}
        data.update({key: value for key, value in defaults.items() if data.get(key) == ""})
        for key in ("name", "category"):
            if data.get(key) == "":
                self.add_error(key, "Fill this in, or choose a brand from the index.")
        if not self.instance.pk and data.get("name"):
            self.instance.slug = defaults.get("slug") or slug_of(data["name"])
            if Product.objects.filter(slug=self.instance.slug).exists():
                self.add_error("name", f"The product {self.instance.slug} already exists.")
        return data


class CompetitorRow(MergingForm, CompetitorForm):
    def clean(self) -> dict[str, Any]:
        if self.data.get(self.add_prefix("id")) and not self.instance.pk:  # someone deleted it meanwhile
            self.cleaned_data["DELETE"] = True
        return self.cleaned_data


class CompetitorInline(admin.TabularInline[Competitor, Product]):
    model = Competitor
    form = CompetitorRow
    fields = ["name", "domain", "aliases", "packages"]
    extra = 1
    max_num = MAX_COMPETITORS


class StartForm(BudgetForm):
    new_requests = forms.BooleanField(
        required=False, help_text="Write new requests. The audit then cannot be compared with the last one."
    )


def _plan(product: Product) -> lifecycle.Plan:
    """Return the plan for a new audit. A UserError says why none can start."""
    lifecycle.require_idle(product)
    try:
        return lifecycle.plan(product)
    except UserError:  # if the stored requests caused this, staff can still choose new ones
        return lifecycle.plan(product, new_requests=True)


@admin.register(Product)
class ProductAdmin(Spending, ActionButtons[Product], CheckedAdmin[Product]):
    form = ProductForm
    fields = ["brand", "name", "domain", "kind", "category", "aliases", "platforms", "packages"]
    autocomplete_fields = ["brand"]
    inlines = [CompetitorInline]
    list_display = ["name", "slug", "domain", "category", "kind"]
    search_fields = ["name", "slug", "domain"]
    actions = ["audit"]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        products.subject_of(form.instance)  # raises if it shares a name with a competitor

    @admin.action(description="Start an audit", permissions=["spend"])
    @only_if(_plan)
    def audit(self, request: HttpRequest, chosen: QuerySet[Product]) -> HttpResponse | None:
        form = StartForm(answered(request))

        def start(product: Product) -> str:
            lifecycle.start_audit(product=product, unattended=True, **form.cleaned_data)
            return f"The audit of {product} has started."

        lines = estimate_lines(_plan(product) for product in chosen)
        if page := confirmation(
            self, request, title="Start an audit?", lines=lines, button="Start", form=form
        ):
            return page
        lifecycle.try_paused_again()
        self.apply_to_each(request, chosen, start)
        return redirect("admin:audits_audit_changelist")
