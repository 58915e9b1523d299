"""Reads the stability table: a row per brand in an answer."""

import datetime
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from index.errors import UserError
from index.files.dates import DateColumn
from index.files.problems import Problems, shown
from index.files.tables import Column, Layout, Row, read_table
from index.files.values import MAX_QUESTION, is_blank, key, one_line
from index.method.names import fold
from index.text.slugs import slug_of
from stability.analysis.records import (
    CAUTIONED,
    GENERIC,
    LABELS,
    MOST_TOP_CHOICES,
    TOP_CHOICE,
    Observed,
    Place,
)

LAYOUT = Layout(
    "stability",
    (
        Column("assistant", ("engine", "platform"), required=True),
        Column("question", ("prompt", "query", "question id"), required=True),
        Column("date", ("day", "asked at"), required=True),
        Column("brand", ("brand name", "vendor"), required=True),
        Column("position", ("rank", "place"), required=True),
        Column("run", ("wave",)),
        Column("label", ("recommendation",)),
        Column("industry", ("category",)),
        Column("form"),
        Column("use_case"),
        Column("phrase", ("best for",)),
        Column("model"),
        Column("classifier"),
        Column("caution_kind"),
        Column("capped"),
    ),
)
MOST_QUESTIONS = 5_000
MOST_ASSISTANTS = 50
UNNAMED_CLASSIFIER = "table"

_LABELS = {key(label): label for label in LABELS} | {"generic": GENERIC, "cautioned": CAUTIONED}
_LABELS |= dict.fromkeys(("unclassified", "unlabelled", "unlabeled"), "")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": None}
_POSITION = re.compile(r"[#+']?(\d{1,6})(?:[.,]0{0,2}|st|nd|rd|th)?(?:e\+?0*([0-3]))?", re.IGNORECASE)


@dataclass
class StabilityTable:
    answers: list[Observed]
    names: dict[str, str]  # each assistant's slug, and its spelling in the file
    warnings: list[str]


@dataclass
class _Answer:
    facts: dict[str, str] = field(default_factory=dict)  # form, model, classifier and capped
    places: dict[str, tuple[Place, str]] = field(default_factory=dict)  # by brand, with where it was read
    positions: dict[int, str] = field(default_factory=dict)

    def is_over_cap(self) -> bool:
        return sum(place.label == TOP_CHOICE for place, _ in self.places.values()) > MOST_TOP_CHOICES

    def capped(self, table_is_uncapped: bool) -> bool | None:
        stated = _FLAGS[self.facts["capped"].lower()]
        return bool(stated) or self.is_over_cap() if table_is_uncapped else stated


