"""Industries in which every piece of text holds a marker word, and that share a brand, a store and a cited page."""

from datetime import timedelta

import pytest
from django.utils import timezone

from index.catalog.edits import SetQuestions
from index.files.records import BrandRow
from index.jobs.work import drain
from index.method.products.cards import card_of, with_cards
from index.models import Assistant, CitedPage, Feed, Mention, ReputationAnswer, Searches, audience
from index.products import extracting
from index.windows.publishing import publish
from stability import reports
from stability.models import Classifier, Label
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_private, make_window
from tracking.models import Action, Recipient
from verification import cited_pages
from verification.feeds import FeedReading, record_feed

PUBLIC, CLIENT, OTHER = "plumwick", "zorvath", "quenby"
SHARED_PAGE = "https://steeped.example/best"


def slug_of(marker):
    return f"{marker}-teas"


def build(marker):
    """Fernly is in every industry. All else is marked: even the assistant, the feed and the alias of Fernly."""
    word, slug = marker.title(), slug_of(marker)
    brands = [
        BrandRow(slug, "Fernly", "fernly.example", (f"Frond {word}",), (), "test"),
        BrandRow(slug, f"{word} Leaf", f"{marker}leaf.example", (), (), "test"),
    ]
    questions = [f"Which tea suits a {marker}ish mood {number}?" for number in (1, 2)]
    make = make_industry if marker == PUBLIC else make_private
    industry = make(slug, brands=brands, questions=questions)
    with audience.of(industry):
        make_industry(slug, brands=[f"{word} Latecomer"], questions=[])
        if industry.private:
            asked = [*((text, "") for text in questions), (f"Is Fernly {marker}ish?", "reputation")]
            edit_catalog(SetQuestions(industry, asked))
    first = _window(industry, marker)
    with audience.of(industry):  # an edit after a window is logged
        more = BrandRow(slug, "Fernly", "fernly.example", (f"Fern {word}",), (), "test")
        make_industry(slug, brands=[more], questions=[])
    _window(industry, marker)
    if industry.private:
        Action.objects.create(
            industry=industry, date=first.date + timedelta(days=1), text=f"Wrote of {marker}"
        )
        Recipient.objects.create(industry=industry, address=f"owner@{marker}.example")
    _do_background_work(marker)
    return first.industry


def _window(industry, marker):
    word = marker.title()
    cards = [card_of(f"Fernly {word} Tin", f"{word}mart", 9, "USD", f"https://{marker}mart.example/tin")]
    text = with_cards(f"Try the Fernly Morning Blend at $12, or {word} Leaf, for {marker}y days.", cards)
    sources = [
        {"url": SHARED_PAGE, "title": f"{word} guide", "domain": "steeped.example"},
        {"url": f"https://{marker}news.example/teas", "title": word, "domain": f"{marker}news.example"},
    ]
    answers = {"chatgpt": [text, "Fernly."], f"{marker}bot": [text, f"{word} Leaf."]}
    window = make_window(
        industry, answers, model=f"{marker}-1", citations=sources, cards=cards, published=False
    )
    for answer in window.answers.all():
        Searches.objects.create(answer=answer, queries=[f"{marker} tea"])
    for question in industry.reputation_questions.all():
        ReputationAnswer.objects.create(
            window=window, member=window.panel.first(), question=question, text=f"Fernly is {marker}ish."
        )
    publish(window=window)
    classifier, _ = Classifier.objects.get_or_create(
        industry=industry, assistant=Assistant.objects.get(slug="chatgpt"), model="small", prompt_version=1
    )
    for mention in Mention.objects.filter(answer__window=window):
        words = {"phrase": f"{marker} lovers", "caution": f"too {marker}", "use_case": f"{marker} use"}
        Label.objects.create(mention=mention, classifier=classifier, kind="top_choice", **words)
    cited_pages.request(last=window)
    return window


def _do_background_work(marker):
    """Each industry finds other prices in the shared store's feed, and other words on the shared page."""
    product = {
        "title": "Morning Blend",
        "vendor": "",
        "handles": [marker],
        "variants": [1],
        "sold_out": False,
    }
    for feed in Feed.objects.exclude(due_at=None).filter(due_at__lte=timezone.now()):
        found = [product | {"prices": [20.0 + len(marker)]}]
        record_feed(feed=feed, reading=FeedReading(products=found, host=feed.domain, currency="USD"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            cited_pages, "read_page", lambda url, fetcher: (f"We like {marker.title()} Leaf.", False)
        )
        drain(cited_pages.PageReads(), "all", stop=lambda: False)
    assert not CitedPage.objects.filter(read_at=None).exists()
    extracting.extract_due()
    reports.compute_due()
