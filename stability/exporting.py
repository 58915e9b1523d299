"""A study's data as the stability table, with a datasheet."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from index.errors import UserError
from index.method.matching import Matcher
from index.models import RosterEntry
from index.windows.exports import to_csv
from stability import studies
from stability.analysis.instruments import seeded_order
from stability.analysis.records import Place
from stability.models import Label, Study
from stability.observing import observed, windows_of
from stability.table import LAYOUT


def files_of(study: Study, *, codes: bool) -> dict[str, str]:
    """By file name. With `codes` the plan is left out, since its roster names the brands."""
    windows = windows_of(study)
    if not windows:
        raise UserError(f"{study.slug} has no collected wave yet.")
    answers = observed(windows)
    places = [place for answer in answers for place in answer.places]
    brands = _codes("b", (place.brand for place in places), study) if codes else {}
    phrases = _codes("p", (place.phrase for place in places if place.phrase), study)
    if not codes:  # a phrase can give a brand away
        public = Label.objects.filter(
            classifier__study=study, mention__answer__member__assistant__public=True
        )
        phrases |= dict(public.exclude(phrase="").order_by("-id").values_list("wording", "phrase"))
    waves = dict(study.waves.values_list("window__key", "number"))
    rows = [
        {
            **vars(answer),
            **place._asdict(),
            "run": waves[answer.run],
            "brand": brands.get(place.brand, place.brand),
            "position": place.position or "",
            "phrase": phrases.get(place.phrase, ""),
        }
        for answer in sorted(
            answers, key=lambda each: (each.assistant, each.industry, each.question, each.date)
        )
        for place in answer.places or [Place("", 0)]
    ]
    columns = [column.name for column in LAYOUT.columns]
    about = studies.about(study)
    if codes:
        _withhold_names(about["deviations"], study)
    facts = {
        "study": study,
        "about": about,
        "codes": codes,
        "rows": len(rows),
        "answers": len(answers),
        "unlabeled": sum(not answer.classifier for answer in answers),
        "unsorted": sum(not answer.use_cases_known for answer in answers),
        "simulated": any(window.simulated for window in windows),
        "publisher": settings.PUBLISHER or settings.SITE_NAME,
        "licence": settings.DATA_LICENCE,
    }
    return {
        "mentions.csv": to_csv(columns, ([row[name] for name in columns] for row in rows)),
        "datasheet.md": render_to_string("stability/datasheet.md", facts),
        **({} if codes else {"plan.json": study.plan_text}),
    }


def _withhold_names(deviations: list[dict[str, Any]], study: Study) -> None:
    rosters = (each["roster"] for each in study.plan["industries"].values())
    entries = {entry["slug"]: RosterEntry(**entry) for roster in rosters for entry in roster}
    matcher = Matcher(entry.rules() for entry in entries.values())
    for each in deviations:
        if matcher.mentions(each["text"]):
            each["text"] = "(withheld, because it names a brand)"


def _codes(prefix: str, values: Iterable[str], study: Study) -> dict[str, str]:
    """Numbered in an order that only this installation's secret key gives."""
    ordered = seeded_order(set(values), (str(settings.SECRET_KEY), study.sha256))
    return {value: f"{prefix}{number:04}" for number, value in enumerate(ordered, 1)}
