"""Freezes a study's plan, stops a study, and describes its progress."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import timedelta
from itertools import combinations
from typing import Any, TypedDict

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.method.matching import MATCHER_VERSION
from index.method.noise import DRAWS, SEED
from index.models import Assistant, Brand, Industry, QuestionSet
from index.models.windows import text_hash
from index.windows.publishing import roster_entry
from scans.calls import money, queues
from scans.panel import choose_panel
from scans.windows import questions_to_ask
from stability import classifiers, deviations, labeling, prompts, reports
from stability.analysis.records import FAR_DAYS, LEAST_QUESTIONS, WEEKLY_NEAR_DAYS
from stability.models import STOPPED_EARLY, Classifier, Study, Wave
from stability.plan_file import Draft
from verification.stores import verdicts_for

LATEST_START = timedelta(days=3)  # after its planned day
ENTRY_FIELDS = ("slug", "name", "domain", "aliases", "exceptions", "absorbed", "verdict", "override_reason")
MEMBER_FIELDS = ("slug", "name", "provider", "model", "search")


class PlanStatus(TypedDict):
    sha256: str
    frozen_at: str
    intact: bool


class WaveStatus(TypedDict):
    number: int
    industry: str
    planned: str
    date: str | None
    state: str
    answers: int


class DeviationEntry(TypedDict):
    at: str
    text: str
    automatic: bool


class StudyStatus(TypedDict):
    study: str
    name: str
    plan: PlanStatus
    waves: list[WaveStatus]
    deviations: list[DeviationEntry]


@dataclass(frozen=True)
class Proposal:
    """A draft with everything that it names looked up, ready to be priced and frozen."""

    draft: Draft
    questions: dict[Industry, QuestionSet]
    panel: list[Assistant]
    classifier: Classifier | None

    @property
    def question_count(self) -> int:
        return sum(question.items.count() for question in self.questions.values())

    def cost(self, waves: int) -> money.Spend:
        economy = bool(settings.ECONOMY) and self.draft.hour is None  # as its waves will be asked
        prices = [
            queues.estimate_ask(assistant.provider, assistant.model, assistant.search, economy=economy)
            for assistant in self.panel
        ]
        asks = prices * (self.question_count * waves)
        return money.Spend.of(asks) + labeling.typical_cost(
            self.classifier, labeling.STUDY_READINGS * len(asks)
        )

    def warnings(self) -> list[str]:
        gaps = [(later - earlier).days for earlier, later in combinations(self.draft.waves, 2)]
        busiest = max(Counter(day.replace(day=1) for day in self.draft.waves).values())
        cap = money.in_dollars(money.monthly_cap())
        possible = {
            f"No two waves are {FAR_DAYS} days apart, so there will be no drift test.": max(gaps) < FAR_DAYS,
            f"No two waves are within {WEEKLY_NEAR_DAYS} days, so there will be no drift test.": (
                min(gaps) > WEEKLY_NEAR_DAYS
            ),
            f"With fewer than {LEAST_QUESTIONS} questions, no test gives a verdict.": (
                self.question_count < LEAST_QUESTIONS
            ),
            "No assistant with a small model has a key, so nothing will be labeled.": not self.classifier,
            f"Its busiest month needs more than the monthly cap of {cap}, so waves may be missed.": (
                self.cost(busiest).against_cap > money.monthly_cap()
            ),
        }
        return [warning for warning, applies in possible.items() if applies]


def get_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug.lower()).first():
        return study
    known = ", ".join(Study.objects.values_list("slug", flat=True))
    advice = f"The studies are: {known}." if known else "Start one with `shortlist study freeze PLAN`."
    raise UserError(f"There is no study called {slug!r}. {advice}")


def _already_frozen(slug: str) -> UserError:
    return UserError(
        f"The study {slug} is already frozen. Record a change with `shortlist study deviate`,"
        " or give this plan another name."
    )


def propose(draft: Draft) -> Proposal:
    if Study.objects.filter(slug=draft.slug).exists():
        raise _already_frozen(draft.slug)
    if draft.waves[0] < timezone.now().date():
        raise UserError(
            f"The wave of {draft.waves[0]} is in the past. A plan must be frozen before its first wave."
        )
    if draft.hour is not None and (draft.waves[0], draft.hour) < (timezone.now().date(), timezone.now().hour):
        raise UserError(
            f"The first wave’s hour, {draft.hour:02}:00 UTC, has passed today. Start on a later day."
        )
    industries = [get_industry(name) for name in draft.industries]
    for industry in industries:
        if industry.private:
            raise UserError(f"{industry} is private, and a study is made to be published. Leave it out.")
    questions = {industry: questions_to_ask(industry) for industry in industries}
    panel = choose_panel(next(iter(questions)), [slug.lower() for slug in draft.panel])
    return Proposal(draft, questions, panel, classifiers.proposed(draft.classifier))


def _plan(proposal: Proposal) -> dict[str, Any]:
    draft, classifier = proposal.draft, proposal.classifier
    return {
        "format": 1,
        "name": draft.name,
        "description": draft.description,
        "waves": [day.isoformat() for day in draft.waves],
        **({} if draft.hour is None else {"hour": draft.hour}),
        "margins": asdict(draft.margins),
        "bootstrap": {"draws": DRAWS, "seed": SEED},
        "matcher": MATCHER_VERSION,
        "panel": [{name: getattr(assistant, name) for name in MEMBER_FIELDS} for assistant in proposal.panel],
        "classifier": classifier
        and {
            "provider": classifier.provider,
            "model": classifier.model,
            "prompt_version": classifier.prompt_version,
            "prompts": prompts.VERSIONS[classifier.prompt_version]._asdict(),
        },
        "industries": {
            industry.slug: _industry(industry, asked) for industry, asked in proposal.questions.items()
        },
    }


def _industry(industry: Industry, question_set: QuestionSet) -> dict[str, Any]:
    verdicts = verdicts_for(industry)
    brands = Brand.objects.listed_in(industry).with_rules().prefetch_related("absorbed")
    roster = [roster_entry(brand, verdicts.get(brand.domain, "")) for brand in brands]
    return {
        "name": industry.name,
        "questions": [
            {"text": question.text, "form": question.form} for question in question_set.questions()
        ],
        "roster": [{name: getattr(entry, name) for name in ENTRY_FIELDS} for entry in roster],
    }


@transaction.atomic
def freeze(*, proposal: Proposal) -> Study:
    """Store the plan and its waves. From then on, the schedule collects them and pays for them."""
    draft = proposal.draft
    text = json.dumps(_plan(proposal), ensure_ascii=False, indent=2) + "\n"
    try:
        study = Study.objects.create(
            slug=draft.slug,
            name=draft.name,
            plan_text=text,
            sha256=text_hash(text),
            frozen_at=timezone.now(),
            public=draft.public,
        )
    except IntegrityError:
        raise _already_frozen(draft.slug) from None
    if proposal.classifier:
        proposal.classifier.study = study
        proposal.classifier.save()
    # A late wave may not start on or after the next wave's day.
    days_before_next = [day - timedelta(days=1) for day in draft.waves[1:]]
    Wave.objects.bulk_create(
        Wave(
            study=study,
            number=number,
            industry=industry,
            question_set=question_set,
            planned=day,
            last_chance=min([day + LATEST_START, *days_before_next[number - 1 : number]]),
        )
        for number, day in enumerate(draft.waves, 1)
        for industry, question_set in proposal.questions.items()
    )
    reports.request(study)
    return study


@transaction.atomic
def stop(*, study: Study, reason: str) -> int:
    """Cancel the waves that have not started, and return how many there were."""
    left = study.waves.filter(window=None, missed=False).update(missed=True)
    if not left:
        raise UserError(f"{study.slug} has no wave left to cancel.")
    deviations.note(study=study, text=f"{STOPPED_EARLY} canceled: {left}. {reason}")
    return left


def is_intact(study: Study) -> bool:
    return text_hash(study.plan_text) == study.sha256


def is_unfinished(status: StudyStatus) -> bool:
    return any(wave["state"] in ("planned", "running", "held") for wave in status["waves"])


def about(study: Study) -> StudyStatus:
    """Return the study's plan, waves and deviations. They are not stored, so a new deviation shows at once."""
    return {
        "study": study.slug,
        "name": study.name,
        "plan": {
            "sha256": study.sha256,
            "frozen_at": study.frozen_at.isoformat(),
            "intact": is_intact(study),
        },
        "waves": [
            {
                "number": wave.number,
                "industry": wave.industry.slug,
                "planned": wave.planned.isoformat(),
                "date": wave.window.date.isoformat() if wave.window else None,
                "state": wave.state,
                "answers": wave.window.answer_count if wave.window else 0,
            }
            for wave in study.waves.select_related("industry", "window")
        ],
        "deviations": [
            {"at": deviation.at.isoformat(), "text": deviation.text, "automatic": bool(deviation.key)}
            for deviation in study.deviations.all()
        ],
    }
