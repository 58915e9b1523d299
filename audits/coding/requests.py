"""Asks a model to write site owners' requests to a coding agent, spread over the suitable starters."""

from decimal import Decimal
from itertools import cycle, islice

from django.conf import settings

from audits.buyer_requests import SPARES, TOKENS_PER_REQUEST, Screen, Written
from audits.coding.models import Assignment
from audits.coding.projects import Starter, starters_for
from audits.models import Audit, BuyerRequest, CallSubject, Kind, Mode, RequestSet
from audits.subjects import Subject
from index.models import Assistant
from scans.assistants import Reply
from scans.calls import small_model
from scans.models import Call

INSTRUCTIONS = """
Write what real people would tell a coding agent that is working in their website's code. Each wants the kind of
product given as "category" added to their site, and leaves the choice of how to the agent. For each of the
"projects", write "count" requests in the first person, in one to three sentences, with that project's "id".

Vary the person, their business, their constraints and their tone. Name no brand, product, store or company,
apart from the project's own platform. In "buyer", say in a few words who is asking.
"""


class CodingRequest(Written):
    id: str


class CodingRequests(small_model.Shape):
    requests: list[CodingRequest]


def spread(subject: Subject) -> list[Starter]:
    """Return a starter for each request, using every suitable starter at least once. A store has none."""
    suitable = starters_for(subject.platforms) if subject.kind == Kind.SOFTWARE else []
    return list(islice(cycle(suitable), max(settings.AUDIT_REQUESTS, len(suitable))))


def stored(request_set: RequestSet | None) -> list[BuyerRequest]:
    return (
        list(request_set.requests.filter(mode=Mode.CODING).select_related("assignment"))
        if request_set
        else []
    )


def price(writer: Assistant, subject: Subject) -> Decimal | None:
    tokens = len(spread(subject)) * (1 + SPARES) * TOKENS_PER_REQUEST
    return small_model.price(writer, characters=len(INSTRUCTIONS), output_tokens=tokens)


def writing_call(audit: Audit, writer: Assistant, subject: CallSubject) -> Call:
    """Build the call that writes the requests. The model is not told which product is being audited."""
    starters = spread(audit.subject)
    return small_model.structured_call(
        batch=audit.batch,
        key=f"coding requests {writer.small_model}"[:200],
        assistant=writer,
        instructions=INSTRUCTIONS,
        material={
            "category": audit.subject.category,
            "projects": [{"id": fromkey.slug, "kind": fromkey.name} for fromkey in dict.fromkeys(starters)],
            "count": starters.count(starters[0]) + SPARES,
        },
        shape=CodingRequests,
        subject=subject,
        output_tokens=len(starters) * (1 + SPARES) * TOKENS_PER_REQUEST,
    )


def store(audit: Audit, call: Call, reply: Reply) -> bool:
    """Save the usable requests. Returns False if there are too few, and the call is then repeated once."""
    kept: list[tuple[Starter, Written]] = []
    if not small_model.parsed(
        call,
        reply,
        CodingRequests,
        lambda found_requests: kept.extend(_usable(found_requests, audit.subject)),
    ):
        return False
    assert audit.request_set_id
    for starter, written_request in kept:
        request = BuyerRequest.objects.create(
            request_set_id=audit.request_set_id,
            mode=Mode.CODING,
            buyer=written_request.buyer,
            text=written_request.text,
        )
        Assignment.objects.create(request=request, starter=starter.slug)
    return True


def _usable(written: CodingRequests, subject: Subject) -> list[tuple[Starter, Written]]:
    screen, starters = Screen(subject), spread(subject)
    left = {
        slug: iter(screen.passed((request for request in written.requests if request.id == slug), seen=set()))
        for slug in {starter.slug for starter in starters}
    }
    try:
        return [(starter, next(left[starter.slug])) for starter in starters]
    except StopIteration:
        raise ValueError(
            "too few requests were usable for one project. One that names a brand is refused."
        ) from None
