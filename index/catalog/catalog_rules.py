"""The rules that an industry's brands and questions obey, and the changes that loads and staff share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import connection
from django.db.models import Q

from index.errors import UserError
from index.files.problems import Problems
from index.integrity import history
from index.method.matching import BrandRules, Matcher, conflicts
from index.method.questions import question_key
from index.models import Brand, Industry, Listing, Question, QuestionSet, QuestionSetItem, audience
from index.text.slugs import slug_of

USUAL_QUESTIONS = 30


@dataclass(frozen=True)
class Breach:
    """Something that breaks an industry's rules."""

    message: str
    brands: tuple[str, ...]  # slugs
    question: str = ""
    doubtful: bool = False  # the question may only use an ordinary word, so this is just a warning


def industries_called(text: str) -> list[Industry]:
    """The public and private industries that the text may mean, starting with the likeliest."""
    slug = slug_of(text)
    found = Industry.objects.filter(Q(slug__in=(text, slug)) | Q(name__iexact=text) | Q(private=True))
    return sorted(
        (row for row in found if not row.private or row.slug in (text, slug) or slug == slug_of(row.name)),
        key=lambda row: (row.slug != text, row.slug != slug),
    )


def find_industry(text: str) -> Industry | None:
    """Find an industry for staff. A name that a client shares with another industry is refused."""
    found = industries_called(text)
    if len(found) > 1 and found[0].slug != text and any(industry.private for industry in found):
        slugs = ", ".join(industry.slug for industry in found)
        raise UserError(f"Several industries are called {text!r}. Use one of their slugs: {slugs}.")
    return found[0] if found else None


def get_industry(text: str) -> Industry:
    if industry := find_industry(text):
        return industry
    known = ", ".join(Industry.objects.order_by("slug").values_list("slug", flat=True)[:30])
    hint = f"There are: {known}." if known else "None is loaded: try `shortlist load --starter`."
    raise UserError(f"There is no industry called {text!r}. {hint}")


def namesake_of(industry: Industry, *, among: Iterable[Industry]) -> Industry | None:
    """Find another industry whose name or slug differs from this one's only in capitals or punctuation."""

    def keys(other: Industry) -> set[str]:
        return {slug_of(text.replace("_", " ")) for text in (other.name, other.slug)}

    own = keys(industry)
    return next((other for other in among if other.pk != industry.pk and own & keys(other)), None)


def _claimants(first: str, second: str) -> str:
    return f"two brands called {first}" if first == second else f"both {first} and {second}"


def breaches(brands: Sequence[BrandRules], questions: Iterable[str]) -> list[Breach]:
    """Find aliases that two of an industry's brands claim, and questions that name a brand."""
    names = {brand.slug: brand.aliases[0].text for brand in brands}
    found = [
        Breach(
            f"“{conflict.alias}” is claimed by {_claimants(names[conflict.first], names[conflict.second])}",
            (conflict.first, conflict.second),
        )
        for conflict in conflicts(brands)
    ]
    matcher = Matcher(brands)
    for question in questions:
        for match in matcher.mentions(question):
            verb = "may name" if match.doubtful else "names"
            message = f"the question “{question}” {verb} the brand {names[match.brand]}"
            found.append(Breach(message, (match.brand,), question, match.doubtful))
    return found


def listed_rules(industry: Industry) -> list[BrandRules]:
    return [brand.rules() for brand in Brand.objects.listed_in(industry).with_rules()]


def breaches_in(industry: Industry) -> list[Breach]:
    current = industry.current_questions()
    return breaches(
        listed_rules(industry), [question.text for question in current.questions()] if current else []
    )


def check_rules(*, brands: Mapping[str, list[str]], questions: Mapping[tuple[int, str], str]) -> list[str]:
    """Refuse any breach that involves these brands (by slug) or questions (by industry and text).

    The values say where in a file each came from, if it did. Returns warnings about doubtful breaches.
    """
    asked = {(industry, question_key(text)): where for (industry, text), where in questions.items()}
    listing = Listing.objects.filter(brand__slug__in=list(brands))
    reached = Q(pk__in=listing.values("industry")) | Q(pk__in={industry for industry, _ in asked})
    warnings = []
    with Problems() as problems:
        for industry in Industry.objects.visible().filter(reached):
            for breach in breaches_in(industry):
                question = industry.pk, question_key(breach.question)
                if question not in asked and not brands.keys() & breach.brands:
                    continue
                rows = [where for slug in breach.brands for where in brands.get(slug, ())]
                place = asked.get(question) or " and ".join(rows[:4]) or "Not saved"
                fix = "Reword the question." if breach.question else "Only one of them can have it."
                if breach.doubtful:
                    advice = "Give it the form “reputation”" if industry.private else "Reword it"
                    warnings.append(f"In {industry.slug}, {breach.message}. {advice} if it does.")
                else:
                    problems.add(place, f"in {industry.slug}, {breach.message}. {fix}")
    return warnings


