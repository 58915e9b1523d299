import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.files.catalog import read_catalog
from index.files.problems import Problems, shown
from index.files.records import BrandRow, with_domains
from index.method.matching import Alias, BrandRules, Matcher, conflicts
from index.method.names import fold
from index.text.slugs import slug_of
from shortlist.cli.answer_files import FORMATS, add_answer_options, read_answer_file
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Print the brands that each answer of a file mentions. Needs no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--brands", type=Path, required=True, metavar="FILE", help="CSV, XLSX or TOML")
        parser.add_argument("answers", type=Path, metavar="ANSWERS", help=FORMATS)
        add_answer_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        catalog = read_catalog([options["brands"]], industry=options["industry"])
        catalog = catalog.private[0].rows if catalog.private else catalog
        if not catalog.brands:
            raise UserError(f"{options['brands']} has no brands. It needs the columns industry and name.")
        file = read_answer_file(options["answers"], options, required=("industry", "text"))
        answers = file.rows
        with Problems() as problems:
            matchers = _matchers(catalog.brands, problems)
            for row in catalog.industries:
                if row.slug and slug_of(row.slug) in matchers:
                    matchers[slug_of(row.name)] = matchers[slug_of(row.slug)]
            for industry, where in {answer.industry: answer.where for answer in reversed(answers)}.items():
                if slug_of(industry) not in matchers:
                    problems.add(
                        where, f"{options['brands']} has no brands in the industry {shown(industry)}."
                    )
        for answer in answers:
            if answer.failure:
                print(json.dumps({"mentions": [], "error": answer.failure}, ensure_ascii=False))
                continue
            mentions = [
                {
                    name: getattr(match, name)
                    for name in ("brand", "position", "text", "doubtful", "start", "end")
                }
                for match in matchers[slug_of(answer.industry)].mentions(answer.text)
            ]
            print(json.dumps({"mentions": mentions}, ensure_ascii=False))


def _matchers(rows: list[BrandRow], problems: Problems) -> dict[str, Matcher]:
    """Build a matcher for each industry. Rows with one name and domain are one brand, as in `load`."""
    brands: dict[tuple[str, str], list[BrandRow]] = {}
    for row in with_domains(rows):
        brands.setdefault((fold(row.name), row.domain), []).append(row)

    rosters: dict[str, dict[str, tuple[BrandRules, str]]] = {}
    for same in brands.values():
        strict = {text for row in same for text in row.strict}
        texts = dict.fromkeys(text for row in same for text in (row.name, *row.aliases))
        aliases = [Alias(text, strict=text in strict) for text in texts]
        rules = BrandRules(
            same[0].name, tuple(aliases), tuple(text for row in same for text in row.exceptions)
        )
        for row in same:
            roster = rosters.setdefault(slug_of(row.industry), {})
            first, where = roster.setdefault(fold(row.name), (rules, row.where))
            if first is not rules:
                problems.add(f"{where} and {row.where}", f"{row.industry} has two brands called {row.name}.")
    for roster in rosters.values():
        for conflict in conflicts(rules for rules, _ in roster.values()):
            where = " and ".join(roster[fold(name)][1] for name in (conflict.first, conflict.second))
            problems.add(
                where, f"“{conflict.alias}” is claimed by both {conflict.first} and {conflict.second}."
            )
    return {industry: Matcher(rules for rules, _ in roster.values()) for industry, roster in rosters.items()}
