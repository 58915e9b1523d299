"""Turns names from a model or from structure into candidates. A name must be visible in an answer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from index.files.records import matchable
from index.locks import lock_industry
from index.method.matching import BrandRules, Match, Matcher
from index.method.names import parse
from index.models import Answer, Brand, Industry, Window
from scans.discovery.cards import brands_on
from scans.discovery.links import linked_domains, own_domain
from scans.discovery.models import Candidate, Sighting
from scans.discovery.names import is_outlet, key_of, locate, most_common, resembles
from scans.discovery.near_misses import NearMiss, find_near_misses
from scans.discovery.structure import guess_brands

MAX_WORDS = 6
# A later kind replaces an earlier one, never the other way around.
_PRECEDENCE: list[str] = [
    Candidate.Kind.GUESS,
    Candidate.Kind.CARD,
    Candidate.Kind.BRAND,
    Candidate.Kind.LINE,
]
_NO_NAME = re.compile(r"[<>\[\]{}|\\=@]|://")


@dataclass(frozen=True)
class Proposal:
    name: str
    kind: Candidate.Kind
    domain: str = ""
    parent: str = ""  # of a product line


def readable_answers(window: Window) -> list[Answer]:
    return list(window.answers.exclude(text="").only("text", "window").order_by("id"))


def known_brands(window: Window) -> list[BrandRules]:
    """Return the window's roster, and the brands that its industry lists now."""
    listed = Brand.objects.listed_in(window.industry).with_rules()
    return [*(entry.rules() for entry in window.roster.all()), *(brand.rules() for brand in listed)]


def propose_from_structure(*, window: Window, only: Iterable[int] | None = None) -> None:
    """Propose the brands on product cards, and guesses to review. With `only`, just the names in those answers."""
    answers = readable_answers(window)
    questions = [question.text for question in window.question_set.questions()]
    names = guess_brands([answer.text for answer in answers], known_brands(window), questions)
    shown = window.answers.exclude(text="").values_list("cards", flat=True)
    makers = sorted(brands_on(card for cards in shown for card in cards or ()))
    proposals = [
        *(Proposal(name, Candidate.Kind.CARD) for name in makers),
        *(Proposal(name, Candidate.Kind.GUESS) for name in names),
    ]
    propose(window=window, proposals=proposals, read=only)


@transaction.atomic
def propose_near_misses(*, window: Window) -> None:
    """Propose other capitals and short forms of listed brands as aliases, for staff to review."""
    industry = lock_industry(window.industry_id)
    listed = [brand.rules() for brand in Brand.objects.listed_in(industry).with_rules()]
    answers = readable_answers(window)
    for miss in find_near_misses([answer.text for answer in answers], listed):
        sightings = {answers[index]: match for index, match in miss.matches.items()}
        candidate = _add_sightings(industry, _near_miss_key(miss), miss.text, sightings)
        if candidate.status == Candidate.Status.REVIEW:
            candidate.name, candidate.kind, candidate.domain = miss.text, Candidate.Kind.ALIAS, ""
            candidate.parent, candidate.strict = miss.brand, miss.strict
            relation = f"short for {miss.brand}" if miss.is_short_form else f"{miss.brand} in other capitals"
            candidate.reason = f"It may be {relation}, and does not count yet."
        candidate.save()


def _near_miss_key(miss: NearMiss) -> str:
    """Keep capitals apart, since each spelling is its own alias. A short form shares the key of a guess."""
    is_plain_short_form = miss.is_short_form and miss.text in miss.brand.split()
    return key_of(miss.text) if is_plain_short_form else f"{key_of(miss.text)}={miss.text}"


@transaction.atomic
def propose(*, window: Window, proposals: Sequence[Proposal], read: Iterable[int] | None = None) -> None:
    """Record the proposals as candidates, counting each answer of the window once however often this runs.

    `read` is the ids of the answers that the proposer saw (by default, all). One of them must have the name.
    """
    if not proposals:
        return
    industry = lock_industry(window.industry_id)
    known, answers = known_brands(window), readable_answers(window)
    seen = {answer.pk for answer in answers} if read is None else set(read)
    # A near miss keeps its own sightings, which leave out the places where it is an ordinary word.
    near_misses = industry.candidates.filter(kind=Candidate.Kind.ALIAS).values_list("name", flat=True)
    handled = set(map(key_of, near_misses))
    fresh = _new_proposals(
        [proposal for proposal in proposals if key_of(proposal.name) not in handled], known
    )
    found = locate(fresh, known, [answer.text for answer in answers])
    owners = {key_of(alias.text): brand.aliases[0].text for brand in known for alias in brand.aliases}
    owners |= {key_of(name): name for name in found if fresh[name].kind == Candidate.Kind.BRAND}
    for name, matches in found.items():
        sightings = {answers[index]: match for index, match in matches.items()}
        if seen.intersection(answer.pk for answer in sightings):
            _record(industry, fresh[name], sightings, known, owners)


