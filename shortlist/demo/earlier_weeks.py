"""Publishes one of the demo's earlier weeks straight from the simulator's answers, with no requests."""

from datetime import timedelta
from itertools import starmap

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.method.products.cards import card_of, with_cards
from index.models import Answer, Industry, PanelMember, Searches, Window
from index.models.windows import text_hash
from index.windows.publishing import lock_window, publish
from scans import follow_ups, windows
from scans.assistants import Citation
from scans.models import Batch
from scans.panel import choose_panel
from simulator import answers, faults, world
from verification.stores import verdicts_for


@transaction.atomic
def publish_week(industry: Industry, week: int, *, follow_up: bool = True) -> None:
    """Store the answers that a scan would have received, publish them, and start the work that reads them."""
    moment = timezone.now() - timedelta(weeks=world.LAST_WEEK - week)
    questions = windows.questions_to_ask(industry)
    panel = [PanelMember.copy_of(assistant) for assistant in choose_panel(industry)]
    window = lock_window(
        industry=industry,
        kind=Window.Kind.SCAN,
        started_at=moment,
        question_set=questions,
        panel=panel,
        verdicts=verdicts_for(industry),
        simulated=True,
    )
    Batch.objects.create(purpose=windows.PURPOSE, window=window, cap=settings.SCAN_CAP, settled=True)
    for member in panel:
        _store_answers(window, member, week)
    window = publish(window=window, at=moment)
    for purpose in settings.FOLLOW_UPS if follow_up else ():
        if purpose != "discovery" or _has_new_brand(industry, week):
            follow_ups.start(window=window, purpose=purpose)


def _store_answers(window: Window, member: PanelMember, week: int) -> None:
    rows, queries = [], []
    for question in window.question_set.questions():
        if faults.blemish(member.provider, question.text, week):
            member.error_count += 1
            continue
        reply = answers.write(member.provider, question.text, week, bool(member.search))
        sources = dict.fromkeys(passage.source for passage in reply.passages)
        cited = [Citation(source.url, source.title, source.domain) for source in sources if source]
        queries.append(list(reply.queries))
        cards = list(filter(None, starmap(card_of, reply.cards)))
        text = with_cards(reply.text, cards)
        rows.append(
            Answer(
                window=window,
                member=member,
                question=question,
                text=text,
                sha256=text_hash(text),
                cards=cards,
                model=world.reported_model(member.provider, member.model, week),
                searched=bool(reply.queries),
                asked_at=window.started_at,
                citations=windows.stored_citations(cited, reply.text),
            )
        )
    Answer.objects.bulk_create(rows)
    Searches.objects.bulk_create(
        Searches(answer=row, queries=own) for row, own in zip(rows, queries, strict=True) if own
    )
    member.save()


def _has_new_brand(industry: Industry, week: int) -> bool:
    """Whether discovery has anything to find in this week. It is the slowest step, so other weeks skip it."""
    simulated = next(invented for invented in world.industries() if invented.slug == industry.slug)
    return any(not brand.listed and brand.first_week == week for brand in simulated.brands)
