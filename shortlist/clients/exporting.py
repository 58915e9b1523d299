"""Writes all that a client may take away as one ZIP file. It holds what the client's link shows, and no costs."""

import json
from collections.abc import Iterable, Iterator
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from index.models import Brand, Industry, ReputationAnswer, audience
from index.opendata.package import package_files
from index.opendata.tables import public_window_ids
from index.sources.exports import sources_csv
from index.sources.pooling import Pool
from index.windows.bundles import bundle_json
from index.windows.exports import to_csv, to_json

README = """\
industry.toml     The questions and brands as they are now. `shortlist load` reads it.
tables/           Every ranking, answer, mention, citation and product, as CSV. datapackage.json explains the columns.
bundles/          Each ranking with its answers. `shortlist verify` recomputes its figures from them.
sources.csv       The pages that the recent answers cite.
reputation.json   The answers to the questions that name a brand.
actions.csv       The work that was done, and when.

Some assistants' terms do not allow their text to be passed on. Their answers are counted, but not quoted.
"""


def filename(industry: Industry) -> str:
    return f"{industry.slug}.zip"


def write(industry: Industry, file: IO[bytes]) -> None:
    with audience.of(industry), ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, parts in _files(industry):
            with archive.open(name, "w") as member:
                member.writelines(part.encode() for part in parts)


def _files(industry: Industry) -> Iterator[tuple[str, Iterable[str]]]:
    yield "README.txt", [README]
    yield "industry.toml", (f"{line}\n" for line in _catalog(industry))
    for name, parts in package_files(public_window_ids()).items():
        yield f"tables/{name}", parts
    for window in industry.windows.published().order_by("date", "sequence"):
        yield f"bundles/{window.key}.json", [bundle_json(window)]
    if last := industry.windows.in_use().newest_first().first():
        yield "sources.csv", [sources_csv(Pool.up_to(last))]
    answers = ReputationAnswer.objects.filter(window__in=industry.windows.published())
    answers = answers.select_related("window", "member__assistant", "question")
    yield "reputation.json", [to_json([_reputation(answer) for answer in answers])]
    actions = (
        (action.date, action.text, "\n".join(question.text for question in action.questions.all()))
        for action in industry.actions.all()
    )
    yield "actions.csv", [to_csv(("date", "action", "questions"), actions)]


def _reputation(answer: ReputationAnswer) -> dict[str, object]:
    quoted = {"text": answer.text, "citations": answer.citations, "opinions": answer.opinions}
    return {
        "window": answer.window.key,
        "simulated": answer.window.simulated,
        "question": answer.question.text,
        "assistant": answer.member.slug,
        "model": answer.model,
        **(quoted if answer.is_public else dict.fromkeys(quoted)),
    }


def _catalog(industry: Industry) -> Iterator[str]:
    for key in ("name", "slug", "description", "private", "simulated"):
        yield _pair(key, getattr(industry, key))
    yield _pair("client", str(industry.client))
    yield "questions = ["
    for question in industry.all_questions():
        yield f"  {{ {_pair('form', question.form)}, {_pair('text', question.text)} }},"
    yield "]"
    for brand in Brand.objects.listed_in(industry).with_rules():
        rules = brand.rules()
        yield "\n[[brands]]"
        yield _pair("name", brand.name)
        yield _pair("domain", brand.domain)
        yield _pair("aliases", [alias.text for alias in rules.aliases[1:]])
        yield _pair("except", rules.exceptions)
        yield _pair("strict", [alias.text for alias in rules.aliases if alias.strict])


def _pair(key: str, value: object) -> str:
    """TOML writes text, true and false, and lists of text as JSON does."""
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