def _new_proposals(proposals: Sequence[Proposal], known: Sequence[BrandRules]) -> dict[str, Proposal]:
    """Return the proposals that are well formed and new, by name."""
    taken = {parse(alias.text).folded for brand in known for alias in brand.aliases}
    matcher, fresh = Matcher(known), {}
    for proposal in proposals:
        if not _is_well_formed(proposal.name) or (folded := parse(proposal.name).folded) in taken:
            continue
        if proposal.kind == Candidate.Kind.LINE and matcher.mentions(proposal.name):
            continue  # Fernly Cloud already counts for Fernly
        taken.add(folded)
        fresh[proposal.name] = proposal
    return fresh


def _is_well_formed(name: str) -> bool:
    try:
        return len(parse(matchable(name, "name")).words) <= MAX_WORDS and not _NO_NAME.search(name)
    except ValueError:
        return False


def _record(
    industry: Industry,
    proposal: Proposal,
    sightings: dict[Answer, Match],
    known: Sequence[BrandRules],
    owners: dict[str, str],
) -> None:
    name = most_common(match.text for match in sightings.values())  # the answers' spelling, not the model's
    if not _is_well_formed(name):
        return
    candidate = _add_sightings(industry, key_of(name), name, sightings)
    # A name that staff took out of the catalog has been decided once, and must not join by itself again.
    if candidate.status == Candidate.Status.REVIEW and not candidate.decided_at:
        _assess(candidate, proposal, name, known, owners)
    elif candidate.status == Candidate.Status.SEARCHING:
        candidate.model_domain = candidate.model_domain or own_domain(proposal.domain)
    candidate.save()


def _add_sightings(industry: Industry, key: str, name: str, sightings: dict[Answer, Match]) -> Candidate:
    """Get or create the candidate, locked, and add the sightings. The caller saves its new count."""
    candidate, _ = Candidate.objects.select_for_update(no_key=True).get_or_create(
        industry=industry, key=key, defaults={"name": name, "kind": Candidate.Kind.GUESS}
    )
    Sighting.objects.bulk_create(
        [
            Sighting(candidate=candidate, answer=answer, start=match.start, end=match.end)
            for answer, match in sightings.items()
        ],
        ignore_conflicts=True,
    )
    candidate.named = candidate.sightings.count()
    return candidate


def _assess(
    candidate: Candidate, proposal: Proposal, name: str, known: Sequence[BrandRules], owners: dict[str, str]
) -> None:
    """Start the search for a candidate's store, or record why it needs review."""
    if _PRECEDENCE.index(proposal.kind) < _PRECEDENCE.index(candidate.kind):
        return
    if proposal.kind != candidate.kind:
        candidate.name, candidate.kind = name, proposal.kind
    candidate.model_domain = own_domain(proposal.domain) or candidate.model_domain
    candidate.parent = _listed_relative(name, known)

    if proposal.kind == Candidate.Kind.LINE:
        candidate.parent = owners.get(key_of(proposal.parent), "")
        candidate.reason = f"A product line of {candidate.parent or 'a brand that is not listed'}."
    elif candidate.parent:
        # As a brand of its own it could take mentions from that one, since the longest name wins.
        candidate.reason = f"It may be another name for {candidate.parent}."
    elif proposal.kind == Candidate.Kind.GUESS:
        candidate.reason = "No model read it."
    elif is_outlet(name):
        candidate.reason = "A publisher or retailer has this name."
    elif name.islower() and parse(name).is_case_sensitive:
        candidate.reason = "It is written like an ordinary word."
    elif candidate.industry.private:
        candidate.reason = "Only staff add brands to a private industry."
    else:
        candidate.status, candidate.reason = Candidate.Status.SEARCHING, ""
        candidate.state, candidate.due_at = Candidate.State.WAITING, timezone.now()
        return
    suggested = (domain for domain in linked_domains(candidate) if resembles(domain, name))
    candidate.domain = "" if candidate.parent else next(suggested, candidate.model_domain)


def _listed_relative(name: str, known: Sequence[BrandRules]) -> str:
    """Return the known brand whose name this one contains or respells, if any."""
    held = {match.brand for match in Matcher(known).mentions(name)}
    key = key_of(name)
    for brand in known:
        if brand.slug in held or any(key_of(alias.text) == key for alias in brand.aliases):
            return brand.aliases[0].text
    return ""