def new_brand(name: str) -> Brand:
    """Return an unsaved brand with a free slug, in the catalog that is being changed."""
    return Brand(owner=audience.private_industry(), slug=_free_brand_slug(name), name=name)


def slug_is_or_extends(slug: str) -> Q:
    """Finds this slug, and those that go on from it with a hyphen, by the index."""
    if connection.vendor == "sqlite":  # its LIKE ignores case, and so reads every row
        return Q(slug__gte=slug, slug__lt=f"{slug}.")  # the character after the hyphen
    return Q(slug=slug) | Q(slug__startswith=f"{slug}-")


def _free_brand_slug(name: str) -> str:
    base = slug_of(name)
    taken = set(Brand.objects.filter(slug_is_or_extends(base)).order_by().values_list("slug", flat=True))
    return next(
        slug for n in range(1, len(taken) + 2) if (slug := f"{base}-{n}" if n > 1 else base) not in taken
    )


def set_questions(*, industry: Industry, questions: Sequence[tuple[str, str]]) -> QuestionSet | None:
    """Make these (text, form) pairs the industry's questions, in this order. Returns the new version, if they differ.

    A question without a form keeps the one that it had. In a private industry, one that names a brand is a
    reputation question, and stays out of the version.
    """
    naming = Matcher(listed_rules(industry)) if industry.private else None
    current = industry.current_questions()
    before = current.questions() if current else []
    known = {question.text: question for question in industry.questions.order_by("id")}
    forms = {question_key(question.text): question.form for question in (*known.values(), *before)}
    ids = {question_key(question.text): question.lasting_id for question in known.values()}
    chosen: dict[str, Question] = {}
    for text, given in questions:
        key = question_key(text)
        if naming and any(not match.doubtful for match in naming.mentions(text)):
            given = Question.Form.REPUTATION
        form = forms[key] = given or forms.get(key, "")
        question = chosen.get(key) or known.get(text)
        if not question:
            question = Question.objects.create(
                industry=industry, text=text, form=form, first_spelling_id=ids.get(key)
            )
        elif question.form != form:
            question.form = form
            question.save()
            history.note(industry, f"The form of “{question}” is now “{form}”.")
        chosen[key] = question
    for other in known.values():
        # An import finds a question by its first spelling, which must be scored only if the current one is.
        same = chosen.get(question_key(other.text))
        if same and same.form != other.form and Question.Form.REPUTATION in (same.form, other.form):
            other.form = same.form
            other.save()
    reputation = [question for question in chosen.values() if question.form == Question.Form.REPUTATION]
    _set_reputation_questions(industry, reputation, among=len(chosen))
    chosen = {key: question for key, question in chosen.items() if question not in reputation}
    if current and before == list(chosen.values()):
        return None
    version = QuestionSet.objects.create(industry=industry, version=current.version + 1 if current else 1)
    QuestionSetItem.objects.bulk_create(
        QuestionSetItem(question_set=version, question=question, number=number)
        for number, question in enumerate(chosen.values(), 1)
    )
    changes = [
        *(f"Added “{text}”" for text in chosen.values() if current and text not in before),
        *(f"Removed “{text}”" for text in before if text not in chosen.values()),
    ]
    if current and not changes:
        changes = ["The order changed."]
    history.note(industry, " ".join([f"Questions: version {version.version}, with {len(chosen)}.", *changes]))
    return version


def _set_reputation_questions(industry: Industry, questions: list[Question], *, among: int) -> None:
    if not industry.private:
        if questions:
            raise UserError(
                f"“{questions[0]}” is a reputation question, which only a private industry may ask."
            )
        return
    if questions and len(questions) == among:
        raise UserError(
            f"Every question of {industry.slug} names a brand. It needs one that names none, for its scores."
        )
    before = list(industry.reputation_questions.all())
    industry.reputation_questions.set(questions)
    for verb, own, others in (("Added", questions, before), ("Removed", before, questions)):
        for question in own:
            if question not in others:
                history.note(industry, f"{verb} the reputation question “{question}”")


def sort_questions(industry: Industry) -> None:
    """Take out of a private industry's scores the questions that name one of its brands, as a new brand may cause."""
    if questions := industry.all_questions():
        set_questions(industry=industry, questions=[(question.text, "") for question in questions])
