"""The read-only MCP endpoint. Each tool gives what a public page shows, and that page's URL.

The tools give figures and questions, and never an assistant's words.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django_mcpz.server import MCPServer, ToolError, public
from msgspec import Meta, Struct

from index.models import Brand, Result, Window
from index.windows.exports import window_data
from shortlist.site.brands.compare import MAX_BRANDS, MIN_BRANDS, results_by_industry
from shortlist.site.brands.standing import Standing
from shortlist.site.brands.views import find_brand
from shortlist.site.data.base import TAGLINE, license_line
from shortlist.site.evidence.answer_grid import Evidence
from shortlist.site.evidence.pooled_question import pool_question
from shortlist.site.evidence.questions import recently_asked, spellings_of, summary_of
from shortlist.site.links import question_url, window_url, with_query
from shortlist.site.page import (
    MAX_PARAMETER_LENGTH,
    BadParameter,
    Missing,
    absolute,
    absolute_url,
    checked,
    public_window,
)
from shortlist.site.search import find, standings_now
from shortlist.site.window_labels import caveats, caveats_over, movement_notices
from stability.public_labels import label_counts

Data = dict[str, Any]
Arguments = TypeVar("Arguments", bound=Struct)
Slug = Annotated[str, Meta(pattern=r"^[-\w]+$", max_length=120, description="A slug, as `search` gives it.")]

server = MCPServer(
    name="shortlist",
    title=settings.SITE_NAME,
    version=version("shortlist"),
    instructions=f"{TAGLINE}. Start with `search`. A score is the percentage of answers that name a brand, and"
    " says nothing of its quality. Cite a figure with its date, URL and caveats. A change is news only where"
    f" `change` is up or down. Where `simulated` is true, the data is invented. {license_line()}",
    auth=public,
)


def tool(function: Callable[[HttpRequest, Arguments], Data]) -> Callable[..., Data]:
    """Registers a tool, described by its docstring. What a page would tell a reader goes to the caller."""

    @wraps(function)
    def call(request: HttpRequest, params: Arguments) -> Data:
        try:
            return function(request, params)
        except (BadParameter, Missing) as error:
            raise ToolError(f"{error} `search` finds slugs and ids.") from error

    return server.tool(description=function.__doc__ or "", read_only=True, open_world=False)(call)


def _about(window: Window, warnings: Sequence[tuple[str, str]] | None = None) -> Data:
    if warnings is None:
        warnings = caveats(window, window.question_set.items.count())
    return {
        "industry": window.industry.slug,
        "window": window.key,
        "date": window.date,
        "simulated": window.simulated,
        "retired_on": window.industry.retired_on,
        "caveats": [f"{label}: {sentence}" for label, sentence in warnings],
    }


def _brand(brand: Brand) -> Data:
    return {"brand": brand.name, "slug": brand.slug, "url": absolute(brand.get_absolute_url())}


def _figures(result: Result) -> Data:
    names = ("mentions", "score", "interval", "rank", "previous_rank", "trend", "by_assistant")
    figures = {name: getattr(result, name) for name in names}
    return {"answers": result.window.answer_count, **figures, "change": result.change or None}


def _standing(standing: Standing) -> Data:
    found = {"industry": standing.industry.slug, "state": standing.state}
    if not (result := standing.result):
        return found
    labels = label_counts(result.window).get(result.entry.slug)
    return {
        **found,
        **_about(result.window),
        **_figures(result),
        "notices": movement_notices(result.window),
        "model_labeled": labels._asdict() if labels else None,
        "url": absolute(result.window.get_absolute_url()),
    }


class SearchArguments(Struct):
    query: Annotated[str, Meta(min_length=1, max_length=MAX_PARAMETER_LENGTH)]


@tool
def search(request: HttpRequest, params: SearchArguments) -> Data:
    """Find industries, questions and brands by a shopper's need, a product, or a brand's name or domain."""
    text = checked("query", params.query)
    found = find(text)
    return {
        "url": absolute(with_query(reverse("search"), q=text)),
        "industries_match": found.topics.is_match,
        "industries": [
            {"name": industry.name, "slug": industry.slug, "url": absolute(industry.get_absolute_url())}
            for industry in found.topics.industries
        ],
        "questions": [
            {
                "industry": question.industry.slug,
                "question_id": question.lasting_id,
                "text": question.text,
                "url": absolute(question_url(question.industry, question)),
            }
            for question in found.topics.questions
        ],
        "brands_are_guesses": found.guessed,
        "brands": [_brand(brand) for brand in found.brands],
    }


class RankingArguments(Struct):
    industry: Slug
    window: Annotated[
        str, Meta(pattern=r"^[-\w]+$", max_length=40, description="A ranking's id, such as 2026-12-25.")
    ] = "latest"
    limit: Annotated[int, Meta(ge=1, le=200, description="The most brands to give in each list.")] = 20


@tool
def ranking(request: HttpRequest, params: RankingArguments) -> Data:
    """Get an industry's ranking: how often AI assistants named each brand, with 90% intervals."""
    window = public_window(params.industry, params.window)
    if window.withdrawn:
        raise ToolError(f"That ranking was withdrawn: {window.withdrawn.reason}")
    data = window_data(window)
    return {
        **_about(window),
        "url": absolute(window.get_absolute_url()),
        "json_url": absolute(window_url("data:json", window)),
        "answers": data["answers"],
        "assistants": data["assistants"],
        "notices": movement_notices(window),
        "scored_brands": len(data["ranking"]),
        "ranking": data["ranking"][: params.limit],
        "not_on_shopify": data["not_on_shopify"][: params.limit],
        "awaiting_check": data["awaiting_check"][: params.limit],
    }


