"""What catalog files hold, and the checks that a record passes whichever kind of file it came from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal

from index.files.problems import shown
from index.files.values import MAX_QUESTION, is_blank, one_line
from index.method.matching import Alias
from index.method.names import fold
from index.text.domains import clean_domain

FORMS = ("need", "brand", "switch")
LONGEST_CADENCE = 365
LARGEST_BUDGET = 100_000


@dataclass(frozen=True)
class IndustryRow:
    slug: str
    name: str
    description: str
    open: bool | None
    simulated: bool
    where: str
    group: str = ""


@dataclass(frozen=True)
class QuestionRow:
    industry: str
    text: str
    form: str
    where: str


@dataclass(frozen=True)
class BrandRow:
    industry: str
    name: str
    domain: str
    aliases: tuple[str, ...]
    exceptions: tuple[str, ...]
    where: str
    strict: tuple[str, ...] = ()  # those of the name and the aliases that are strict

    def names(self) -> tuple[Alias, ...]:
        """The name and the aliases, as the matcher takes them."""
        return tuple(Alias(text, strict=text in self.strict) for text in (self.name, *self.aliases))


@dataclass
class Catalog:
    industries: list[IndustryRow] = field(default_factory=list)
    questions: list[QuestionRow] = field(default_factory=list)
    brands: list[BrandRow] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)  # questions left out on purpose, which need no warning
    private: list["PrivateCatalog"] = field(default_factory=list)  # their rows are in none of the lists above


@dataclass(frozen=True)
class Terms:
    """Whom a private industry is for, and what its scans may cost. None leaves a value as it is."""

    client: str = ""
    panel: tuple[str, ...] | None = None
    cadence_days: int | None = None
    monthly_budget: Decimal | None = None

    def __post_init__(self) -> None:
        if self.cadence_days is not None and not 1 <= self.cadence_days <= LONGEST_CADENCE:
            raise ValueError(f"the days between scans must be from 1 to {LONGEST_CADENCE}.")
        budget = self.monthly_budget or Decimal(0)
        if not (budget.is_finite() and 0 <= budget <= LARGEST_BUDGET and budget == round(budget, 2)):
            raise ValueError(f"the monthly budget must be dollars and cents, from 0 to {LARGEST_BUDGET:,}.")

    def may_be_for(self, client: str) -> bool:
        return not (client and self.client) or fold(client) == fold(self.client)


@dataclass
class PrivateCatalog:
    """One private industry, with its rows."""

    name: str
    slug: str
    where: str
    terms: Terms
    rows: Catalog = field(default_factory=Catalog)

    def is_called(self, text: str) -> bool:
        return fold(text) in (fold(self.slug), fold(self.name))


def question_row(industry: str, text: str, form: str, where: str) -> QuestionRow:
    known = "" if is_blank(form) else one_line(form, "form").lower()
    if known and known not in (*FORMS, "reputation"):
        raise ValueError(f"the form {shown(form)} is not known. Use {', '.join(FORMS)}, or leave it empty.")
    return QuestionRow(
        one_line(industry, "industry"), one_line(text, "question", limit=MAX_QUESTION), known, where
    )


def brand_row(
    industry: str,
    name: str,
    domain: str,
    aliases: Iterable[str],
    exceptions: Iterable[str],
    where: str,
    strict: Iterable[str] = (),
) -> BrandRow:
    row = BrandRow(
        industry=one_line(industry, "industry"),
        name=matchable(name, "name"),
        domain="" if is_blank(domain) else clean_domain(domain),
        aliases=phrases(aliases, "alias"),
        exceptions=phrases(exceptions, "exception"),
        where=where,
    )
    return replace(row, strict=_strict_names(phrases(strict, "strict name"), (row.name, *row.aliases)))


def _strict_names(listed: Iterable[str], names: tuple[str, ...]) -> tuple[str, ...]:
    """Find the names that a `strict` list means. An exact spelling is preferred to one in other capitals."""
    found = []
    for text in listed:
        meant = [text] if text in names else [name for name in names if fold(name) == fold(text)]
        if not meant:
            raise ValueError(
                f'"strict" lists {shown(text)}, which is not this brand’s name or one of its aliases.'
                f" List the names that should be strict, such as {shown(names[0])}."
            )
        found += meant
    return tuple(dict.fromkeys(found))


def with_domains(rows: list[BrandRow]) -> list[BrandRow]:
    """Fill in missing domains from rows of the same name, so that row order never decides a brand's identity."""
    domains: dict[tuple[str, str], set[str]] = defaultdict(set)
    for row in rows:
        for industry in (fold(row.industry), "") if row.domain else ():
            domains[fold(row.name), industry].add(row.domain)

    def inferred_domain(row: BrandRow) -> str:
        known = domains[fold(row.name), fold(row.industry)] or domains[fold(row.name), ""]
        return next(iter(known)) if len(known) == 1 else ""

    completed = [row if row.domain else replace(row, domain=inferred_domain(row)) for row in rows]
    return sorted(completed, key=lambda row: not row.domain)


def phrases(texts: Iterable[str], what: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(matchable(phrase, what) for phrase in texts if phrase.strip()))


def matchable(text: str, what: str) -> str:
    text = one_line(text, what)
    if not fold(text):
        raise ValueError(f"the {what} {shown(text)} could never match: it needs a letter or a digit.")
    return text
