"""Asks a model to write buyer requests, and keeps only those that name no brand."""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise

from django.conf import settings

from audits.models import Audit, BuyerRequest, CallSubject, Mode, Product, RequestSet
from audits.subjects import Subject
from index.errors import UserError
from index.files.values import one_line
from index.method.matching import Matcher
from index.method.questions import question_key
from index.models import Assistant, Brand
from scans.assistants import Reply
from scans.calls import small_model
from scans.models import Call

CHAT_MODES = (Mode.PLANNING, Mode.SHORTLIST, Mode.ONE_TOOL, Mode.HEAD_TO_HEAD)
SPARES = 2  # extra requests per mode, since some may be rejected
TOKENS_PER_REQUEST = 90
KEY = "requests "
INSTRUCTIONS = """
Write what real American buyers would type to an AI assistant. They need the kind of product given as
"category". Write "count" requests for each of four lists, each in the first person, in one to three sentences.

planning: asks for help with a larger project in which that kind of product could turn out useful. It must not
ask for or mention that kind of product, under any name.
shortlist: describes a need and asks for a few options.
one_tool: asks for one single product, stating two needs and one limit, such as a budget.
head_to_head: a plain question about which product to get.

Vary the buyer, their business or household, their constraints, their project and their tone. If platforms are
given, spread the requests over them. Apart from those platforms, name no brand, product, store or company.
In "buyer", say in a few words who is asking. In "other_names", list up to five other names for that kind of
product.
"""


class Written(small_model.Shape):
    buyer: str
    text: str


class BuyerRequests(small_model.Shape):
    other_names: list[str]
    planning: list[Written]
    shortlist: list[Written]
    one_tool: list[Written]
    head_to_head: list[Written]


class Screen:
    """Filters out requests that name the product, a competitor or any brand in the index."""

    def __init__(self, subject: Subject) -> None:
        entrants, roster = subject.entrants.values(), Brand.objects.with_rules().filter(merged_into=None)
        self.matcher = Matcher(
            [*(entrant.rules() for entrant in entrants), *(entry.rules() for entry in roster)]
        )
        self.domains = [entrant.domain for entrant in entrants if entrant.domain]

    def name_in(self, text: str) -> str:
        names = [match.text for match in self.matcher.mentions(text)]
        # The matcher ignores URLs, but an assistant would notice them.
        names += [domain for domain in self.domains if domain in text.lower()]
        return names[0] if names else ""

    def passed(self, requests: Iterable[Written], seen: set[str]) -> list[Written]:
        """Return the requests that name no brand and are not in `seen`, and add them to `seen`."""
        kept = []
        for request in _cleaned(requests):
            if not self.name_in(request.text) and (key := question_key(request.text)) not in seen:
                seen.add(key)
                kept.append(request)
        return kept


def stored_requests(product: Product, subject: Subject) -> RequestSet | None:
    """Return the product's latest request set, if it can be reused.

    It is screened again, because brands may have been added since it was written.
    """
    latest = product.request_sets.order_by("-id").first()
    if not latest or latest.category != subject.category:
        return None
    screen = Screen(subject)
    for request in latest.requests.all():
        if name := screen.name_in(request.text):
            raise UserError(
                f"The stored request “{request.text}” names {name}, which is now a brand."
                " Audit with new requests (--new-requests)."
            )
    return latest


def asks_for_kind(text: str, names: Iterable[str]) -> bool:
    """Return whether the text contains one of these category names, or two adjacent words of one."""
    words = stems(text)
    for name in names:
        for part in re.split(r"[,&/]|\b(?:and|or)\b", name.lower()):
            own = stems(part)
            if own[0] in words if len(own) == 1 else set(pairwise(own)) & set(pairwise(words)):
                return True
    return False


def stems(text: str) -> list[str]:
    return [re.sub(r"(ies|[sey]+)$", "", word) or word for word in re.findall(r"\w+", text.casefold())]


def _output_tokens() -> int:
    return (settings.AUDIT_REQUESTS + SPARES) * len(CHAT_MODES) * TOKENS_PER_REQUEST


def price(writer: Assistant) -> Decimal | None:
    return small_model.price(writer, characters=len(INSTRUCTIONS), output_tokens=_output_tokens())


def writing_call(audit: Audit, writer: Assistant, subject: CallSubject) -> Call:
    """Build the call that writes the requests. The model is not told which product is being audited."""
    about = audit.subject
    return small_model.structured_call(
        batch=audit.batch,
        key=f"{KEY}{writer.small_model}"[:200],
        assistant=writer,
        instructions=INSTRUCTIONS,
        material={
            "category": about.category,
            "sold_as": "software" if about.kind == "software" else "goods, to shoppers",
            "platforms": about.platforms,
            "count": settings.AUDIT_REQUESTS + SPARES,
        },
        shape=BuyerRequests,
        subject=subject,
        output_tokens=_output_tokens(),
    )


def store(audit: Audit, call: Call, reply: Reply) -> RequestSet | None:
    """Save the usable requests. Returns None if there are too few, and the call is then repeated once."""
    kept: dict[str, list[Written]] = {}
    if not small_model.parsed(
        call, reply, BuyerRequests, lambda found_requests: kept.update(_usable(found_requests, audit.subject))
    ):
        return None
    stored = RequestSet.objects.create(
        product=audit.product, category=audit.subject.category, writer=call.model
    )
    BuyerRequest.objects.bulk_create(
        BuyerRequest(request_set=stored, mode=mode, buyer=assignment.buyer, text=assignment.text)
        for rotation in zip(*kept.values(), strict=True)
        for mode, assignment in zip(kept, rotation, strict=True)
    )
    return stored


def _usable(written: BuyerRequests, subject: Subject) -> dict[str, list[Written]]:
    screen = Screen(subject)
    seen: set[str] = set()
    kept: dict[str, list[Written]] = {}
    for mode in CHAT_MODES:
        kinds = [subject.category, *written.other_names] if mode == Mode.PLANNING else []
        kept[mode] = screen.passed(
            (request for request in getattr(written, mode) if not asks_for_kind(request.text, kinds)), seen
        )
        if len(kept[mode]) < settings.AUDIT_REQUESTS:
            raise ValueError(
                f"only {len(kept[mode])} {mode} requests were usable. One that names a brand, repeats another"
                " or, in planning, asks for the kind of product is refused."
            )
    return {mode: usable[: settings.AUDIT_REQUESTS] for mode, usable in kept.items()}


def _cleaned(requests: Iterable[Written]) -> Iterable[Written]:
    for request in requests:
        try:
            buyer = one_line(request.buyer, "buyer", limit=200, required=False)
            yield Written(buyer=buyer, text=one_line(request.text, "request", limit=1000))
        except ValueError:
            continue
