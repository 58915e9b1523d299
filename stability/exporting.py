"""A study's data as CSV tables, with a datasheet. Tables are written a wave at a time, so they can be streamed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC
from functools import cached_property

from django.conf import settings
from django.template.loader import render_to_string

from index.errors import UserError
from index.method.matching import Matcher
from index.models import Answer, Mention, RosterEntry, Window
from index.windows.exports import to_csv
from stability import studies
from stability.analysis.instruments import seeded_order
from stability.analysis.records import Observed, Place
from stability.models import Label, Study
from stability.observing import observed, observed_by_answer, windows_of
from stability.table import LAYOUT

Row = Mapping[str, object]
COLUMNS = {
    "answers": [
        *("assistant", "question", "date", "run", "industry", "form", "model", "classifier", "asked_at"),
        *("searched", "brands", "simulated", "sha256", "text_status", "text"),
    ],
    "mentions": [column.name for column in LAYOUT.columns],
    "use-cases": ["industry", "use_case", "brand", "assistant", "run", "answers", "simulated"],
}


class StudyData:
    """The data of a study's collected waves. With `codes`, brands and phrases are replaced by codes."""

    def __init__(self, study: Study, *, codes: bool = False) -> None:
        self.study, self.codes = study, codes
        self.windows = windows_of(study)
        if not self.windows:
            raise UserError(f"{study.slug} has no collected wave yet.")
        self.simulated = any(window.simulated for window in self.windows)

    def files(self) -> dict[str, str]:
        """Return each file by name. With codes, the files that would reveal the brands are left out."""
        files = {"mentions.csv": "".join(self.csv("mentions")), "datasheet.md": self.datasheet()}
        if not self.codes:
            files["plan.json"] = self.study.plan_text
            files |= {f"{table}.csv": "".join(self.csv(table)) for table in ("answers", "use-cases")}
        return files

    def csv(self, table: str) -> Iterator[str]:
        """Yield the table's header, and then the rows of each wave."""
        readers: dict[str, Callable[[Window], Iterable[Row]]] = {
            "answers": self._answers,
            "mentions": self._mentions,
            "use-cases": self._use_cases,
        }
        columns = COLUMNS[table]
        header = to_csv(columns, [])
        yield header
        for window in self.windows:
            rows = ([row[name] for name in columns] for row in readers[table](window))
            yield to_csv(columns, rows).removeprefix(header)

    def datasheet(self) -> str:
        answers, about = observed(self.windows), studies.about(self.study)
        if self.codes:
            _withhold_names(about["deviations"], self.study)
        facts = {
            "study": self.study,
            "about": about,
            "codes": self.codes,
            "rows": sum(len(answer.places) or 1 for answer in answers),
            "answers": len(answers),
            "unlabeled": sum(not answer.classifier for answer in answers),
            "unsorted": sum(not answer.use_cases_known for answer in answers),
            "simulated": self.simulated,
            "publisher": settings.PUBLISHER or settings.SITE_NAME,
            "licence": settings.DATA_LICENCE,
        }
        return render_to_string("stability/datasheet.md", facts)

    def _answers(self, window: Window) -> Iterator[Row]:
        found = observed_by_answer([window])
        stored = window.answers.select_related("member__assistant").defer("raw", "citations", "usage")
        for answer in sorted(stored, key=lambda report: _sort_key(found[report.pk])):
            status = "public" if answer.member.assistant.public else "withheld"
            yield {
                **vars(found[answer.pk]),
                "run": self._wave_numbers[window.pk],
                "asked_at": answer.asked_at.astimezone(UTC).isoformat() if answer.asked_at else "",
                "searched": answer.searched,
                "brands": len(found[answer.pk].places),
                "simulated": window.simulated,
                "sha256": answer.sha256,
                "text_status": status if answer.text else "purged",
                "text": answer.text if status == "public" else "",
            }

    def _mentions(self, window: Window) -> Iterator[Row]:
        for answer in sorted(observed([window]), key=_sort_key):
            for place in answer.places or [Place("", 0)]:
                words = self._quotable_phrases.get((answer.assistant, place.phrase))
                yield {
                    **vars(answer),
                    **place._asdict(),
                    "run": self._wave_numbers[window.pk],
                    "brand": self._brand_codes.get(place.brand, place.brand),
                    "position": place.position or "",
                    "phrase": words or self._phrase_codes.get(place.phrase, ""),
                }

    def _use_cases(self, window: Window) -> Iterator[Row]:
        counts: Counter[tuple[str, str, str]] = Counter()
        for answer in observed([window]):
            counts.update((place.use_case, place.brand, answer.assistant) for place in answer.places)
        for (use_case, brand, assistant), answers in sorted(counts.items()):
            if use_case:
                yield {
                    "industry": window.industry.slug,
                    "use_case": use_case,
                    "brand": brand,
                    "assistant": assistant,
                    "run": self._wave_numbers[window.pk],
                    "answers": answers,
                    "simulated": window.simulated,
                }

    @cached_property
    def _wave_numbers(self) -> dict[int | None, int]:
        return dict(self.study.waves.values_list("window", "number"))

    @cached_property
    def _brand_codes(self) -> dict[str, str]:
        if not self.codes:
            return {}
        mentions = Mention.objects.filter(answer__window__in=self.windows)
        return _codes("b", mentions.values_list("entry__slug", flat=True), self.study)

    @cached_property
    def _phrase_codes(self) -> dict[str, str]:
        labels = Label.objects.filter(classifier__study=self.study).exclude(wording="")
        return _codes("p", labels.values_list("wording", flat=True).distinct(), self.study)

    @cached_property
    def _quotable_phrases(self) -> dict[tuple[str, str], str]:
        """Map an assistant and a wording to the phrase.

        An assistant with any purged answer gets codes throughout. Words in some of its rows would either
        reveal the purged ones or make equal phrases look different.
        """
        if self.codes:  # a phrase can give a brand away
            return {}
        purged = Answer.objects.filter(window__in=self.windows, text="").values("member__assistant")
        labels = Label.objects.filter(
            classifier__study=self.study, mention__answer__member__assistant__public=True
        ).exclude(mention__answer__member__assistant__in=purged)
        rows = labels.order_by("-id").values_list("mention__answer__member__slug", "wording", "phrase")
        return {(assistant, wording): phrase for assistant, wording, phrase in rows}


def _sort_key(answer: Observed) -> tuple[str, str]:
    return answer.assistant, answer.question


def _withhold_names(deviations: list[studies.DeviationEntry], study: Study) -> None:
    rosters = (industry["roster"] for industry in study.plan["industries"].values())
    entries = {entry["slug"]: RosterEntry(**entry) for roster in rosters for entry in roster}
    matcher = Matcher(entry.rules() for entry in entries.values())
    for deviation in deviations:
        if matcher.mentions(deviation["text"]):
            deviation["text"] = "(withheld, because it names a brand)"


def _codes(prefix: str, values: Iterable[str], study: Study) -> dict[str, str]:
    """Number the values, in an order that cannot be worked out without this installation's secret key."""
    ordered = seeded_order(set(values), (str(settings.SECRET_KEY), study.sha256))
    return {value: f"{prefix}{number:04}" for number, value in enumerate(ordered, 1)}
