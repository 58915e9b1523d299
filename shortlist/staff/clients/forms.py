"""A client's form in the admin, and what "Track this brand" fills it with."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from audits.models import Audit, Mode
from audits.products import industry_of
from audits.subjects import Entrant
from index.catalog.changes import Edit
from index.catalog.clients import LoadPrivate
from index.catalog.edits import SaveIndustry
from index.catalog.lookup import split_name_and_domain
from index.files.records import (
    BrandRow,
    Catalog,
    IndustryRow,
    PrivateCatalog,
    QuestionRow,
    Terms,
    brand_row,
)
from index.files.values import MAX_QUESTION, without_list_mark
from index.method.names import fold
from index.models import Brand, Industry, Result
from index.text.slugs import slug_of
from shortlist.clients.editing import SaveClient
from shortlist.staff.catalog.industries import IndustryForm, line_of

MOST_COMPETITORS = 200
SUGGESTED = 15  # competitors
WHERE = "Not saved"


def _line(brand: Brand | Entrant) -> str:
    return f"{brand.name}, {brand.domain}" if brand.domain else brand.name


def _row(line: str, known: Iterable[Brand | Entrant] = ()) -> BrandRow:
    """A `known` brand's line is read as that brand, even if its name looks like a domain."""
    same = next((brand for brand in known if _line(brand) == line.strip()), None)
    try:
        name, domain = (same.name, same.domain) if same else split_name_and_domain(without_list_mark(line))
        if not name:
            raise ValueError("give the brand’s name, and then its domain.")
        if not isinstance(same, Entrant):
            return brand_row("own", name, domain, (), (), WHERE)
        aliases, strict = [alias.text for alias in same.aliases], [a.text for a in same.aliases if a.strict]
        return brand_row("own", name, domain, aliases, same.exceptions, WHERE, strict)
    except ValueError as error:
        raise forms.ValidationError(f"In “{line.strip()[:100]}”, {error}") from None


class ClientForm(IndustryForm):
    audit: Audit | None = None  # the one that it was filled from, which lends its aliases

    brand = forms.CharField(
        label="Client’s brand",
        max_length=400,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="Its name and domain, such as “Fernly, fernly.example”.",
    )
    competitor_lines = forms.CharField(
        label="Competitors",
        widget=forms.Textarea({"rows": 8, "cols": 60}),
        required=False,
        help_text="One per line, each with its domain. A brand of the public index starts with its aliases. To"
        " rename one or change its aliases, use its own page.",
    )

    class Meta(IndustryForm.Meta):
        labels = {"name": "Industry"}
        help_texts = {
            "name": "What the client sells, such as “Coffee”. It is the title of the client’s pages."
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        questions = self.fields["question_lines"]
        questions.required, questions.widget.attrs["rows"] = True, 14
        questions.help_text = (
            "One per line; 30 give a steady score. One that names a brand is a reputation question, which no score"
            " counts. To make any other one such a question, end its line with “| reputation”, and to undo that, with"
            " “| need”. Changes apply from the next scan."
        )
        self.known: list[Brand | Entrant] = list(self.audit.subject.entrants.values()) if self.audit else []
        if self.instance.pk:
            del self.fields["brand"]
            self.known = [
                row for row in Brand.objects.listed_in(self.instance) if row != self.instance.client
            ]
            self.initial["competitor_lines"] = "\n".join(map(_line, self.known))

    def clean_brand(self) -> BrandRow:
        return _row(self.cleaned_data["brand"], self.known)

    def clean_competitor_lines(self) -> list[BrandRow]:
        lines = [line for line in self.cleaned_data["competitor_lines"].splitlines() if line.strip()]
        if len(lines) > max(MOST_COMPETITORS, len(self.known)):
            raise forms.ValidationError(
                f"The form takes {MOST_COMPETITORS} competitors. Load more from a file."
            )
        return [_row(line, self.known) for line in lines]

    def clean(self) -> dict[str, Any] | None:
        try:
            Terms("", None, self.cleaned_data.get("cadence_days"), self.cleaned_data.get("monthly_budget"))
        except ValueError as error:
            raise forms.ValidationError(f"{WHERE}: {error}") from None
        return super().clean()

    def edit(self) -> Edit:
        values = dict(self.cleaned_data)
        questions, competitors = values.pop("question_lines"), values.pop("competitor_lines")
        if self.instance.pk:
            return SaveClient(SaveIndustry(self.instance, values, questions), competitors)
        name, client = values["name"], values["brand"]
        slug = "-".join(dict.fromkeys(slug_of(f"{client.name} {name}").split("-")))  # each word once
        panel = tuple(assistant.slug for assistant in values.get("panel", ()))
        terms = Terms(client.name, panel, values.get("cadence_days"), values.get("monthly_budget"))
        rows = Catalog(
            industries=[IndustryRow(slug, name, values["description"], None, False, WHERE)],
            questions=[QuestionRow(slug, text, form, WHERE) for text, form in questions],
            brands=[client, *competitors],
        )
        return LoadPrivate(PrivateCatalog(name, slug, WHERE, terms, rows), only_new=True)


def _id(query: QueryDict, name: str) -> int:
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else 0


def audit_in(query: QueryDict) -> Audit | None:
    return Audit.objects.filter(pk=_id(query, "audit"), status=Audit.Status.FINISHED).first()


def suggestions(query: QueryDict, audit: Audit | None) -> dict[str, str]:
    """The form's first values, from the audit, or from the public brand that the query names."""
    if audit:
        return _from_audit(audit)
    if not (brand := Brand.objects.filter(pk=_id(query, "from"), merged_into=None).first()):
        return {}
    industry = Industry.objects.filter(listings__brand=brand).order_by("listings__id").first()
    return {"brand": _line(brand), **(_from_industry(industry, brand) if industry else {})}


def _from_industry(industry: Industry, brand: Brand) -> dict[str, str]:
    latest = Result.objects.filter(window__in=industry.windows.latest_of_each())
    mentions = dict(latest.values_list("entry__brand", "mentions"))
    others = sorted(
        Brand.objects.listed_in(industry).exclude(pk=brand.pk), key=lambda b: -mentions.get(b.pk, 0)
    )
    return {
        "name": industry.name,
        "competitor_lines": "\n".join(map(_line, others[:SUGGESTED])),
        "question_lines": "\n".join(map(line_of, industry.all_questions())),
    }


def _from_audit(audit: Audit) -> dict[str, str]:
    """The audit's own competitors, with its industry's questions or else its buyers' requests."""
    subject, brand = audit.subject, audit.product.brand
    requests = (
        audit.request_set.requests.filter(mode__in=[Mode.SHORTLIST, Mode.ONE_TOOL])
        if audit.request_set
        else ()
    )
    texts = dict.fromkeys(" ".join(request.text.split()) for request in requests)
    values = {
        "name": subject.category[:1].upper() + subject.category[1:],
        "question_lines": "\n".join(
            f"{text}{' |' * ('|' in text)}" for text in texts if len(text) <= MAX_QUESTION
        ),
    }
    if brand and (industry := industry_of(brand, subject.category)):
        values |= _from_industry(industry, brand)
    rivals = [
        rival
        for rival in (*subject.competitors, *subject.others)
        if fold(rival.name) != fold(subject.product.name)
    ]
    shown = rivals[: max(SUGGESTED, len(subject.competitors))]
    return values | {"brand": _line(subject.product), "competitor_lines": "\n".join(map(_line, shown))}
