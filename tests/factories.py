"""Industries and windows for tests, made through the product's own functions. Every brand is invented."""

import socket
from datetime import UTC, datetime, timedelta

from index.catalog.changes import change_catalog
from index.catalog.clients import LoadPrivate
from index.catalog.loading import load
from index.files.records import BrandRow, Catalog, PrivateCatalog, QuestionRow, Terms
from index.models import Answer, Assistant, Brand, PanelMember, Window
from index.windows.publishing import lock_window, publish

FIRST_DAY = datetime(2026, 3, 2, 1, 30, tzinfo=UTC)


def make_industry(slug="teas", *, brands=("Fernly", "Oakwell", "Mossgrove"), questions=3, open=False):
    """Brands are names, or BrandRows; each name gets a domain such as fernly.example."""
    return load(catalog=_catalog(slug, brands, questions), open=open).industries[0]


def _catalog(slug, brands, questions):
    texts = (
        [f"Which tea suits need {n}?" for n in range(1, questions + 1)]
        if isinstance(questions, int)
        else questions
    )
    rows = [
        brand if isinstance(brand, BrandRow) else BrandRow(slug, brand, domain_of(brand), (), (), "test")
        for brand in brands
    ]
    return Catalog(questions=[QuestionRow(slug, text, "", "test") for text in texts], brands=rows)


def make_private(slug="client-teas", *, brands=("Fernly", "Oakwell", "Mossgrove"), questions=3, **terms):
    """A private industry whose client is the first brand. `terms` are its panel, cadence and budget."""
    rows = _catalog(slug, brands, questions)
    file = PrivateCatalog(slug, slug, "test", Terms(rows.brands[0].name, **terms), rows)
    return change_catalog(LoadPrivate(file)).industries[0]


def domain_of(name):
    return "".join(c for c in name.lower() if c.isascii() and c.isalnum())[:40] + ".example"


def make_window(
    industry,
    answers,
    *,
    verdicts=None,
    model="model-1",
    at=None,
    published=True,
    kind=Window.Kind.SCAN,
    **answer_fields,
):
    """`answers` maps an assistant's slug to its texts in question order; None is an error.

    Every store is Shopify unless `verdicts` (by brand name) says otherwise. Windows are a week apart.
    """
    assistants = [Assistant.objects.get_or_create(slug=slug, defaults={"name": slug})[0] for slug in answers]
    panel = [
        PanelMember(
            assistant=assistant,
            slug=assistant.slug,
            name=assistant.name,
            error_count=answers[assistant.slug].count(None),
        )
        for assistant in assistants
    ]
    window = lock_window(
        industry=industry,
        kind=kind,
        started_at=at or FIRST_DAY + timedelta(weeks=industry.windows.count()),
        question_set=industry.current_questions(),
        panel=panel,
        verdicts={
            b.domain: (verdicts or {}).get(b.name, "shopify") for b in Brand.objects.listed_in(industry)
        },
    )
    questions = window.question_set.questions()
    fields = {"model": model, "searched": True, "asked_at": window.started_at} | answer_fields
    for member in panel:
        for question, text in zip(questions, answers[member.slug], strict=False):
            if text is not None:
                Answer.objects.create(window=window, member=member, question=question, text=text, **fields)
    return publish(window=window) if published else window


def advising(text):
    """For `simulator.answer`. The question is added, since one reply to several questions would be canned."""
    return lambda provider, question: f"{text} You asked: {question}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