class _Spellings:
    """Gives the first spelling of each value, so that "Fernly" and "FERNLY" are one brand."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, str], str] = {}
        self.read = cache(self._read)

    def _read(self, text: str, what: str, required: bool = False) -> str:
        if not required and is_blank(text):
            return ""
        text = one_line(text, what, limit=MAX_QUESTION)
        # Only a name is folded as the matcher folds it: runs 1.1 and 11 are not the same.
        same = (fold(text) or text) if what == "brand" else text.casefold().replace("’", "'")
        return self._first.setdefault((what, slug_of(text) if what == "assistant" else same), text)


def read_stability_table(path: Path) -> StabilityTable:
    found: dict[tuple[str, str, str, datetime.date, str], _Answer] = defaultdict(_Answer)
    spellings = _Spellings()
    with Problems() as problems:
        table = read_table(path, [LAYOUT], problems)
        read_date = cache(DateColumn(row.cells["date"] for row in table.rows).read)
        for row in table.rows:
            with problems.at(row.where):
                cells = row.cells
                if is_blank(cells["date"]):
                    raise ValueError("the date is empty.")
                identity = (
                    spellings.read(cells["assistant"], "assistant", True),
                    spellings.read(cells["industry"], "industry"),
                    spellings.read(cells["question"], "question", True),
                    read_date(cells["date"]).date(),
                    spellings.read(cells["run"], "run"),
                )
                _add(found[identity], row, spellings, table.warnings)
    _check_size(path, [identity[:3] for identity in found])

    slugs = {name: slug_of(name) for name in {identity[0] for identity in found}}
    named_classifiers = any(answer.facts["classifier"] for answer in found.values())
    labeled = {
        identity[0]
        for identity, answer in found.items()
        if not named_classifiers and any(place.label for place, _ in answer.places.values())
    }
    # Labels are usually stored with the top-choice cap applied. One answer over the cap shows that these are not.
    is_uncapped = any(answer.is_over_cap() for answer in found.values())
    answers = [
        Observed(
            assistant=slugs[assistant],
            question=question,
            date=date,
            places=tuple(sorted((p for p, _ in answer.places.values() if p.brand), key=lambda p: p.position)),
            classifier=UNNAMED_CLASSIFIER if assistant in labeled else answer.facts["classifier"],
            industry=industry,
            form=answer.facts["form"],
            run=run,
            model=answer.facts["model"],
            capped=answer.capped(is_uncapped),
        )
        for (assistant, industry, question, date, run), answer in found.items()
    ]
    return StabilityTable(answers, {slug: name for name, slug in slugs.items()}, table.warnings)


def _add(answer: _Answer, row: Row, spellings: _Spellings, warnings: list[str]) -> None:
    for name in ("form", "model", "classifier", "capped"):
        value = spellings.read(row.cells[name], name)
        if name == "capped" and value.lower() not in _FLAGS:
            raise ValueError(f"capped must be true, false or empty, not {shown(value)}.")
        known = answer.facts[name] = answer.facts.get(name) or value
        if value and value != known:
            raise ValueError(
                f"the {name} {shown(value)} differs from {shown(known)} in the same answer. {_RUN}"
            )
    place = _place(row.cells, spellings)
    if place.brand in answer.places:
        first, where = answer.places[place.brand]
        if first != place:
            raise ValueError(f"{shown(place.brand)} is already in this answer ({where}). {_RUN}")
        warnings.append(f"{row.where} repeats {where}, and counts once.")
    elif answer.places and (not place.brand or "" in answer.places):
        where = next(iter(answer.places.values()))[1]
        raise ValueError(f"this answer has both a row with a brand and a row without one ({where}). {_RUN}")
    elif place.position in answer.positions:
        where = answer.positions[place.position]
        raise ValueError(f"position {place.position} of this answer is already taken ({where}). {_RUN}")
    else:
        answer.places[place.brand], answer.positions[place.position] = (place, row.where), row.where


_RUN = 'If these are two answers of one day, tell them apart in a column "run".'


def _place(cells: dict[str, str], spellings: _Spellings) -> Place:
    # "None" or "NA" is a brand's name only if it has a position.
    if not cells["brand"] or (is_blank(cells["brand"]) and is_blank(cells["position"])):
        return Place("", 0)
    brand = spellings.read(cells["brand"], "brand", True)
    if not (position := _POSITION.fullmatch(cells["position"])):
        raise ValueError(f"the position {shown(cells['position'])} of {shown(brand)} is not a whole number.")
    label = "" if is_blank(cells["label"]) else _LABELS.get(key(cells["label"]))
    if label is None:
        raise ValueError(
            f"the label {shown(cells['label'])} is not known. Use {', '.join(LABELS)}, or leave it empty."
        )
    use_case, phrase = (
        spellings.read(cells["use_case"], "use case"),
        spellings.read(cells["phrase"], "phrase"),
    )
    caution_kind = spellings.read(cells["caution_kind"], "caution kind")
    return Place(brand, int(position[1]) * 10 ** int(position[2] or 0), label, use_case, phrase, caution_kind)


def _check_size(path: Path, asks: list[tuple[str, str, str]]) -> None:
    if not asks:
        raise UserError(f"{path}: there are no rows under the header.")
    for what, count, limit in (
        ("assistants", len({ask[0] for ask in asks}), MOST_ASSISTANTS),
        ("questions", len({ask[1:] for ask in asks}), MOST_QUESTIONS),
    ):
        if count > limit:
            raise UserError(f"{path}: it has {count:,} {what}, and the limit is {limit:,}. Split it.")