class BrandArguments(Struct):
    brand: Slug


@tool
def brand(request: HttpRequest, params: BrandArguments) -> Data:
    """Get a brand's latest score, rank and trend in each of its industries, and the URL of its history."""
    found = find_brand(params.brand)
    return {
        **_brand(found),
        "history_url": absolute_url("data:brand_json", found.slug),
        "industries": [_standing(standing) for standing in standings_now([found])[found]],
    }


class QuestionArguments(Struct):
    industry: Slug
    question_id: Annotated[int, Meta(ge=1, lt=2**53, description="As `search` gives it.")]


@tool
def question(request: HttpRequest, params: QuestionArguments) -> Data:
    """Get the brands that AI assistants named for one shopping question, over its last four rankings."""
    newest = public_window(params.industry, "latest")
    spellings = spellings_of(newest, params.question_id)
    if not (windows := recently_asked(newest, spellings)):
        raise Missing("No published ranking asked that question.")
    asked = windows[-1].question_set.items.filter(question__in=spellings)[0].question
    pool = pool_question(asked, windows)
    return {
        **_about(windows[-1], caveats_over(windows)),
        "url": absolute(question_url(newest.industry, asked)),
        "question": asked.text,
        "summary": summary_of(pool),
        "windows": [window.key for window in windows],
        "brands": [
            {**_brand(named.brand), "mentions": named.named, "answers": named.answers}
            for named in pool.brands
        ],
    }


class CompareArguments(Struct):
    brands: Annotated[list[Slug], Meta(min_length=MIN_BRANDS, max_length=MAX_BRANDS)]


@tool
def compare(request: HttpRequest, params: CompareArguments) -> Data:
    """Compare two to four brands, overall and question by question, in each industry that has them all."""
    brands = list(dict.fromkeys(map(find_brand, params.brands)))
    if len(brands) < MIN_BRANDS:
        raise ToolError("Those are one and the same brand.")
    results = results_by_industry(standings_now(brands))
    shared = [found for found in results.values() if len(found) == len(brands)]
    if not shared:
        raise ToolError(
            "No industry’s latest ranking has all of these brands. `brand` gives each one’s figures."
        )
    path = with_query(reverse("compare"), brands=",".join(sorted(brand.slug for brand in brands)))
    return {"url": absolute(path), "industries": [_side_by_side(found) for found in shared]}


def _side_by_side(results: list[Result]) -> Data:
    slugs = [result.entry.slug for result in results]
    return {
        **_about(results[0].window),
        "brands": [{**_brand(result.entry.brand), **_figures(result)} for result in results],
        "questions": [
            {
                "question_id": asked.question.lasting_id,
                "text": asked.question.text,
                "answers": len(asked.answered),
                "mentions": {
                    slug: sum(bool(cell.mention_of(slug)) for cell in asked.cells) for slug in slugs
                },
            }
            for asked in Evidence(results[0].window).questions
        ],
    }
